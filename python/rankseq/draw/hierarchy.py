"""Drawings of ontologies."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rankseq.draw import BLUE, INK, label

# What fits a page: rows of the outline, and levels of indentation.
_MOST_ROWS = 150
_DEEPEST = 12


def paint_hierarchy(figure: Figure, names: Sequence[str], parents: Sequence[Sequence[int]]) -> None:
    """An outline, with the largest families first. A class stands under its first parent, and names its others."""
    children = [list[int]() for _ in names]
    for child, above in enumerate(parents):
        for parent in above[:1]:
            children[parent].append(child)
    roots = sorted((at for at, above in enumerate(parents) if not above), key=lambda at: -len(children[at]))
    related = [root for root in roots if children[root]]
    waiting = [(root, 0, 0) for root in reversed(related or roots)]
    rows: list[tuple[int, int]] = []
    lines = []
    while waiting and len(rows) < _MOST_ROWS:
        term, depth, parent_row = waiting.pop()
        indent = min(depth, _DEEPEST)
        lines += (
            [[(indent - 0.8, parent_row + 0.45), (indent - 0.8, len(rows)), (indent - 0.15, len(rows))]]
            if depth
            else []
        )
        waiting += [(child, depth + 1, len(rows)) for child in reversed(children[term])]
        rows.append((term, indent))
    figure.set_size_inches(9, 0.19 * len(rows) + 0.5)
    axes = figure.subplots()
    axes.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.8))
    for row, (term, indent) in enumerate(rows):
        others = "; ".join(names[parent] for parent in parents[term][1:])
        text = label(names[term], 70) + (f"   (also under {label(others, 50)})" if others else "")
        axes.text(
            indent, row, text, va="center", color=INK, weight="bold" if children[term] else "normal", in_layout=False
        )
    if len(rows) < len(names):
        axes.set_title(f"{len(rows):,} of {len(names):,} classes", loc="left", style="italic")
    axes.set(xlim=(0, 36), ylim=(len(rows) - 0.5, -0.5))
    axes.set_axis_off()
