"""Comparison under a user's own function, which is called as seldom as its declared bounds allow."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy

from rankseq.errors import UsageError

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices
    from rankseq.distance.metrics import Found, Progress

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

    def nearest(self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None) -> Found:
        found: Found = [], [], []
        for number, query in enumerate(self.queries):
            items = numpy.arange(len(self.collection)) if candidates is None else candidates[number]
            bounds = self._bounds(query) if self.triangle and candidates is None else numpy.zeros(len(items))
            kept: list[tuple[float, int]] = []
            for at in bounds.argsort():
                if bounds[at] > (kept[-1][0] if len(kept) == count else within):
                    break
                if (distance := self._measure(query, self.collection[items[at]])) <= within:
                    bisect.insort(kept, (distance, int(items[at])))
                    del kept[count:]
            found[0].extend([number] * len(kept))
            found[1].extend(item for _, item in kept)
            found[2].extend(distance for distance, _ in kept)
            if progress:
                progress(number + 1)
        return found

    @cached_property
    def _pivots(self) -> tuple[list[str], Floats]:
        # A pivot costs as much as a query that prunes nothing.
        count = min(_MOST_PIVOTS, len(self.queries) // 4, len(self.collection) // 4)
        pivots = self.collection[:: len(self.collection) // count][:count] if count else []
        distances = self._measure_all(itertools.product(self.collection, pivots))
        return pivots, distances.reshape(len(self.collection), count)

    def _bounds(self, query: str) -> Floats:
        pivots, distances = self._pivots
        own = self._measure_all((query, pivot) for pivot in pivots)
        bounds: Floats = (abs(distances - own) - _SLACK * (distances + own)).max(axis=1, initial=0)
        return bounds
