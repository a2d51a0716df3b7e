"""Segments as rows of numbers, and the labels that the numbers stand for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy
from numpy.typing import NDArray

from rankseq.arrays import Booleans, Integers

#: The layout of the core's `Segment`. Starts and ends are 0-based and half-open.
ROW = numpy.dtype(
    [("start", "i8"), ("end", "i8"), ("score", "f8")]
    + [(name, "u4") for name in ("kind", "contig", "gene", "transcript", "name", "first", "last")]
    + [("strand", "u1"), ("within", "u1"), ("phase", "u2")]
)
#: The columns whose numbers stand for labels.
LABELLED = ("kind", "contig", "strand", "gene", "transcript", "name")
STRANDS = ["+", "-"]
#: A segment's letters are those of the DNA from its start to its end, or `first:last` of its mRNA or its protein.
IN_DNA, IN_MRNA, IN_PROTEIN = range(3)

SegmentRows: TypeAlias = NDArray[numpy.void]


@dataclass(frozen=True)
class SegmentTable:
    rows: SegmentRows
    labels: Mapping[str, list[str]]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Booleans | Integers) -> SegmentTable:
        return replace(self, rows=self.rows[which])

    def has(self, column: str, labels: Iterable[str]) -> Booleans:
        """Which rows have one of these labels."""
        wanted = set(labels)
        is_wanted = numpy.array([label in wanted for label in self.labels[column]], bool)
        found: Booleans = is_wanted[self.rows[column]]
        return found

    def of_kind(self, *kinds: str) -> SegmentTable:
        return self.take(self.has("kind", kinds))

    def text(self, column: str) -> list[str]:
        """Each row's label."""
        return list(map(self.labels[column].__getitem__, self.rows[column].tolist()))

    def distinct(self, column: str) -> set[str]:
        """The labels that occur, but for the empty one."""
        return {self.labels[column][number] for number in numpy.unique(self.rows[column]).tolist()} - {""}

    def labelled(self, column: str, labels: Sequence[str], which: Integers | None = None) -> SegmentTable:
        """With other labels in a column: one for all rows, one for each, or those that `which` picks for each.

        Labels are only ever added, so the rows of this table still mean the same in the new one.
        """
        number_of = {label: number for number, label in enumerate(self.labels[column])}
        added = [label for label in dict.fromkeys(labels) if label not in number_of]
        number_of.update((label, number) for number, label in enumerate(added, len(self.labels[column])))
        numbers = numpy.array([number_of[label] for label in labels], numpy.uint32)
        rows = self.rows.copy()
        rows[column] = numbers if which is None else numbers[which]
        return SegmentTable(rows, {**self.labels, column: self.labels[column] + added})

    def followed_by(self, derived: SegmentTable) -> SegmentTable:
        """`derived` must have been made from this table, so that it has all these labels."""
        return replace(derived, rows=numpy.concatenate([self.rows, derived.rows]))

    def in_order(self) -> SegmentTable:
        return self.take(numpy.lexsort((self.rows["start"], self.rows["contig"])))
