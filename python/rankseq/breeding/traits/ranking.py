"""New lines, ranked by a predicted trait."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas

from rankseq.draw.page import Page, sentence
from rankseq.io.results import Columns, Result, columns_of_frame


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """The result of `predict_effects` for genotypes. Its table has a row for each line, the best first.

    Attributes
    ----------
    table : DataFrame
        As `TraitPredictor.rank` gives it.
    trait : str
        What was predicted.
    best : {"high", "low"}
        Which end comes first.
    genotype_summary : str
        What was read.

    Examples
    --------
    >>> table = pandas.DataFrame({"predicted": [8.2, 7.9], "standard_error": 0.3, "rank": [1, 2]}, ["B73", "Mo17"])
    >>> Ranking(table, "yield", "high")
    <Ranking: of 2 lines, B73 has the highest predicted yield: 8.2 ± 0.3>
    """

    table: pandas.DataFrame
    trait: str
    best: Literal["high", "low"]
    genotype_summary: str = ""
    files: Sequence[object] = ()

    def to_columns(self) -> Columns:
        return columns_of_frame(self.table.rename_axis("id").reset_index())

    @property
    def _winner(self) -> str:
        first = self.table.iloc[0]
        value = f"{first.predicted:.4g} ± {first.standard_error:.2g}"
        return f"of {len(self.table):,} lines, {first.name} has the {self.best}est predicted {self.trait}: {value}"

    def describe(self) -> str:
        return f"{self._winner}\n{self.genotype_summary}".strip()

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        title = f"predicted {self.trait}"
        paint = partial(paint_bars, values=self.table.predicted, title=title, errors=self.table.standard_error)
        caption = "A bar is one standard error. Lines whose bars overlap widely cannot be told apart."
        details = self.genotype_summary.splitlines()
        return Page("Candidates", sentence(self._winner), paint, caption, details, {"Ranking": self.to_frame()})
