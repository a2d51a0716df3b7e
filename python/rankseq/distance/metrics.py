"""The metrics over strings, behind one call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rankseq import _core
from rankseq.distance.comparison import Comparison
from rankseq.errors import UsageError
from rankseq.io.strings import Strings, StringsLike, fold_alike, read_strings
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from rankseq.arrays import Floats

# Fewer letters than this, such as those of "cat" and "tag", do not show that plain strings are DNA.
_FEWEST_BASES = 30
# Up to this m, the LRD of any two strings is exact as a float.
_LARGEST_M = 2**22 - 1
_LARGEST_N = 1000


class _Properties(NamedTuple):
    triangle: bool
    #: Whether it is the distance itself that lies in a Euclidean space. Otherwise its root comes closer.
    euclidean: bool
    has_grams: bool = False
    #: The default n is the least at which one string in so many has a given n-gram by chance. Without it, n is 2.
    rarity: float | None = None


_PROPERTIES = {
    "levenshtein": _Properties(triangle=True, euclidean=False),
    "jensen-shannon": _Properties(triangle=True, euclidean=True, has_grams=True),
    "lrd": _Properties(triangle=False, euclidean=False, has_grams=True, rarity=0.7),
    "hamming": _Properties(triangle=True, euclidean=False),
    "rank": _Properties(triangle=True, euclidean=False),
    "cosine": _Properties(triangle=False, euclidean=False, has_grams=True, rarity=20),
    "spectrum": _Properties(triangle=True, euclidean=True, has_grams=True, rarity=20),
    "presence": _Properties(triangle=True, euclidean=True, has_grams=True, rarity=20),
    "intersection": _Properties(triangle=True, euclidean=True, has_grams=True, rarity=20),
}
METRICS = tuple(_PROPERTIES)


@dataclass(frozen=True)
class Metric:
    """A distance between strings, with its settings.

    Parameters
    ----------
    name : str or callable
        One of `METRICS`, or a function of two strings.
    n : int, optional
        The length of the n-grams, or LRD's p. By default it is chosen from the collection.
    m : int, optional
        LRD's m, the most that a p-mer can cost. By default it is chosen from the collection.
    triangle : bool, optional
        Whether the triangle inequality holds. For a function it is False unless you declare it; a search then
        measures only what pivots cannot rule out.
    both_strands : bool, optional
        Whether a distance is the least between the strings and their reverse complements. By default it is in
        `search`, `classify` and `cluster`, if the collection is DNA or RNA and the metric has n-grams.

    Examples
    --------
    >>> Metric("levenshtein").triangle, Metric("lrd").triangle
    (True, False)
    >>> cdist(["AACCG"], ["CGGTT"], Metric("hamming", both_strands=True)).tolist()
    [[0.0]]
    """

    name: str | Callable[[str, str], float]
    n: int | None = None
    m: int | None = None
    triangle: bool | None = None
    both_strands: bool | None = None

    def __post_init__(self) -> None:
        if not callable(self.name):
            if self.name not in _PROPERTIES:
                raise UsageError(f"there is no metric {self.name!r}. Choose from {', '.join(METRICS)}")
            if self.triangle not in (None, _PROPERTIES[self.name].triangle):
                raise UsageError(f"triangle is {not self.triangle} for {self.name}, and cannot be declared otherwise")
        elif self.both_strands:
            raise UsageError("a function gets the strings as they are, so it takes no both_strands")
        if self.n is not None and not self._properties.has_grams:
            raise UsageError(f"{self} has no n-grams, so it takes no n")
        if self.m is not None and self.name != "lrd":
            raise UsageError("only lrd takes m")
        if not (self.n is None or 1 <= self.n <= _LARGEST_N) or not (self.m is None or 0 <= self.m <= _LARGEST_M):
            raise UsageError(f"n must be from 1 to {_LARGEST_N:,}, and m from 0 to {_LARGEST_M:,}")
        object.__setattr__(self, "triangle", self._properties.triangle)

    @property
    def _properties(self) -> _Properties:
        return _Properties(bool(self.triangle), euclidean=True) if callable(self.name) else _PROPERTIES[self.name]

    @property
    def power(self) -> int:
        """The power of the distance that stands for a squared length in an embedding."""
        return 2 if self._properties.euclidean else 1

    def __str__(self) -> str:
        name = self.name if isinstance(self.name, str) else getattr(self.name, "__name__", "a function")
        settings = [f"{key}={value}" for key, value in (("n", self.n), ("m", self.m)) if value is not None]
        settings += ["both strands"] if self.both_strands else []
        return f"{name} ({', '.join(settings)})" if settings else name

    def suited_to(self, collection: Strings) -> Metric:
        """The same, with `n` and `m` chosen if they were left open."""
        n, m = self.n, self.m
        if n is None and self._properties.has_grams:
            rarity = self._properties.rarity
            n = collection.texts.rare_gram_length(rarity, bool(self.both_strands)) if rarity else 2
        if m is None and self.name == "lrd":
            # A tenth of the mean length.
            m = min(max(10, collection.texts.letter_count() // max(10 * len(collection), 1)), 10_000)
        return replace(self, n=n, m=m)

    def on_strands_of(self, collection: Strings) -> Metric:
        """The same, with `both_strands` chosen if it was left open. The queries have no say in that."""
        if self.both_strands is not None or not self._properties.has_grams:
            return self
        can_tell = collection.folded or collection.texts.letter_count() >= _FEWEST_BASES
        return replace(self, both_strands=can_tell and collection.texts.are_nucleotides())

    def compare(self, queries: Strings, collection: Strings, threads: int | None = None) -> Comparison:
        if callable(self.name):
            from rankseq.distance.function import FunctionComparison

            return FunctionComparison(self.name, bool(self.triangle), queries.to_list(), collection.to_list())
        suited = self.suited_to(collection)
        fields = self.name, suited.n or 0, suited.m or 0, bool(self.both_strands)
        return _core.StringComparison(fields, queries.texts, collection.texts, thread_count(threads))


MetricLike: TypeAlias = Metric | str | Callable[[str, str], float]


def as_metric(metric: MetricLike) -> Metric:
    return metric if isinstance(metric, Metric) else Metric(metric)


def cdist(
    x: StringsLike, y: StringsLike | None = None, metric: MetricLike = "levenshtein", *, threads: int | None = None
) -> Floats:
    """The distance from each string of `x` to each of `y`.

    Parameters
    ----------
    x, y : path or strings
        A `str` on its own is a path. Without `y`, it is `x`.
    metric : str, Metric or callable
        DNA is compared on the given strand, unless the `Metric` says otherwise.
    threads : int, optional

    Returns
    -------
    array of float
        A row for each of `x`, and a column for each of `y`.

    Examples
    --------
    >>> cdist(["kitten", "naïve"], ["sitting", "naive"]).tolist()
    [[3.0, 5.0], [7.0, 1.0]]
    """
    rows = read_strings(x, "x")
    rows, columns = (rows, rows) if y is None else fold_alike(rows, read_strings(y, "y"))
    return as_metric(metric).compare(rows, columns, threads).matrix().reshape(len(rows), len(columns))
