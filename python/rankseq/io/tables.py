"""Small tables of text: read from TSV, CSV or a workbook, and written as those."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import BinaryIO

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.output import Destination, open_output, suffix_of
from rankseq.io.sequences import Path

_WORKBOOK_ROWS, _WORKBOOK_COLUMNS = 1_048_576, 16_384


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, each with its line number. Cells are text without surrounding blanks."""
    rows = _workbook_rows(path) if suffix_of(path) == "xlsx" else _text_rows(path)
    stripped = ((number, [cell.strip() for cell in row]) for number, row in enumerate(rows, 1))
    return [(number, row) for number, row in stripped if any(row)]


def _text_rows(path: Path) -> list[list[str]]:
    source = _core.Source(path)
    try:
        text = source.read().decode()
        lines = text.splitlines()[:20]
        separator = max("\t;,", key=lambda separator: sum(separator in line for line in lines))
        return list(
            csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
        )
    except UnicodeDecodeError as error:
        raise InputError("the text is not UTF-8. Save it as that", source.name) from error
    except csv.Error as error:
        raise InputError(f"the quotes are unbalanced ({error})", source.name) from error


def _workbook_rows(path: Path) -> list[list[str]]:
    import zipfile

    import openpyxl

    try:
        sheet = openpyxl.load_workbook(path, data_only=True).worksheets[0]
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError("this is not a whole xlsx workbook", os.fspath(path)) from error
    return [["" if cell is None else str(cell) for cell in row] for row in sheet.values]


def write_table(
    destination: Destination,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    inputs: Iterable[object] = (),
) -> None:
    """TSV, or CSV or a workbook by the suffix. None is an empty cell."""
    with open_output(destination, inputs) as file:
        _write_rows(file, suffix_of(destination), [columns, *rows])


@contextlib.contextmanager
def open_streamed_table(
    destination: Destination, inputs: Iterable[object], numbers: Container[int]
) -> Iterator[BinaryIO]:
    """A file to write TSV to. For CSV or a workbook it is converted at the end, with these columns as numbers."""
    with open_output(destination, inputs) as file:
        if suffix_of(destination) not in ("csv", "xlsx"):
            yield file
            return
        yield (buffer := io.BytesIO())
        header, *rows = (line.decode(errors="replace").split("\t") for line in buffer.getvalue().splitlines())
        typed = [[json.loads(cell) if cell and at in numbers else cell for at, cell in enumerate(row)] for row in rows]
        _write_rows(file, suffix_of(destination), [header, *typed])


def _write_rows(file: BinaryIO, suffix: str, rows: Sequence[Sequence[object]]) -> None:
    if suffix == "xlsx":
        _write_workbook(file, rows)
    elif suffix == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([_as_text(cell, for_spreadsheet=True) for cell in row] for row in rows)
        file.write(text.getvalue().encode())
    else:
        file.writelines(("\t".join(_as_text(cell) for cell in row) + "\n").encode() for row in rows)


def _as_text(cell: object, for_spreadsheet: bool = False) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) and cell % 1 else str(cell)
    text = re.sub(r"[\x00-\x1f]", " ", cell)
    # A spreadsheet would run these as formulas.
    return f"'{text}" if for_spreadsheet and text.startswith(("=", "+", "-", "@")) else text


def _write_workbook(file: BinaryIO, rows: Sequence[Sequence[object]]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > _WORKBOOK_ROWS or len(rows[0]) > _WORKBOOK_COLUMNS:
        raise InputError(f"a workbook holds {_WORKBOOK_ROWS:,} rows and {_WORKBOOK_COLUMNS:,} columns. Write TSV")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("rankseq")

    def text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, _as_text(text))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    workbook.save(file)
