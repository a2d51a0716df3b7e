"""Hierarchical clustering: of strings, of objects with features, and of proteins."""

from __future__ import annotations

from typing import Literal, get_args

import numpy

from rankseq import _core
from rankseq.arrays import Indices
from rankseq.distance.comparison import Comparison, PairDistances
from rankseq.errors import InputError, UsageError

Linkage = Literal["average", "complete", "single", "ward"]
LINKAGES = get_args(Linkage)
#: The most distinct items in one hierarchy. Their distances take 7 GB, with the copy that merging overwrites.
MOST_LINKED = 30_000
# Up to this many items, one hierarchy of all takes under a second, and breaks ties exactly as SciPy does.
_MOST_UNSPLIT = 5000


def cluster_with_copies(
    comparison: Comparison, size: int, linkage: Linkage, *, within: float | None = None, count: int | None = None
) -> Indices:
    """Like `cut_hierarchy`, but in a large collection the copies of an item are linked as one, with their weight."""
    if size <= _MOST_UNSPLIT:
        return cut_hierarchy(comparison, size, linkage, within=within, count=count)
    distinct, inverse = comparison.without_copies()
    copies = numpy.bincount(inverse)
    return cut_hierarchy(distinct, len(copies), linkage, within=within, count=count, copies=copies)[inverse]


def cut_hierarchy(
    distances: PairDistances,
    size: int,
    linkage: Linkage,
    *,
    within: float | None = None,
    count: int | None = None,
    copies: Indices | None = None,
) -> Indices:
    """The cluster of each of `size` items, numbered from 0 in the order of their first members.

    The cut is at the distance `within`, or leaves `count` clusters. Each item may stand for several `copies`.
    """
    if linkage not in LINKAGES:
        raise UsageError(f"there is no linkage {linkage!r}. Choose from {', '.join(LINKAGES)}")
    if (within is None) == (count is None):
        raise UsageError("give either a distance to cut at or a count of clusters")
    if not (within is None or within >= 0) or not (count is None or count >= 1):
        raise UsageError("the distance must be at least 0, and the count at least 1")
    groups = numpy.zeros(size, int)
    if within is not None and linkage == "single":
        return distances.components(within)
    if within is not None and linkage != "ward" and size > _MOST_UNSPLIT:
        # These linkages join two clusters only if some pair of their members is as close.
        groups = distances.components(within)
    sizes = numpy.bincount(groups, minlength=1)
    if sizes.max() > MOST_LINKED:
        cause = f"{sizes.max():,} distinct items would be in one hierarchy, and the limit is {MOST_LINKED:,}"
        raise InputError(f"{cause}. Cut at a smaller distance, or at a distance with single linkage")
    weights = numpy.ones(size, int) if copies is None else copies
    firsts: list[int] = []
    seconds: list[int] = []
    for members in numpy.split(groups.argsort(kind="stable"), sizes.cumsum()[:-1]):
        if len(members) < 2:
            continue
        merges = _core.merges(distances.condensed(members), weights[members].tolist(), linkage)
        # A count goes by their order, since ties in height would leave too few clusters. It never parts copies.
        made = max(sum(height <= (within or 0) for _, _, height in merges), size - (count or size))
        firsts += members[[first for first, _, _ in merges[:made]]].tolist()
        seconds += members[[second for _, second, _ in merges[:made]]].tolist()
    return numpy.array(_core.components(size, firsts, seconds))
