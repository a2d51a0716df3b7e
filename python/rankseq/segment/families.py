"""Classes learned from a user's own proteins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy

from rankseq.distance.hierarchy import cut_hierarchy
from rankseq.distance.homology import HomologyDistances, homology
from rankseq.errors import InputError
from rankseq.io.proteins import iter_proteins
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Sequences
from rankseq.io.strings import read_strings
from rankseq.segment.motifs import MotifFinder
from rankseq.segment.patterns import Pattern, compile_patterns
from rankseq.settings import thread_count

# Of the mean distance between two clusters, where unrelated pairs count 1 and clear homologues under 0.5.
_CUT = 0.85
# Of a protein's bits with itself.
_NEAR_COPY = 0.5
# Chance should give a pattern few matches beside the true ones, and few proteins one in any case.
_FALSE_SHARE, _MOST_CHANCE = 0.02, 2e-6


class Family(NamedTuple):
    name: str
    #: Any one of them shows a member.
    patterns: list[str]
    members: list[str]
    #: How many of the members the patterns match, and how many of the other proteins.
    matched: int
    others: int


@dataclass(frozen=True, repr=False)
class Families(Result):
    """The result of `learn_families`, largest first. The table that `write` makes is a file of patterns."""

    columns: ClassVar = ("name", "pattern", "size", "matched", "others", "members")

    families: list[Family]
    proteins: int
    files: list[object]

    @property
    def patterns(self) -> list[Pattern]:
        """For `tag`."""
        return [Pattern(family.name, pattern) for family in self.families for pattern in family.patterns]

    def rows(self) -> Iterator[tuple[object, ...]]:
        for name, patterns, members, matched, others in self.families:
            yield from ((name, pattern, len(members), matched, others, " ".join(members)) for pattern in patterns)

    def describe(self) -> str:
        members = sum(len(family.members) for family in self.families)
        return f"{len(self.families):,} families with a pattern hold {members:,} of {self.proteins:,} proteins"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def learn_families(proteins: Sequences, *, min_size: int = 3, threads: int | None = None) -> Families:
    """Clusters proteins by homology, and derives a pattern for each cluster. A `str` on its own is a path.

    A cluster is left out if it has fewer than `min_size` members, or no pattern that most of them have.
    """
    read = list(iter_proteins(proteins))
    if not read:
        raise InputError("there are no proteins to learn from")
    letters, strings = [each.letters for each in read], read_strings([each.letters.decode() for each in read])
    bits = homology(strings, strings, expected=0.1, threads=threads)
    labels = cut_hierarchy(HomologyDistances(bits), len(read), "average", within=_CUT)
    copies = (bits.multiply(1 / bits.diagonal().clip(1)[:, None]) > _NEAR_COPY).sum(axis=1)
    weights, finder = 1 / copies.clip(1), MotifFinder(letters)
    sizes, residues, found = numpy.bincount(labels), sum(map(len, letters)), []
    for label in numpy.argsort(-sizes, kind="stable")[: (sizes >= max(min_size, 2)).sum()]:
        members = numpy.flatnonzero(labels == label)
        # A member that is related to few of the others probably lacks what they share.
        ties = (bits[members][:, members] > 0).mean(axis=1) + 1e-3
        chance = min(_FALSE_SHARE * len(members) / residues, _MOST_CHANCE)
        if patterns := finder.find([letters[member] for member in members], weights[members] * ties, chance):
            found.append((patterns, members.tolist()))
    owners = [number for number, (patterns, _) in enumerate(found) for _ in patterns]
    _, compiled = compile_patterns(Pattern("", pattern) for patterns, _ in found for pattern in patterns)
    matched = [set[int]() for _ in found]
    for protein, _, _, pattern, _ in compiled.find(letters, thread_count(threads)):
        matched[owners[pattern]].add(protein)
    families: list[Family] = []
    for (patterns, kin), hit in zip(found, matched, strict=True):
        names, inside = [read[member].name for member in kin], len(hit.intersection(kin))
        families.append(Family(f"family_{len(families) + 1}", patterns, names, inside, len(hit) - inside))
    return Families(families, len(read), [proteins])
