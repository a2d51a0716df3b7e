"""The cells of TSV, CSV or a workbook, as text."""

from __future__ import annotations

import csv
import io
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.output import suffix_of
from rankseq.io.sequences import Path

#: A line's number, and its cells without surrounding blanks.
Row = tuple[int, list[str]]


class _Stream(io.RawIOBase):
    def __init__(self, source: _core.Source) -> None:
        self.source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.source.read_some(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def iter_lines(source: _core.Source) -> Iterator[str]:
    """Streams a text, whatever its compression and line ends. Each line but the last ends in a newline."""
    if source.format == "stored":
        raise InputError("this is a stored rankseq file, not text", source.name)
    try:
        text = io.TextIOWrapper(io.BufferedReader(_Stream(source), 1 << 20), "utf-8")
        text._CHUNK_SIZE = 1 << 20  # type: ignore[attr-defined]
        yield from text
    except UnicodeDecodeError as error:
        raise InputError("the text is not UTF-8. Save it as that", source.name) from error


def find_separator(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """What most of the first lines have between their cells, and all the lines again."""
    head = list(itertools.islice(lines, 30))
    filled = [line for line in head if line.strip()]
    separator = max("\t;,|", key=lambda separator: sum(separator in line for line in filled))
    if 2 * sum(separator in line for line in filled) < len(filled):
        separator = " " if len(filled) > 1 and all(" " in line.strip() for line in filled) else "\t"
    return separator, itertools.chain(head, lines)


def split_lines(lines: Iterable[str], separator: str, file: str, first: int = 1) -> Iterator[Row]:
    """The rows that are not empty. `first` is the number of the first line."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=separator != "\t"), first
    try:
        for cells in reader:
            if separator == "\t" and reader.line_num + first > start + 5:
                raise csv.Error("a quote is not closed")
            if any(cells := [cell.strip().removeprefix("\ufeff") for cell in cells]):
                yield start, cells
            start = reader.line_num + first
    except csv.Error as error:
        raise InputError(f"the quotes are unbalanced ({error})", file, f"line {start}") from error


def read_rows(path: Path, sheet: str | int | None = 0) -> tuple[list[Row], str]:
    """The rows that are not empty, and their separator, which is "" in a workbook.

    With None for `sheet`, a workbook must have only one sheet in use.
    """
    if suffix_of(path) in ("xlsx", "xlsm"):
        return _workbook_rows(path, sheet), ""
    if suffix_of(path) in ("xls", "ods"):
        raise InputError("save this workbook as xlsx or CSV", os.fspath(path))
    source = _core.Source(path)
    separator, lines = find_separator(iter_lines(source))
    return list(split_lines(lines, separator, source.name)), separator


def _workbook_rows(path: Path, wanted: str | int | None) -> list[Row]:
    import warnings
    import zipfile
    import zlib

    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise InputError("this is not a whole xlsx workbook", os.fspath(path)) from error
    if wanted is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible" and any(map(any, sheet.values))]
    else:
        chosen = [sheet for number, sheet in enumerate(sheets) if wanted in (number, sheet.title)]
    if len(chosen) > 1 or (not chosen and wanted is not None):
        raise InputError(f"name one of its sheets: {', '.join(sheet.title for sheet in sheets)}", os.fspath(path))
    rows = [[_cell_text(cell) for cell in row] for sheet in chosen for row in sheet.values]
    for merged in chosen[0].merged_cells.ranges if chosen else ():
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return [(number, row) for number, row in enumerate(rows, 1) if any(row)]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell).strip()
