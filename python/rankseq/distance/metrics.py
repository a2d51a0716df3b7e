"""The metrics over strings, behind one call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from rankseq import _core
from rankseq.errors import UsageError
from rankseq.io.strings import Strings, StringsLike, fold_alike, read_strings
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices

Progress: TypeAlias = Callable[[int], object] | None
#: For each match, its query, its item and their distance. They come by query, and nearest first.
Found: TypeAlias = tuple[list[int], list[int], list[float]]


class _Traits(NamedTuple):
    triangle: bool
    #: Whether it is the distance itself that lies in a Euclidean space. Otherwise its root comes closer.
    euclidean: bool
    #: The default n is the least at which one string in so many has a given n-gram by chance.
    rarity: float | None = None


_TRAITS = {
    "levenshtein": _Traits(triangle=True, euclidean=False),
    "jensen-shannon": _Traits(triangle=True, euclidean=True),
    "lrd": _Traits(triangle=False, euclidean=False, rarity=0.7),
    "hamming": _Traits(triangle=True, euclidean=False),
    "rank": _Traits(triangle=True, euclidean=False),
    "cosine": _Traits(triangle=False, euclidean=False, rarity=20),
    "spectrum": _Traits(triangle=True, euclidean=True, rarity=20),
    "presence": _Traits(triangle=True, euclidean=True, rarity=20),
    "intersection": _Traits(triangle=True, euclidean=True, rarity=20),
}
METRICS = tuple(_TRAITS)


class Comparison(Protocol):
    """Queries and a collection, ready to be measured."""

    def matrix(self) -> Floats:
        """All distances, query by query."""

    def condensed(self, items: Indices) -> Floats:
        """Each pair of these items once, as SciPy orders them. The queries must be the collection."""

    def nearest(self, count: int, within: float, candidates: Indices | None = None, progress: Progress = None) -> Found:
        """Ties go to the earlier item. `candidates` has a row for each query."""


@dataclass(frozen=True)
class Metric:
    """One of `METRICS` by name, or a function of two strings.

    `n` is the length of the n-grams, or LRD's p, and `m` is LRD's m. Both default to what suits the collection.
    `triangle` says whether the triangle inequality holds. For a function it is False unless you declare it; a search
    then measures only what pivots cannot rule out.

    >>> Metric("levenshtein").triangle, Metric("lrd").triangle
    (True, False)
    """

    name: str | Callable[[str, str], float]
    n: int | None = None
    m: int | None = None
    triangle: bool | None = None

    def __post_init__(self) -> None:
        if not callable(self.name):
            if self.name not in _TRAITS:
                raise UsageError(f"there is no metric {self.name!r}. Choose from {', '.join(METRICS)}")
            if self.triangle not in (None, _TRAITS[self.name].triangle):
                raise UsageError(f"triangle is {not self.triangle} for {self.name}, and cannot be declared otherwise")
        if self.n is not None and self.name != "jensen-shannon" and not self._traits.rarity:
            raise UsageError(f"{self} has no n-grams, so it takes no n")
        if self.m is not None and self.name != "lrd":
            raise UsageError("only lrd takes m")
        if not (self.n is None or 1 <= self.n <= 1000) or not (self.m is None or 0 <= self.m < 2**22):
            raise UsageError("n must be from 1 to 1,000, and m from 0 to 4,194,303")
        object.__setattr__(self, "triangle", self._traits.triangle)

    @property
    def _traits(self) -> _Traits:
        return _Traits(bool(self.triangle), euclidean=True) if callable(self.name) else _TRAITS[self.name]

    @property
    def power(self) -> int:
        """The power of the distance that stands for a squared length in an embedding."""
        return 2 if self._traits.euclidean else 1

    def __str__(self) -> str:
        name = self.name if isinstance(self.name, str) else getattr(self.name, "__name__", "a function")
        settings = [f"{key}={value}" for key, value in (("n", self.n), ("m", self.m)) if value is not None]
        return f"{name} ({', '.join(settings)})" if settings else name

    def suited_to(self, collection: Strings) -> Metric:
        """The same, with `n` and `m` chosen if they were left open."""
        n, m, rarity = self.n, self.m, self._traits.rarity
        if n is None and (rarity or self.name == "jensen-shannon"):
            n = collection.texts.telling_length(rarity) if rarity else 2
        if m is None and self.name == "lrd":
            m = min(max(10, collection.texts.letter_count() // max(10 * len(collection), 1)), 10_000)
        return replace(self, n=n, m=m)

    def compare(self, queries: Strings, collection: Strings, threads: int | None = None) -> Comparison:
        if callable(self.name):
            from rankseq.distance.function import FunctionComparison

            return FunctionComparison(self.name, bool(self.triangle), queries.to_list(), collection.to_list())
        suited = self.suited_to(collection)
        fields = self.name, suited.n or 0, suited.m or 0
        return _core.Comparison(fields, queries.texts, collection.texts, thread_count(threads))


MetricLike: TypeAlias = Metric | str | Callable[[str, str], float]


def as_metric(metric: MetricLike) -> Metric:
    return metric if isinstance(metric, Metric) else Metric(metric)


def cdist(
    x: StringsLike, y: StringsLike | None = None, metric: MetricLike = "levenshtein", *, threads: int | None = None
) -> Floats:
    """The distance from each string of `x` to each of `y`, or of `x` itself. A `str` on its own is a path.

    >>> cdist(["kitten", "naïve"], ["sitting", "naive"]).tolist()
    [[3.0, 5.0], [7.0, 1.0]]
    """
    rows, columns = (read_strings(x, "x"),) * 2 if y is None else fold_alike(read_strings(x, "x"), read_strings(y, "y"))
    return as_metric(metric).compare(rows, columns, threads).matrix().reshape(len(rows), len(columns))
