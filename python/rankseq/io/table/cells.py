"""The one cell splitter: the rows of TSV, CSV or a workbook, as text."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from rankseq import _core
from rankseq.errors import InputError, UsageError
from rankseq.io.lines import LONGEST_LINE, iter_lines
from rankseq.io.names import is_workbook, label_of
from rankseq.io.sequences import Path

# A cell may list thousands of genes, or hold a sequence.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

_SEPARATORS = "\t;,|"
#: The separator is the one that most of so many first lines have.
_SAMPLED_LINES = 30
#: TSV seldom has line breaks in its cells, so a quote that stays open this long is a stray one.
_MOST_LINES_IN_A_TSV_ROW = 5


class Row(NamedTuple):
    line: int
    #: Without blanks around them.
    cells: list[str]


def tidied(cell: str) -> str:
    """Without what cannot be seen: blanks around it, a byte order mark, and the hardness of a space."""
    return (cell if cell.isascii() else cell.removeprefix("\ufeff").replace("\xa0", " ")).strip()


def refuse_sheet(sheet: str | None, label: str) -> None:
    if sheet is not None:
        raise UsageError(f"a sheet is named, but {label} is no workbook")


class CellReader:
    """Yields the rows that are not empty."""

    def __init__(self, file: Path | _core.Source, sheet: str | None = None) -> None:
        self._line_number = 0
        self._rows: Iterator[Row] = iter(())
        self._lines: Iterator[str] = iter(())
        #: Empty for a workbook.
        self.separator = ""
        #: The first lines of a text.
        self.head: list[str] = []
        if not isinstance(file, _core.Source) and is_workbook(file):
            from rankseq.io.table.workbooks import workbook_rows

            self.label = label_of(file)
            rows = (Row(line, list(map(tidied, cells))) for line, cells in enumerate(workbook_rows(file, sheet), 1))
            self._rows = (row for row in rows if any(row.cells))
            return
        source = file if isinstance(file, _core.Source) else _core.Source(file)
        self.label = source.name
        refuse_sheet(sheet, self.label)
        lines = iter_lines(source)
        self.head = list(itertools.islice(lines, _SAMPLED_LINES))
        self.separator = _separator_of([line for line in self.head if line.strip()])
        self._lines = self._counted(itertools.chain(self.head, lines))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered and not split, for a file whose `head` shows that it is no table."""
        return enumerate(self._lines, 1)

    def _counted(self, lines: Iterator[str]) -> Iterator[str]:
        for self._line_number, line in enumerate(lines, 1):
            yield line

    def __iter__(self) -> Iterator[Row]:
        yield from self._rows
        for line in self._lines:
            if row := self._split(line):
                yield row

    def with_tails(self, leading: int, width: int) -> Iterator[Row | tuple[int, list[str], str]]:
        """The same, but a plain line of `width` cells is split only so far: its number, its `leading` cells, and the
        others as one text with tabs. The core splits that a hundred times as fast."""
        yield from self._rows
        for line in self._lines:
            *cells, tail = line.rstrip("\n").split(self.separator, leading)
            fits = len(cells) == leading and leading + tail.count(self.separator) + 1 == width
            if fits and self._is_plain(cells, tail):
                cells = [tidied(cell[1:-1] if cell.startswith('"') else cell) for cell in cells]
                yield self._line_number, cells, tail.replace(self.separator, "\t")
            elif row := self._split(line):
                yield row

    def _is_plain(self, cells: list[str], tail: str) -> bool:
        has_simple_names = all(
            cell.count('"') == 0 or (cell.count('"') == 2 and cell[0] == cell[-1] == '"') for cell in cells
        )
        is_filled = any(cell.strip('" ') for cell in cells) and not cells[0].startswith(("#", "`"))
        has_strays = (
            '"' in tail or (self.separator != "\t" and "\t" in tail) or (self.separator == " " and "  " in tail)
        )
        return has_simple_names and is_filled and not has_strays

    def _split(self, line: str) -> Row | None:
        first = self._line_number
        if self.separator == " ":
            # Files that are typed, and TASSEL's, mix tabs with blanks.
            line = line.replace("\t", " ").strip()
        if '"' in line:
            cells = self._split_quoted(line)
        else:
            cells = line.rstrip("\n").split(None if self.separator == " " else self.separator)
        if '"' in line or " " in line or not line.isascii() or (self.separator != "\t" and "\t" in line):
            cells = list(map(tidied, cells))
        return Row(first, cells) if any(cells) and not cells[0].startswith("```") else None

    def _split_quoted(self, line: str) -> list[str]:
        first = self._line_number
        is_tsv = self.separator == "\t"
        lines = itertools.chain([line], self._lines)
        try:
            cells = next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=not is_tsv))
            if is_tsv and self._line_number >= first + _MOST_LINES_IN_A_TSV_ROW:
                raise csv.Error("a quote is not closed")
        except csv.Error as error:
            raise InputError(f"the quotes are unbalanced ({error})", self.label, f"line {first}") from error
        return cells


def _separator_of(lines: list[str]) -> str:
    separator = max(_SEPARATORS, key=lambda separator: sum(separator in line for line in lines))
    if 2 * sum(separator in line for line in lines) >= len(lines):
        return separator
    # TASSEL's first line is a lone tag.
    body = lines[1:] if lines[0].lstrip().startswith("<") else lines
    return " " if len(body) > 1 and all(" " in line.strip() or "\t" in line.strip() for line in body) else "\t"
