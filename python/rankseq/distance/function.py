"""Comparison under a user's own function, with fewer calls if it obeys the triangle inequality."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy

from rankseq.arrays import Floats, Indices
from rankseq.distance.comparison import Neighbours, Progress, connected_components
from rankseq.errors import UsageError

# Each pivot costs a call for every item, and more of them seldom tighten the bounds.
_MOST_PIVOTS = 16
# The triangle inequality may fail by rounding.
_SLACK = 1e-9


@dataclass(frozen=True)
class FunctionComparison:
    function: Callable[[str, str], float]
    triangle: bool
    queries: list[str]
    collection: list[str]

    def _measure(self, x: str, y: str) -> float:
        distance = float(self.function(x, y))
        if not 0 <= distance < math.inf:
            raise UsageError(f"the metric gave {distance} for {x[:40]!r} and {y[:40]!r}, which is no distance")
        return distance

    def _measure_all(self, pairs: Iterable[tuple[str, str]]) -> Floats:
        return numpy.fromiter(itertools.starmap(self._measure, pairs), float)

    def matrix(self) -> Floats:
        return self._measure_all(itertools.product(self.queries, self.collection))

    def condensed(self, items: Indices) -> Floats:
        return self._measure_all(itertools.combinations([self.collection[item] for item in items], 2))

    def nearest(
        self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None
    ) -> Neighbours:
        found: Neighbours = [], [], []
        for number, query in enumerate(self.queries):
            kept = self._search(query, count, within, None if candidates is None else candidates[number])
            found[0].extend([number] * len(kept))
            found[1].extend(item for _, item in kept)
            found[2].extend(distance for distance, _ in kept)
            if progress:
                progress(number + 1)
        return found

    def components(self, within: float) -> Indices:
        size = len(self.collection)
        found = (self._search(query, size, within) for query in self.collection)
        return connected_components(
            size, (numpy.array([at, *(item for _, item in kept)]) for at, kept in enumerate(found))
        )

    def without_copies(self) -> tuple[FunctionComparison, Indices]:
        numbers: dict[str, int] = {}
        inverse = numpy.array([numbers.setdefault(string, len(numbers)) for string in self.collection])
        return FunctionComparison(self.function, self.triangle, list(numbers), list(numbers)), inverse

    def _search(
        self, query: str, count: int, within: float, candidates: Indices | None = None
    ) -> list[tuple[float, int]]:
        """Distances and items, nearest first."""
        items = numpy.arange(len(self.collection)) if candidates is None else candidates
        bounds = self._lower_bounds(query) if self.triangle and candidates is None else numpy.zeros(len(items))
        kept: list[tuple[float, int]] = []
        for at in bounds.argsort():
            if bounds[at] > (kept[-1][0] if len(kept) == count else within):
                break
            if (distance := self._measure(query, self.collection[items[at]])) <= within:
                bisect.insort(kept, (distance, int(items[at])))
                del kept[count:]
        return kept

    @cached_property
    def _pivots(self) -> tuple[list[str], Floats]:
        # A pivot costs as many calls as a query without pruning, so few queries get few pivots.
        count = min(_MOST_PIVOTS, len(self.queries) // 4, len(self.collection) // 4)
        pivots = self.collection[:: len(self.collection) // count][:count] if count else []
        distances = self._measure_all(itertools.product(self.collection, pivots))
        return pivots, distances.reshape(len(self.collection), count)

    def _lower_bounds(self, query: str) -> Floats:
        pivots, distances = self._pivots
        own = self._measure_all((query, pivot) for pivot in pivots)
        bounds: Floats = (abs(distances - own) - _SLACK * (distances + own)).max(axis=1, initial=0)
        return bounds
