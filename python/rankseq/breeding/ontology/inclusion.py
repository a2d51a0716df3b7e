"""Which sets are subsets of which. A set of positions is kept as the bits of one integer, for fast intersection."""

from __future__ import annotations

import functools
import heapq
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy

from rankseq.arrays import Booleans
from rankseq.errors import few

FeatureSet: TypeAlias = frozenset[Hashable]

#: For fewer positions, shifting is quicker than packing an array.
_MIN_PACKED = 8
_CACHED_FEATURES = 1 << 16
#: So that a tolerance of 0.1 spares 3 of 30 features, whatever the rounding.
_ROUNDING = 1e-9
#: One more than `few` shows, so that it adds its dots.
_LISTED = 6


@dataclass(frozen=True)
class Inclusion:
    """Labels, ordered by the inclusion of their sets of features."""

    #: Labels with equal features are one group. Those with the fewest features come first.
    groups: list[list[str]]
    features: list[FeatureSet]
    #: For each group, the positions of its supersets, as bits.
    supersets: list[int]
    #: What the features are called in a reason.
    noun: str
    #: A broader effect has fewer defining features, but more genes.
    superset_is_ancestor: bool

    @classmethod
    def of(
        cls, sets: Mapping[str, FeatureSet], tolerance: float, noun: str, superset_is_ancestor: bool = False
    ) -> Inclusion:
        by_features: dict[object, list[str]] = {}
        for label, features in sets.items():
            # Labels without features are not known to be equal, so each stays alone.
            by_features.setdefault(features or label, []).append(label)
        groups = sorted(by_features.values(), key=lambda labels: len(sets[labels[0]]))
        distinct = [sets[labels[0]] for labels in groups]
        return cls(groups, distinct, _find_supersets(distinct, tolerance), noun, superset_is_ancestor)

    def subset_pairs(self) -> Iterator[tuple[int, int]]:
        """The position of each group with that of each of its supersets."""
        return ((subset, superset) for subset, bits in enumerate(self.supersets) for superset in _set_bits(bits))

    def ancestor_pairs(self) -> set[tuple[str, str]]:
        """Each label with each of its ancestors."""
        pairs = (self._child_first(*pair) for pair in self.subset_pairs())
        return {
            (label, above) for child, parent in pairs for label in self.groups[child] for above in self.groups[parent]
        }

    def edges(self) -> Iterator[tuple[int, int, str]]:
        """The positions of each child and its direct parent, and the reason."""
        for subset, superset in _transitive_reduction(self.supersets):
            yield *self._child_first(subset, superset), self._reason(self.features[subset], self.features[superset])

    def _child_first(self, subset: int, superset: int) -> tuple[int, int]:
        return (subset, superset) if self.superset_is_ancestor else (superset, subset)

    def _reason(self, subset: FeatureSet, superset: FeatureSet) -> str:
        count = "all" if subset <= superset else f"{len(subset & superset)} of"
        shared = f"{len(subset)} {self.noun} ({_list_some(subset & superset)})"
        if self.superset_is_ancestor:
            return f"{count} its {shared} are among the parent's {len(superset)}"
        return f"it has {count} the parent's {shared}, and also {_list_some(superset - subset)}"


def _list_some(features: FeatureSet) -> str:
    return few(heapq.nsmallest(_LISTED, map(str, features)))


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = (bits & -bits).bit_length() - 1
        yield lowest
        bits ^= 1 << lowest


def _pack(flags: Booleans) -> int:
    return int.from_bytes(numpy.packbits(flags, bitorder="little").tobytes(), "little")


def _find_supersets(sets: Sequence[FeatureSet], tolerance: float) -> list[int]:
    """For each set, the larger ones that lack at most the share `tolerance` of it. The sets are sorted by size."""
    positions_of = defaultdict(list)
    for position, features in enumerate(sets):
        for feature in features:
            positions_of[feature].append(position)
    arrays = {feature: numpy.array(positions) for feature, positions in positions_of.items()} if tolerance else {}

    @functools.lru_cache(_CACHED_FEATURES)
    def sets_with(feature: Hashable) -> int:
        positions = positions_of[feature]
        if len(positions) < _MIN_PACKED:
            return sum(1 << position for position in positions)
        flags = numpy.zeros(len(sets), bool)
        flags[positions] = True
        return _pack(flags)

    sizes = numpy.array([len(features) for features in sets])
    supersets = []
    for features, first_larger in zip(sets, sizes.searchsorted(sizes, "right").tolist(), strict=True):
        if may_lack := int(tolerance * len(features) + _ROUNDING):
            shared = numpy.bincount(numpy.concatenate([arrays[feature] for feature in features]), minlength=len(sets))
            bits = _pack(shared >= len(features) - may_lack)
        else:
            bits = functools.reduce(operator.and_, map(sets_with, features)) if features else 0
        supersets.append(bits >> first_larger << first_larger)
    return supersets


def _transitive_reduction(supersets: list[int]) -> list[tuple[int, int]]:
    """Each set with each of its supersets that cannot be reached through another."""
    reachable = [0] * len(supersets)
    pairs = []
    for subset in reversed(range(len(supersets))):
        while unreached := supersets[subset] & ~reachable[subset]:
            nearest = next(_set_bits(unreached))
            pairs.append((subset, nearest))
            reachable[subset] |= reachable[nearest] | 1 << nearest
    return pairs[::-1]
