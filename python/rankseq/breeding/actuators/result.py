"""What a search for actuators found, with its evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas

from rankseq.arrays import Array
from rankseq.draw.page import Page, sentence
from rankseq.io.results import Columns, Result, columns_of_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Clusters and axes are each tested at half of 5%.
SIGNIFICANT = 0.025
UNEXPLAINED = "unexplained"
_TIMES = re.compile(r"silk|anthesis|flower|heading|maturity|emergence|senescence|days|date|time", re.IGNORECASE)
_NOTABLE, _MOST_NAMED = 0.3, 3


def in_words(signature: pandas.Series[float], are_labels: bool) -> str:
    """
    >>> in_words(pandas.Series({"silking": 0.8, "yield": -1.2, "height": 0.1}), are_labels=False)
    'yield down, silking late'
    """
    sizes = signature.abs().nlargest(_MOST_NAMED)
    words = []
    for trait in sizes.index[sizes >= max(_NOTABLE, sizes.max() / 3)]:
        ways = ("lost", "gained") if are_labels else ("early", "late") if _TIMES.search(trait) else ("down", "up")
        words.append(f"{trait} {ways[int(signature[trait] > 0)]}")
    return ", ".join(words) or "no trait far from its usual"


def explanation(matches: pandas.DataFrame) -> str:
    """The factors that match, the closest first. A measurement says more than the name of a place, so those lead."""
    significant = matches[matches.p <= SIGNIFICANT]
    measured = significant[significant.level == ""]
    best = (measured if len(measured) and measured.p.min() <= significant.p.min() * 5 else significant)[:_MOST_NAMED]
    names = (
        f"{factor} {level or ('high' if r > 0 else 'low')}"
        for factor, r, level in best[["factor", "r", "level"]].to_numpy()
    )
    return ", ".join(names) or UNEXPLAINED


@dataclass(frozen=True, repr=False)
class Actuators(Result):
    """The result of `find_actuators`. As a table, it has a row for each cluster and each axis."""

    columns: ClassVar = ("actuator", "signature", "factor", "r", "p", "rows", "stability")
    digits: ClassVar = 3

    #: For each row of the table, its cluster, or -1 for none.
    labels: Array
    #: For each row: its ID, the group of inputs that it was compared within, and its trial if it has one.
    inputs: pandas.DataFrame
    #: Rows by axes, in standard scores.
    exposures: pandas.DataFrame
    #: Indexed by "cluster 0", "axis 1" and so on, with the columns of the table.
    summary: pandas.DataFrame
    #: For each of those, how it moves each trait, in standard deviations of the differences.
    signatures: pandas.DataFrame
    #: Each of those against each known factor. `p` is corrected for all the tests.
    matches: pandas.DataFrame
    files: list[object]

    @property
    def clusters(self) -> pandas.DataFrame:
        return self.summary[: self.labels.max(initial=-1) + 1]

    @property
    def axes(self) -> pandas.DataFrame:
        return self.summary[len(self.clusters) :]

    @property
    def assignments(self) -> pandas.DataFrame:
        """Each row with its cluster and its exposures."""
        return pandas.concat([self.inputs.assign(cluster=self.labels), self.exposures], axis=1)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.summary.itertuples(name=None))

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.signatures import paint_signatures

        paint_signatures(figure, self.signatures, self.matches.assign(significant=self.matches.p <= SIGNIFICANT))

    def describe(self) -> str:
        compared = f"{len(self.labels):,} rows of {self.inputs.group.nunique():,} inputs"
        if self.summary.empty:
            return f"no actuator was found in {compared}"
        named = (self.summary.factor != UNEXPLAINED).sum()
        return (
            f"{compared} show {len(self.clusters)} clusters and {len(self.axes)} axes, of which {named} match a "
            "known factor"
        )

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())

    def page(self) -> Page:
        answer = self.describe()
        named = self.axes if (self.axes.factor != UNEXPLAINED).any() else self.summary
        if len(named := named[named.factor != UNEXPLAINED].sort_values("p", kind="stable")):
            answer = "; ".join(f"with {row.factor}: {row.signature}" for row in named[:3].itertuples())
        caption = "Red is up and blue is down. A dot marks a match that shuffled trials seldom reach."
        details = [
            self.describe(),
            "A cluster is rows that behave alike, and an axis is one of several influences that act at once.",
            "A match is a correlation. Factors that go together cannot be told apart.",
        ]
        return Page("Actuators", sentence(answer), self.paint, caption, details, {"Clusters and axes": self.to_frame()})
