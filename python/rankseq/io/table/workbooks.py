"""xlsx, through openpyxl."""

from __future__ import annotations

import io
import itertools
import os
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell

from rankseq.errors import InputError
from rankseq.io.names import suffix_of
from rankseq.io.sequences import Path

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
#: Of its XML, which takes about ten times that in memory.
_MOST_BYTES = 1 << 30


def workbook_rows(path: Path, wanted: str | None) -> list[list[str]]:
    if suffix_of(path) in ("xls", "ods"):
        raise InputError("save this workbook as xlsx or CSV", os.fspath(path))
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
                raise InputError("it unpacks to more than 1 GiB. Save it as CSV", os.fspath(path))
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise InputError("this is not a whole xlsx workbook", os.fspath(path)) from error
    if wanted is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible" and any(map(any, sheet.values))]
    else:
        chosen = [sheet for sheet in sheets if sheet.title == wanted]
    if len(chosen) > 1 or (not chosen and wanted is not None):
        raise InputError(f"name one of its sheets: {', '.join(sheet.title for sheet in sheets)}", os.fspath(path))
    rows = [[_cell_text(cell) for cell in row] for sheet in chosen for row in sheet.values]
    for merged in chosen[0].merged_cells.ranges if chosen else ():
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def write_workbook(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    """A `str` is a text cell, whatever it looks like. It must have no control characters."""
    rows = list(itertools.islice(rows, _MOST_ROWS + 1))
    if len(rows) > _MOST_ROWS or len(rows[0]) > _MOST_COLUMNS:
        raise InputError(f"a workbook holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. Write TSV")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("rankseq")

    def text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row])
    # An archive that fails in mid-write tries again when it is collected, and prints a traceback.
    workbook.save(whole := io.BytesIO())
    file.write(whole.getbuffer())
