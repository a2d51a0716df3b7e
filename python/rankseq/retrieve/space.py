"""One form for what search, classification and clustering compare: strings, or objects with features."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias, cast

from rankseq import _core
from rankseq.distance.comparison import Comparison
from rankseq.distance.metrics import Metric, MetricLike, as_metric
from rankseq.errors import InputError, UsageError
from rankseq.io.strings import Strings, StringsLike, fold_alike, read_strings

if TYPE_CHECKING:
    from rankseq.retrieve.features import Features

Items: TypeAlias = "Strings | Features"
ItemsLike: TypeAlias = "StringsLike | Features"


def read_items(items: ItemsLike, label: str, as_reference: bool = True) -> Items:
    # Not by `isinstance`, since an exact search of strings must not import NumPy.
    if hasattr(items, "cut_like"):
        return cast("Features", items)
    strings = read_strings(items, label, as_reference=as_reference)
    if (names := index_names(items)) is None:
        return strings
    return replace(strings, texts=_core.Texts(strings.to_list(), names))


def index_names(table: object) -> list[str] | None:
    """The index of a Series or a DataFrame, if it holds names."""
    index = getattr(table, "index", None)
    return list(index) if isinstance(index, Iterable) and all(isinstance(name, str) for name in index) else None


@dataclass(frozen=True)
class SearchSpace:
    collection: Items
    queries: Items
    #: A name, for features.
    metric: Metric | str
    comparison: Comparison

    @property
    def files(self) -> list[object]:
        return [self.collection.file, self.queries.file]


def open_space(
    collection: ItemsLike,
    queries: ItemsLike | None,
    metric: MetricLike | None,
    threads: int | None,
    default: str = "levenshtein",
) -> SearchSpace:
    """Without `queries`, they are the collection. `default` is the metric for strings."""
    collection = read_items(collection, "the collection")
    if not len(collection):
        raise InputError("it is empty", collection.label)
    queries = collection if queries is None else read_items(queries, "the queries", as_reference=False)
    if isinstance(collection, Strings) and isinstance(queries, Strings):
        collection, queries = fold_alike(collection, queries)
        metric = as_metric(metric or default).on_strands_of(collection).suited_to(collection)
        return SearchSpace(collection, queries, metric, metric.compare(queries, collection, threads))
    if isinstance(collection, Strings) or isinstance(queries, Strings):
        raise UsageError("strings cannot be compared with features")
    name = str(metric or collection.default_metric)
    return SearchSpace(collection, queries, name, collection.compare(queries, name))
