"""Comparison of rows of numbers, dense or sparse."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from rankseq.arrays import Floats, Indices
from rankseq.distance.comparison import Neighbours, Progress, connected_components

#: A row for each object.
FeatureRows: TypeAlias = "Floats | csr_array[numpy.float64]"

# 32 MB of distances.
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class VectorComparison:
    """Cosine takes rows of unit length, and Hamming rows of 0 and 1."""

    metric: Literal["euclidean", "cosine", "hamming"]
    queries: FeatureRows
    collection: FeatureRows

    def _blocks(self, queries: FeatureRows, items: FeatureRows) -> Iterator[Floats]:
        step = max(_CELLS_AT_ONCE // items.shape[0], 1)
        for start in range(0, queries.shape[0], step):
            block = queries[start : start + step]
            if self.metric == "euclidean":
                distances = cdist(_dense(block), _dense(items))
            else:
                shared = numpy.asarray(items @ _dense(block).T).T
                most = 1 if self.metric == "cosine" else row_sums(block)[:, None] + row_sums(items) - shared
                distances = numpy.maximum(most - shared, 0, order="C")
            # So that distances which are equal come out equal, in whatever order they were summed.
            yield distances.round(12)

    def matrix(self) -> Floats:
        return numpy.concatenate([block.ravel() for block in self._blocks(self.queries, self.collection)])

    def condensed(self, items: Indices) -> Floats:
        chosen = self.collection[items]
        rows = (row for block in self._blocks(chosen, chosen) for row in block)
        return numpy.concatenate([row[after:].copy() for after, row in enumerate(rows, 1)])

    def nearest(
        self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None
    ) -> Neighbours:
        found: Neighbours = [], [], []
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

    def components(self, within: float) -> Indices:
        rows = (row for block in self._blocks(self.collection, self.collection) for row in block)
        groups = (numpy.append(numpy.flatnonzero(row <= within), at) for at, row in enumerate(rows))
        return connected_components(self.collection.shape[0], groups)

    def without_copies(self) -> tuple[VectorComparison, Indices]:
        rows = csr_array(self.collection).sorted_indices()
        spans = itertools.starmap(slice, itertools.pairwise(rows.indptr))
        keys = ((rows.indices[span].tobytes(), rows.data[span].tobytes()) for span in spans)
        numbers: dict[tuple[bytes, bytes], int] = {}
        inverse = numpy.array([numbers.setdefault(key, len(numbers)) for key in keys])
        distinct = self.collection[numpy.unique(inverse, return_index=True)[1]]
        return VectorComparison(self.metric, distinct, distinct), inverse


def row_sums(rows: FeatureRows) -> Floats:
    return numpy.asarray(rows.sum(axis=1), float)


def _dense(rows: FeatureRows) -> Floats:
    return rows if isinstance(rows, numpy.ndarray) else rows.toarray()
