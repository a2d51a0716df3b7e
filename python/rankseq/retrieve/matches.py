"""Each query's nearest neighbours in a collection."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rankseq.distance.comparison import Progress
from rankseq.distance.metrics import MetricLike
from rankseq.draw.page import Page
from rankseq.errors import UsageError
from rankseq.io.results import Columns, Result
from rankseq.retrieve.space import ItemsLike, open_space

_DEFAULT_MATCHES = 10


@dataclass(frozen=True, repr=False)
class Matches(Result):
    """The result of `search`: by query, nearest first, and ties in the order of the collection.

    Attributes
    ----------
    queries, items : list of int
        For each match, the position of its query, and of its item in the collection, counted from 0.
    query_names, item_names : list of str
        Their names.
    distances : list of float

    Examples
    --------
    >>> search(["wheat", "oat", "rye"], ["what"], k=2)
    <Matches: 2 matches for 1 queries among 3, by levenshtein>
    """

    digits: ClassVar = 12

    queries: list[int]
    items: list[int]
    distances: list[float]
    query_names: list[str]
    item_names: list[str]
    query_count: int
    collection_size: int
    metric: str
    files: list[object]

    def to_columns(self) -> Columns:
        ranks = [rank for _, run in itertools.groupby(self.queries) for rank, _ in enumerate(run, 1)]
        return {"query": self.query_names, "match": self.item_names, "distance": self.distances, "rank": ranks}

    def describe(self) -> str:
        sizes = f"{self.query_count:,} queries among {self.collection_size:,}"
        return f"{len(self.items):,} matches for {sizes}, by {self.metric}"

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_histogram

        table = self.to_frame()
        nearest = table.distance[table["rank"] == 1]
        answer = f"{len(nearest):,} of {self.query_count:,} queries have a match"
        if len(nearest):
            answer += f", and the nearest is typically {nearest.median():.3g} away"
        paint = partial(paint_histogram, values=nearest, title="distance to the nearest match", counted="queries")
        caption = "Queries far to the right have nothing like them in the collection."
        return Page("Search", f"{answer}.", paint, caption, [self.describe()], {"Matches": table})


def search(
    collection: ItemsLike,
    queries: ItemsLike,
    metric: MetricLike | None = None,
    *,
    k: int | None = None,
    threshold: float | None = None,
    approximate: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Matches:
    """Finds the nearest items of a collection for each query.

    Parameters
    ----------
    collection, queries : path, strings or Features
        A `str` on its own is a path.
    metric : str, Metric or callable, optional
        For strings, Levenshtein by default. The n-gram metrics compare DNA on both strands.
    k : int, optional
        The most matches that a query may have. It is 10 if there is no `threshold` either.
    threshold : float, optional
        The farthest that a match may be.
    approximate : bool
        Measure only the candidates that an embedding proposes. That pays where the metric is costly.
    seed : int
        For the embedding's landmarks.
    threads : int, optional
    progress : callable, optional
        Is called now and then with the number of queries that are done.

    Returns
    -------
    Matches

    Examples
    --------
    >>> search(["wheat", "oat", "rye"], ["what"], k=2).to_frame()
      query  match  distance  rank
    0  what  wheat       1.0     1
    1  what    oat       2.0     2
    """
    if not (k is None or k >= 1) or not (threshold is None or threshold >= 0):
        raise UsageError("k must be at least 1, and the threshold at least 0")
    if k is None and threshold is None:
        k = _DEFAULT_MATCHES
    if approximate and k is None:
        raise UsageError("an approximate search needs k, the most matches that a query may have")
    space = open_space(collection, queries, metric, threads)
    size = len(space.collection)
    count = min(k or size, size)
    candidates = None
    if approximate:
        from rankseq.retrieve.candidates import propose_candidates

        candidates = propose_candidates(space, count, seed, threads)
    within = math.inf if threshold is None else threshold
    rows, items, distances = space.comparison.nearest(count, within, candidates, progress)
    names = space.queries.names(rows), space.collection.names(items)
    return Matches(rows, items, distances, *names, len(space.queries), size, str(space.metric), space.files)
