"""DNA read three bases at a time, in any frame and under any of NCBI's genetic codes.

Frames 1, 2 and 3 start at the first three bases, and -1, -2 and -3 at the first three of the reverse complement.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rankseq import _core
from rankseq.errors import UsageError, warn_of
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Letters, Sequences, open_sequences
from rankseq.io.table import open_streamed_table

FRAMES = (1, 2, 3, -1, -2, -3)
_FASTA_SUFFIXES = ("faa", "fa", "fasta", "pep")


def _checked(frames: Sequence[int]) -> list[int]:
    if not frames or not set(frames) <= set(FRAMES):
        raise UsageError("a frame is 1, 2, 3, -1, -2 or -3")
    return list(frames)


def translate(dna: Letters, frame: int = 1, code: int = 1) -> str:
    """The letter of each whole codon of one sequence, which here is what a `str` is. A stop is `*`.

    An ambiguous codon has the letter that all its readings have; else B, Z or J where one fits; else X.

    >>> translate("atgGCNtarNNNa"), translate("TCACAT", frame=-1, code=2)
    ('MA*X', 'MW')
    """
    fasta, reader = io.BytesIO(), open_sequences([dna], "the DNA")
    _core.write_codons(reader, _checked([frame]), code, "proteins", fasta, None)
    return "".join(fasta.getvalue().decode().splitlines()[1:])


def write_codons(
    dna: Sequences,
    destination: Destination,
    frames: Sequence[int] = (1,),
    code: int = 1,
    *,
    translated: bool | None = None,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Writes a table with a row for each codon, and returns their number. A `str` on its own is a path.

    If `translated`, or by default for a name such as `.faa`, it writes FASTA with a record for each frame.
    """
    translated = suffix_of(destination) in _FASTA_SUFFIXES if translated is None else translated
    frames, reader = _checked(frames), open_sequences(dna, "the DNA")
    with open_output(destination, [dna]) if translated else open_streamed_table(destination, [dna], (2, 3)) as file:
        total, _, notes = _core.write_codons(reader, frames, code, "proteins" if translated else "rows", file, progress)
    warn_of(notes)
    return total


@dataclass(frozen=True, repr=False)
class CodonUsage(Result):
    """`share` is a codon's part of its amino acid's count, and `rscu` that over what even use would give."""

    columns: ClassVar = ("codon", "amino_acid", "count", "per_thousand", "share", "rscu")

    #: Of the 64 codons without ambiguity.
    counts: dict[str, int]
    letters: dict[str, str]
    files: list[object]

    def rows(self) -> Iterator[tuple[object, ...]]:
        synonyms, totals = Counter(self.letters.values()), Counter[str]()
        for codon, count in self.counts.items():
            totals[self.letters[codon]] += count
        for codon, count in self.counts.items():
            letter = self.letters[codon]
            share = count / totals[letter] if totals[letter] else float("nan")
            yield codon, letter, count, 1000 * count / max(totals.total(), 1), share, share * synonyms[letter]

    def describe(self) -> str:
        return f"{sum(self.counts.values()):,} codons"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def codon_usage(dna: Sequences, frames: Sequence[int] = (1,), code: int = 1) -> CodonUsage:
    """Counts the codons of coding sequences. A `str` on its own is a path.

    >>> codon_usage([b"ATGAAAAAGAAATAA"]).counts["AAA"]
    2
    """
    _, usage, notes = _core.write_codons(
        open_sequences(dna, "the DNA"), _checked(frames), code, "usage", io.BytesIO(), None
    )
    warn_of(notes)
    counts = {codon.decode(): count for codon, _, count in usage}
    return CodonUsage(counts, {codon.decode(): chr(letter) for codon, letter, _ in usage}, [dna])
