"""What search, classification and clustering need of a metric."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices

#: Is called now and then with the number of queries that are done.
Progress: TypeAlias = Callable[[int], object] | None
#: For each match, its query, its item and their distance. They come by query, and nearest first.
Neighbours: TypeAlias = tuple[list[int], list[int], list[float]]


class PairDistances(Protocol):
    """The distances of some items among themselves."""

    def condensed(self, items: Indices) -> Floats:
        """Each pair of these items once, as SciPy orders them."""

    def components(self, within: float) -> Indices:
        """Each item's group, once all pairs within this distance are joined, in the order of their first items."""


class Comparison(PairDistances, Protocol):
    """Queries and a collection, ready to be measured. They must be the same for it to serve as `PairDistances`."""

    def matrix(self) -> Floats:
        """All distances, query by query."""

    def nearest(
        self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None
    ) -> Neighbours:
        """Ties go to the earlier item. `candidates` has a row for each query."""

    def without_copies(self) -> tuple[Comparison, Indices]:
        """The collection's distinct items among themselves, and for each item which of them it is."""


def connected_components(size: int, groups: Iterable[Indices]) -> Indices:
    """Each item's component, once the items of each group are joined. It holds one group at a time."""
    import numpy

    firsts = numpy.arange(size)
    for group in groups:
        if len(joined := numpy.unique(firsts[group])) > 1:
            firsts[numpy.isin(firsts, joined)] = joined[0]
    return numpy.unique(firsts, return_inverse=True)[1]
