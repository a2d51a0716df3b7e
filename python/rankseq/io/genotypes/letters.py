"""Calls that are written as letters, such as AG, A:G, R, AB or H, turned into copies of one allele."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

import numpy

from rankseq.arrays import Booleans, SignedBytes
from rankseq.errors import InputError
from rankseq.io.genotypes.dosages import NO_CALL
from rankseq.io.genotypes.grid import CallGrid
from rankseq.io.genotypes.markers import complement

#: The alleles of a call; none if it is missing. A lone allele is a homozygote's, at any ploidy.
Call: TypeAlias = tuple[str, ...]

#: In lower case: what KASP, Illumina, Axiom and JoinMap write for a failed call.
FAILED_CALLS = frozenset(
    ("uncallable", "unused", "missing", "ntc", "bad", "empty", "dupe", "short", "over", "nocall", "no call", "nc",
     "fail", "failed", "undetermined", "u", "00", "---")
)  # fmt: skip
#: In upper case: what a map has in place of a contig or an allele that is not known.
UNKNOWN = ("", ".", "0", "N", "NA", "---")
_UNKNOWN_ALLELES = frozenset("N.?")
_HETEROZYGOUS: Call = ("H", "H")
# TASSEL's 0 is an insertion with a deletion.
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
_SPLIT = re.compile(r"(?:[ACGTNBXY]+|INS|DEL|[ID+*.?-]|\d)(?:[/:| ](?:[ACGTNBXY]+|INS|DEL|[ID+*.?-]|\d)){1,15}")
_JOINED = re.compile(r"[ACGTNBIDXY+*?-]{1,16}")
#: Illumina's matrix may have each call's score after it.
_SCORE = re.compile(r"(?<=[A-Z-])\|(?:[\d.]+|NAN)$")
#: If more of the markers than this have a third allele, the file is not what it seems.
_MOST_WITH_STRAY_ALLELES = 0.05


class Counted(NamedTuple):
    """One marker."""

    #: For each word.
    copies: SignedBytes
    ref: str
    alt: str


def parse_call(word: str) -> Call | None:
    """None if the word is no call.

    >>> [parse_call(word) for word in ("T:C", "R", "AAGG", "A/N", "7.5")]
    [('T', 'C'), ('A', 'G'), ('A', 'A', 'G', 'G'), (), None]
    """
    if re.fullmatch("[A-Z][a-z]+", word) and word != "Het":
        return None
    word = _SCORE.sub("", word.upper())
    if word in ("H", "HET", "HH"):
        return _HETEROZYGOUS
    word = _IUPAC.get(word, word)
    if _SPLIT.fullmatch(word):
        alleles = tuple(re.split("[/:| ]", word))
    elif _JOINED.fullmatch(word):
        alleles = tuple(word)
    else:
        return None
    # A call that is half missing is missing.
    return alleles if _UNKNOWN_ALLELES.isdisjoint(alleles) else ()


def with_parents_as_a_and_b(words: list[str], is_other: Booleans) -> list[str]:
    """A cross may be coded by its parents' initials, as in LL, LC and CC. The later in the alphabet becomes B."""
    calls = [word for word, other in zip(words, is_other, strict=True) if not other]
    initials = "".join(sorted(set("".join(calls)) - {"H", "N"}))
    are_bases = set(initials) <= set("ACGTRYSWKM") and all(parse_call(call) is not None for call in calls)
    if len(initials) != 2 or not initials.isupper() or not initials.isalpha() or are_bases or initials == "XY":
        return words
    table = str.maketrans(initials, "AB")
    return [word if other else word.translate(table) for word, other in zip(words, is_other, strict=True)]


def count_letters(grid: CallGrid, is_missing: Booleans) -> tuple[SignedBytes, list[Counted | None], int]:
    """Markers by lines, each marker's alleles or None if it has too many, and the ploidy."""
    calls, two_symbols = _calls_of(grid, is_missing)
    ploidy = max([2, *map(len, calls)])
    listed = _listed_alleles(grid, two_symbols)

    @functools.cache
    def count(present: bytes, alleles: tuple[str, ...]) -> Counted | None:
        words = numpy.frombuffer(present, numpy.int64).tolist()
        return _count_marker({word: calls[word] for word in words}, grid.words, alleles, ploidy)

    dosages = numpy.full(grid.codes.shape, NO_CALL, numpy.int8)
    counted = []
    for at, (codes, alleles) in enumerate(zip(grid.codes, listed, strict=True)):
        counted.append(marker := count(numpy.bincount(codes).nonzero()[0].tobytes(), alleles))
        if marker:
            dosages[at] = marker.copies[codes]
    strays = [at for at, marker in enumerate(counted) if marker is None]
    if len(strays) > _MOST_WITH_STRAY_ALLELES * len(counted):
        seen = sorted({allele for word in set(grid.codes[strays[0]].tolist()) for allele in calls[word]})
        cause = (
            f"its calls have the alleles {'/'.join(seen)}, and a marker has two. {len(strays):,} marker(s) are like it"
        )
        raise InputError(cause, grid.label, f"marker {grid.markers[strays[0]]}")
    return dosages, counted, ploidy


def fits_two_alleles(grid: CallGrid, is_missing: Booleans) -> bool:
    """Whether the rows could be markers. A line has all four bases."""
    calls, _ = _calls_of(grid, is_missing)
    bases = sum(grid.counts_by_marker(numpy.array([base in call for call in calls])) > 0 for base in "ACGT")
    return bool(numpy.mean(numpy.greater(bases, 2)) < 0.5)


def _calls_of(grid: CallGrid, is_missing: Booleans) -> tuple[list[Call], tuple[str, ...]]:
    """Each word's call, and the two symbols of a table in which all markers have the same, such as A and B."""
    calls: list[Call] = []
    for at, (word, count) in enumerate(zip(grid.words, grid.word_counts(), strict=True)):
        # Beside a deletion, dashes are a call.
        call = () if not count or (is_missing[at] and word != "-") else parse_call(word)
        if call is None:
            raise grid.refusal_of_word(at, "a call")
        calls.append(call)
    symbols = {allele for call in calls for allele in call} - {"-"}
    if (
        symbols <= set("ABHCD")
        and symbols & set("BH")
        and all(len(call) == 1 for call in calls if {"C", "D"} & set(call))
    ):
        # MapMaker's C and D are "not A" and "not B".
        return [() if call in (("C",), ("D",)) else call for call in calls], ("A", "B")
    pair = next((pair for pair in ("XY", "01", "12") if symbols and symbols <= set(pair)), "")
    return calls, tuple(pair)


def _listed_alleles(grid: CallGrid, two_symbols: tuple[str, ...]) -> Sequence[tuple[str, ...]]:
    """For each marker, those that the table lists beside its calls."""
    columns = [grid.annotations[role] for role in ("ref", "alt", "alleles") if role in grid.annotations]
    if two_symbols or not columns:
        return [two_symbols] * len(grid.markers)
    return [_split_alleles("/".join(cells)) for cells in zip(*columns, strict=True)]


@functools.lru_cache(maxsize=1024)
def _split_alleles(text: str) -> tuple[str, ...]:
    alleles = re.split(r"[/,\[\]]", text.upper())
    return tuple(dict.fromkeys(allele for allele in alleles if allele not in UNKNOWN))


def _count_marker(calls: dict[int, Call], words: list[str], listed: tuple[str, ...], ploidy: int) -> Counted | None:
    seen = {allele for call in calls.values() if call != _HETEROZYGOUS for allele in call}
    # A dash is a deletion if the marker lists one, or KASP's colon or a + shows it. Otherwise it is no call.
    has_deletion = (
        "-" in listed or "+" in seen or any("-" in call and ":" in words[word] for word, call in calls.items())
    )
    if not has_deletion or (len(seen - {"-", "+"}) > 1 and "-" not in listed):
        calls = {word: call for word, call in calls.items() if not {"-", "+"} & set(call)}
    elif "+" not in listed and len(others := (seen | set(listed)) - {"-", "+"}) == 1:
        # TASSEL's + is whatever was not deleted.
        calls = {
            word: tuple(min(others) if allele == "+" else allele for allele in call) for word, call in calls.items()
        }
    alleles = _alleles_in_order({allele for call in calls.values() if call != _HETEROZYGOUS for allele in call}, listed)
    if alleles is None:
        return None
    copies = numpy.full(len(words), NO_CALL, numpy.int8)
    for word, call in calls.items():
        if call == _HETEROZYGOUS:
            copies[word] = ploidy // 2
        elif call and ploidy % len(call) == 0:
            copies[word] = (len(call) - call.count(alleles[0])) * (ploidy // len(call))
    return Counted(copies, alleles[0] if alleles else "", ",".join(alleles[1:]))


def _alleles_in_order(seen: Collection[str], listed: tuple[str, ...]) -> tuple[str, ...] | None:
    """All but the first are counted. A list that the calls contradict is stale, and gives only the order."""
    if listed and set(seen) <= set(listed):
        return listed
    if len(seen) > 2:
        return None
    return tuple(sorted(seen, key=lambda allele: (allele not in listed[:1], allele in listed, allele)))


def on_plus_strand(alleles: Sequence[str], are_reversed: Sequence[bool]) -> list[str]:
    return [
        complement(allele) if is_reversed else allele for allele, is_reversed in zip(alleles, are_reversed, strict=True)
    ]
