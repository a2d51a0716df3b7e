"""Lines by markers: the copies of one allele that each line has."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy
import pandas
from numpy.typing import ArrayLike, NDArray

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io import calls
from rankseq.io.calls import NO_CALL, Calls, Dosages, as_floats, compact
from rankseq.io.names import is_workbook, label_of
from rankseq.io.sequences import Path, is_path
from rankseq.io.table import check_distinct
from rankseq.io.table.cells import find_separator, iter_lines, read_rows

_CELLS_AT_ONCE = 1 << 23
_HIGHEST_PLOIDY = 16


class Coding(NamedTuple):
    #: For each marker, the other allele and then the counted one.
    alleles: dict[str, tuple[str, str]]
    ploidy: int

    def __deepcopy__(self, _: object) -> Coding:
        # pandas copies `attrs` at every step.
        return self


@dataclass(frozen=True)
class Genotypes:
    """Compact enough for thousands of lines by a whole array of markers."""

    dosages: Dosages
    #: None where there were only numbers.
    lines: list[str] | None
    markers: list[str] | None
    coding: Coding | None = None
    label: str = "the genotypes"
    file: object = None

    def __len__(self) -> int:
        return len(self.dosages)

    def take(self, rows: NDArray[Any]) -> Genotypes:
        if numpy.array_equal(rows, range(len(self))):
            return self
        return replace(self, dosages=self.dosages[rows], lines=self.lines and [self.lines[row] for row in rows])

    def spans(self, rows: int = 0) -> Iterator[slice]:
        """Runs of markers that fit in a little memory as floats, with so many other rows."""
        step = max(_CELLS_AT_ONCE // max(len(self), rows, 1), 1)
        return (slice(start, start + step) for start in range(0, self.dosages.shape[1], step))

    def to_frame(self) -> pandas.DataFrame:
        frame = pandas.DataFrame(as_floats(self.dosages), self.lines, self.markers, copy=False).rename_axis("id")
        frame.attrs["coding"] = self.coding
        return frame


GenotypesLike: TypeAlias = "Path | Genotypes | pandas.DataFrame | ArrayLike"


def read_genotypes(path: Path, *, sheet: str | None = None) -> pandas.DataFrame:
    """A row for each line and a column for each marker, from VCF, HapMap, TSV, CSV or a workbook.

    A cell is the copies of the alternative allele, or NaN. `attrs["coding"]` says which alleles those are, where the
    file does.
    """
    return as_genotypes(path, sheet).to_frame()


def as_genotypes(data: GenotypesLike, sheet: str | None = None) -> Genotypes:
    if isinstance(data, Genotypes):
        return data
    genotypes = _from_file(data, sheet) if is_path(data) else _from_memory(data)
    if not genotypes.dosages.size:
        raise InputError("it has no lines or no markers", genotypes.label)
    check_distinct(genotypes.markers or [], "markers", genotypes.label)
    for span in genotypes.spans():
        part = genotypes.dosages[:, span]
        if part.dtype == numpy.int8:
            strays = ((part < -_HIGHEST_PLOIDY // 2) | (part > _HIGHEST_PLOIDY)) & (part != NO_CALL)
        else:
            # Fractions may have been imputed or scaled, so only the usual codes for a missing call are wrong.
            strays = numpy.isinf(part) | numpy.isin(part, (-9, -99, -999, -9999, 99, 999))
        if strays.any():
            row, column = numpy.argwhere(strays)[0]
            place = f"line {genotypes.lines[row]}" if genotypes.lines else f"row {row + 1}"
            raise InputError(
                f"{part[row, column]} is not a count of alleles. A missing call is NA", genotypes.label, place
            )
    return genotypes


def _from_memory(data: Any) -> Genotypes:
    lines = markers = coding = None
    if isinstance(data, pandas.DataFrame):
        if data.shape[1] > 1 and data.index.dtype.kind in "iu" and data.dtypes.iloc[0].kind not in "biuf":
            data = data.set_index(data.columns[0])
        is_numbered = data.index.dtype.kind in "iu" and data.index.name is None
        lines, coding = None if is_numbered else [str(name) for name in data.index], data.attrs.get("coding")
        markers = None if isinstance(data.columns, pandas.RangeIndex) else [str(name) for name in data.columns]
    try:
        values = numpy.asarray(data)
        if values.ndim != 2:
            raise ValueError(f"they have {values.ndim} dimension(s)")
        dosages, step = numpy.empty(values.shape, numpy.int8), max(_CELLS_AT_ONCE // max(values.shape[1], 1), 1)
        for at in range(0, len(values), step):
            if (part := compact(values[at : at + step].astype(numpy.float32))).dtype != numpy.int8:
                dosages = values.astype(numpy.float32)
                break
            dosages[at : at + step] = part
    except (ValueError, TypeError) as error:
        raise InputError(f"expected numbers, with a row for each line ({error})", "the genotypes") from error
    return Genotypes(dosages, lines, markers, coding)


def _stacked(rows: list[Dosages]) -> Dosages:
    if not rows:
        return numpy.zeros((0, 0), numpy.int8)
    return numpy.vstack(rows if all(row.dtype == numpy.int8 for row in rows) else list(map(as_floats, rows)))


def _read_calls(path: Path, sheet: str | None, label: str) -> Calls:
    if is_workbook(path):
        listed, separator = read_rows(path, sheet)
        return calls.parse_table(iter(listed), separator, label)
    if (source := _core.Source(path)).format != "text":
        raise InputError("these are sequences, or a stored file, and not genotypes", label)
    lines = iter_lines(source)
    head = [next(lines, ""), *itertools.islice(lines, 5)]
    first, again = next((line.strip() for line in head if line.strip()), ""), itertools.chain(head, lines)
    if first.startswith(("##fileformat=VCF", "#CHROM")):
        return calls.read_vcf(again, label)
    separator, rest = find_separator(again)
    return calls.parse_table(calls.quick_rows(rest, separator, label), separator, label)


def _from_file(path: Path, sheet: str | None) -> Genotypes:
    label = label_of(path)
    read = _read_calls(path, sheet, label)
    dosages, names = _stacked(read.rows), (read.names, read.columns)
    lines, markers = names[::-1] if read.by_marker else names
    check_distinct(lines, "lines", label)
    coding = Coding(dict(zip(markers, read.alleles, strict=True)), read.ploidy) if read.alleles else None
    return Genotypes(dosages.T if read.by_marker else dosages, lines, markers, coding, label, path)
