"""All that an index holds, the letters of its segments, and the segments that lie within others."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy
from numpy.typing import ArrayLike

from rankseq import _core
from rankseq.arrays import Booleans, Bytes
from rankseq.errors import InputError, UsageError
from rankseq.segment.index.table import IN_PROTEIN, ROW, SegmentTable
from rankseq.segment.proteins.patterns import Pattern
from rankseq.settings import thread_count

#: They are placed as amino acids are, but their letters are bases.
_CODON_KINDS = ("codon", "start_codon", "stop_codon")
#: A letter, unless it is part of an escape or of a group's flags.
_BARE_LETTER = re.compile(r"\\.|\(\?\w*(?:<\w+>)?|([A-Za-z])")
_ASCII = [chr(code) for code in range(128)]


@dataclass(frozen=True)
class IndexContents:
    table: SegmentTable
    #: Their lengths, in the order of their labels and of the DNA.
    contigs: dict[str, int]
    #: The records back to back, or a function that reads them when they are first needed.
    dna_source: bytes | Callable[[], Bytes]
    #: By transcript.
    proteins: dict[str, str]
    kinds: list[str]
    #: All that were looked for.
    classes: list[str]

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"dna_source": self.dna_bytes()}

    @cached_property
    def _dna(self) -> Bytes:
        return self.dna_source() if callable(self.dna_source) else numpy.frombuffer(self.dna_source, numpy.uint8)

    def dna_bytes(self) -> bytes:
        return self._dna.tobytes() if callable(self.dna_source) else self.dna_source

    @cached_property
    def _splicing(self) -> _core.Splicing:
        return _core.Splicing(*(self.table.of_kind(kind).rows.tobytes() for kind in ("exon", "CDS")))

    def pieces(self, table: SegmentTable) -> list[list[tuple[int, int]]]:
        """Where the letters of each segment lie, 0-based and from 5' to 3'."""
        return self._splicing.pieces(table.rows.tobytes())

    def letters(self, table: SegmentTable) -> list[bytes]:
        """Of each segment, from 5' to 3'."""
        in_protein = _has_amino_acids(table)
        peptides = table.take(in_protein)
        spans = zip(
            peptides.text("transcript"), *(peptides.rows[end].tolist() for end in ("first", "last")), strict=True
        )
        residues = (self.proteins[transcript][first:last].encode() for transcript, first, last in spans)
        bases = iter(self._bases(table.take(~in_protein)))
        return [next(residues if is_peptide else bases) for is_peptide in in_protein.tolist()]

    def _bases(self, table: SegmentTable) -> list[bytes]:
        bounds = list(itertools.accumulate(self.contigs.values(), initial=0))
        return self._splicing.bases(table.rows.tobytes(), self._dna, bounds) if len(table) else []

    def _parts(self, wholes: SegmentTable, firsts: ArrayLike, lasts: ArrayLike) -> SegmentTable:
        """For each segment, the one that its letters `first:last` are."""
        rows = self._splicing.parts(
            wholes.rows.tobytes(), *(numpy.asarray(ends, numpy.uint32) for ends in (firsts, lasts))
        )
        return replace(wholes, rows=numpy.frombuffer(rows, ROW))

    def codons(self, proteins: SegmentTable) -> SegmentTable:
        """Each is named for its amino acid."""
        lengths = proteins.rows["last"].astype(numpy.int64)
        owners = numpy.repeat(numpy.arange(len(proteins)), lengths)
        numbers = numpy.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]
        codons = self._parts(proteins.labelled("kind", ["codon"]).take(owners), numbers, numbers + 1)
        return codons.labelled("name", _ASCII, numpy.frombuffer(b"".join(self.letters(proteins)), numpy.uint8))

    def matches(self, table: SegmentTable, regex: str) -> SegmentTable:
        """Segments of the kind `match`, each named for the letters that matched. A codon that matches stays itself."""
        in_protein = _has_amino_acids(table)
        if in_protein.any() and not in_protein.all():
            raise UsageError("a regular expression is for DNA or for proteins, and these kinds are both")
        letters = self.letters(table)
        owners, firsts, lasts, _, _ = _compile(regex, bool(in_protein.any())).find(letters, thread_count(None))
        names = [letters[at][first:last].decode() for at, first, last in zip(owners, firsts, lasts, strict=True)]
        wholes = table.take(numpy.array(owners, numpy.int64))
        found = self._parts(wholes, firsts, lasts).labelled("kind", ["match"]).labelled("name", names)
        is_codon = wholes.has("kind", _CODON_KINDS)
        found.rows[is_codon] = wholes.rows[is_codon]
        return found


def _has_amino_acids(table: SegmentTable) -> Booleans:
    in_protein: Booleans = table.rows["within"] == IN_PROTEIN
    return in_protein & ~table.has("kind", _CODON_KINDS)


def _compile(regex: str, is_for_proteins: bool) -> _core.Patterns:
    try:
        expression = Pattern("", regex).regex if is_for_proteins else _BARE_LETTER.sub(_spell_out_iupac, regex)
        return _core.Patterns([expression], "", [""])
    except (InputError, UsageError) as error:
        raise UsageError(f"the expression {regex!r} cannot be used: {error.args[0]}") from error


def _spell_out_iupac(found: re.Match[str]) -> str:
    from Bio.Data.IUPACData import ambiguous_dna_values

    bases = ambiguous_dna_values.get((found[1] or "").upper().replace("U", "T"))
    return f"[{bases}]" if bases else found[0]
