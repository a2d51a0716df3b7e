"""Groups of strings, or of objects, that lie close together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy

from rankseq.arrays import Indices
from rankseq.distance.hierarchy import Linkage, cluster_with_copies
from rankseq.distance.metrics import MetricLike
from rankseq.draw.page import Page
from rankseq.errors import few
from rankseq.io.results import Columns, Result
from rankseq.retrieve.space import ItemsLike, open_space


@dataclass(frozen=True, repr=False)
class Clusters(Result):
    """The result of `cluster`.

    Attributes
    ----------
    names : list of str
    labels : array of int
        Each item's cluster. They are numbered from 0, in the order of their first members.

    Examples
    --------
    >>> cluster(["oat", "wheat", "oats"], threshold=1).to_frame()
        name  cluster  size
    0    oat        0     2
    1  wheat        1     1
    2   oats        0     2
    """

    names: list[str]
    labels: Indices
    metric: str
    files: list[object]

    def to_columns(self) -> Columns:
        return {"name": self.names, "cluster": self.labels, "size": numpy.bincount(self.labels)[self.labels]}

    def describe(self) -> str:
        sizes = numpy.bincount(self.labels)
        return (
            f"{len(self.labels):,} items in {len(sizes):,} clusters, by {self.metric}; "
            f"the largest has {sizes.max():,}, and {(sizes == 1).sum():,} have one"
        )

    def page(self) -> Page:
        import pandas

        from rankseq.draw.predictions import paint_bars

        members: list[list[str]] = [[] for _ in range(self.labels.max() + 1)]
        for name, label in zip(self.names, self.labels.tolist(), strict=True):
            members[label].append(name)
        examples = [few(list(dict.fromkeys(names))) for names in members]
        table = pandas.DataFrame({"cluster": range(len(members)), "size": map(len, members), "members": examples})
        table = table.sort_values("size", ascending=False, kind="stable")
        paint = partial(paint_bars, values=table.set_index("members")["size"], title="items in the cluster")
        answer = f"{len(self.names):,} items fall into {len(table):,} clusters."
        caption = "The largest clusters, each named by its first members."
        return Page("Clusters", answer, paint, caption, [self.describe()], {"Clusters": table})


def cluster(
    collection: ItemsLike,
    metric: MetricLike | None = None,
    *,
    threshold: float | None = None,
    count: int | None = None,
    linkage: Linkage = "average",
    threads: int | None = None,
) -> Clusters:
    """Hierarchical clustering, cut at a distance or at a number of clusters.

    Parameters
    ----------
    collection : path, strings or Features
        A `str` on its own is a path.
    metric : str, Metric or callable, optional
        For strings, Levenshtein by default. The n-gram metrics compare DNA on both strands.
    threshold : float, optional
        Join clusters that lie this close.
    count : int, optional
        Or join them until so many are left. Identical items are never parted, so there may be fewer.
    linkage : {"average", "complete", "single", "ward"}
    threads : int, optional

    Returns
    -------
    Clusters

    Examples
    --------
    >>> cluster(["oat", "wheat", "oats", "wheats"], threshold=1).labels.tolist()
    [0, 1, 0, 1]
    """
    space = open_space(collection, None, metric, threads)
    labels = cluster_with_copies(space.comparison, len(space.collection), linkage, within=threshold, count=count)
    return Clusters(space.collection.names(), labels, str(space.metric), space.files)
