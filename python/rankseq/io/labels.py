"""A table that gives names their labels."""

from __future__ import annotations

from typing import Literal

from rankseq.errors import InputError, few
from rankseq.io.table import Table, TableLike, read_table


def read_labels(table: TableLike, column: str | None = None, id: str | None = None) -> dict[str, str]:
    """Names are in the column `id`, or else in the first. `column` may be left out if there is only one other."""
    frame = read_table(table, label="the labels")
    id = (
        frame.column_named(id)
        if id
        else next((name for name in frame.columns if name.lower() == "id"), frame.columns[0])
    )
    others = [name for name in frame.columns if name != id]
    if column is None and len(others) != 1:
        raise InputError(f"name the column that has the labels{': ' + few(others, 12) if others else ''}", frame.label)
    labels: dict[str, str] = {}
    for row, (name, label) in enumerate(zip(frame.text(id), frame.categories(column or others[0]), strict=True)):
        if isinstance(label, str) and labels.setdefault(name, label) != label:
            raise frame.fault(row, f"{name} is listed twice, as {labels[name]} and as {label}")
    return labels


def lists_by(
    frame: Table, key: str | None, column: str | None, genes: Literal["key", "column"] | None
) -> dict[str, list[str]]:
    """For each item of the column `key`, all the items of `column` in its rows. Both may hold lists.

    By default they are the first column and the only other. If there is no other, the lists are empty. `genes` says
    which of the two names genes.
    """
    others = [
        name
        for name in frame.columns
        if name not in (key and frame.column_named(key), column and frame.column_named(column))
    ]
    if not others and key is None:
        raise InputError(f"it needs a column besides {column}", frame.label)
    key = others.pop(0) if key is None else key
    if column is None and len(others) > 1:
        raise InputError(f"name the column that goes with {key}: {few(others, 12)}", frame.label)
    values = frame.lists(column or others[0], of_genes=genes == "column") if column or others else [[]] * len(frame)
    lists: dict[str, list[str]] = {}
    for names, items in zip(frame.lists(key, of_genes=genes == "key"), values, strict=True):
        for name in names:
            lists.setdefault(name, []).extend(items)
    return lists
