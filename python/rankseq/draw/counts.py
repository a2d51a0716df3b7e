"""Bars and histograms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rankseq.draw import BLUE, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The 64 codons fit, and more could not be told apart.
_MOST_BARS = 64


def paint_bars(figure: Figure, heights: Mapping[str, float], unit: str) -> None:
    """A bar for each of the first names."""
    names = list(heights)[:_MOST_BARS]
    axes = figure.subplots()
    axes.bar(range(len(names)), [heights[name] for name in names], color=BLUE)
    axes.set_xticks(range(len(names)), [label(name, 24) for name in names], rotation=90)
    axes.set_ylabel(unit)


def paint_histogram(figure: Figure, values: Sequence[float], quantity: str, unit: str) -> None:
    axes = figure.subplots()
    axes.hist(values, 50, color=BLUE)
    axes.set(xlabel=quantity, ylabel=unit)
