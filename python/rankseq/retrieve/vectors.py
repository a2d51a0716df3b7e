"""Comparison of rows of numbers, dense or sparse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy
from scipy.spatial.distance import cdist

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices
    from rankseq.distance.metrics import Found, Progress

_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class VectorComparison:
    """Cosine takes rows of unit length, and Hamming rows of 0 and 1."""

    metric: Literal["euclidean", "cosine", "hamming"]
    queries: Any
    collection: Any

    def _blocks(self, queries: Any, items: Any) -> Iterator[Floats]:
        step = max(_CELLS_AT_ONCE // items.shape[0], 1)
        for start in range(0, queries.shape[0], step):
            block = queries[start : start + step]
            if self.metric == "euclidean":
                distances = cdist(block, items)
            else:
                shared = (items @ (block.toarray() if hasattr(block, "toarray") else block).T).T
                most = 1 if self.metric == "cosine" else block.sum(axis=1)[:, None] + items.sum(axis=1) - shared
                distances = numpy.maximum(most - shared, 0, order="C")
            # So that distances which are equal come out equal, in whatever order they were summed.
            yield distances.round(12)

    def matrix(self) -> Floats:
        return numpy.concatenate([block.ravel() for block in self._blocks(self.queries, self.collection)])

    def condensed(self, items: Indices) -> Floats:
        chosen = self.collection[items]
        rows = (row for block in self._blocks(chosen, chosen) for row in block)
        return numpy.concatenate([row[after:].copy() for after, row in enumerate(rows, 1)])

    def nearest(self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None) -> Found:
        found: Found = [], [], []
        rows = (row for block in self._blocks(self.queries, self.collection) for row in block)
        for query, row in enumerate(rows):
            items = numpy.flatnonzero(row <= min(within, numpy.partition(row, count - 1)[count - 1]))
            items = items[row[items].argsort(kind="stable")[:count]]
            found[0].extend([query] * len(items))
            found[1].extend(items.tolist())
            found[2].extend(row[items].tolist())
            if progress:
                progress(query + 1)
        return found
