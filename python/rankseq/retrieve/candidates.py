"""The candidates of an approximate search."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy

from rankseq.embed.embedding import Embedding
from rankseq.errors import UsageError
from rankseq.io.strings import Strings
from rankseq.retrieve.space import Space

if TYPE_CHECKING:
    from rankseq.arrays import Indices

_DIMENSIONS, _LANDMARKS = 100, 256
# Zenith takes two altitudes to be at right angles, but those of near neighbours lean the same way.
_LEAN = 0.6
_CELLS_AT_ONCE = 1 << 24


def propose(space: Space, k: int, seed: int, threads: int | None) -> Indices | None:
    """A row of items for each query, or None if that would be most of the collection anyway."""
    if not isinstance(space.collection, Strings) or not isinstance(space.queries, Strings):
        raise UsageError("an approximate search is for strings")
    count = max(20 * k, 200)
    if count + _LANDMARKS >= len(space.collection):
        return None
    embedding = Embedding(space.metric, _DIMENSIONS, random_state=seed, n_landmarks=_LANDMARKS, threads=threads)
    items, queries = embedding.fit(space.collection).transform(space.collection), embedding.transform(space.queries)
    queries[:, -1] *= _LEAN
    half_norms, step = (items**2).sum(axis=1) / 2, max(_CELLS_AT_ONCE // len(items), 1)
    candidates = numpy.empty((len(queries), count), numpy.int64)
    for start in range(0, len(queries), step):
        gaps = half_norms - queries[start : start + step] @ items.T
        candidates[start : start + step] = gaps.argpartition(count, axis=1)[:, :count]
    return candidates
