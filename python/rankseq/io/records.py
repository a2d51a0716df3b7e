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
    """Reads a file of sequences. Letters become upper case, and U becomes T, as in every command.

    Parameters
    ----------
    path : path
        FASTA, FASTQ, GenBank, EMBL or an alignment, compressed or not. `-` is standard input.
    alphabet : {"dna", "aligned", "protein", "text"}
        Which letters are allowed. Only "aligned" keeps gaps.

    Returns
    -------
    list of Bio.SeqRecord.SeqRecord

    Examples
    --------
    >>> with open("a.fa", "w") as file:
    ...     print(">a first", "ac-gu", sep="\\n", file=file)
    >>> [(record.id, str(record.seq)) for record in read_records("a.fa", "aligned")]
    [('a', 'AC-GT')]
    """
    return list(iter_records(path, alphabet))


def iter_records(path: Path, alphabet: Alphabet = "dna") -> Iterator[SeqRecord]:
    """Like `read_records`, but FASTA and FASTQ are read a few records at a time.

    Parameters
    ----------
    path : path
        FASTA, FASTQ, GenBank, EMBL or an alignment, compressed or not. `-` is standard input.
    alphabet : {"dna", "aligned", "protein", "text"}
        Which letters are allowed. Only "aligned" keeps gaps.

    Yields
    ------
    Bio.SeqRecord.SeqRecord

    Examples
    --------
    >>> with open("a.fa", "w") as file:
    ...     print(">a first", "ac-gu", sep="\\n", file=file)
    >>> next(iter_records("a.fa", "aligned")).description
    'a first'
    """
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
