"""DNA read three bases at a time, in any reading frame and under any of NCBI's genetic codes.

Frames 1, 2 and 3 start at the first three bases, and -1, -2 and -3 at the first three of the reverse complement.
"""

from __future__ import annotations

import io
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rankseq import _core
from rankseq.draw.counts import paint_bars
from rankseq.draw.page import Page
from rankseq.errors import UsageError, warn_of
from rankseq.io.names import paths_among, suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Letters, Sequences, as_bytes, open_sequences
from rankseq.io.table import open_streamed_table

FRAMES = (1, 2, 3, -1, -2, -3)
_FASTA_SUFFIXES = ("faa", "fa", "fasta", "pep")
_GENETIC_CODES = (*range(1, 7), *range(9, 17), *range(21, 34))
#: The columns `start` and `end` of the table of codons.
_NUMBER_COLUMNS = (2, 3)


def check_code(code: int) -> int:
    if code not in _GENETIC_CODES:
        raise UsageError(f"NCBI's genetic codes are 1 to 6, 9 to 16 and 21 to 33, not {code!r}")
    return code


def _check_frames(frames: Sequence[int]) -> list[int]:
    if not frames or not set(frames) <= set(FRAMES):
        raise UsageError("a reading frame is 1, 2, 3, -1, -2 or -3")
    return list(frames)


def translate(dna: Letters, frame: int = 1, code: int = 1) -> str:
    """Translates one sequence.

    Parameters
    ----------
    dna : str, bytes, Seq or SeqRecord
        Here a `str` is the bases themselves.
    frame : int
        The reading frame: 1, 2, 3, -1, -2 or -3.
    code : int
        The number of NCBI's genetic code.

    Returns
    -------
    str
        The letter of each whole codon, with `*` for a stop. An ambiguous codon has the letter that all its readings
        have; else B, Z or J where one fits; else X.

    Examples
    --------
    >>> translate("atgGCNtarNNNa"), translate("TCACAT", frame=-1, code=2)
    ('MA*X', 'MW')
    """
    bases = as_bytes(dna)
    return _core.translate(open_sequences([bases], "the DNA"), len(bases), _check_frames([frame])[0], check_code(code))


def write_codons(
    dna: Sequences,
    destination: Destination,
    frames: Sequence[int] = (1,),
    code: int = 1,
    *,
    translated: bool | None = None,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Writes a table with a row for each codon, or the translations, in bounded memory.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    destination : path or binary file
    frames : sequence of int
        The reading frames: any of 1, 2, 3, -1, -2 and -3.
    code : int
        The number of NCBI's genetic code.
    translated : bool, optional
        Write FASTA, with a record for each reading frame. By default a name such as `.faa` says so.
    progress : callable, optional
        Is called now and then with the number of bases done.

    Returns
    -------
    int
        The number of codons.

    Examples
    --------
    >>> write_codons({"a": "ATGAAATAA"}, "a.faa")
    3
    >>> from pathlib import Path
    >>> Path("a.faa").read_text().split()
    ['>a', 'MK*']
    """
    if translated is None:
        translated = suffix_of(destination) in _FASTA_SUFFIXES
    frames = _check_frames(frames)
    view = "proteins" if translated else "rows"
    reader = open_sequences(dna, "the DNA")
    opened = open_output(destination, [dna]) if translated else open_streamed_table(destination, [dna], _NUMBER_COLUMNS)
    with opened as file:
        total, _, notes = _core.write_codons(reader, frames, check_code(code), view, file, progress)
    warn_of(notes)
    return total


@dataclass(frozen=True, repr=False)
class CodonUsage(Result):
    """How often each of the 64 codons occurs.

    In the table, `share` is a codon's part of its amino acid's count, and `rscu` is the relative synonymous codon
    usage: that share over what even use would give.

    Examples
    --------
    >>> codon_usage([b"AAAAAAAAGAAA"]).to_frame().set_index("codon").rscu["AAA"].item()
    1.5
    """

    counts: dict[str, int]
    #: Each codon's amino acid.
    letters: dict[str, str]
    files: list[object]

    @classmethod
    def from_core(cls, usage: _core.CodonCounts, files: list[object]) -> CodonUsage:
        counts = {codon.decode(): count for codon, _, count in usage}
        return cls(counts, {codon.decode(): chr(letter) for codon, letter, _ in usage}, files)

    def _shares(self) -> dict[str, float]:
        totals = Counter[str]()
        for codon, count in self.counts.items():
            totals[self.letters[codon]] += count
        return {codon: count / (totals[self.letters[codon]] or math.nan) for codon, count in self.counts.items()}

    def _rscu(self) -> dict[str, float]:
        synonyms = Counter(self.letters.values())
        return {codon: share * synonyms[self.letters[codon]] for codon, share in self._shares().items()}

    def to_columns(self) -> Columns:
        total = max(sum(self.counts.values()), 1)
        return {
            "codon": list(self.counts),
            "amino_acid": list(self.letters.values()),
            "count": list(self.counts.values()),
            "per_thousand": [1000 * count / total for count in self.counts.values()],
            "share": list(self._shares().values()),
            "rscu": list(self._rscu().values()),
        }

    def describe(self) -> str:
        return f"{sum(self.counts.values()):,} codons"

    def page(self) -> Page:
        bars = dict(sorted((f"{self.letters[codon]} {codon}", rscu) for codon, rscu in self._rscu().items()))
        return Page(
            "Codon usage",
            f"The DNA has {self.describe()}.",
            lambda figure: paint_bars(figure, bars, "RSCU"),
            "A codon above 1 is used more often than the others of its amino acid.",
            tables={"Codons": self.to_frame()},
        )


def codon_usage(dna: Sequences, frames: Sequence[int] = (1,), code: int = 1) -> CodonUsage:
    """Counts the codons of coding sequences. Those with an ambiguous base are left out.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    frames : sequence of int
        The reading frames: any of 1, 2, 3, -1, -2 and -3.
    code : int
        The number of NCBI's genetic code.

    Returns
    -------
    CodonUsage

    Examples
    --------
    >>> codon_usage([b"ATGAAAAAGAAATAA"]).counts["AAA"]
    2
    """
    reader = open_sequences(dna, "the DNA")
    _, usage, notes = _core.write_codons(reader, _check_frames(frames), check_code(code), "usage", io.BytesIO(), None)
    warn_of(notes)
    return CodonUsage.from_core(usage, paths_among([dna]))
