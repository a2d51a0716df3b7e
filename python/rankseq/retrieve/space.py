"""Puts strings, and objects with features, before search, classification and clustering in one form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from rankseq.distance.metrics import Comparison, Metric, MetricLike, as_metric
from rankseq.errors import InputError, UsageError
from rankseq.io.strings import Strings, StringsLike, fold_alike, read_strings

if TYPE_CHECKING:
    from rankseq.retrieve.features import Features

Objects: TypeAlias = "Strings | Features"
ObjectsLike: TypeAlias = "StringsLike | Features"


def _are_features(objects: object) -> TypeGuard[Features]:
    # By attribute, since an exact search of strings must not import NumPy.
    return hasattr(objects, "cut_like")


def read_objects(objects: ObjectsLike, label: str, as_reference: bool = True) -> Objects:
    return objects if _are_features(objects) else read_strings(objects, label, as_reference=as_reference)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Space:
    collection: Objects
    queries: Objects
    metric: Metric | str
    comparison: Comparison

    @property
    def files(self) -> list[object]:
        return [self.collection.file, self.queries.file]


def open_space(
    collection: ObjectsLike,
    queries: ObjectsLike | None,
    metric: MetricLike | None,
    threads: int | None,
    default: str = "levenshtein",
) -> Space:
    """Without `queries`, they are the collection. `default` is the metric for strings."""
    collection = read_objects(collection, "the collection")
    if not len(collection):
        raise InputError("it is empty", collection.label)
    queries = collection if queries is None else read_objects(queries, "the queries", as_reference=False)
    if isinstance(collection, Strings) and isinstance(queries, Strings):
        collection, queries = fold_alike(collection, queries)
        metric = as_metric(metric or default).suited_to(collection)
        return Space(collection, queries, metric, metric.compare(queries, collection, threads))
    if isinstance(collection, Strings) or isinstance(queries, Strings):
        raise UsageError("strings cannot be compared with features")
    name = str(metric or collection.default_metric)
    return Space(collection, queries, name, collection.compare(queries, name))
