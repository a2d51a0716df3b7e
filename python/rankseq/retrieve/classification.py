"""Classification by the votes of the nearest neighbours."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from rankseq.distance.metrics import MetricLike
from rankseq.draw.page import Page
from rankseq.errors import UsageError
from rankseq.io.results import Columns, Result
from rankseq.retrieve.labels import Labels, labelled_items
from rankseq.retrieve.space import ItemsLike, open_space

Weights: TypeAlias = Literal["distance", "uniform"]

# The confidence looks for a rival label among this many neighbours. If none has one, the last stands in for it.
_RIVAL_NEIGHBOURS = 20


class Verdict(NamedTuple):
    """What a query's neighbours voted for."""

    label: Hashable
    #: The nearest rival's distance, over that plus the winner's: 0.5 is a toss-up, and 1 an exact match.
    confidence: float
    #: Each label's share of the votes.
    votes: dict[Hashable, float]
    #: The nearest neighbour with the winning label.
    neighbour: str
    distance: float


@dataclass(frozen=True, repr=False)
class Predictions(Result):
    """The result of `classify`.

    Attributes
    ----------
    names : list of str
        Of the queries.
    labels : list
    verdicts : list of Verdict
        For each query: its `label` and `confidence`, all the `votes`, and the nearest `neighbour` with its `distance`.

    Examples
    --------
    >>> classify(["oat", "lupin"], ["grass", "legume"], ["oats"], "levenshtein").to_frame()
      query  label  confidence  votes neighbour  distance
    0  oats  grass    0.833333    1.0       oat       1.0
    """

    names: list[str]
    verdicts: list[Verdict]
    metric: str
    files: list[object]

    @property
    def labels(self) -> list[Hashable]:
        return [verdict.label for verdict in self.verdicts]

    def to_columns(self) -> Columns:
        return {
            "query": self.names,
            "label": self.labels,
            "confidence": [verdict.confidence for verdict in self.verdicts],
            "votes": [verdict.votes[verdict.label] for verdict in self.verdicts],
            "neighbour": [verdict.neighbour for verdict in self.verdicts],
            "distance": [verdict.distance for verdict in self.verdicts],
        }

    def describe(self) -> str:
        return f"{len(self.names):,} queries got {len(set(self.labels)):,} different labels, by {self.metric}"

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        table = self.to_frame()
        counts = table.label.value_counts()
        answer = "There are no queries."
        if len(counts):
            answer = f"The commonest label is {counts.index[0]}, for {counts.iloc[0]:,} of {len(table):,} queries."
        paint = partial(paint_bars, values=counts, title="queries")
        details = [self.describe(), "The confidence is a margin: 0.5 is a toss-up, and 1 an exact match."]
        tables = {"Least confident first": table.sort_values("confidence", kind="stable")}
        return Page("Classification", answer, paint, "How many queries got each label.", details, tables)


@dataclass(frozen=True, repr=False)
class CrossValidation(Predictions):
    """The result of `cross_validate`: each item's prediction while it was left out.

    Attributes
    ----------
    truth : list
        The labels that were given.
    accuracy : float
    baseline : float
        The accuracy of always guessing the commonest label of the other folds.

    Examples
    --------
    >>> result = cross_validate(["oat", "oats", "pea", "peas"], [1, 1, 2, 2], folds=2)
    >>> result.accuracy, result.baseline
    (1.0, 0.5)
    """

    truth: list[Hashable]
    baseline: float

    @property
    def accuracy(self) -> float:
        return sum(label == true for label, true in zip(self.labels, self.truth, strict=True)) / len(self.truth)

    def to_columns(self) -> Columns:
        return {**super().to_columns(), "truth": self.truth}

    def describe(self) -> str:
        right = f"{self.accuracy:.1%} of {len(self.names):,} are right when left out"
        return f"{right}, by {self.metric}; the commonest label scores {self.baseline:.1%}"

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        table = self.to_frame()
        is_right = table.label == table.truth
        recall = 100 * is_right.groupby(table.truth, sort=False).mean().sort_values(kind="stable")
        mistakes = table[~is_right].value_counts(["truth", "label"]).rename("items").reset_index()
        answer = f"{self.accuracy:.1%} get their own label when left out, against {self.baseline:.1%} by guessing."
        paint = partial(paint_bars, values=recall, title="right, %")
        caption = "The share of each label's items that got it, worst first."
        return Page("Cross-validation", answer, paint, caption, [self.describe()], {"Commonest mistakes": mistakes})


def classify(
    training: ItemsLike,
    labels: Labels,
    queries: ItemsLike,
    metric: MetricLike | None = None,
    *,
    k: int = 1,
    weights: Weights = "distance",
    threads: int | None = None,
) -> Predictions:
    """Gives each query the label that its nearest neighbours vote for.

    Of labels with equal votes, that of the nearer neighbour wins, and then that of the earlier one.

    Parameters
    ----------
    training, queries : path, strings or Features
        A `str` on its own is a path.
    labels : mapping, Series or sequence
        By name, or in the order of `training`. Items without one are left out, with a warning.
    metric : str, Metric or callable, optional
        For strings, the cosine of n-grams by default. The n-gram metrics compare DNA on both strands.
    k : int
        The number of neighbours that vote.
    weights : {"distance", "uniform"}
        A vote weighs 1 / distance, so that exact matches alone decide where there are any; or it weighs 1.
    threads : int, optional

    Returns
    -------
    Predictions

    Examples
    --------
    >>> classify(["oat", "oats", "lupin"], ["grass", "grass", "legume"], ["lupine"]).labels
    ['legume']
    """
    check_voting(k, weights)
    training, known = labelled_items(training, labels)
    space = open_space(training, queries, metric, threads, default="cosine")
    names = training.names()
    count = min(max(k, _RIVAL_NEIGHBOURS), len(known))
    _, items, distances = space.comparison.nearest(count, math.inf)
    neighbours = [(known[item], names[item], distance) for item, distance in zip(items, distances, strict=True)]
    verdicts = [_vote(neighbours[at : at + count], k, weights) for at in range(0, len(neighbours), count)]
    return Predictions(space.queries.names(), verdicts, str(space.metric), space.files)


def check_voting(k: int, weights: Weights) -> None:
    if k < 1 or weights not in ("distance", "uniform"):
        raise UsageError("k must be at least 1, and the weights 'distance' or 'uniform'")


def _vote(neighbours: list[tuple[Hashable, str, float]], k: int, weights: Weights) -> Verdict:
    """`neighbours` are labels, names and distances, nearest first."""
    has_exact_match = neighbours[0][2] == 0
    tally: dict[Hashable, float] = {}
    for label, _, distance in neighbours[:k]:
        weight = 1 if weights == "uniform" else distance == 0 if has_exact_match else 1 / distance
        tally[label] = tally.get(label, 0) + weight
    total = sum(tally.values())
    # Of equals, `max` takes the first, which is the nearest.
    winner = max(tally, key=lambda label: round(tally[label] / total, 12))
    _, name, own = next(neighbour for neighbour in neighbours if neighbour[0] == winner)
    rival = next((distance for label, _, distance in neighbours if label != winner), neighbours[-1][2])
    # If both distances are 0, the confidence is the winner's share of the exact matches.
    exact = [label == winner for label, _, distance in neighbours if not distance]
    confidence = rival / (own + rival) if own + rival else sum(exact) / len(exact)
    return Verdict(winner, confidence, {label: votes / total for label, votes in tally.items()}, name, own)


def cross_validate(
    training: ItemsLike,
    labels: Labels,
    metric: MetricLike | None = None,
    *,
    folds: int = 5,
    k: int = 1,
    weights: Weights = "distance",
    seed: int = 0,
    threads: int | None = None,
) -> CrossValidation:
    """Classifies each part of a training set by the other parts.

    Parameters
    ----------
    training, labels, metric, k, weights, threads
        As for `classify`.
    folds : int
        The number of parts. Each label is spread evenly over them.
    seed : int
        For dealing the items into parts.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> cross_validate(["oat", "oats", "pea", "peas"], ["grass", "grass", "legume", "legume"], folds=2).accuracy
    1.0
    """
    training, truth = labelled_items(training, labels)
    if not 2 <= folds <= len(truth):
        raise UsageError(f"there must be from 2 folds to one for each of the {len(truth):,} items, not {folds}")
    order = random.Random(seed).sample(range(len(truth)), len(truth))
    order.sort(key=lambda item: str(truth[item]))
    verdicts: dict[int, Verdict] = {}
    guessed = 0
    for fold in range(folds):
        held = order[fold::folds]
        rest = sorted(set(order) - set(held))
        known = [truth[item] for item in rest]
        part = classify(training.take(rest), known, training.take(held), metric, k=k, weights=weights, threads=threads)
        verdicts.update(zip(held, part.verdicts, strict=True))
        guessed += [truth[item] for item in held].count(statistics.mode(known))
    in_order = [verdicts[item] for item in range(len(truth))]
    return CrossValidation(training.names(), in_order, part.metric, part.files, truth, guessed / len(truth))
