"""The letters of segments, and the way back from a place in them to the DNA."""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas
from Bio.Data.IUPACData import ambiguous_dna_values

from rankseq import _core
from rankseq.errors import UsageError
from rankseq.segment.patterns import Pattern
from rankseq.settings import thread_count

#: A segment's letters are those of the DNA from its start to its end, or `first:last` of its mRNA or its protein.
IN_DNA, IN_MRNA, IN_PROTEIN = range(3)


class Row(NamedTuple):
    kind: str
    contig: str
    strand: str
    #: 1-based and inclusive.
    start: int
    end: int
    gene: str = ""
    transcript: str = ""
    name: str = ""
    score: float = math.nan
    within: int = IN_DNA
    first: int = 0
    last: int = 0
    phase: int = 0


COLUMNS = Row._fields
_TYPES = {"start": "int64", "end": "int64", "score": "float64"} | dict.fromkeys(COLUMNS[-4:], "int32")
# They are placed as amino acids are, but their letters are bases.
_CODONS = ("codon", "start_codon", "stop_codon")
_COMPLEMENTS = bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD")
# A letter, unless it is part of an escape or of a group's flags.
_BARE_LETTER = re.compile(r"\\.|\(\?\w*(?:<\w+>)?|([A-Za-z])")


def as_table(rows: Iterable[Any]) -> pandas.DataFrame:
    return pandas.DataFrame(list(rows), columns=COLUMNS).astype(_TYPES)


def _spell_out(found: re.Match[str]) -> str:
    bases = ambiguous_dna_values.get((found[1] or "").upper().replace("U", "T"))
    return f"[{bases}]" if bases else found[0]


@dataclass(frozen=True)
class Letters:
    table: pandas.DataFrame
    #: Their lengths, in the order in which `dna` has them.
    contigs: dict[str, int]
    dna: Callable[[], memoryview]
    #: By transcript.
    proteins: dict[str, str]

    @cached_property
    def _origins(self) -> dict[str, int]:
        return dict(zip(self.contigs, itertools.accumulate(self.contigs.values(), initial=0), strict=False))

    @cached_property
    def _parts(self) -> dict[tuple[str, int], list[tuple[int, int]]]:
        """The exons, and the coding parts, of each transcript from left to right."""
        parts, rows = defaultdict(list), self.table[self.table.kind.isin(["exon", "CDS"])]
        for kind, transcript, start, end in zip(
            *(rows[name].tolist() for name in ("kind", "transcript", "start", "end")), strict=True
        ):
            parts[transcript, IN_MRNA if kind == "exon" else IN_PROTEIN].append((start - 1, end))
        return parts

    def pieces(self, row: Any) -> list[tuple[int, int]]:
        """Where the letters of a segment lie, 0-based and from 5' to 3'."""
        if row.within == IN_DNA:
            return [(row.start - 1, row.end)]
        first, last = (
            (row.first, row.last) if row.within == IN_MRNA else (row.phase + 3 * row.first, row.phase + 3 * row.last)
        )
        pieces, forward = [], row.strand == "+"
        for start, end in self._parts[row.transcript, row.within][:: 1 if forward else -1]:
            if (begin := max(first, 0)) < (stop := min(last, end - start)):
                pieces.append((start + begin, start + stop) if forward else (end - stop, end - begin))
            first, last = first - (end - start), last - (end - start)
        return pieces

    def part_of(self, row: Any, first: int, last: int, **changes: Any) -> Row:
        """The segment that the letters `first:last` of another are."""
        part = Row(*row[-len(COLUMNS) :])._replace(score=math.nan)._replace(**changes)
        if row.within == IN_DNA:
            start = row.start + first if row.strand == "+" else row.end - last + 1
            return part._replace(start=start, end=start + last - first - 1)
        part = part._replace(first=row.first + first, last=row.first + last)
        pieces = self.pieces(part)
        return part._replace(start=min(pieces)[0] + 1, end=max(pieces)[1])

    def _bases(self, row: Any, start: int, end: int) -> bytes:
        dna, origin, size = self.dna(), self._origins[row.contig], self.contigs[row.contig]
        around = dna[origin + max(start - size, 0) : origin + max(end - size, 0)]
        bases = b"".join((dna[origin + start : origin + min(end, size)], around))
        return bases if row.strand == "+" else bases.translate(_COMPLEMENTS)[::-1]

    def of(self, table: pandas.DataFrame) -> list[bytes]:
        return [self._of_row(row) for row in table.itertuples()]

    def _of_row(self, row: Any) -> bytes:
        if row.within == IN_PROTEIN and row.kind not in _CODONS:
            return self.proteins[row.transcript][row.first : row.last].encode()
        return b"".join(self._bases(row, *piece) for piece in self.pieces(row))

    def codons(self, proteins: pandas.DataFrame) -> pandas.DataFrame:
        """Each is named for its amino acid."""
        rows: Iterable[Any] = proteins.itertuples()
        each = ((row, at, letter) for row in rows for at, letter in enumerate(self.proteins[row.transcript]))
        return as_table(self.part_of(row, at, at + 1, kind="codon", name=letter) for row, at, letter in each)

    def matches(self, table: pandas.DataFrame, regex: str, kind: str) -> pandas.DataFrame:
        """Segments of a new `kind`, each named for the letters that matched."""
        in_protein = (table.within == IN_PROTEIN) & ~table.kind.isin(_CODONS)
        if in_protein.any() and not in_protein.all():
            raise UsageError("a regular expression is for DNA or for proteins, and these kinds are both")
        try:
            patterns = _core.Patterns(
                [Pattern(kind, regex).regex if in_protein.any() else _BARE_LETTER.sub(_spell_out, regex)]
            )
        except ValueError as error:
            raise UsageError(f"the expression {regex!r} cannot be used: {error.args[-1]}") from error
        rows: list[Any] = list(table.itertuples())
        letters, found = self.of(table), []
        for at, first, last, _, _ in patterns.find(letters, thread_count(None)):
            row, name = rows[at], letters[at][first:last].decode()
            found.append(
                self.part_of(row, 0, 1) if row.kind in _CODONS else self.part_of(row, first, last, kind=kind, name=name)
            )
        return as_table(found)
