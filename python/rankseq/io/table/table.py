"""A table with a header, whose columns become names or numbers only when they are asked for as such."""

from __future__ import annotations

import collections
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy
import pandas
from numpy.typing import NDArray

from rankseq.errors import InputError, few, warn_of
from rankseq.io.names import label_of
from rankseq.io.sequences import Path, is_path
from rankseq.io.table.cells import Row, read_rows

TableLike: TypeAlias = "Path | pandas.DataFrame | Table"

#: In lower case. Among names, only the empty cell is missing.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "?", "<na>")
_SUMMARY = re.compile(r"(?:grand |overall )?(?:total|mean|average|sum)s?:?|lsd.*|cv ?%?|sd|se")
# The tags of NCBI's and UniProt's FASTA identifiers, and JGI's.
_DATABASE = r"(?:bbm|bbs|dbj|emb|gb|gi|gim|gnl|jgi|lcl|pat|pdb|pgp|pir|prf|ref|sp|tpd|tpe|tpg|tr)\|"
_ID_HEADERS = ("", "id", "name")
# A mark is surely decimal unless it has one to three digits before it and just three after.
_DECIMAL = r"[-+]?(?:0?{0}\d+|[\d{1}]+{0}(?:\d{{1,2}}|\d{{4,}})|[\d{1}]{{4,}}{0}\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{1}\d{{3}})+(?:{0}\d*)?"


@dataclass(frozen=True)
class Table:
    #: Text from a file, and any type from a DataFrame. The index is each row's line, or its number.
    cells: pandas.DataFrame
    label: str
    file: object = None

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def column_named(self, name: str) -> str:
        """The header that is `name`, in that or in another case."""
        alike = [name] if name in self.cells else [column for column in self.columns if column.lower() == name.lower()]
        if len(alike) != 1:
            raise InputError(f"it has no column {name!r}, only {few(self.columns, 12)}", self.label)
        return alike[0]

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(cause, self.label, f"{'line' if self.file else 'row'} {self.cells.index[row]}")

    def text(self, column: str, *, optional: bool = False) -> pandas.Series[str]:
        """Names, of which `007`, `7` and `NA` are three. None may be empty, unless they are `optional`."""
        cells = self.cells[self.column_named(column)].reset_index(drop=True)
        whole = cells.dtype.kind == "f" and not (cells.dropna() % 1).any()
        text = (
            (cells.astype("Int64") if whole else cells).astype(object).where(cells.notna(), "").astype(str).str.strip()
        )
        if not optional and (text == "").any():
            raise self.fault(int((text == "").argmax()), f"its {column or 'name'} is empty")
        return text

    def categories(self, column: str) -> pandas.Series[Any]:
        """Text, with NaN where it is missing."""
        text = self.text(column, optional=True)
        return text.astype(object).mask(text.str.lower().isin(MISSING))

    def lists(self, column: str, *, of_genes: bool = False) -> list[list[str]]:
        """Each cell's items. In text they are split by semicolons or, in a column without any, by bars."""
        cells, text = self.cells[self.column_named(column)], self.text(column, optional=True)
        if text.duplicated().any():
            # In a column of distinct names, NA is one of them.
            text = self.categories(column).fillna("")
        mark = ";" if text.str.contains(";").any() or (of_genes and _bars_are_in_names(text)) else "|"
        split = (
            cell if isinstance(cell, list | set | tuple | frozenset) else plain.split(mark)
            for cell, plain in zip(cells, text, strict=True)
        )
        return [[name for item in items if (name := str(item).strip())] for items in split]

    def numbers(self, column: str) -> pandas.Series[float]:
        numbers, bad = self._parse(column)
        if bad.any():
            row = int(bad.argmax())
            cell = self.text(column, optional=True)[row]
            doubt = "," in cell and cell.replace(",", "").lstrip("+-").isdigit()
            cause = "could have a decimal comma or a thousands separator" if doubt else "is not a number"
            raise self.fault(row, f"{cell!r} in the column {column} {cause}")
        return numbers

    def holds_numbers(self, column: str) -> bool:
        """Whether most of the filled cells look like numbers. The others are then mistakes, and not categories."""
        cells = self.cells[self.column_named(column)]
        if cells.dtype.kind in "biuf":
            return True
        filled = self.categories(column).dropna()
        return bool(2 * filled.str.fullmatch(r"[-+\u2212]?[\d.,\s]*\d\.?(?:[eE][-+]?\d+)?").sum() >= len(filled))

    def numbers_or_text(self, column: str) -> pandas.Series[Any]:
        return self.numbers(column) if self.holds_numbers(column) else self.categories(column)

    def names_its_rows(self, column: str) -> bool:
        distinct = self.text(column, optional=True).is_unique and len(self) > 1
        return column.lower() in _ID_HEADERS or (distinct and not self.holds_numbers(column))

    def _parse(self, column: str) -> tuple[pandas.Series[float], pandas.Series[bool]]:
        cells = self.cells[self.column_named(column)].reset_index(drop=True)
        if cells.dtype.kind in "biuf":
            numbers = cells.astype(float)
            return numbers, numbers.abs() == numpy.inf
        text = self.categories(column)
        numbers = pandas.to_numeric(text, errors="coerce").astype(float)
        if (numbers.isna() & text.notna()).any() or self._marks == ",.":
            text = text.str.replace(r"(?<=\d)\s(?=\d{3})", "", regex=True).str.replace("\u2212", "-")
            if self._marks:
                decimal, thousands = self._marks[0], self._marks[1]
                grouped = text.str.fullmatch(_GROUPED.format(f"[{decimal}]", f"[{thousands}]"), na=False)
                text = text.mask(grouped, text.str.replace(thousands, "")).str.replace(decimal, ".")
            numbers = pandas.to_numeric(text, errors="coerce").astype(float)
        return numbers, text.notna() & ~(numbers.abs() < numpy.inf)

    @cached_property
    def _marks(self) -> str:
        """The decimal mark and the thousands separator, or "" if the table's first cells do not show them."""
        sample = pandas.Series(self.cells.iloc[:2000, :50].to_numpy().ravel()).astype(str)
        commas, points = (int(sample.str.fullmatch(_DECIMAL.format(f"[{a}]", b)).sum()) for a, b in (",.", ".,"))
        return ",." if commas > points else ".," if points else ""


def read_table(table: TableLike, sheet: str | None = None, label: str = "the table") -> Table:
    """A path to TSV, CSV or a workbook, or a DataFrame, whose index counts as a first column if it holds names."""
    if isinstance(table, Table):
        return table
    if not is_path(table):
        if not isinstance(table, pandas.DataFrame):
            raise TypeError(f"{label} must be a path or a DataFrame, not {type(table).__name__}")
        names = [name for name in table.index.names if name is not None]
        if (names and not set(names) & set(table.columns)) or (not names and table.index.dtype.kind not in "iu"):
            table = table.rename_axis(table.index.names if names else "").reset_index()
        header = [str(column) for column in table.columns]
        check_distinct(header, "columns", label)
        return Table(table.set_axis(header, axis=1).set_axis(range(1, len(table) + 1)), label)
    label = label_of(table)
    rows, separator = read_rows(table, sheet)
    header, rows = split_header(rows, separator, label)
    # Files that were joined repeat their header.
    rows = [(line, fit_row(cells, len(header), separator, label, line)) for line, cells in rows if cells != header]
    used = [at for at, name in enumerate(header) if name or any(cells[at] for _, cells in rows)]
    if unnamed := [at for at in used[1:] if not header[at]]:
        raise InputError(f"column {unnamed[0] + 1} has values but no header", label)
    check_distinct([header[at] for at in used], "columns", label)
    cells = pandas.DataFrame([cells for _, cells in rows], [line for line, _ in rows], header, dtype=object)
    return Table(cells.iloc[:, used], label, table)


def split_header(rows: list[Row], separator: str, label: str) -> tuple[list[str], list[Row]]:
    """The header, and the rows below it. Titles and comments are left out."""
    rows = [
        (line, cells) for line, cells in rows if not cells[0].startswith("#") or (any(cells[1:]) and separator != " ")
    ]
    if not rows:
        raise InputError("it is empty", label)
    extents = [max(at for at, cell in enumerate(cells, 1) if cell) for _, cells in rows[:50]]
    usual, filled = statistics.median_high(extents), [sum(map(bool, cells)) for _, cells in rows[:50]]
    # A header may have an empty corner, or none, above the names of the rows.
    least = min(2, statistics.median_high(filled))
    fits = (
        at
        for at, extent in enumerate(extents)
        if extent >= usual - 1 and max(filled[at], extent * (usual == 2)) >= least
    )
    start = next(fits, 0)
    header, rows = rows[start][1], rows[start + 1 :]
    if separator in ("\t", " ") and rows and all(len(cells) == len(header) + 1 for _, cells in rows[:50]):
        header = ["", *header] if any(cells[-1] for _, cells in rows[:50]) else header
    return header, rows


def fit_row(cells: list[str], width: int, separator: str, label: str, line: int) -> list[str]:
    if len(cells) == width:
        return cells
    # Editors trim the tabs at the end of a line, but not the commas.
    if any(cells[width:]) or (len(cells) < width and separator != "\t"):
        advice = ". Is a decimal comma unquoted?" if separator == "," and len(cells) > width else ""
        raise InputError(f"it has {len(cells):,} cells, and the header {width:,}{advice}", label, f"line {line}")
    return cells[:width] + [""] * (width - len(cells))


def check_distinct(names: Sequence[str], what: str, label: str) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, count in collections.Counter(names).items() if count > 1]
        raise InputError(f"two {what} are named {few(repeated)}", label)


def join_by_name(names: Iterable[str], known: Iterable[str], what: str, label: str) -> NDArray[numpy.intp]:
    """The place of each name among the `known`, or -1. Those without one are counted and named in a note."""
    names, place_of = list(names), {name: place for place, name in enumerate(known)}
    places = numpy.array([place_of.get(name, -1) for name in names], numpy.intp)
    missing = list(dict.fromkeys(name for name in names if name not in place_of))
    if missing and (places < 0).all():
        raise InputError(
            (
                f"none of its names, such as {few(missing, 3)}, has {what}. Those have names such as "
                f"{few(list(place_of), 3)}"
            ),
            label,
        )
    warn_of([f"{label}: {len(missing):,} name(s) without {what}: {few(missing)}"] if missing else [])
    return places


def refuse_summary_row(names: Sequence[str], label: str) -> None:
    if len(names) > 1 and _SUMMARY.fullmatch(names[-1].lower()) and names[-1] not in names[:-1]:
        raise InputError(f"{names[-1]!r} looks like a summary of the rows above. Remove it", label, "the last row")


def _bars_are_in_names(genes: pandas.Series[str]) -> bool:
    """As they are in `sp|P69905|HBA_HUMAN` and `AT1G01010.1|PACid:19656964`. Lists would differ in length."""
    return bool(genes.str.match(_DATABASE).any() or genes[genes != ""].str.count(r"\|").nunique() == 1)
