"""Classes learned from a user's own proteins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy

from rankseq.distance.hierarchy import cut_hierarchy
from rankseq.distance.homology import HomologyDistances, homology
from rankseq.draw.counts import paint_bars
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError
from rankseq.io.names import paths_among
from rankseq.io.proteins import iter_proteins
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Sequences
from rankseq.io.strings import read_strings
from rankseq.segment.proteins.motifs import MotifFinder
from rankseq.segment.proteins.patterns import Pattern, compile_patterns
from rankseq.settings import thread_count

#: Clusters join below this mean distance, where unrelated pairs count 1 and clear homologues under 0.5.
_FARTHEST_IN_FAMILY = 0.85
#: Two proteins are near copies if they score this share of what one scores with itself.
_NEAR_COPY = 0.5
#: Chance may give a pattern this many matches for each true one,
_FALSE_SHARE = 0.02
#: and at most this many at one position, so that few proteins of any proteome get one.
_MOST_CHANCE = 2e-6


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
    """Families of proteins, largest first. The table that `write` makes is a file of patterns for `tag`.

    Examples
    --------
    >>> core = "WCHPMYDFWNEHCRKYWMG"
    >>> learn_families({"a": f"MAS{core}LLV", "b": f"MKT{core}AGS", "c": f"MEV{core}TDI"}).describe()
    '1 families with a pattern hold 3 of 3 proteins'
    """

    families: list[Family]
    proteins: int
    files: list[object]

    @property
    def patterns(self) -> list[Pattern]:
        """For `tag`."""
        return [Pattern(family.name, pattern) for family in self.families for pattern in family.patterns]

    def describe(self) -> str:
        members = sum(len(family.members) for family in self.families)
        return f"{len(self.families):,} families with a pattern hold {members:,} of {self.proteins:,} proteins"

    def to_columns(self) -> Columns:
        rows = (
            (name, pattern, len(members), matched, others, " ".join(members))
            for name, patterns, members, matched, others in self.families
            for pattern in patterns
        )
        return columns_of_rows(("name", "pattern", "size", "matched", "others", "members"), rows)

    def page(self) -> Page:
        sizes = {family.name: len(family.members) for family in self.families}
        return Page(
            "Protein families",
            sentence(self.describe()),
            lambda figure: paint_bars(figure, sizes, "proteins"),
            "The largest families.",
            tables={"Patterns": self.to_frame()},
        )


def learn_families(proteins: Sequences, *, min_size: int = 3, threads: int | None = None) -> Families:
    """Clusters proteins by homology, and derives up to three patterns for each cluster.

    Parameters
    ----------
    proteins : path or sequences
        A `str` on its own is a path.
    min_size : int
        A cluster is left out if it has fewer members, or no pattern that most of them have.
    threads : int, optional

    Returns
    -------
    Families

    Examples
    --------
    >>> core = "WCHPMYDFWNEHCRKYWMG"
    >>> learn_families({"a": f"MAS{core}LLV", "b": f"MKT{core}AGS", "c": f"MEV{core}TDI"}).families[0].members
    ['a', 'b', 'c']
    """
    if min_size < 2:
        raise UsageError(f"a family has at least 2 proteins, not {min_size}")
    read = list(iter_proteins(proteins))
    if not read:
        raise InputError("there are no proteins to learn from")
    letters = [each.letters for each in read]
    found = list(_patterns_of_clusters(letters, min_size, threads))
    family_of_pattern = [number for number, (patterns, _) in enumerate(found) for _ in patterns]
    searcher = compile_patterns(Pattern("", pattern) for patterns, _ in found for pattern in patterns).searcher
    matched_proteins, _, _, matched_patterns, _ = searcher.find(letters, thread_count(threads))
    matched = [set[int]() for _ in found]
    for protein, pattern in zip(matched_proteins, matched_patterns, strict=True):
        matched[family_of_pattern[pattern]].add(protein)
    families = []
    for number, ((patterns, members), hits) in enumerate(zip(found, matched, strict=True), 1):
        names = [read[member].name for member in members]
        inside = len(hits.intersection(members))
        families.append(Family(f"family_{number}", patterns, names, inside, len(hits) - inside))
    return Families(families, len(read), paths_among([proteins]))


def _patterns_of_clusters(
    proteins: list[bytes], min_size: int, threads: int | None
) -> Iterator[tuple[list[str], list[int]]]:
    """The patterns and the members of each cluster that has any, largest first."""
    strings = read_strings([letters.decode() for letters in proteins])
    bits = homology(strings, strings, expected=0.1, threads=threads)
    labels = cut_hierarchy(HomologyDistances(bits), len(proteins), "average", within=_FARTHEST_IN_FAMILY)
    copies = (bits.multiply(1 / bits.diagonal().clip(1)[:, None]) > _NEAR_COPY).sum(axis=1)
    weights = 1 / copies.clip(1)
    finder = MotifFinder(proteins)
    sizes = numpy.bincount(labels)
    residues = sum(map(len, proteins))
    for label in numpy.argsort(-sizes, kind="stable")[: (sizes >= min(min_size, len(proteins) + 1)).sum()]:
        members = numpy.flatnonzero(labels == label)
        # A member that is related to few of the others probably lacks what they share.
        related_share = (bits[members][:, members] > 0).mean(axis=1) + 1e-3
        chance = min(_FALSE_SHARE * len(members) / residues, _MOST_CHANCE)
        if patterns := finder.find([proteins[member] for member in members], weights[members] * related_share, chance):
            yield patterns, members.tolist()
