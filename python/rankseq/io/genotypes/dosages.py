"""The copies of one allele that each line has at each marker, in as little memory as they allow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy

from rankseq.arrays import Bytes, Floats, Floats32, Indices, Numbers, SignedBytes

#: A missing call, where calls take a byte each.
NO_CALL = -128
#: Floats for so many calls are made at a time.
_CALLS_AT_ONCE = 1 << 23

#: PLINK's two bits a call, the lowest first: 00 is two copies, 01 missing, 10 one copy, and 11 none.
_COPIES_OF_BITS = numpy.array([2, numpy.nan, 1, 0], numpy.float32)
_COPIES_OF_BYTE = _COPIES_OF_BITS[numpy.arange(256)[:, None] >> numpy.arange(0, 8, 2) & 3]
_COPIES_OF_SIGNED_BYTE = numpy.r_[0:128, numpy.nan, -127:0].astype(numpy.float32)

Stored: TypeAlias = SignedBytes | Floats32 | Bytes


@dataclass(frozen=True)
class Dosages:
    #: A row for each marker. Signed bytes are whole copies, floats are any, and unsigned bytes are four calls each.
    values: Stored
    line_count: int

    @classmethod
    def of(cls, by_marker: Numbers) -> Dosages:
        """From numbers with NaN. They become bytes if nothing is lost by that."""
        whole = numpy.empty_like(by_marker, numpy.int8, subok=False)
        for span in spans(*by_marker.shape):
            filled = numpy.nan_to_num(by_marker[span], nan=NO_CALL)
            whole[span] = filled.astype(numpy.float32).clip(NO_CALL, 127) if filled.dtype.itemsize > 1 else filled
            if not (whole[span] == filled).all():
                # What is too large becomes infinite, and is refused later.
                with numpy.errstate(over="ignore"):
                    return cls(by_marker.astype(numpy.float32), by_marker.shape[1])
        return cls(whole, by_marker.shape[1])

    @property
    def marker_count(self) -> int:
        return len(self.values)

    def spans(self, other_lines: int = 0) -> Iterator[slice]:
        """Runs of markers whose floats take little memory, also for so many other lines."""
        return spans(self.marker_count, max(self.line_count, other_lines))

    def floats(self, markers: slice | Indices = slice(None)) -> Floats32:
        """A new array of lines by `markers`, with NaN for a missing call."""
        values = self.values[markers]
        if values.dtype == numpy.uint8:
            unpacked: Floats32 = _COPIES_OF_BYTE.take(values, axis=0).reshape(len(values), 4 * values.shape[1])
            return unpacked[:, : self.line_count].T
        floats = values.astype(numpy.float32)
        if values.dtype == numpy.int8:
            numpy.copyto(floats, numpy.nan, where=values == NO_CALL)
        return floats.T

    def of_lines(self, lines: Indices) -> Dosages:
        if numpy.array_equal(lines, range(self.line_count)):
            return self
        if self.values.dtype != numpy.uint8:
            return Dosages(self.values[:, lines], len(lines))
        packed = numpy.zeros((self.marker_count, -(-len(lines) // 4)), numpy.uint8)
        for span in self.spans():
            for slot in range(4):
                own = lines[slot::4]
                bits = self.values[span].take(own // 4, axis=1) >> (own % 4 * 2).astype(numpy.uint8) & 3
                packed[span, : len(own)] |= (bits << 2 * slot).astype(numpy.uint8)
        return Dosages(packed, len(lines))

    def of_markers(self, markers: Indices) -> Dosages:
        if numpy.array_equal(markers, range(self.marker_count)):
            return self
        return Dosages(self.values[markers], self.line_count)

    def distinct_values(self) -> tuple[Floats, Indices]:
        """The values that calls have, in order, and how often."""
        parts = [(numpy.zeros(0, numpy.float32), numpy.zeros(0, numpy.int64))]
        for span in self.spans():
            if self.values.dtype == numpy.int8:
                counts = numpy.bincount(self.values[span].view(numpy.uint8).ravel("K"), minlength=256)
                parts.append((_COPIES_OF_SIGNED_BYTE[counts > 0], counts[counts > 0]))
            else:
                parts.append(numpy.unique(self.floats(span), return_counts=True))
        values, counts = (numpy.concatenate(column) for column in zip(*parts, strict=True))
        distinct, places = numpy.unique(values[values == values], return_inverse=True)
        return distinct.astype(float), numpy.bincount(places, counts[values == values]).astype(numpy.int64)

    def means(self) -> Floats32:
        """Each marker's, over the lines that are called. It is NaN if none is."""
        means = numpy.empty(self.marker_count, numpy.float32)
        for span in self.spans():
            floats = self.floats(span)
            is_called = floats == floats
            with numpy.errstate(invalid="ignore"):
                means[span] = floats.sum(axis=0, where=is_called) / is_called.sum(axis=0)
        return means


def spans(rows: int, width: int) -> Iterator[slice]:
    step = max(_CALLS_AT_ONCE // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, rows, step))
