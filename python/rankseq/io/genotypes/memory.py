"""Genotypes that are given as a DataFrame or an array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Numbers
from rankseq.errors import InputError
from rankseq.io.genotypes import counts
from rankseq.io.genotypes.decode import decode
from rankseq.io.genotypes.dosages import Dosages
from rankseq.io.genotypes.layouts import has_other_columns, read_grid
from rankseq.io.genotypes.markers import Markers
from rankseq.io.genotypes.model import Coding, Genotypes
from rankseq.io.table.cells import Row
from rankseq.io.table.header import Header
from rankseq.io.table.names import as_name, names_in
from rankseq.io.table.words import allows_any_number

_LABEL = "the genotypes"


class _FrameRows:
    """A DataFrame as the text of a table, so that it is read by the rules for files."""

    def __init__(self, frame: pandas.DataFrame) -> None:
        self.label = _LABEL
        self._names = names_in(frame.index)
        self._frame = frame
        self.columns = [as_name(frame.index.name or "")] * bool(self._names) + list(map(as_name, frame.columns))
        self.header = Header(self.columns, [])

    def rows(self) -> Iterator[Row]:
        cells = self._frame.astype(object).where(self._frame.notna(), "").to_numpy()
        for at, row in enumerate(cells):
            yield Row(at + 1, [*(self._names or [])[at : at + 1], *map(as_name, row)])

    def wide_rows(self, leading: int) -> Iterator[tuple[int, list[str], str]]:
        for line, cells in self.rows():
            yield line, cells[:leading], "\t".join(cell.replace("\t", " ") for cell in cells[leading:])


def from_memory(data: pandas.DataFrame | ArrayLike, missing: Sequence[str]) -> Genotypes:
    if not isinstance(data, pandas.DataFrame):
        return _from_numbers(data, None, None, missing)
    coding = data.attrs.get("coding")
    coding = coding if isinstance(coding, Coding) else None
    ids = None if isinstance(data.columns, pandas.RangeIndex) else list(map(as_name, data.columns))
    has_text = any(kind.kind not in "biuf" for kind in data.dtypes)
    if ids and len(data) and (has_text or (not coding and has_other_columns([as_name(data.index.name or ""), *ids]))):
        grid, is_upright = read_grid(_FrameRows(data))
        return decode(grid, missing, is_upright=is_upright)
    values = (
        data.to_numpy(numpy.float32, na_value=numpy.nan)
        if any(not isinstance(kind, numpy.dtype) for kind in data.dtypes)
        else data
    )
    if not coding or not ids:
        return _from_numbers(values, names_in(data.index), Markers.of(ids) if ids else None, missing)
    # What was read from a file has been checked, and its columns may since have been picked or sorted.
    columns = pandas.Index(coding.markers.names).get_indexer(pandas.Index(ids))
    if (columns < 0).any():
        return _from_numbers(values, names_in(data.index), Markers.of(ids), missing)
    return _from_numbers(values, names_in(data.index), coding.markers.take(columns), [*missing, "na"], coding.ploidy)


def _from_numbers(
    data: pandas.DataFrame | ArrayLike,
    lines: list[str] | None,
    markers: Markers | None,
    missing: Sequence[str],
    ploidy: int = 0,
) -> Genotypes:
    try:
        values: Numbers = numpy.asarray(data)
        values = values if values.dtype.kind in "iuf" else numpy.asarray(values, numpy.float32)
        if values.ndim != 2:
            raise ValueError(f"they have {values.ndim} dimension(s)")
    except (ValueError, TypeError) as error:
        raise InputError(f"expected numbers, with a row for each line ({error})", _LABEL) from error
    if declared := counts.declared_numbers(missing):
        values = numpy.where(numpy.isin(values, declared), numpy.float32("nan"), values)
    dosages = Dosages.of(values.T)
    distinct, occurrences = dosages.distinct_values()
    # An array may be anything that scikit-learn was given, and has no way to declare its ploidy.
    stray = counts.stray_value(distinct, occurrences, doubt_odd_ploidy=markers is not None)
    if stray is not None and not (allows_any_number(missing) and abs(stray) <= counts.HIGHEST_PLOIDY):
        row, column = numpy.argwhere(dosages.floats() == stray)[0]
        place = f"line {lines[row] if lines else row + 1}, marker {markers.ids[column] if markers else column + 1}"
        raise counts.refusal_of(stray, distinct, occurrences, _LABEL, place)
    return Genotypes(dosages, lines, markers or Markers.of([""] * values.shape[1]), ploidy)
