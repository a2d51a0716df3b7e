"""Groups of strings, or of objects, that lie close together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy

from rankseq.cluster import Linkage, cut_hierarchy
from rankseq.distance.metrics import MetricLike
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.retrieve.space import ObjectsLike, Space, open_space

if TYPE_CHECKING:
    from rankseq.arrays import Indices


@dataclass(frozen=True, repr=False)
class Clusters(Result):
    """The result of `cluster`."""

    columns: ClassVar = ("name", "cluster", "size")

    _space: Space
    #: Each item's cluster. They are numbered from 0, in the order of their first members.
    labels: Indices

    @property
    def files(self) -> list[object]:
        return self._space.files

    def rows(self) -> Iterator[tuple[str, int, int]]:
        sizes = numpy.bincount(self.labels)[self.labels]
        return zip(self._space.collection.names(), self.labels.tolist(), sizes.tolist(), strict=True)

    def describe(self) -> str:
        sizes = numpy.bincount(self.labels)
        return (
            f"{len(self.labels):,} items in {len(sizes):,} clusters, by {self._space.metric}; "
            f"the largest has {sizes.max():,}, and {(sizes == 1).sum():,} have one"
        )

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def cluster(
    collection: ObjectsLike,
    metric: MetricLike | None = None,
    *,
    threshold: float | None = None,
    count: int | None = None,
    linkage: Linkage = "average",
    threads: int | None = None,
) -> Clusters:
    """Joins the closest clusters until none lie within `threshold`, or until `count` are left.

    A `str` on its own is a path. The metric for strings is Levenshtein by default.

    >>> cluster(["oat", "wheat", "oats", "wheats"], threshold=1).labels.tolist()
    [0, 1, 0, 1]
    """
    space = open_space(collection, None, metric, threads)
    return Clusters(
        space, cut_hierarchy(space.comparison, len(space.collection), linkage, within=threshold, count=count)
    )
