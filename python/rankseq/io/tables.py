"""Writing tables, as TSV, CSV or a workbook."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from rankseq.errors import InputError
from rankseq.io.output import Destination, open_compressed, suffix_of

if TYPE_CHECKING:
    import pandas
    from numpy.typing import NDArray

_WORKBOOK_ROWS, _WORKBOOK_COLUMNS = 1_048_576, 16_384


def write_table(
    destination: Destination,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    inputs: Iterable[object] = (),
    digits: int = 6,
) -> None:
    """TSV, or CSV or a workbook by the suffix, and compressed if that ends in .gz. None and NaN are empty cells."""
    with open_compressed(destination, inputs) as stream:
        _write_rows(stream, suffix_of(destination), itertools.chain([columns], rows), digits)


def write_frame(destination: Destination, frame: pandas.DataFrame, inputs: Iterable[object] = ()) -> None:
    """The columns, without the index."""
    write_table(destination, list(frame.columns), frame.itertuples(index=False, name=None), inputs)


def write_vectors(destination: Destination, names: Callable[[], Sequence[str]], vectors: NDArray[Any]) -> None:
    """A table with a named row for each or, for .npy, the array alone."""
    if suffix_of(destination) == "npy":
        import numpy.lib.format

        with open_compressed(destination) as stream:
            numpy.lib.format.write_array(stream, vectors, allow_pickle=False)
        return
    columns = ["name", *(f"x{axis + 1}" for axis in range(vectors.shape[1]))]
    rows = ([name, *vector.tolist()] for name, vector in zip(names(), vectors, strict=True))
    write_table(destination, columns, rows, digits=8)


@contextlib.contextmanager
def open_streamed_table(
    destination: Destination, inputs: Iterable[object], numbers: Container[int]
) -> Iterator[BinaryIO]:
    """A file to write TSV to. For CSV or a workbook it is converted at the end, with these columns as numbers."""
    with open_compressed(destination, inputs) as file:
        if suffix_of(destination) not in ("csv", "xlsx"):
            yield file
            return
        yield (buffer := io.BytesIO())
        header, *rows = (line.decode(errors="replace").split("\t") for line in buffer.getvalue().splitlines())
        typed = [[json.loads(cell) if cell and at in numbers else cell for at, cell in enumerate(row)] for row in rows]
        _write_rows(file, suffix_of(destination), [header, *typed])


def _write_rows(file: BinaryIO, suffix: str, rows: Iterable[Sequence[object]], digits: int = 6) -> None:
    if suffix == "xlsx":
        _write_workbook(file, list(itertools.islice(rows, _WORKBOOK_ROWS + 1)))
    elif suffix == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([_as_inert_text(cell, digits) for cell in row] for row in rows)
        file.write(text.getvalue().encode())
    else:
        file.writelines(("\t".join([_as_text(cell, digits) for cell in row]) + "\n").encode() for row in rows)


def _as_text(cell: object, digits: int = 6) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else re.sub(r"[\x00-\x1f]", " ", cell)
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.{digits if cell % 1 else 15}g}"
    return "" if cell is None else str(cell)


def _as_inert_text(cell: object, digits: int) -> str:
    text = _as_text(cell, digits)
    # A spreadsheet would run these as formulas.
    return f"'{text}" if isinstance(cell, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text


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
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row])
    workbook.save(file)
