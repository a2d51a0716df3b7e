"""Which sets lie within which. A set of sets is the bits of one integer, so a step takes 64 of them at once."""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy

Features = frozenset[Hashable]


def ones(bits: int) -> Iterator[int]:
    while bits:
        yield (lowest := (bits & -bits).bit_length() - 1)
        bits ^= 1 << lowest


def _as_bits(chosen: object, count: int) -> int:
    flags = numpy.zeros(count, bool)
    flags[chosen] = True  # type: ignore[call-overload]
    return int.from_bytes(numpy.packbits(flags, bitorder="little").tobytes(), "little")


def supersets(sets: Sequence[Features], tolerance: float = 0) -> list[int]:
    """For each set, the larger ones that lack at most the share `tolerance` of it. The smallest must come first."""
    holders = defaultdict(list)
    for number, features in enumerate(sets):
        for feature in features:
            holders[feature].append(number)
    sizes = numpy.array([len(features) for features in sets])

    @functools.lru_cache(1 << 16)
    def holder_bits(feature: Hashable) -> int:
        numbers = holders[feature]
        return sum(1 << number for number in numbers) if len(numbers) < 8 else _as_bits(numbers, len(sets))

    arrays, found = {feature: numpy.array(numbers) for feature, numbers in holders.items() if tolerance}, []
    for features, larger in zip(sets, sizes.searchsorted(sizes, "right").tolist(), strict=True):
        if spared := int(tolerance * len(features) + 1e-9):
            shared = numpy.bincount(numpy.concatenate([arrays[feature] for feature in features]), minlength=len(sets))
            bits = _as_bits(shared >= len(features) - spared, len(sets))
        else:
            bits = functools.reduce(operator.and_, map(holder_bits, features)) if features else 0
        found.append(bits >> larger << larger)
    return found


def direct_pairs(supersets: list[int]) -> list[tuple[int, int]]:
    """Each set with each of its supersets that no other leads to."""
    reached, pairs = [0] * len(supersets), []
    for number in reversed(range(len(supersets))):
        while left := supersets[number] & ~reached[number]:
            nearest = next(ones(left))
            pairs.append((number, nearest))
            reached[number] |= reached[nearest] | 1 << nearest
    return pairs[::-1]
