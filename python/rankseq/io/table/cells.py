"""The cells of TSV, CSV or a workbook, as text."""

from __future__ import annotations

import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.names import is_workbook
from rankseq.io.sequences import Path

#: A line's number, and its cells without surrounding blanks.
Row = tuple[int, list[str]]

_LONGEST_LINE = 256 << 20
# A cell may list thousands of genes, or hold a sequence.
csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))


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
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE + 1), ""), 1):
            if len(line) > _LONGEST_LINE:
                raise InputError(f"the line is longer than {_LONGEST_LINE >> 20} MiB", source.name, f"line {number}")
            yield line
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


def tidied(cell: str) -> str:
    """Without what cannot be seen: blanks around it, a byte order mark, and the hardness of a space."""
    return (cell if cell.isascii() else cell.removeprefix("\ufeff").replace("\xa0", " ")).strip()


def split_lines(lines: Iterable[str], separator: str, file: str, first: int = 1) -> Iterator[Row]:
    """The rows that are not empty. `first` is the number of the first line."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=separator != "\t"), first
    try:
        for cells in reader:
            if separator == "\t" and reader.line_num + first > start + 5:
                raise csv.Error("a quote is not closed")
            if any(cells := [tidied(cell) for cell in cells]) and not cells[0].startswith("```"):
                yield start, cells
            start = reader.line_num + first
    except csv.Error as error:
        raise InputError(f"the quotes are unbalanced ({error})", file, f"line {start}") from error


def read_rows(path: Path, sheet: str | int | None = 0) -> tuple[list[Row], str]:
    """The rows that are not empty, and their separator, which is "" in a workbook.

    With None for `sheet`, a workbook must have only one sheet in use.
    """
    if is_workbook(path):
        from rankseq.io.table.workbooks import workbook_rows

        rows = enumerate((list(map(tidied, cells)) for cells in workbook_rows(path, sheet)), 1)
        return [(number, cells) for number, cells in rows if any(cells)], ""
    source = _core.Source(path)
    separator, lines = find_separator(iter_lines(source))
    return list(split_lines(lines, separator, source.name)), separator
