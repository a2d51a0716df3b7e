"""Hierarchical clustering: of strings, of objects with features, and of proteins."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Protocol, get_args

import numpy

from rankseq import _core
from rankseq.errors import InputError, UsageError

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices
    from rankseq.distance.metrics import Found

Linkage = Literal["average", "complete", "single", "ward"]
LINKAGES = get_args(Linkage)
#: Their distances take 7 GB, with the copy that merging uses up.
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
        raise UsageError(f"there is no linkage {linkage!r}. Choose from {', '.join(LINKAGES)}")
    if (within is None) == (count is None):
        raise UsageError("give either a distance to cut at or a count of clusters")
    if not (within is None or within >= 0) or not (count is None or count >= 1):
        raise UsageError("the distance must be at least 0, and the count at least 1")
    groups = numpy.zeros(size, int)
    if within is not None and linkage != "ward" and (size > _MOST_UNSPLIT or linkage == "single"):
        # No such linkage joins two clusters unless some pair of their members is as close.
        rows, columns, _ = comparison.nearest(size, within)
        groups = numpy.array(_core.components(size, rows, columns))
        if linkage == "single":
            return groups
    sizes = numpy.bincount(groups, minlength=1)
    if sizes.max() > MOST_LINKED:
        advice = "Cut at a smaller distance, or at a distance with single linkage"
        raise InputError(f"{sizes.max():,} items would be in one hierarchy, and the limit is {MOST_LINKED:,}. {advice}")
    firsts, seconds = list[int](), list[int]()
    for members in numpy.split(groups.argsort(kind="stable"), sizes.cumsum()[:-1]):
        merges = _core.merges(comparison.condensed(members), len(members), linkage) if len(members) > 1 else []
        # A count goes by their order, since ties in height would leave fewer clusters than were asked for.
        made = (
            merges[: max(size - (count or 0), 0)] if within is None else [each for each in merges if each[2] <= within]
        )
        firsts += members[[first for first, _, _ in made]].tolist()
        seconds += members[[second for _, second, _ in made]].tolist()
    return numpy.array(_core.components(size, firsts, seconds))
