"""Classification by the votes of the nearest neighbours."""

from __future__ import annotations

import itertools
import math
import random
import statistics
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from rankseq.distance.metrics import Metric, MetricLike
from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.retrieve.space import Objects, ObjectsLike, open_space, read_objects

#: By name, as a mapping or a Series indexed by name; or in order, as a list or an array.
Labels: TypeAlias = Mapping[str, Hashable] | Iterable[Hashable]
Weights: TypeAlias = Literal["distance", "uniform"]

#: How far down the neighbours a rival label is looked for.
_HORIZON = 20


class Verdict(NamedTuple):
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
    """The result of `classify` or of `cross_validate`."""

    columns: ClassVar = ("query", "label", "confidence", "votes", "neighbour", "distance")

    names: list[str]
    verdicts: list[Verdict]
    metric: Metric | str
    files: list[object]

    @property
    def labels(self) -> list[Hashable]:
        return [verdict.label for verdict in self.verdicts]

    def rows(self) -> Iterator[tuple[object, ...]]:
        for name, (label, confidence, votes, neighbour, distance) in zip(self.names, self.verdicts, strict=True):
            yield name, label, confidence, votes[label], neighbour, distance

    def describe(self) -> str:
        return f"{len(self.names):,} queries got {len(set(self.labels)):,} different labels, by {self.metric}"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


@dataclass(frozen=True, repr=False)
class Validation(Predictions):
    columns: ClassVar = (*Predictions.columns, "truth")  # type: ignore[assignment]

    truth: list[Hashable]
    #: What the commonest label of the other folds would have scored.
    baseline: float

    @property
    def accuracy(self) -> float:
        return sum(label == true for label, true in zip(self.labels, self.truth, strict=True)) / len(self.truth)

    def rows(self) -> Iterator[tuple[object, ...]]:
        return ((*row, true) for row, true in zip(super().rows(), self.truth, strict=True))

    def describe(self) -> str:
        right = f"{self.accuracy:.1%} of {len(self.names):,} are right when left out"
        return f"{right}, by {self.metric}; the commonest label scores {self.baseline:.1%}"


def labelled(training: ObjectsLike, labels: Labels) -> tuple[Objects, list[Hashable]]:
    """The items that have a label, and their labels."""
    objects = read_objects(training, "the training set")
    names, given = objects.names(), _by_name_or_order(labels)
    if isinstance(given, Mapping):
        given = [given.get(name) for name in names]
    if len(given) != len(names):
        raise InputError(f"{len(names):,} items have {len(given):,} labels", objects.label)
    # NaN differs from itself, and pandas' NA is not even that.
    missing = [label is None or (label != label) is not False for label in given]
    if all(missing):
        raise InputError(f"no item has a label{f', such as {names[0]}' if names else ''}", objects.label)
    if any(missing):
        unlabelled = list(itertools.compress(names, missing))
        warn_of([f"{objects.label}: left out {len(unlabelled):,} without a label: {few(unlabelled)}"])
    kept = [at for at, lacks in enumerate(missing) if not lacks]
    return objects.take(kept), [given[at] for at in kept]


def _by_name_or_order(labels: Any) -> Mapping[str, Hashable] | Sequence[Hashable]:
    if isinstance(labels, str):
        raise TypeError("the labels are a mapping from names or a list, not a path")
    if hasattr(labels, "items") and all(isinstance(name, str) for name, _ in labels.items()):
        return dict(labels.items())
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def classify(
    training: ObjectsLike,
    labels: Labels,
    queries: ObjectsLike,
    metric: MetricLike | None = None,
    *,
    k: int = 1,
    weights: Weights = "distance",
    threads: int | None = None,
) -> Predictions:
    """Gives each query the label that its `k` nearest in `training` vote for. A `str` on its own is a path.

    A vote weighs 1 / distance, so exact matches alone decide where there are any; or 1, with "uniform". Of labels
    with equal votes, that of the nearer neighbour wins, and then that of the earlier one. The metric for strings is
    the cosine of n-grams by default.

    >>> classify(["oat", "oats", "lupin"], ["grass", "grass", "legume"], ["lupine"]).labels
    ['legume']
    """
    if k < 1 or weights not in ("distance", "uniform"):
        raise UsageError("k must be at least 1, and the weights 'distance' or 'uniform'")
    training, known = labelled(training, labels)
    space = open_space(training, queries, metric, threads, default="cosine")
    count, names = min(max(k, _HORIZON), len(known)), training.names()
    _, items, distances = space.comparison.nearest(count, math.inf)
    neighbours = [(known[item], names[item], distance) for item, distance in zip(items, distances, strict=True)]
    verdicts = [_vote(neighbours[at : at + count], k, weights) for at in range(0, len(neighbours), count)]
    return Predictions(space.queries.names(), verdicts, space.metric, space.files)


def _vote(neighbours: list[tuple[Hashable, str, float]], k: int, weights: Weights) -> Verdict:
    tally: dict[Hashable, float] = {}
    for label, _, distance in neighbours[:k]:
        weight = 1 if weights == "uniform" else 1 / distance if neighbours[0][2] else distance == 0
        tally[label] = tally.get(label, 0) + weight
    total = sum(tally.values())
    # Of equals, `max` takes the first, which is the nearest.
    winner = max(tally, key=lambda label: round(tally[label] / total, 12))
    _, name, own = next(neighbour for neighbour in neighbours if neighbour[0] == winner)
    rival = next((distance for label, _, distance in neighbours if label != winner), neighbours[-1][2])
    # Where exact matches disagree, there are no distances to weigh.
    exact = [label == winner for label, _, distance in neighbours if not distance]
    confidence = rival / (own + rival) if own + rival else sum(exact) / len(exact)
    return Verdict(winner, confidence, {label: votes / total for label, votes in tally.items()}, name, own)


def cross_validate(
    training: ObjectsLike,
    labels: Labels,
    metric: MetricLike | None = None,
    *,
    folds: int = 5,
    k: int = 1,
    weights: Weights = "distance",
    seed: int = 0,
    threads: int | None = None,
) -> Validation:
    """Classifies each of `folds` parts of `training` by the others. Each label is spread evenly over the parts."""
    training, truth = labelled(training, labels)
    if not 2 <= folds <= len(truth):
        raise UsageError(f"there must be from 2 folds to one for each of the {len(truth):,} items, not {folds}")
    order = random.Random(seed).sample(range(len(truth)), len(truth))
    order.sort(key=lambda item: str(truth[item]))
    verdicts, guessed = dict[int, Verdict](), 0
    for fold in range(folds):
        held = order[fold::folds]
        rest = sorted(set(order) - set(held))
        known = [truth[item] for item in rest]
        part = classify(training.take(rest), known, training.take(held), metric, k=k, weights=weights, threads=threads)
        verdicts.update(zip(held, part.verdicts, strict=True))
        guessed += [truth[item] for item in held].count(statistics.mode(known))
    in_order = [verdicts[item] for item in range(len(truth))]
    return Validation(training.names(), in_order, part.metric, part.files, truth, guessed / len(truth))
