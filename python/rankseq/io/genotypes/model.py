"""The one model of genotypes, under every analysis that uses them."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy

from rankseq.arrays import Floats, Indices
from rankseq.draw.page import Page, sentence
from rankseq.io.genotypes.dosages import Dosages
from rankseq.io.genotypes.markers import Markers
from rankseq.io.results import Columns, Result

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Coding:
    """Goes with a DataFrame of genotypes, as `attrs["coding"]`, so that it keeps its alleles and places."""

    markers: Markers
    ploidy: int

    @property
    def alleles(self) -> dict[str, tuple[str, str]]:
        """For each marker, the other allele and then the counted one."""
        return dict(zip(self.markers.names, zip(self.markers.refs, self.markers.alts, strict=True), strict=True))

    def __deepcopy__(self, _: object) -> Coding:
        # pandas copies `attrs` at every step, and compares them when it joins frames.
        return self

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__


@dataclass(frozen=True, repr=False, eq=False)
class Genotypes(Result):
    """The copies of one allele that each line has at each marker, as `rankseq.variants.read_genotypes` gives them.

    Parameters
    ----------
    dosages : Dosages
        `dosages.floats()` is the array of lines by markers, with NaN for a missing call.
    lines : list of str, or None
        None for an array, whose rows have no names.
    markers : Markers
        Their contigs, positions and alleles.
    ploidy : int
        0 for plain numbers, which do not say.
    omissions : mapping of str to int
        What was left out or changed, and how often.
    label : str
        What stands for them in messages.
    files : tuple of paths
        What they were read from.

    Examples
    --------
    >>> import pandas, rankseq
    >>> calls = pandas.DataFrame({"snp1": ["AA", "AG"], "snp2": ["CT", "--"]}, ["B73", "Mo17"])
    >>> genotypes = rankseq.variants.read_genotypes(calls)
    >>> genotypes.markers.alts, genotypes.ploidy, genotypes.dosages.floats().tolist()
    (['G', 'T'], 2, [[0.0, 1.0], [1.0, nan]])
    """

    dosages: Dosages
    lines: list[str] | None
    markers: Markers
    ploidy: int = 0
    omissions: Mapping[str, int] = field(default_factory=dict)
    label: str = "the genotypes"
    files: tuple[object, ...] = ()

    def __len__(self) -> int:
        return self.dosages.line_count

    def of_lines(self, rows: Indices) -> Genotypes:
        """Only the lines in these rows."""
        return replace(
            self, dosages=self.dosages.of_lines(rows), lines=self.lines and [self.lines[row] for row in rows]
        )

    def of_markers(self, columns: Indices) -> Genotypes:
        """Only the markers in these columns."""
        return replace(self, dosages=self.dosages.of_markers(columns), markers=self.markers.take(columns))

    def upright(self, lines: Collection[str] = (), markers: Collection[str] = ()) -> Genotypes:
        """A table of numbers does not show whether its rows are lines. Names that are known from elsewhere do."""
        rows, columns = set(self.lines or ()), set(self.markers.ids)
        is_upright = not (rows.isdisjoint(lines) and columns.isdisjoint(markers))
        if is_upright or self.ploidy or (columns.isdisjoint(lines) and rows.isdisjoint(markers)):
            return self
        dosages = Dosages(self.dosages.values.T, len(self.markers))
        return replace(
            self, dosages=dosages, lines=self.markers.names, markers=Markers.of(self.lines or [""] * len(self))
        )

    def describe(self) -> str:
        ploidy = f" of ploidy {self.ploidy}" if self.ploidy else ""
        changes = "".join(f"; {count:,} {what}" for what, count in self.omissions.items() if count)
        return f"{self.label}: {len(self):,} lines and {len(self.markers):,} markers{ploidy}{changes}"

    def to_columns(self) -> Columns:
        frame = self.to_frame()
        return {"id": frame.index.tolist()} | dict(zip(map(str, frame.columns), frame.to_numpy().T, strict=True))

    def to_frame(self) -> pandas.DataFrame:
        """A row for each line and a column for each marker."""
        import pandas

        names = self.markers.names if self.markers.are_named else None
        frame = pandas.DataFrame(self.dosages.floats(), self.lines, names, copy=False)
        frame.attrs["coding"] = Coding(self.markers, self.ploidy)
        return frame.rename_axis("id") if self.lines else frame

    @functools.cached_property
    def missing_fractions(self) -> Floats:
        """For each line, the share of its calls that are missing."""
        counts = numpy.zeros(len(self))
        for span in self.dosages.spans():
            counts += numpy.isnan(self.dosages.floats(span)).sum(axis=1)
        return counts / len(self.markers)

    def page(self) -> Page:
        import pandas

        from rankseq.draw.predictions import paint_bars

        missing = pandas.Series(self.missing_fractions, self.lines).sort_values(ascending=False, kind="stable")
        paint = functools.partial(paint_bars, values=100 * missing, title="missing calls (%)")
        caption = "The lines with the most missing calls. Their predictions are the least sure."
        tables = {"Markers": self.markers.to_frame().reset_index()}
        return Page(
            "Genotypes", sentence(self.describe().removeprefix(f"{self.label}: ")), paint, caption, tables=tables
        )
