"""The sources of mixed samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy

from rankseq.draw import BLUE, PALE, label

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_MOST_SOURCES = 30
_MOST_SAMPLES = 60
# Matplotlib has this many colours that are easy to tell apart.
_COLOURS = 10


def paint_sources(figure: Figure, sources: pandas.DataFrame) -> None:
    """Two bars for each source: its share of the reads, and its abundance."""
    shown = sources[:_MOST_SOURCES]
    figure.set_size_inches(8, 0.4 * len(shown) + 1.1)
    axes = figure.subplots()
    rows = numpy.arange(len(shown))
    for column, title, shift, colour in [("share", "reads", -0.2, BLUE), ("abundance", "genome copies", 0.2, PALE)]:
        bars = axes.barh(rows + shift, 100 * shown[column], height=0.4, color=colour, label=title)
        axes.bar_label(bars, fmt="%.3g", padding=2, fontsize="x-small")
    kinds = ["a relative of " if call == "relative" else "" for call in shown.call]
    axes.set_yticks(rows, [kind + label(name, 50) for kind, name in zip(kinds, shown.genome, strict=True)])
    axes.set(ylim=(len(shown) - 0.4, -0.6), xlabel="share (%)")
    axes.margins(x=0.08)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    if len(sources) > len(shown):
        axes.set_title(f"The first {len(shown)} of {len(sources):,}", loc="left", style="italic")


def paint_samples(figure: Figure, shares: pandas.DataFrame) -> None:
    """A stacked bar for each sample. `shares` has a column for each source, the commonest first."""
    shown = shares[:_MOST_SAMPLES]
    figure.set_size_inches(8, max(0.22 * len(shown) + 0.9, 2.2))
    axes = figure.subplots()
    rows = numpy.arange(len(shown))
    parts = [(label(name, 40), f"C{number}", shown[name]) for number, name in enumerate(shown.columns[:_COLOURS])]
    if len(shown.columns) > _COLOURS:
        parts.append(("others", PALE, shown[shown.columns[_COLOURS:]].sum(axis=1)))
    starts = numpy.zeros(len(shown))
    bars = []
    for _, colour, values in parts:
        bars.append(axes.barh(rows, 100 * values, left=starts, color=colour).patches[0])
        starts = starts + 100 * values.to_numpy()
    axes.set_yticks(rows, [label(name, 40) for name in shown.index])
    axes.set(xlim=(0, 100), ylim=(len(shown) - 0.4, -0.6), xlabel="share (%)")
    figure.legend(bars, [name for name, _, _ in parts], loc="outside right upper", frameon=False)
    if len(shares) > len(shown):
        axes.set_title(f"The first {len(shown)} of {len(shares):,}", loc="left", style="italic")
