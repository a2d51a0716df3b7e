"""Distances between genomes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rankseq import _core
from rankseq.errors import UsageError
from rankseq.io.genomes import Genomes
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.io.table import write_table
from rankseq.settings import thread_count
from rankseq.store import GenomeSet, as_genome_set

if TYPE_CHECKING:
    import numpy
    import pandas
    from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class DistanceMatrix(Result):
    """The result of `distance_matrix`. `numpy.asarray` takes it."""

    _core: _core.Matrix = field(repr=False)
    #: Pass these to get the same values for later queries, or for other blocks of the matrix.
    p: int | None = None
    m: int | None = None
    raw: bool = False
    #: The rows' genomes, and the columns' if those are others.
    sets: tuple[GenomeSet, ...] = ()

    @property
    def rows(self) -> list[str]:
        return self._core.rows()

    @property
    def columns(self) -> list[str]:
        return self._core.columns()

    @property
    def values(self) -> NDArray[numpy.float64] | NDArray[numpy.int64]:
        """Substitutions per site or, if `raw`, integers."""
        values = self._core.values().reshape(len(self.rows), len(self.columns))
        return values.astype("int64") if self.raw else values

    @property
    def unrelated(self) -> list[tuple[str, str]]:
        """The pairs that share too little to measure. Their distance is the cap, 1."""
        return [] if self.raw else self._core.unrelated(sys.maxsize)[1]

    @property
    def files(self) -> list[object]:
        return [file for genomes in self.sets for file in genomes.files]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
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
        if not self.sets:
            return f"given distances between {len(self.rows):,} genomes"
        lines = [" against ".join(genomes.describe() for genomes in self.sets) + f"; {kind} at -p {self.p} -m {self.m}"]
        count, first = (0, []) if self.raw else self._core.unrelated(20)
        if count:
            pairs = "; ".join(" and ".join(pair) for pair in first) + "; ..." * (count > len(first))
            lines.append(f"{count:,} unrelated pair(s) got the cap of {_core.DISTANCE_CAP:g}: {pairs}")
        return "\n".join(lines)


def choose_parameters(genomes: GenomeSet, p: int | None, m: int | None) -> tuple[int, int]:
    if not all(value is None or 0 <= value < 2**32 for value in (p, m)):
        raise UsageError("p and m must be positive and below 2^32")
    return _core.choose_parameters(genomes._packed, p, m)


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

    Both are an `Index` or anything that `Index` takes; a `str` is a path. The distance is a calibrated LRD, in
    substitutions per site, and does not depend on strand, start, contigs or missing parts. `p` and `m` are chosen
    from `genomes` unless given. `raw` gives the integers of the definition, on the genomes as they are.
    `part`, such as (2, 10), gives only that share of the rows; as TSV, all parts in a row are the whole matrix.

    >>> distance_matrix({"x": "CCGAATACG", "y": "TGACTCA"}, p=1, m=10, raw=True).values.tolist()
    [[0, 31], [31, 0]]
    """
    if part and (raw or queries is not None or not 1 <= part[0] <= part[1] < 2**31):
        raise UsageError("a part is from 1 to the number of parts, and is of calibrated distances of all against all")
    sets = tuple(as_genome_set(each, threads) for each in (queries, genomes) if each is not None)
    if raw and m is None:
        # Raw LRD follows no diagonal, so m alone has to span the drift that indels add up to.
        m = max(*sets[-1].genomes.values(), 100) // 25
    chosen = choose_parameters(sets[-1], p, m)
    columns = None if queries is None else sets[1]._packed
    matrix = _core.distances(
        sets[0]._packed, columns, chosen, raw, part and (part[0] - 1, part[1]), thread_count(threads), progress
    )
    return DistanceMatrix(matrix, *chosen, raw, sets)
