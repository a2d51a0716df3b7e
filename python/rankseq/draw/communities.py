"""Drawings of placed reads: their taxa, the samples' composition and ordination, and the tree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import matplotlib
import numpy
import pandas
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rankseq import _core
from rankseq.draw import BLUE, PALE, label
from rankseq.draw.trees import CladeLabels, draw_placed_mass, height_of_tree

_WIDTH = 10
_INCHES_PER_BAR = 0.22
# A report names the tips of a tree up to this size, and the samples up to this number.
_MOST_TIPS_NAMED = 80
_MOST_SAMPLES_NAMED = 60
_MOST_POINTS_NAMED = 30
# Matplotlib's palette of ten hues in two shades, dark first, without its greys.
_COLOURS = [matplotlib.colormaps["tab20"](at) for at in (*range(0, 14, 2), 16, 18, *range(1, 14, 2))]


def paint_taxa(
    figure: Figure,
    rank: str,
    shares: Mapping[str, float],
    tree: _core.Tree,
    mass: Sequence[float],
    clades: CladeLabels,
) -> None:
    """The taxa's shares of the queries, if there are any, above the tree."""
    heights = [_INCHES_PER_BAR * len(shares) + 0.8] * bool(shares) + [height_of_tree(tree, _MOST_TIPS_NAMED) + 0.8]
    figure.set_size_inches(_WIDTH, sum(heights))
    *top, bottom = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    if shares:
        axes = top[0].subplots()
        axes.barh(range(len(shares)), list(shares.values()), color=BLUE)
        axes.set_yticks(range(len(shares)), [label(taxon) for taxon in shares])
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(f"The placed queries, by {rank}")
    draw_placed_mass(bottom.subplots(), tree, mass, clades, _MOST_TIPS_NAMED)


def paint_samples(
    figure: Figure,
    counts: Mapping[str, Mapping[str, int]],
    rank: str,
    taxa: Sequence[str],
    ordination: pandas.DataFrame,
    tree: _core.Tree,
    mass: Sequence[float],
    clades: CladeLabels,
) -> None:
    """`counts` are by sample and by taxon at `rank`. Only `taxa` get a colour."""
    heights = [4, 4.5, height_of_tree(tree, _MOST_TIPS_NAMED) + 0.8]
    figure.set_size_inches(_WIDTH, sum(heights))
    top, middle, bottom = figure.subfigures(3, 1, height_ratios=heights, squeeze=False)[:, 0]
    _draw_composition(top.subplots(), counts, rank, taxa)
    _draw_ordination(middle.subplots(), ordination, counts, rank, taxa)
    draw_placed_mass(bottom.subplots(), tree, mass, clades, _MOST_TIPS_NAMED)


def _draw_composition(axes: Axes, counts: Mapping[str, Mapping[str, int]], rank: str, taxa: Sequence[str]) -> None:
    totals = numpy.array([sum(own.values()) for own in counts.values()], float)
    named = len(counts) <= _MOST_SAMPLES_NAMED
    width = 0.85 if named else 1
    bottom = numpy.zeros(len(counts))
    bars = []
    for taxon, colour in zip(taxa, _COLOURS, strict=False):
        shares = numpy.array([own.get(taxon, 0) for own in counts.values()], float) / totals.clip(1)
        bars.append(axes.bar(range(len(counts)), shares, width, bottom, color=colour))
        bottom = bottom + shares
    bars.append(axes.bar(range(len(counts)), (totals > 0) - bottom, width, bottom, color=PALE))
    names = [*(label(taxon, 40) for taxon in taxa), "other, or not named"]
    axes.legend(bars[::-1], names[::-1], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.set(xticks=[], xlim=(-0.6, len(counts) - 0.4), ylim=(0, 1), title=f"Each sample's placed reads, by {rank}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if named:
        axes.set_xticks(range(len(counts)), [label(name, 24) for name in counts], rotation=90)


def _draw_ordination(
    axes: Axes, points: pandas.DataFrame, counts: Mapping[str, Mapping[str, int]], rank: str, taxa: Sequence[str]
) -> None:
    colour_of = dict(zip(taxa, _COLOURS, strict=False))
    commonest = [max(counts[name], key=counts[name].__getitem__) for name in points.index]
    axes.scatter(points.PCo1, points.PCo2, s=40, color=[colour_of.get(taxon, PALE) for taxon in commonest] or None)
    if len(points) <= _MOST_POINTS_NAMED:
        for name, x, y in points.itertuples():
            axes.annotate(label(name, 24), (x, y), (5, 3), textcoords="offset points", size=7)
    first, second = points.attrs["explained"]
    axes.set_aspect("equal", "datalim")
    axes.margins(0.1)
    axes.set(xlabel=f"first coordinate ({first:.0%})", ylabel=f"second coordinate ({second:.0%})")
    axes.set_title(f"Principal coordinates of the samples, each in the colour of its commonest {rank}")
