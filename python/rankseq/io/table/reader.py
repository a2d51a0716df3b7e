"""Opens a table: its header, and then its rows as they are asked for. It needs neither NumPy nor pandas."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from rankseq import _core
from rankseq.errors import InputError, few
from rankseq.io.sequences import Path
from rankseq.io.table.cells import CellReader, Row
from rankseq.io.table.header import find_header, is_comment
from rankseq.io.table.words import DESIGN_COLUMN, ID_COLUMN


class TableReader:
    """TSV, CSV or a workbook, of which `sheet` must be named if several are in use.

    `known` are names that the rows may have, which tell a table without a header. `is_header` recognises a header by
    its words, where columns have fixed names. With `has_header`, the first full row is one, whatever it holds.
    """

    def __init__(
        self,
        file: Path | _core.Source | CellReader,
        sheet: str | None = None,
        known: Container[str] = (),
        is_header: Callable[[list[str]], bool] | None = None,
        has_header: bool = False,
    ) -> None:
        self._cells = file if isinstance(file, CellReader) else CellReader(file, sheet)
        self.label = self._cells.label
        self.separator = self._cells.separator
        self.header = find_header(self._cells, known, is_header, has_header)
        names = self.header.names
        #: Without the empty cells that a spreadsheet leaves at the end.
        self.columns = names[: max(at for at, name in enumerate(names, 1) if name)]

    def rows(self) -> Iterator[Row]:
        """Each has a cell for each column."""
        return self._fitted(itertools.chain(self.header.first_rows, self._cells))

    def wide_rows(self, leading: int) -> Iterator[tuple[int, list[str], str]]:
        """For a table of thousands of columns: each row's line, its `leading` cells, and the others joined by tabs."""
        for row in itertools.chain(self.header.first_rows, self._cells.with_tails(leading, len(self.columns))):
            if isinstance(row, Row):
                for line, cells in self._fitted([row]):
                    yield line, cells[:leading], "\t".join(cell.replace("\t", " ") for cell in cells[leading:])
            elif row[1] != self.columns[:leading] or row[2].split("\t") != self.columns[leading:]:
                yield row

    def _fitted(self, rows: Iterable[Row]) -> Iterator[Row]:
        width = len(self.columns)
        for row in rows:
            line, cells = row
            # Files that were joined repeat their header.
            if is_comment(row, self.separator) or cells[:width] == self.columns:
                continue
            if any(cells[width : len(self.header.names)]):
                unnamed = next(at for at in range(width, len(cells)) if cells[at])
                raise InputError(f"column {unnamed + 1} has values but no header", self.label)
            # Editors trim the tabs at the end of a line, but not the commas.
            if any(cells[width:]) or (len(cells) < width and self.separator != "\t"):
                advice = ". Is a decimal comma unquoted?" if self.separator == "," and len(cells) > width else ""
                cause = f"it has {len(cells):,} cells, and the header {width:,}{advice}"
                raise InputError(cause, self.label, f"line {line}")
            yield row if len(cells) == width else Row(line, cells[:width] + [""] * (width - len(cells)))


def column_named(columns: Sequence[str], name: str, label: str) -> str:
    """The header that is `name`, in that or in another case."""
    alike = [name] if name in columns else [column for column in columns if column.lower() == name.lower()]
    if len(alike) != 1:
        raise InputError(f"it has no column {name!r}, only {few(columns, 12)}", label)
    return alike[0]


def find_id_column(
    columns: Sequence[str],
    label: str,
    called: re.Pattern[str] = ID_COLUMN,
    known_in: Callable[[str], int] | None = None,
) -> str:
    """The one rule for the column that names the rows, where the user has not said.

    It is the one that holds the most names that are known from elsewhere, which `known_in` counts. Among those it is
    the first, if that is `called` as such columns are, or else the one that is. Failing both it is the first, unless
    that is part of a trial's design.
    """
    if known_in:
        counts = [known_in(column) for column in columns]
        columns = [column for column, count in zip(columns, counts, strict=True) if count == max(counts)]
        if len(columns) == 1:
            return columns[0]
    plain = [column for column in columns if called.fullmatch(column.lower())]
    if plain[:1] == [columns[0]] or not (plain or (DESIGN_COLUMN.fullmatch(columns[0].lower()) and columns[2:])):
        return columns[0]
    # Databases export a line's name beside their own numbers for it.
    named = [column for column in plain if not column.lower().endswith("dbid")]
    if len(named) != 1:
        raise InputError(f"name the column of IDs: {few(columns, 12)}", label)
    return named[0]
