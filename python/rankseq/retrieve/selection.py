"""The rows of a table that a Boolean expression selects."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import pandas

from rankseq.draw.page import Page
from rankseq.errors import UsageError
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.retrieve.features import Features


@dataclass(frozen=True, repr=False)
class SelectedRows(Result):
    """The result of `select`.

    Attributes
    ----------
    table : DataFrame
        The rows, best first, indexed by name. The first column is their score.
    expression : str

    Examples
    --------
    >>> from rankseq.retrieve import read_features
    >>> select(read_features(pandas.DataFrame({"id": ["ash", "elm"], "width": [2, 7]})), "width > 5")
    <SelectedRows: 1 rows selected>
    """

    table: pandas.DataFrame
    expression: str
    files: list[object]

    def to_columns(self) -> Columns:
        return columns_of_frame(self.table.reset_index(allow_duplicates=True))

    def describe(self) -> str:
        return f"{len(self.table):,} rows selected"

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        answer = f"{len(self.table):,} rows are selected by: {self.expression}"
        paint = partial(paint_bars, values=self.table.iloc[:, 0], title="score")
        caption = "A row scores more the more of the features that were asked for it has, and the rarer they are."
        return Page("Selection", answer, paint, caption, tables={"Rows": self.to_frame()})


def select(features: Features, expression: str, *, k: int | None = None) -> SelectedRows:
    """Selects the rows of a table with AND, OR and NOT, best first.

    Parameters
    ----------
    features : Features
        From `read_features`.
    expression : str
        Its terms are features (`colour = red`), ranges (`height in 2-5`) or comparisons (`height >= 7`).
    k : int, optional
        The most rows to keep.

    Returns
    -------
    SelectedRows
        The score of a row is its cosine, in tf-idf, with the features that the expression asks for.

    Examples
    --------
    >>> from rankseq.retrieve import read_features
    >>> leaves = pandas.DataFrame({"id": ["ash", "elm", "oak"], "width": [2, 7, 8], "lobed": ["no", "no", "yes"]})
    >>> select(read_features(leaves), "width > 5 AND NOT lobed = yes").table.index.tolist()
    ['elm']
    """
    if k is not None and k < 1:
        raise UsageError("k must be at least 1")
    return SelectedRows(features.select(expression)[:k], expression, [features.file])
