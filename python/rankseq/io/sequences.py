"""Turns whatever a caller passes as sequences into what the core reads.

Biopython is slow to import, so its objects are known by their attributes.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeGuard

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.flatfile import FLAT_FILE_FORMATS, parse_flat_file

if TYPE_CHECKING:
    from Bio.Seq import MutableSeq, Seq
    from Bio.SeqRecord import SeqRecord

Path: TypeAlias = "str | os.PathLike[str]"
Alphabet: TypeAlias = Literal["dna", "aligned", "protein", "text"]
#: One sequence. Here a `str` is the letters themselves.
Letters: TypeAlias = "str | bytes | Seq | MutableSeq | SeqRecord"
#: Any number of them. Here a `str` on its own is a path.
Sequences: TypeAlias = "Path | Letters | Iterable[Letters] | Mapping[str, Letters]"

#: The core's name for each format of alignments, and the one that users know.
ALIGNMENT_FORMATS = {"phylip": "PHYLIP", "clustal": "Clustal", "stockholm": "Stockholm", "nexus": "NEXUS"}


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def is_one_sequence(value: object) -> TypeGuard[Letters]:
    return isinstance(value, str | bytes | bytearray) or hasattr(value, "reverse_complement")


def unwrap(sequence: Letters) -> str | bytes:
    """The letters, exactly as they are."""
    if isinstance(sequence, str | bytes):
        return sequence
    letters = getattr(sequence, "seq", sequence)
    if not is_one_sequence(letters):
        raise TypeError(f"expected a str, bytes, Seq or SeqRecord, not {type(letters).__name__}")
    if not getattr(letters, "defined", True):
        raise InputError("it has a length but no letters", record=f"record {getattr(sequence, 'id', '')}")
    return letters if isinstance(letters, str) else bytes(letters)


def as_bytes(sequence: Letters) -> bytes:
    letters = unwrap(sequence)
    return letters.encode() if isinstance(letters, str) else letters


def name_of(sequence: Letters, number: int) -> str:
    """A record's ID, or else its number, counted from 1."""
    name = getattr(sequence, "id", None)
    return str(name) if name and name != "<unknown id>" else str(number)


def is_parsed_in_python(source: _core.Source) -> bool:
    """Whether it holds sequences in a format that the core cannot read."""
    return source.format in FLAT_FILE_FORMATS or source.format in ALIGNMENT_FORMATS


def open_sequences(sequences: Sequences | _core.Source, label: str, alphabet: Alphabet = "dna") -> _core.Reader:
    """A reader of a file or of sequences in memory. `label` stands for the latter in messages."""
    if is_path(sequences):
        sequences = _core.Source(sequences)
    named: Iterable[tuple[str, Letters]]
    if isinstance(sequences, _core.Source):
        if not is_parsed_in_python(sequences):
            return _core.Reader(sequences, alphabet)
        label = sequences.name
        if sequences.format in ALIGNMENT_FORMATS:
            from rankseq.io.alignments import read_alignment

            named = read_alignment(sequences, ALIGNMENT_FORMATS[sequences.format])
        else:
            named = ((str(record.id), record) for record in parse_flat_file(sequences))
    elif isinstance(sequences, Mapping):
        named = ((str(name), sequence) for name, sequence in sequences.items())
    else:
        each: Iterable[Letters] = [sequences] if is_one_sequence(sequences) else sequences  # type: ignore[assignment]
        named = ((name_of(sequence, number), sequence) for number, sequence in enumerate(each, 1))
    return _core.Reader.from_memory(label, [(name, as_bytes(sequence)) for name, sequence in named], alphabet)


def is_dna(sequences: Sequence[str]) -> bool:
    """Judged by the first letters of the first sequences, which must be in upper case."""
    sample = "".join(sequence[:200] for sequence in sequences[:200])
    plain, ambiguous = (sum(map(sample.count, letters)) for letters in ("ACGTUN", "RYSWKMBDHV"))
    return plain >= 0.9 * len(sample) or (plain > ambiguous and plain + ambiguous == len(sample))
