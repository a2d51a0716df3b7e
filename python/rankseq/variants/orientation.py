"""Which markers of two sets of genotypes are the same, and whether they count the same allele.

Nothing is inverted by guess. An A/T or C/G marker reads the same on both strands, so it follows the other markers if
those agree on a strand, and is dropped if they do not.
"""

from __future__ import annotations

import collections
import enum
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy

from rankseq.arrays import Booleans, Indices
from rankseq.io.genotypes import Markers
from rankseq.io.genotypes.markers import complement

#: The other allele and the counted one. Either is empty if it is unknown.
Alleles: TypeAlias = tuple[str, str]

#: Markers are on one strand if at most this share of those that show a strand is on the other.
_MOST_EXCEPTIONS = 0.01
#: It takes this many to show that they are all on the opposite strand.
_FEWEST_WITNESSES = 10
_CHROMOSOME_PREFIX = re.compile(r"^(?:chr(?:omosome)?[_.]?)?0*(?=.)", re.IGNORECASE)

_MISSING = "are missing"
_OTHER_ALLELES = "have other alleles"
_UNNAMED_ALLELE = "are fixed for an allele that cannot be matched"
_EITHER_STRAND = "could be on either strand"


class Strand(enum.Enum):
    SAME = enum.auto()
    OPPOSITE = enum.auto()
    MIXED = enum.auto()


@dataclass(frozen=True)
class MarkerMatch:
    #: The columns of the shared markers in each set.
    ours: Indices
    theirs: Indices
    #: Whether theirs counts our other allele.
    are_swapped: Booleans
    #: Our markers that were dropped, by the reason.
    dropped: dict[str, list[int]]
    #: How many were found on the opposite strand.
    complemented: int

    @classmethod
    def of(
        cls, shared: list[tuple[int, int, bool]], dropped: dict[str, list[int]], complemented: int = 0
    ) -> MarkerMatch:
        ours, theirs, are_swapped = numpy.array(shared, numpy.int64).reshape(-1, 3).T
        return cls(ours, theirs, are_swapped.astype(bool), dropped, complemented)


class _Reading(NamedTuple):
    """Whether their marker counts our other allele, on each strand. None where its alleles cannot be ours."""

    on_same: bool | None
    on_opposite: bool | None

    @property
    def shown_strand(self) -> Strand | None:
        if (self.on_same is None) == (self.on_opposite is None):
            return None
        return Strand.OPPOSITE if self.on_same is None else Strand.SAME


def match_markers(ours: Markers, theirs: Markers) -> MarkerMatch:
    """By ID or else by place, and then by alleles where both sets know them."""
    pairs = _pair_up(ours, theirs)
    paired = {at for at, _ in pairs}
    dropped: dict[str, list[int]] = collections.defaultdict(list)
    dropped[_MISSING] = [at for at in range(len(ours)) if at not in paired]
    kept = []
    if not (ours.have_alleles and theirs.have_alleles):
        for at, other in pairs:
            # Letters that show one allele count the other, and plain numbers may count either.
            if (ours.have_alleles and not ours.alts[at]) or (theirs.have_alleles and not theirs.alts[other]):
                dropped[_UNNAMED_ALLELE].append(at)
            else:
                kept.append((at, other, False))
        return MarkerMatch.of(kept, dropped)
    readings = [_readings(_alleles(ours, at), _alleles(theirs, other)) for at, other in pairs]
    # HapMap's strand column is often stale, so the markers that it has reversed must show their strand apart.
    groups = [(ours.were_reversed[at], theirs.were_reversed[other]) for at, other in pairs]
    witnesses = collections.Counter(zip(groups, (reading.shown_strand for reading in readings), strict=True))
    strands = {
        group: _strand(witnesses[group, Strand.SAME], witnesses[group, Strand.OPPOSITE]) for group in set(groups)
    }
    complemented = 0
    for (at, other), group, reading in zip(pairs, groups, readings, strict=True):
        strand = reading.shown_strand or strands[group]
        if reading == (None, None):
            are_named = any(_alleles(ours, at)) and any(_alleles(theirs, other))
            dropped[_OTHER_ALLELES if are_named else _UNNAMED_ALLELE].append(at)
        elif strand == Strand.MIXED and reading.on_same != reading.on_opposite:
            dropped[_EITHER_STRAND].append(at)
        else:
            kept.append((at, other, bool(reading.on_opposite if strand == Strand.OPPOSITE else reading.on_same)))
            complemented += strand == Strand.OPPOSITE
    return MarkerMatch.of(kept, dropped, complemented)


def _strand(same: int, opposite: int) -> Strand:
    if opposite <= _MOST_EXCEPTIONS * same:
        return Strand.SAME
    return Strand.OPPOSITE if opposite >= _FEWEST_WITNESSES and same <= _MOST_EXCEPTIONS * opposite else Strand.MIXED


def _alleles(markers: Markers, at: int) -> Alleles:
    return markers.refs[at], markers.alts[at]


def _places(markers: Markers) -> list[tuple[str, int] | None]:
    """Chr01, chr1 and 1 are one chromosome."""
    plain = {contig: _CHROMOSOME_PREFIX.sub("", contig).lower() for contig in set(markers.contigs)}
    places = zip(markers.contigs, markers.positions.tolist(), strict=True)
    return [(plain[contig], position) if contig and position else None for contig, position in places]


def _keys(markers: Markers, repeated: set[str]) -> Iterator[list[object]]:
    """What identifies each marker, from the surest evidence to the weakest. None where it has no such key."""
    ids = markers.ids
    places = _places(markers)
    alleles = [frozenset(pair) - {""} for pair in zip(markers.refs, markers.alts, strict=True)]
    yield list(zip(ids, places, alleles, strict=True))
    yield [None if id in repeated else id for id in ids]
    yield [(place, pair) if place and pair else None for place, pair in zip(places, alleles, strict=True)]
    yield [place and (id, place) for id, place in zip(ids, places, strict=True)]
    # Another assembly's marker may happen to lie here, so its alleles must bear the place out.
    yield [place if pair else None for place, pair in zip(places, alleles, strict=True)]


def _pair_up(ours: Markers, theirs: Markers) -> list[tuple[int, int]]:
    """Each marker has one partner at most."""
    if ours.names == theirs.ids:
        return [(at, at) for at in range(len(ours))]
    repeated = {id for markers in (ours, theirs) for id, count in collections.Counter(markers.ids).items() if count > 1}
    partner: dict[int, int] = {}
    for our_keys, their_keys in zip(_keys(ours, repeated), _keys(theirs, repeated), strict=True):
        taken = set(partner.values())
        free: dict[object, list[int]] = {}
        for at, key in reversed(list(enumerate(their_keys))):
            if key is not None and at not in taken:
                free.setdefault(key, []).append(at)
        for at, key in enumerate(our_keys):
            if at not in partner and free.get(key):
                partner[at] = free[key].pop()
        if len(partner) == min(len(ours), len(theirs)):
            break
    return sorted(partner.items())


@functools.lru_cache(maxsize=1 << 16)
def _readings(ours: Alleles, theirs: Alleles) -> _Reading:
    are_bases = set(",".join([*ours, *theirs]).split(",")) <= {"", *"ACGT"}
    opposite = complement(theirs[0]), complement(theirs[1])
    return _Reading(_is_swapped(ours, theirs), _is_swapped(ours, opposite) if are_bases else None)


def _is_swapped(ours: Alleles, theirs: Alleles) -> bool | None:
    """None if they cannot be the same marker."""
    if not any(ours) or not any(theirs):
        return None

    def fits(first: Alleles, second: Alleles) -> bool:
        # Either may lack an allele, which is then not the one that it has.
        alleles = [a or b for a, b in zip(first, second, strict=True)]
        agree = all(not a or not b or a == b for a, b in zip(first, second, strict=True))
        return agree and alleles[0] != alleles[1]

    if "," in ours[1] + theirs[1]:
        # Any alternative allele is counted, so only the references must agree.
        shares_one = not ours[1] or not theirs[1] or set(ours[1].split(",")) & set(theirs[1].split(","))
        return False if ours[0] == theirs[0] and shares_one else None
    return False if fits(ours, theirs) else True if fits(ours, (theirs[1], theirs[0])) else None
