"""Writing tables, as TSV, CSV or a workbook."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, BinaryIO, cast

from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output

if TYPE_CHECKING:
    import pandas

# What a spreadsheet would run. A strand or a frame, such as + or -1, is harmless.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!\d*$))")


def write_table(
    destination: Destination,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    inputs: Iterable[object] = (),
    digits: int = 6,
) -> None:
    """TSV, or CSV or a workbook by the suffix, and compressed if that says so. None and NaN are empty cells."""
    with open_output(destination, inputs) as stream:
        _write_rows(stream, suffix_of(destination), itertools.chain([columns], rows), digits)


def write_frame(destination: Destination, frame: pandas.DataFrame, inputs: Iterable[object] = ()) -> None:
    """The columns, without the index."""
    write_table(destination, list(frame.columns), frame.itertuples(index=False, name=None), inputs)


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
        header, *rows = csv.reader(map(bytes.decode, buffer.getvalue().splitlines()), delimiter="\t")
        typed = [[json.loads(cell) if cell and at in numbers else cell for at, cell in enumerate(row)] for row in rows]
        _write_rows(file, suffix_of(destination), [header, *typed])


def _write_rows(file: BinaryIO, suffix: str, rows: Iterable[Sequence[object]], digits: int = 6) -> None:
    if suffix == "xlsx":
        from rankseq.io.table.workbooks import write_workbook

        write_workbook(file, ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows))
    elif suffix == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([_as_inert_text(cell, digits) for cell in row] for row in rows)
        file.write(text.getvalue().encode())
    else:
        rest = iter(rows)
        # The header is a batch of its own, so that the columns of the others have one type.
        for size in itertools.chain([1], itertools.repeat(1000)):
            if not (batch := list(itertools.islice(rest, size))):
                break
            columns = (_as_tsv(column, digits) for column in zip(*batch, strict=True))
            file.write(("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n").encode())


def _as_text(cell: object, digits: int = 6) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else re.sub(r"[\x00-\x1f]", " ", cell)
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.{digits if cell % 1 else 15}g}"
    return "" if cell is None else str(cell)


def _as_tsv(column: Sequence[object], digits: int) -> Iterable[str]:
    types = set(map(type, column))
    if types == {int} or (
        types == {str} and (joined := "".join(cast("Sequence[str]", column))).isprintable() and '"' not in joined
    ):
        return map(str, column)
    texts = [_as_text(cell, digits) for cell in column]
    # A reader takes a leading quote to open a quoted cell.
    return (
        texts
        if types == {float}
        else ['"' + text.replace('"', '""') + '"' if text[:1] == '"' else text for text in texts]
    )


def _as_inert_text(cell: object, digits: int) -> str:
    text = _as_text(cell, digits)
    return f"'{text}" if isinstance(cell, str) and _FORMULA.match(text) else text
