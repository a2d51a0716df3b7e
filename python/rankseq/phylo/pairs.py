"""Pairs of genomes, with their distance, ANI and aligned fraction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from rankseq import _core
from rankseq.draw.page import Page, sentence
from rankseq.errors import UsageError
from rankseq.index import GenomeSet
from rankseq.io.genomes import Genomes
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.phylo.collection import GenomeGrid
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The report lists this many of the closest pairs, and draws this many.
_MOST_PAIRS_LISTED = 1000
_MOST_PAIRS_DRAWN = 20_000


@dataclass(frozen=True, repr=False)
class GenomePairs(Result):
    """The result of `distance_pairs`: a row for each pair.

    The columns are `genome1`, `genome2`, `distance`, `ani` and `aligned_fraction`. The last two are shares of 1, and
    the aligned fraction is of the shorter genome. A pair that shares too little has no distance and no ANI.

    Attributes
    ----------
    p, m : int
        As in `DistanceMatrix`.
    max_distance : float or None
        Farther pairs, and those without a distance, are left out.

    Examples
    --------
    >>> list(distance_pairs({"x": "ACGT", "y": "TTGA"}).to_frame())
    ['genome1', 'genome2', 'distance', 'ani', 'aligned_fraction']
    """

    digits: ClassVar[int] = 7

    _core: _core.Pairs = field(repr=False)
    p: int | None
    m: int | None
    max_distance: float | None
    #: What was compared, in words.
    subject: str
    files: Sequence[object] = ()

    def to_columns(self) -> Columns:
        import numpy

        rows, columns, distance, ani, aligned_fraction = self._core.columns()
        first, second = (numpy.array(names, object) for names in self._core.names())
        members = {"genome1": first[rows], "genome2": second[columns]}
        return {**members, "distance": distance, "ani": ani, "aligned_fraction": aligned_fraction}

    def write(self, destination: Destination) -> None:
        """TSV or, by the suffix, CSV or a workbook. As TSV, only the first part has a header."""
        if suffix_of(destination) in ("xlsx", "csv"):
            super().write(destination)
            return
        with open_output(destination, self.files) as file:
            self._core.write(file)

    def describe(self) -> str:
        pairs, measured = self._core.counts()
        text = f"{pairs:,} pair(s)" + ("" if self.max_distance is None else f" within {self.max_distance:g}")
        if measured < pairs:
            text += f", of which {pairs - measured:,} share too little for a distance"
        return f"{self.subject}; substitutions per site at -p {self.p} -m {self.m}\n{text}"

    def paint(self, figure: Figure) -> None:
        table = self.to_frame().dropna()
        table = table[:: 1 + len(table) // _MOST_PAIRS_DRAWN]
        axes = figure.subplots()
        axes.scatter(table.ani, table.aligned_fraction, s=12, alpha=0.6, linewidths=0, rasterized=True)
        axes.set(xlabel="ANI", ylabel="aligned fraction", ylim=(0, 1.02))

    def page(self) -> Page:
        *details, answer = self.describe().splitlines()
        closest = self.to_frame().dropna().sort_values("distance", kind="stable").head(_MOST_PAIRS_LISTED)
        caption = "Each point is a pair. Strains of one species lie at the upper right."
        return Page("Pairs", sentence(answer), self.paint, caption, details, {"The closest pairs": closest})


def check_max_distance(max_distance: float | None) -> None:
    if max_distance is not None and not 0 <= max_distance <= _core.DISTANCE_CAP:
        raise UsageError("the greatest distance is in substitutions per site, from 0 to 1. An ANI of 95% is about 0.05")


def distance_pairs(
    genomes: GenomeSet | Genomes,
    queries: GenomeSet | Genomes | None = None,
    *,
    max_distance: float | None = None,
    p: int | None = None,
    m: int | None = None,
    part: tuple[int, int] | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> GenomePairs:
    """The distance, ANI and aligned fraction of each pair of genomes, without making their matrix.

    Parameters
    ----------
    genomes, queries : Index, path, or sequences
        As for `distance_matrix`. Given `queries`, each of those is paired with each genome.
    max_distance : float, optional
        Keep only the pairs that are at most this far apart.
    p, m : int, optional
        As for `distance_matrix`.
    part : (int, int), optional
        (2, 10) gives only the second tenth of the pairs. As TSV, all parts in a row are the whole table.
    threads : int, optional
        By default, all cores.
    progress : callable, optional
        Called now and then with the number of pairs done.

    Returns
    -------
    GenomePairs

    Examples
    --------
    >>> gene = "ATGACCATGATTACGCCAAGCTTGCATGCCTGCAGGTCGACTCTAGAGGA"
    >>> genomes = {"x": gene, "y": gene.replace("GCATG", "GCGTG"), "z": "ACGT" * 9}
    >>> distance_pairs(genomes, max_distance=0.05).to_frame().round(3)
      genome1 genome2  distance   ani  aligned_fraction
    0       x       y      0.02  0.98               1.0
    """
    check_max_distance(max_distance)
    grid = GenomeGrid.read(genomes, queries, part, (p, m), threads, max_distance)
    pairs = _core.distance_pairs(grid.request, max_distance, thread_count(threads), progress)
    return GenomePairs(pairs, *grid.p_and_m, max_distance, grid.subject, grid.files)
