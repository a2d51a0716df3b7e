"""Each query's nearest in a collection."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from rankseq.distance.metrics import MetricLike, Progress
from rankseq.errors import UsageError
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.retrieve.space import ObjectsLike, Space, open_space


@dataclass(frozen=True, repr=False)
class Matches(Result):
    """The result of `search`: by query, nearest first, and ties in the order of the collection."""

    columns: ClassVar = ("query", "match", "distance", "rank")
    digits: ClassVar = 12

    _space: Space
    #: For each match, the number of its query and of its item in the collection, counted from 0.
    queries: list[int]
    items: list[int]
    distances: list[float]

    @property
    def files(self) -> list[object]:
        return self._space.files

    def rows(self) -> Iterator[tuple[str, str, float, int]]:
        names = self._space.queries.names(self.queries), self._space.collection.names(self.items)
        ranks = (rank for _, run in itertools.groupby(self.queries) for rank, _ in enumerate(run, 1))
        return zip(*names, self.distances, ranks, strict=True)

    def describe(self) -> str:
        sizes = f"{len(self._space.queries):,} queries among {len(self._space.collection):,}"
        return f"{len(self.items):,} matches for {sizes}, by {self._space.metric}"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def search(
    collection: ObjectsLike,
    queries: ObjectsLike,
    metric: MetricLike | None = None,
    *,
    k: int | None = None,
    threshold: float | None = None,
    approximate: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Matches:
    """The `k` nearest of each query, or all within `threshold`, or both at once. With neither, `k` is 10.

    A `str` on its own is a path. The metric for strings is Levenshtein by default. The search is exact unless it is
    `approximate`: that measures only the candidates that an embedding proposes, and pays where the metric is costly.

    >>> list(search(["wheat", "oat", "rye"], ["what"], k=2).rows())
    [('what', 'wheat', 1.0, 1), ('what', 'oat', 2.0, 2)]
    """
    if not (k is None or k >= 1) or not (threshold is None or threshold >= 0):
        raise UsageError("k must be at least 1, and the threshold at least 0")
    space = open_space(collection, queries, metric, threads)
    k = 10 if k is None and threshold is None else k
    count, candidates = min(k or len(space.collection), len(space.collection)), None
    if approximate:
        from rankseq.retrieve.candidates import propose

        if k is None:
            raise UsageError("an approximate search needs k, the most matches that a query may have")
        candidates = propose(space, count, seed, threads)
    within = math.inf if threshold is None else threshold
    return Matches(space, *space.comparison.nearest(count, within, candidates, progress))
