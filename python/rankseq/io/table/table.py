"""A table in memory, whose columns become names, categories or numbers only when they are asked for as such."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy
import pandas

from rankseq.errors import InputError, warn_of
from rankseq.io.sequences import Path, is_path
from rankseq.io.table.names import as_name, check_distinct, names_in, one_spelling
from rankseq.io.table.numbers import decimal_mark, parse_numbers, refuse_missing_codes
from rankseq.io.table.reader import TableReader, column_named, find_id_column
from rankseq.io.table.words import (
    ID_COLUMN,
    MISSING,
    MISSING_NUMBERS,
    NUMBER,
    MissingCodes,
    allows_any_number,
    as_number,
    declared_codes,
)

TableLike: TypeAlias = "Path | pandas.DataFrame | Table"

# The tags of NCBI's and UniProt's FASTA identifiers, and JGI's.
_DATABASE = r"(?:bbm|bbs|dbj|emb|gb|gi|gim|gnl|jgi|lcl|pat|pdb|pgp|pir|prf|ref|sp|tpd|tpe|tpg|tr)\|"
#: Codes for a missing genotype call, which are ordinary values of a trait.
_CALL_CODES = range(3, 10)


@dataclass(frozen=True)
class Table:
    #: Text from a file, and any type from a DataFrame. The index is each row's line, or its number.
    cells: pandas.DataFrame
    label: str
    file: object = None
    #: Codes for a missing value, in lower case, that the user has declared or the format defines.
    missing: tuple[str, ...] = ()
    #: Columns that the file says are no traits.
    factors: frozenset[str] = frozenset()
    separator: str = ""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def column_named(self, name: str) -> str:
        return column_named(self.columns, name, self.label)

    def id_column(
        self,
        named: str | None,
        called: re.Pattern[str] = ID_COLUMN,
        known: Collection[str] = (),
        besides: str | None = None,
    ) -> str:
        """The column that is `named`, or else the one that `find_id_column` picks."""
        if named is not None:
            return self.column_named(named)

        def known_in(column: str) -> int:
            return int(self.text(column, optional=True).isin(known).sum())

        return find_id_column(
            [name for name in self.columns if name != besides], self.label, called, known_in if known else None
        )

    def optional_id_column(self, among: Sequence[str]) -> str | None:
        """The same for rows that need no names, so a first column must show that it holds some."""
        if any(ID_COLUMN.fullmatch(column.lower()) for column in among):
            return find_id_column(among, self.label)
        if not among or (first := among[0]) != self.columns[0]:
            return None
        are_names = len(self) > 1 and self.text(first, optional=True).is_unique and not self.holds_numbers(first)
        return first if are_names or first.lower() in ("", "name") else None

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(cause, self.label, f"{'line' if self.file else 'row'} {self.cells.index[row]}")

    def text(self, column: str, *, optional: bool = False) -> pandas.Series[str]:
        """Names, of which `007`, `7` and `NA` are three. None may be empty, unless they are `optional`."""
        cells = self.cells[self.column_named(column)].reset_index(drop=True)
        cells = cells.astype(object).where(cells.notna(), "")
        text = (cells if self.file else cells.map(as_name)).astype(str)
        if not optional and (text == "").any():
            raise self.fault(int((text == "").argmax()), f"its {column or 'name'} is empty")
        return text

    def key(self, columns: Sequence[str]) -> pandas.Series[str]:
        """What several columns say together, such as a site and a year. Letter case does not matter."""
        texts = (pandas.Series(one_spelling(self.text(column).tolist()), name=column, dtype=str) for column in columns)
        return functools.reduce(lambda first, second: first + " " + second, texts)

    def categories(self, column: str) -> pandas.Series[str]:
        """Text, with NaN where it is missing."""
        text = self.text(column, optional=True)
        # Beside +, a dash is a level.
        missing = (MISSING - {"-"} if (text == "+").any() else MISSING).union(self.missing)
        return text.astype(object).mask(text.str.lower().isin(missing))

    def lists(self, column: str, *, of_genes: bool = False) -> list[list[str]]:
        """Each cell's items. In text they are split by semicolons or, in a column without any, by bars."""
        cells = self.cells[self.column_named(column)]
        text = self.text(column, optional=True)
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
        """With NaN where they are missing. Text is refused, and so is an undeclared code such as -999."""
        column = self.column_named(column)
        numbers = self._parse(column)
        for code in (number for code in self.missing if (number := as_number(code)) is not None):
            is_code = numbers == code
            if code in _CALL_CODES and is_code.any() and numbers[~is_code].max() >= code - 1:
                warn_of([f"{self.label}: {code:g} stays a value of {column}, since others lie beside it"])
            else:
                numbers = numbers.mask(is_code)
        if not allows_any_number(self.missing):
            refuse_missing_codes(numpy.asarray(numbers, numpy.float64), self.label, column)
        return numbers

    def holds_numbers(self, column: str) -> bool:
        """Whether most of the filled cells look like numbers. The others are then mistakes, and not categories."""
        if self.cells[self.column_named(column)].dtype.kind in "biuf":
            return True
        filled = self._number_cells(column).dropna()
        if filled.empty:
            return bool(self.categories(column).isna().all())
        return bool(2 * filled.str.fullmatch(NUMBER.pattern).sum() >= len(filled))

    def numbers_or_text(self, column: str) -> pandas.Series[float] | pandas.Series[str]:
        return self.numbers(column) if self.holds_numbers(column) else self.categories(column)

    def _number_cells(self, column: str) -> pandas.Series[str]:
        text = self.text(column, optional=True)
        words = MISSING_NUMBERS.union(code for code in self.missing if as_number(code) is None)
        return text.astype(object).mask(text.str.lower().isin(words))

    def _parse(self, column: str) -> pandas.Series[float]:
        cells = self.cells[column].reset_index(drop=True)
        if cells.dtype.kind in "biuf":
            numbers = cells.astype(float)
            is_bad = numbers.abs() == numpy.inf
        else:
            text = self._number_cells(column)
            numbers = parse_numbers(text, lambda: self._decimal_mark, self.separator == ";")
            is_bad = text.notna() & ~(numbers.abs() < numpy.inf)
        if is_bad.any():
            row = int(is_bad.argmax())
            cell = self.text(column, optional=True)[row]
            if "," in cell and cell.replace(",", "").lstrip("+-").isdigit():
                raise self.fault(
                    row, f"{cell!r} in the column {column} could have a decimal comma or a thousands separator"
                )
            advice = "" if re.search(r"\d", cell) else f". If it means missing, add --missing={cell}"
            raise self.fault(row, f"{cell!r} in the column {column} is not a number{advice}")
        return numbers

    @functools.cached_property
    def _decimal_mark(self) -> str:
        """The one that the table's columns of numbers show, if they agree."""
        marks = {decimal_mark(self._number_cells(column)) for column in self.columns if self.holds_numbers(column)} - {
            ""
        }
        return marks.pop() if len(marks) == 1 else ""


def read_table(
    table: TableLike,
    sheet: str | None = None,
    label: str = "the table",
    *,
    missing: MissingCodes = None,
    known: Container[str] = (),
) -> Table:
    """A path to TSV, CSV or a workbook, or a DataFrame, whose index counts as a first column if it holds names.

    `label` stands for a DataFrame in messages. `known` are names that the rows may have.
    """
    if isinstance(table, Table):
        return replace(table, missing=table.missing + declared_codes(missing))
    if is_path(table):
        return table_of(TableReader(table, sheet, known), table, missing)
    if not isinstance(table, pandas.DataFrame):
        raise TypeError(f"{label} must be a path or a DataFrame, not {type(table).__name__}")
    declared = declared_codes(missing) + table.attrs.get("missing", ())
    if _is_indexed_by_name(table, known):
        table = table.rename_axis([name or "" for name in table.index.names]).reset_index()
    header = [str(column) for column in table.columns]
    check_distinct(header, "columns", label)
    return Table(table.set_axis(header, axis=1).set_axis(range(1, len(table) + 1)), label, missing=declared)


def _is_indexed_by_name(frame: pandas.DataFrame, known: Container[str]) -> bool:
    if levels := {name for name in frame.index.names if name is not None}:
        return not levels & set(frame.columns)
    if frame.index.dtype.kind not in "iu":
        return True
    # Sorting and filtering leave row numbers in the index, so numbers are names only if no column has any.
    names = names_in(frame.index) or []
    return bool(names) and (any(name in known for name in names) or all(kind.kind == "f" for kind in frame.dtypes))


def table_of(reader: TableReader, file: object, missing: MissingCodes = None) -> Table:
    header, rows = reader.header, list(reader.rows())
    cells = pandas.DataFrame([row.cells for row in rows], [row.line for row in rows], reader.columns, dtype=object)
    used = [at for at, name in enumerate(reader.columns) if name or (cells.iloc[:, at] != "").any()]
    if unnamed := [at for at in used[1:] if not reader.columns[at]]:
        raise InputError(f"column {unnamed[0] + 1} has values but no header", reader.label)
    cells = cells.iloc[:, used]
    if header.environments:
        cells = _by_environment(cells, header.environments)
    check_distinct(list(cells.columns), "columns", reader.label)
    return Table(cells, reader.label, file, header.missing + declared_codes(missing), header.factors, reader.separator)


def _by_environment(cells: pandas.DataFrame, environments: list[str]) -> pandas.DataFrame:
    """From a column for each trait and environment to a row for each line and environment."""
    parts = []
    for environment in dict.fromkeys(environments):
        part = cells.iloc[:, [0, *(at for at, name in enumerate(environments, 1) if name == environment)]]
        parts.append(part.assign(environment=environment))
    return pandas.concat(parts).fillna("")


def _bars_are_in_names(genes: pandas.Series[str]) -> bool:
    """As they are in `sp|P69905|HBA_HUMAN` and `AT1G01010.1|PACid:19656964`. Lists would differ in length."""
    return bool(genes.str.match(_DATABASE).any() or genes[genes != ""].str.count(r"\|").nunique() == 1)
