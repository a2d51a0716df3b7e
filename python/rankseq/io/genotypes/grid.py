"""The cells of a table of genotypes, before anybody has decided what they mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy
from numpy.typing import NDArray

from rankseq import _core
from rankseq.arrays import Booleans, Indices
from rankseq.errors import InputError
from rankseq.io.genotypes.dosages import spans
from rankseq.io.table.cells import tidied

Codes: TypeAlias = NDArray[numpy.uint8] | NDArray[numpy.uint32]

#: A word that fills more of a table than this is hardly a code for a missing call.
_MOST_MISSING = 0.2


@dataclass(frozen=True)
class CallGrid:
    #: Markers by lines. Each is the number of its word.
    codes: Codes
    #: The distinct cells.
    words: list[str]
    markers: list[str]
    lines: list[str]
    label: str
    #: What else the table says of each marker, by role: contig, position, cM, ref, alt, alleles, strand.
    annotations: dict[str, list[str]] = field(default_factory=dict)
    omissions: dict[str, int] = field(default_factory=dict)
    #: Where the format fixes it.
    ploidy: int = 0

    def transposed(self) -> CallGrid:
        return replace(self, codes=self.codes.T, markers=self.lines, lines=self.markers)

    def of_markers(self, kept: Indices) -> CallGrid:
        if len(kept) == len(self.markers):
            return self
        annotations = {role: [cells[at] for at in kept] for role, cells in self.annotations.items()}
        return replace(self, codes=self.codes[kept], markers=[self.markers[at] for at in kept], annotations=annotations)

    def of_lines(self, kept: Indices) -> CallGrid:
        if len(kept) == len(self.lines):
            return self
        return replace(self, codes=self.codes[:, kept], lines=[self.lines[at] for at in kept])

    def noting(self, omission: str, count: int) -> CallGrid:
        return replace(self, omissions=self.omissions | {omission: count})

    def word_counts(self) -> Indices:
        counts = numpy.zeros(len(self.words), numpy.int64)
        for span in spans(*self.codes.shape):
            counts += numpy.bincount(self.codes[span].ravel("K"), minlength=len(counts))
        return counts

    def counts_by_marker(self, is_chosen: Booleans) -> Indices:
        """How many of each marker's cells are among the chosen words."""
        parts = [is_chosen[self.codes[span]].sum(axis=1) for span in spans(*self.codes.shape)]
        return numpy.concatenate(parts) if parts else numpy.zeros(0, numpy.int64)

    def place_of(self, word: int) -> str:
        """Where a word first occurs, for a message."""
        marker = int(self.counts_by_marker(numpy.arange(len(self.words)) == word).nonzero()[0][0])
        line = int((self.codes[marker] == word).argmax())
        return f"line {self.lines[line] or line + 1}, marker {self.markers[marker] or marker + 1}"

    def refusal_of_word(self, word: int, expected: str) -> InputError:
        text = self.words[word]
        advice = f"If it means missing, add --missing={text}"
        if self.word_counts()[word] > _MOST_MISSING * self.codes.size:
            advice = "Calls are numbers, bases such as AG, or A, H and B"
        return InputError(f"{text!r} is not {expected}. {advice}", self.label, self.place_of(word))


def finished(cells: _core.CodedCells, rows: Sequence[str], width: int) -> tuple[Codes, list[str]]:
    codes, words = cells.finish()
    return codes.reshape(len(rows), width), list(map(tidied, words))
