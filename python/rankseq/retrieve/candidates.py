"""The candidates of an approximate search."""

from __future__ import annotations

import numpy

from rankseq.arrays import Indices
from rankseq.embed.embedding import Embedding
from rankseq.errors import UsageError
from rankseq.io.strings import Strings
from rankseq.retrieve.space import SearchSpace

# With these, the benchmark finds over 99% of the ten nearest among words and among 16S genes.
_DIMENSIONS = 100
_LANDMARKS = 256
_CANDIDATES_A_MATCH = 20
_FEWEST_CANDIDATES = 200
# The last coordinate is the length of what the others leave out. Those remainders are taken to have this cosine,
# since near neighbours share some of theirs.
_REMAINDER_COSINE = 0.6
# 128 MB of estimates.
_CELLS_AT_ONCE = 1 << 24


def propose_candidates(space: SearchSpace, k: int, seed: int, threads: int | None) -> Indices | None:
    """A row of items for each query, or None if that would be most of the collection anyway."""
    if not isinstance(space.collection, Strings) or not isinstance(space.queries, Strings):
        raise UsageError("an approximate search is for strings")
    count = max(_CANDIDATES_A_MATCH * k, _FEWEST_CANDIDATES)
    if count + _LANDMARKS >= len(space.collection):
        return None
    embedding = Embedding(space.metric, _DIMENSIONS, random_state=seed, n_landmarks=_LANDMARKS, threads=threads)
    items = embedding.fit(space.collection).transform(space.collection)
    queries = embedding.transform(space.queries)
    queries[:, -1] *= _REMAINDER_COSINE
    half_norms = (items**2).sum(axis=1) / 2
    step = max(_CELLS_AT_ONCE // len(items), 1)
    candidates = numpy.empty((len(queries), count), numpy.int64)
    for start in range(0, len(queries), step):
        gaps = half_norms - queries[start : start + step] @ items.T
        candidates[start : start + step] = gaps.argpartition(count, axis=1)[:, :count]
    return candidates
