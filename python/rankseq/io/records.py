"""Sequence files as Biopython records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rankseq import _core
from rankseq.errors import warn_of
from rankseq.io.flatfile import FLAT_FILE_FORMATS, parse_flat_file
from rankseq.io.sequences import Alphabet, Path, as_bytes, open_sequences

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

_PHRED = bytes(max(code - 33, 0) for code in range(256))


def read_records(path: Path, alphabet: Alphabet = "dna") -> list[SeqRecord]:
    """The records of a FASTA, FASTQ, GenBank or EMBL file, compressed or not.

    Letters are normalised as every command does it: upper case, U as T, and gaps dropped unless `alphabet` is
    "aligned". With "protein", amino acids are allowed. Bad input raises `rankseq.InputError`.
    """
    return list(iter_records(path, alphabet))


def iter_records(path: Path, alphabet: Alphabet = "dna") -> Iterator[SeqRecord]:
    """Like `read_records`, but FASTA and FASTQ are streamed."""
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    source = _core.Source(path)
    if source.format in FLAT_FILE_FORMATS:
        for record in parse_flat_file(source):
            reader = _core.Reader.from_memory(source.name, [(str(record.id), as_bytes(record))], alphabet)
            for _, letters, _ in _fields(reader):
                record.seq = Seq(letters)
                yield record
        return
    for title, letters, qualities in _fields(open_sequences(source, source.name, alphabet)):
        name = title.replace("\t", " ").partition(" ")[0]
        record = SeqRecord(Seq(letters), id=name, name=name, description=title)
        if qualities:
            record.letter_annotations["phred_quality"] = list(qualities.translate(_PHRED))
        yield record


def _fields(reader: _core.Reader) -> Iterator[tuple[str, bytes, bytes]]:
    while batch := reader.next_batch():
        yield from batch
    warn_of(reader.notes())
