"""Distances between genomes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from rankseq import _core
from rankseq.draw.page import Page, sentence
from rankseq.errors import UsageError
from rankseq.index import GenomeSet, as_genome_set
from rankseq.io.genomes import Genomes
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.io.table import write_table
from rankseq.phylo.collection import GenomeGrid, check_parameters
from rankseq.phylo.pairs import GenomePairs, check_max_distance
from rankseq.settings import thread_count

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure
    from numpy.typing import DTypeLike

    from rankseq.arrays import Numbers

# The summary names this many unrelated pairs.
_MOST_PAIRS_NAMED = 20
# By default, raw LRD lets a p-mer move by this part of the longest genome.
_GENOME_LENGTHS_PER_RAW_M = 25


@dataclass(frozen=True, repr=False)
class DistanceMatrix(Result):
    """The result of `distance_matrix`. `numpy.asarray` takes it.

    Attributes
    ----------
    rows, columns : list of str
    values : numpy.ndarray
    p, m : int or None
        Pass these to get the same values for later queries, or for other blocks of the matrix.

    Examples
    --------
    >>> distance_matrix({"x": "CCGAATACG", "y": "TGACTCA"}, p=1, m=10, raw=True).to_frame()
        x   y
    x   0  31
    y  31   0
    """

    _core: _core.Matrix = field(repr=False)
    p: int | None = None
    m: int | None = None
    raw: bool = False
    #: What was compared, in words; empty if the distances were given.
    subject: str = ""
    files: Sequence[object] = ()

    @property
    def rows(self) -> list[str]:
        return self._core.rows()

    @property
    def columns(self) -> list[str]:
        return self._core.columns()

    @property
    def values(self) -> Numbers:
        """Substitutions per site or, if `raw`, integers."""
        values = self._core.values().reshape(len(self.rows), len(self.columns))
        return values.astype("int64") if self.raw else values

    @property
    def unrelated(self) -> list[tuple[str, str]]:
        """The pairs that share too little to measure. Their distance is the cap, 1."""
        return [] if self.raw else self._core.unrelated(sys.maxsize)[1]

    def pairs(self, max_distance: float | None = None) -> pandas.DataFrame:
        """Each pair once, or those within `max_distance`, with the columns of `GenomePairs`."""
        return self.to_pairs(max_distance).to_frame()

    def to_pairs(self, max_distance: float | None = None) -> GenomePairs:
        """The same, as the result that `distance_pairs` gives."""
        check_max_distance(max_distance)
        pairs = self._core.pairs(max_distance)
        if pairs is None:
            raise UsageError("ANI and aligned fractions come only with calibrated distances that were measured here")
        return GenomePairs(pairs, self.p, self.m, max_distance, self.subject, self.files)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Numbers:
        return self.values if dtype is None else self.values.astype(dtype)

    def to_columns(self) -> Columns:
        return dict(zip(self.columns, self.values.T, strict=True))

    def to_frame(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self.values, self.rows, self.columns)

    def write(self, destination: Destination, format: Literal["tsv", "phylip"] | None = None) -> None:
        """TSV or, by the suffix, PHYLIP (`.phy`, `.phylip`, `.dist`), CSV or a workbook."""
        suffix = format or suffix_of(destination)
        if suffix in ("xlsx", "csv"):
            rows = ([name, *row] for name, row in zip(self.rows, self.values.tolist(), strict=True))
            write_table(destination, ["genome", *self.columns], rows, self.files)
            return
        with open_output(destination, self.files) as file:
            self._core.write(file, suffix in ("phy", "phylip", "dist"))

    def describe(self) -> str:
        kind = "raw LRD" if self.raw else "substitutions per site"
        if not self.subject:
            return f"given distances between {len(self.rows):,} genomes"
        lines = [self.subject if self.p is None else f"{self.subject}; {kind} at -p {self.p} -m {self.m}"]
        count, first = (0, []) if self.raw or self.p is None else self._core.unrelated(_MOST_PAIRS_NAMED)
        if count:
            pairs = "; ".join(" and ".join(pair) for pair in first) + "; ..." * (count > len(first))
            lines.append(f"{count:,} unrelated pair(s) got the cap of {_core.DISTANCE_CAP:g}: {pairs}")
        return "\n".join(lines)

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.trees import paint_matrix

        paint_matrix(figure, self.rows, self.columns, self.values)

    def page(self) -> Page:
        import numpy
        import pandas

        columns = self.columns
        column_of = {name: at for at, name in enumerate(columns)}
        others = self.values.astype(float)
        for row, name in enumerate(self.rows):
            if name in column_of:
                others[row, column_of[name]] = numpy.inf
        nearest = [columns[at] for at in others.argmin(axis=1)]
        table = pandas.DataFrame({"name": self.rows, "nearest": nearest, "distance": others.min(axis=1)})
        table = table[numpy.isfinite(table.distance)].sort_values("distance", kind="stable")
        answer = "there is no pair to compare"
        if len(table):
            answer = "the closest pair is {} and {}, at a distance of {:.3g}".format(*table.iloc[0])
        caption = "The darker a cell, the farther apart are its row and its column."
        details = self.describe().splitlines()
        return Page("Distances", sentence(answer), self.paint, caption, details, {"The nearest to each": table})


def distance_matrix(
    genomes: GenomeSet | Genomes,
    queries: GenomeSet | Genomes | None = None,
    *,
    p: int | None = None,
    m: int | None = None,
    raw: bool = False,
    part: tuple[int, int] | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> DistanceMatrix:
    """All genomes against all or, given `queries`, a row for each of those against the genomes.

    The distance is in substitutions per site. It does not depend on strand, start, contigs or missing parts. A pair
    that shares too little to measure gets the cap, 1.

    Parameters
    ----------
    genomes, queries : Index, path, or sequences
        Anything that `Index` takes. A `str` is a path. In a folder or a list of paths, a genome may be a set of reads.
    p, m : int, optional
        The length of the p-mers, and how far one may move. By default they are chosen from `genomes`.
    raw : bool
        Give the integers of the definition, on the genomes as they are.
    part : (int, int), optional
        (2, 10) gives only the second tenth of the rows. As TSV, all parts in a row are the whole matrix.
    threads : int, optional
        By default, all cores.
    progress : callable, optional
        Called now and then with the number of pairs done.

    Returns
    -------
    DistanceMatrix

    Examples
    --------
    >>> distance_matrix({"x": "CCGAATACG", "y": "TGACTCA"}, p=1, m=10, raw=True).values.tolist()
    [[0, 31], [31, 0]]
    """
    if not raw:
        grid = GenomeGrid.read(genomes, queries, part, (p, m), threads)
        matrix = _core.distance_matrix(grid.request, thread_count(threads), progress)
        return DistanceMatrix(matrix, *grid.p_and_m, raw, grid.subject, grid.files)
    if part:
        raise UsageError("a part is of calibrated distances, not of raw ones")
    check_parameters(p, m)
    sets = tuple(as_genome_set(each, threads) for each in (queries, genomes) if each is not None)
    if m is None:
        # Raw LRD follows no diagonal, so m alone has to span the drift that indels add up to.
        m = max(*sets[-1].genomes.values(), 100) // _GENOME_LENGTHS_PER_RAW_M
    columns = None if queries is None else sets[1]._packed
    matrix, p = _core.raw_distances(sets[0]._packed, columns, p, m, thread_count(threads), progress)
    subject = " against ".join(each.describe() for each in sets)
    return DistanceMatrix(matrix, p, m, raw, subject, [file for each in sets for file in each.files])
