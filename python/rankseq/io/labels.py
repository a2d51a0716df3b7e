"""A table that gives names their labels."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

import pandas

from rankseq.errors import InputError, few, warn_of
from rankseq.io.table import MissingCodes, Table, TableLike, read_table

#: Classes may be numbered, even as 1.1 and 1.2. With more distinct numbers than this, they may be measurements.
_MOST_NUMBERED_CLASSES = 20
_FEWEST_MEASUREMENTS = 5


def read_labels(
    table: TableLike,
    column: str | None = None,
    id: str | None = None,
    *,
    known: Collection[str] = (),
    missing: MissingCodes = None,
) -> dict[str, str]:
    """`column` may be left out if there is only one besides `id`. `known` are the names of what is labelled."""
    known = set(known)
    rows = read_table(table, label="the labels", known=known, missing=missing)
    id = rows.id_column(id, known=known)
    others = [name for name in rows.columns if name != id]
    if column is None and len(others) != 1:
        raise InputError(f"name the column that has the labels{': ' + few(others, 12) if others else ''}", rows.label)
    _refuse_measured_column(rows, column or others[0])
    labels: dict[str, str] = {}
    for row, (name, label) in enumerate(zip(rows.text(id), rows.categories(column or others[0]), strict=True)):
        if isinstance(label, str) and labels.setdefault(name, label) != label:
            raise rows.fault(row, f"{name} is listed twice, as {labels[name]} and as {label}")
    return labels


def _refuse_measured_column(table: Table, column: str) -> None:
    refuse_measurements(table.categories(column).dropna(), f"the column {column}", table.label)


def refuse_measurements(cells: pandas.Series[str], what: str, label: str) -> None:
    """Each distinct measurement would be learned as a class of its own."""
    numbers = pandas.to_numeric(cells.str.replace(",", "."), errors="coerce").dropna()
    distinct = numbers.nunique()
    if 2 * len(numbers) <= len(cells) or distinct < _FEWEST_MEASUREMENTS:
        return
    if distinct > _MOST_NUMBERED_CLASSES or 2 * distinct > len(numbers):
        found = f"{what} holds {distinct:,} different numbers, from {numbers.min():g} to {numbers.max():g}"
        if (numbers % 1).any():
            raise InputError(f"{found}, as if continuous. Measurements are no labels: cut them into classes", label)
        warn_of([f"{label}: {found}. Each counts as a class, which is wrong if they are measurements"])


def lists_by(
    table: Table,
    key: str | None,
    column: str | None,
    genes: Literal["key", "column"] | None,
    known: Collection[str] = (),
) -> dict[str, list[str]]:
    """For each item of the column `key`, all the items of `column` in its rows. Both may hold lists.

    By default they are the column of IDs and the only other. If there is no other, the lists are empty. `genes` says
    which of the two names genes, and `known` are keys that are known from elsewhere.
    """
    column = column and table.column_named(column)
    if key is None and table.columns == [column]:
        raise InputError(f"it needs a column besides {column}", table.label)
    key = table.id_column(key, known=known, besides=column)
    others = [name for name in table.columns if name not in (key, column)]
    if column is None and len(others) > 1:
        raise InputError(f"name the column that goes with {key}: {few(others, 12)}", table.label)
    column = column or next(iter(others), None)
    if column and genes == "key":
        _refuse_measured_column(table, column)
    values = table.lists(column, of_genes=genes == "column") if column else [[]] * len(table)
    lists: dict[str, list[str]] = {}
    for names, items in zip(table.lists(key, of_genes=genes == "key"), values, strict=True):
        for name in names:
            lists.setdefault(name, []).extend(items)
    return lists
