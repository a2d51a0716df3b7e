"""What a search for actuators found, with its evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import pandas

from rankseq.arrays import Indices
from rankseq.breeding.actuators.naming import UNEXPLAINED
from rankseq.draw.page import Page, sentence
from rankseq.io.results import Columns, Result, columns_of_frame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The report's first sentence names this many actuators.
_MAX_IN_ANSWER = 3


@dataclass(frozen=True, repr=False)
class Actuators(Result):
    """The result of `find_actuators`. Its table has a row for each cluster and each axis.

    A cluster is a set of rows that behave alike. An axis is one influence, to which each row is more or less exposed.

    Attributes
    ----------
    labels : ndarray of int
        For each row of the input, its cluster, or -1 for none.
    inputs : DataFrame
        For each row of the input: its `id`, the `group` of rows that it was compared with, and its `trial` if known.
    exposures : DataFrame
        Rows of the input by axes, in standard scores.
    summary : DataFrame
        The table, indexed by "cluster 0", "axis 1" and so on.
    signatures : DataFrame
        How each cluster and axis shifts each trait, in standard deviations within lines.
    matches : DataFrame
        Each cluster and axis against each known factor. `p` is corrected for all the tests.
    significance : float
        The p at or below which a factor gives its name to a cluster or an axis.

    Examples
    --------
    >>> from rankseq.breeding import find_actuators, simulate_programme
    >>> _ = simulate_programme("crop")
    >>> found = find_actuators("crop/plots.tsv", trial="trial")
    >>> found.assignments.columns.tolist()
    ['id', 'group', 'trial', 'cluster', 'axis 1', 'axis 2']
    """

    digits: ClassVar = 3

    labels: Indices
    inputs: pandas.DataFrame
    exposures: pandas.DataFrame
    summary: pandas.DataFrame
    signatures: pandas.DataFrame
    matches: pandas.DataFrame
    significance: float
    files: Sequence[object] = ()

    @property
    def clusters(self) -> pandas.DataFrame:
        """The clusters' rows of `summary`."""
        return self.summary[: self.labels.max(initial=-1) + 1]

    @property
    def axes(self) -> pandas.DataFrame:
        """The axes' rows of `summary`."""
        return self.summary[len(self.clusters) :]

    @property
    def assignments(self) -> pandas.DataFrame:
        """Each row of the input with its cluster and its exposures."""
        return pandas.concat([self.inputs.assign(cluster=self.labels), self.exposures], axis=1)

    def to_columns(self) -> Columns:
        return columns_of_frame(self.summary.reset_index())

    def describe(self) -> str:
        compared = f"{len(self.labels):,} rows of {self.inputs.group.nunique():,} lines"
        if self.summary.empty:
            return f"no actuator was found in {compared}"
        found = f"{len(self.clusters)} clusters and {len(self.axes)} axes"
        return f"{compared} show {found}, of which {len(_explained(self.summary))} match a known factor"

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.signatures import paint_signatures

        signatures = self.signatures.rename(index=self._titles)
        matches = self.matches.assign(of=self.matches.of.map(self._titles))
        paint_signatures(figure, signatures, matches.assign(significant=matches.p <= self.significance))

    @property
    def _titles(self) -> dict[str, str]:
        """Such as "axis 1: rain low"."""
        return {
            str(name): str(name) if factor == UNEXPLAINED else f"{name}: {factor.partition(', ')[0]}"
            for name, factor in self.summary.factor.items()
        }

    def page(self) -> Page:
        explained = _explained(self.axes) if len(_explained(self.axes)) else _explained(self.summary)
        clearest = explained.sort_values("p", kind="stable").head(_MAX_IN_ANSWER)
        answer = "; ".join(f"with {row.factor}: {row.signature}" for row in clearest.itertuples()) or self.describe()
        caption = "Red is up and blue is down. A dot marks a match with a factor that is unlikely to be chance."
        details = [
            self.describe(),
            "A cluster is a set of plots or trials in which the lines behave alike.",
            "An axis is one influence, such as drought, that is stronger in some of them than in others.",
            "A match is a correlation. Factors that go together cannot be told apart.",
        ]
        tables = {"Clusters and axes": self.to_frame()}
        if "trial" in self.inputs and len(self.summary):
            by_trial = self.assignments.drop(columns=["id", "group"]).drop_duplicates("trial").sort_values("cluster")
            clusters = by_trial.cluster.map(lambda number: self._titles.get(f"cluster {number}", "none"))
            tables["Each trial's cluster and exposures"] = by_trial.assign(cluster=clusters).rename(
                columns=self._titles
            )
        return Page("Actuators", sentence(answer), self.paint, caption, details, tables)


def _explained(summary: pandas.DataFrame) -> pandas.DataFrame:
    return summary[summary.factor != UNEXPLAINED]
