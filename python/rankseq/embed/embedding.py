"""From strings to vectors."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, squareform

from rankseq.distance.metrics import Metric, MetricLike, as_metric
from rankseq.embed import projections
from rankseq.embed.projections import Projection
from rankseq.embed.vectors import Vectors
from rankseq.errors import InputError, UsageError, require_fitted
from rankseq.io.output import Destination
from rankseq.io.sequences import Path
from rankseq.io.stored import State, StoredKind
from rankseq.io.strings import Strings, StringsLike, fold_alike, read_strings

if TYPE_CHECKING:
    from rankseq.arrays import Floats

_STORED = StoredKind(b"EMBEDDER", 1, "a rankseq embedding")
_SIMPLEX = ("lower-bound", "upper-bound", "mean", "zenith")
METHODS = ("landmarks", "pivot-chebyshev", "pivot-euclidean", "lmds", *_SIMPLEX)
MOST_COMPONENTS = 2048
_DEFAULT_LANDMARKS = 512
# The default method measures all pairs of a sample, so the sample is smaller where strings are long.
_MOST_SAMPLED = 2048
_MOST_SAMPLED_LETTERS = 400_000
# The four weights of the estimate are fitted on all pairs of this many strings.
_CALIBRATION_STRINGS = 512
# 16 MB of distances.
_CELLS_AT_ONCE = 1 << 21


class Embedding:
    """The model behind `StringEmbedding`, without scikit-learn, so that commands start quickly."""

    def __init__(
        self,
        metric: MetricLike = "levenshtein",
        n_components: int = 20,
        method: str = "landmarks",
        random_state: int | numpy.random.RandomState | None = 0,
        n_landmarks: int = _DEFAULT_LANDMARKS,
        threads: int | None = None,
    ) -> None:
        self.metric = metric
        self.n_components = n_components
        self.method = method
        self.random_state = random_state
        self.n_landmarks = n_landmarks
        self.threads = threads

    def fit(self, X: StringsLike, y: object = None) -> Self:
        """`X` is strings, or the path of a file of them."""
        if self.method not in METHODS:
            raise UsageError(f"there is no method {self.method!r}. Choose from {', '.join(METHODS)}")
        if not (1 <= self.n_components <= MOST_COMPONENTS and 1 <= self.n_landmarks <= MOST_COMPONENTS):
            raise UsageError(f"n_components and n_landmarks must be from 1 to {MOST_COMPONENTS:,}")
        if self.method != "landmarks" and self.n_landmarks != _DEFAULT_LANDMARKS:
            raise UsageError(f"n_landmarks is for the method 'landmarks'. {self.method} has n_components pivots")
        strings = read_strings(X, as_reference=True)
        if not len(strings):
            raise InputError("there are no strings to learn from", strings.label)
        self.metric_ = as_metric(self.metric).suited_to(strings)
        pivots = size = self.n_components
        if self.method == "landmarks":
            pivots = max(self.n_landmarks, self.n_components)
            affordable = _MOST_SAMPLED_LETTERS * len(strings) // max(strings.texts.letter_count(), 1)
            size = pivots if callable(self.metric_.name) else max(pivots, min(_MOST_SAMPLED, affordable))
        if len(strings) > size:
            given = self.random_state
            rng = given if isinstance(given, numpy.random.RandomState) else numpy.random.RandomState(given)
            strings = strings.take(rng.choice(len(strings), size, replace=False))
        self.pivots_ = strings.to_list()[:pivots]
        self.folded_ = strings.folded
        self.projection_, self.calibration_ = self._learn(strings)
        return self

    def _learn(self, sample: Strings) -> tuple[Projection | None, Floats]:
        if self.method.startswith("pivot"):
            return None, numpy.zeros(0)
        comparison = self.metric_.compare(sample, sample, self.threads)
        squared = squareform(comparison.condensed(numpy.arange(len(sample)))) ** self._power
        if self.method == "lmds":
            return projections.landmark_mds(squared, self.n_components), numpy.zeros(0)
        if self.method in _SIMPLEX:
            euclidean = self._power == 2 and not callable(self.metric_.name)
            return projections.simplex(squared, self.n_components - 1, euclidean), numpy.zeros(0)
        pivots = len(self.pivots_)
        projection = projections.principal(squared, pivots, self.n_components - 1)
        # The end of the sample holds no pivots, if it is large enough, so it behaves like new strings.
        true = squared[-_CALIBRATION_STRINGS:, -_CALIBRATION_STRINGS:]
        vectors = projection.apex(squared[-_CALIBRATION_STRINGS:, :pivots])
        terms = numpy.stack([term[true > 0] for term in _terms(vectors, vectors)], axis=1)
        # Zenith's formula, plus a correction by least squares. Each error is divided by the root of its true value.
        zenith = numpy.array([1.0, 1.0, 0.0, 0.0])
        weights = true[true > 0] ** -0.5
        residuals = (true[true > 0] - terms @ zenith) * weights
        return projection, zenith + numpy.linalg.lstsq(terms * weights[:, None], residuals, rcond=1e-6)[0]

    @property
    def _power(self) -> int:
        return 2 if self.method == "lmds" else self.metric_.power

    @property
    def _n_features_out(self) -> int:
        require_fitted(self, "metric_")
        return self.n_components

    def transform(self, X: StringsLike) -> Floats:
        require_fitted(self, "metric_")
        strings, pivots = fold_alike(
            read_strings(X), dataclasses.replace(read_strings(self.pivots_), folded=self.folded_)
        )
        vectors = numpy.zeros((len(strings), self.n_components))
        step = _CELLS_AT_ONCE // len(pivots)
        for start in range(0, len(strings), step):
            block = strings.take(range(start, min(start + step, len(strings))))
            distances = self.metric_.compare(block, pivots, self.threads).matrix().reshape(len(block), -1)
            if self.projection_ is None:
                vectors[start : start + step, : len(pivots)] = distances
            else:
                project = self.projection_.flat if self.method == "lmds" else self.projection_.apex
                vectors[start : start + step] = project(distances if self._power == 1 else distances**2)
        return vectors

    def embed(self, X: StringsLike) -> Vectors:
        """What `transform` gives, as a result that has the strings' names and can be written."""
        strings = read_strings(X)
        values = self.transform(strings)
        return Vectors(strings, values, f"{self.metric_} and {self.method} with {len(self.pivots_)} pivots")

    def estimate_distances(self, X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
        """From each vector of `X` to each of `Y`, or of `X` itself, in the metric's own units."""
        require_fitted(self, "metric_")
        x, y = (numpy.atleast_2d(numpy.asarray(vectors, float)) for vectors in (X, X if Y is None else Y))
        if x.shape[1:] != (self.n_components,) or y.shape[1:] != (self.n_components,):
            raise UsageError(f"expected vectors of {self.n_components} numbers, as transform gives them")
        if self.method in ("pivot-chebyshev", "pivot-euclidean", "lmds"):
            return cdist(x, y, "chebyshev" if self.method == "pivot-chebyshev" else "euclidean")
        if self.method == "landmarks":
            squared = sum(weight * term for weight, term in zip(self.calibration_, _terms(x, y), strict=True))
            length = numpy.sqrt(numpy.maximum(squared, 0)) * (cdist(x, y, "chebyshev") > 1e-9)
        else:
            base = cdist(x[:, :-1], y[:, :-1])
            lower = numpy.hypot(base, x[:, -1:] - y[:, -1])
            upper = numpy.hypot(base, x[:, -1:] + y[:, -1])
            zenith = numpy.hypot(lower, upper) / 2**0.5
            length = (lower, upper, (lower + upper) / 2, zenith)[_SIMPLEX.index(self.method)]
        distances: Floats = length ** (2 / self._power)
        return distances

    def save(self, destination: Destination) -> None:
        """A function that serves as the metric is not saved: `load` takes it again."""
        _STORED.save(destination, *self.state())

    def state(self) -> State:
        """What `save` stores, for a model that has this one within it."""
        require_fitted(self, "metric_")
        metric = vars(self.metric_) | ({"name": None} if callable(self.metric_.name) else {})
        if not metric["both_strands"]:
            del metric["both_strands"]
        seed = self.random_state if isinstance(self.random_state, int) else None
        parameters = {name: getattr(self, name) for name in ("method", "n_components", "n_landmarks")}
        parameters |= {"metric": metric, "random_state": seed}
        arrays = {"calibration": self.calibration_} | (vars(self.projection_) if self.projection_ else {})
        return {"parameters": parameters, "pivots": self.pivots_, "folded": self.folded_}, arrays

    @classmethod
    def load(cls, path: Path, metric: MetricLike | None = None, *, threads: int | None = None) -> Self:
        """`metric` is needed only if it was a function."""
        settings, arrays = _STORED.load(path)
        stored = settings["parameters"]["metric"]
        if stored["name"] is None and metric is None:
            raise InputError("its metric is a function of yours, which `load` needs to be given", str(path))
        if stored["name"] is not None and metric is not None:
            asked = {name: value for name, value in vars(as_metric(metric)).items() if value is not None}
            if any(stored.get(name, False) != value for name, value in asked.items()):
                raise UsageError(f"{path} was made with the metric {Metric(**stored)}, and takes no other")
        return cls.from_state((settings, arrays), metric, threads)

    @classmethod
    def from_state(cls, state: State, metric: MetricLike | None = None, threads: int | None = None) -> Self:
        settings, arrays = state[0], dict(state[1])
        stored = settings["parameters"]["metric"]
        metric = Metric(**stored) if stored["name"] or metric is None else as_metric(metric)
        embedding = cls(**settings["parameters"] | {"metric": metric, "threads": threads})
        embedding.metric_ = metric
        embedding.pivots_ = settings["pivots"]
        embedding.folded_ = settings["folded"]
        embedding.calibration_ = arrays.pop("calibration")
        embedding.projection_ = Projection(**arrays) if arrays else None
        return embedding


def _terms(x: Floats, y: Floats) -> Iterator[Floats]:
    """The terms whose weighted sum is the default method's squared distance. Zenith's is the first two."""
    base = cdist(x[:, :-1], y[:, :-1], "sqeuclidean")
    altitudes = x[:, -1:] ** 2 + y[:, -1] ** 2
    yield from (base, altitudes, x[:, -1:] * y[:, -1])
    yield numpy.sqrt(base * altitudes)
