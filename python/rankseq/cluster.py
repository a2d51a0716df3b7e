"""Hierarchical clustering: of strings, of objects with features, and of proteins."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Protocol, get_args

import numpy
from scipy.cluster import hierarchy
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rankseq.errors import InputError

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices
    from rankseq.distance.metrics import Found

Linkage = Literal["average", "complete", "single", "ward"]
LINKAGES = get_args(Linkage)
#: SciPy holds two copies of all their distances: 7 GB.
MOST_LINKED = 30_000
_MOST_UNSPLIT = 5000


class Measured(Protocol):
    """The part of a `Comparison` of items with themselves that clustering needs."""

    def condensed(self, items: Indices) -> Floats: ...
    def nearest(self, count: int, within: float) -> Found: ...


def cut_hierarchy(
    comparison: Measured, size: int, linkage: Linkage, *, within: float | None = None, count: int | None = None
) -> Indices:
    """The cluster of each of `size` items, numbered from 0 in the order of their first members."""
    if linkage not in LINKAGES:
        raise ValueError(f"there is no linkage {linkage!r}. Choose from {', '.join(LINKAGES)}")
    if (within is None) == (count is None):
        raise ValueError("give either a distance to cut at or a count of clusters")
    if not (within is None or within >= 0) or not (count is None or count >= 1):
        raise ValueError("the distance must be at least 0, and the count at least 1")
    groups = numpy.zeros(size, int)
    if within is not None and linkage != "ward" and (size > _MOST_UNSPLIT or linkage == "single"):
        # No such linkage joins two clusters unless some pair of their members is as close.
        rows, columns, _ = comparison.nearest(size, within)
        edges = coo_array((numpy.ones(len(rows), bool), (rows, columns)), shape=(size, size))
        groups = connected_components(edges, directed=False)[1].astype(int)
        if linkage == "single":
            return in_order_of_appearance(groups)
    sizes = numpy.bincount(groups, minlength=1)
    if sizes.max() > MOST_LINKED:
        advice = "Cut at a smaller distance, or at a distance with single linkage"
        raise InputError(f"{sizes.max():,} items would be in one hierarchy, and the limit is {MOST_LINKED:,}. {advice}")
    labels = groups * (size + 1)
    for members in numpy.split(groups.argsort(kind="stable"), sizes.cumsum()[:-1]):
        if len(members) > 1:
            merges = hierarchy.linkage(comparison.condensed(members), linkage)
            if count is not None:
                # By their order, since ties in height would leave fewer clusters than were asked for.
                merges[:, 2], within = range(1, len(members)), len(members) - count
            labels[members] += hierarchy.fcluster(merges, within or 0, "distance")
    return in_order_of_appearance(labels)


def in_order_of_appearance(labels: Indices) -> Indices:
    _, first, inverse = numpy.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]
