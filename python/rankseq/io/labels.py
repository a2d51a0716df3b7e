"""A table that gives names their labels."""

from __future__ import annotations

from rankseq.errors import InputError, few
from rankseq.io.frames import TableLike, read_frame


def read_labels(table: TableLike, column: str | None = None, id: str | None = None) -> dict[str, str]:
    """Names are in the column `id`, or else in the first. `column` may be left out if there is only one other."""
    frame = read_frame(table, label="the labels")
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
