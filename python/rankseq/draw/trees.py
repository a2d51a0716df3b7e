"""Drawings of trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rankseq import _core
from rankseq.arrays import Numbers
from rankseq.draw import BLUE, INK, MARK, PALE, label

#: Each a name, with the first and the last tip that it stands for.
CladeLabels: TypeAlias = Sequence[tuple[str, int, int]]

# Beyond this many tips, names would be too small to read.
_MOST_NAMED = 600
_MOST_NAMED_IN_MATRIX = 60
_INCHES_PER_TIP = 0.16
_INCHES_WITHOUT_NAMES = 11
# A heat map has no more pixels than this.
_MOST_CELLS_ACROSS = 2000


def height_of_tree(tree: _core.Tree, most_named: int = _MOST_NAMED) -> float:
    """In inches."""
    tips = len(_tip_names(tree.nodes()))
    return max(_INCHES_PER_TIP * tips, 2.5) if tips <= most_named else _INCHES_WITHOUT_NAMES


def paint_tree(figure: Figure, tree: _core.Tree, *, matrix: tuple[Sequence[str], Numbers] | None = None) -> None:
    """A tree with its inner labels, and a heat map of a named `matrix` beside it."""
    nodes = tree.nodes()
    tips = _tip_names(nodes)
    height = height_of_tree(tree)
    widths = [6.0, min(height, 10)] if matrix else [8.0]
    figure.set_size_inches(sum(widths) + 2, height + 1)
    axes = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    depths, heights = _draw_branches(axes[0], nodes, len(tips) <= _MOST_NAMED)
    inner = {parent for _, _, parent in nodes if parent is not None} if len(tips) <= _MOST_NAMED else set()
    for node in sorted(node for node in inner if nodes[node][0]):
        point = depths[node], heights[node]
        axes[0].annotate(
            label(nodes[node][0]), point, (2, 0), textcoords="offset points", va="center", size=6, color=BLUE
        )
    if matrix:
        _draw_heat_map(figure, axes[1], tips, *matrix)


def paint_placed_mass(figure: Figure, tree: _core.Tree, mass: Sequence[float], clades: CladeLabels) -> None:
    figure.set_size_inches(10, height_of_tree(tree) + 1)
    draw_placed_mass(figure.subplots(), tree, mass, clades, _MOST_NAMED)


def draw_placed_mass(axes: Axes, tree: _core.Tree, mass: Sequence[float], clades: CladeLabels, most_named: int) -> None:
    """A tree with a circle on each edge that has `mass`. With too many tips to name, it is labelled by `clades`."""
    nodes = tree.nodes()
    named = len(_tip_names(nodes)) <= most_named
    depths, heights = _draw_branches(axes, nodes, named)
    if not named:
        for number, (_, first, last) in enumerate(clades):
            axes.axhspan(first - 0.5, last + 0.5, color=BLUE, alpha=0.14 if number % 2 else 0.06, linewidth=0)
        axes.set_yticks([(first + last) / 2 for _, first, last in clades], [label(name) for name, _, _ in clades])
    placed = [(node, parent) for node, (_, _, parent) in enumerate(nodes) if parent is not None and mass[node]]
    if placed:
        most = max(mass)
        middles = (
            [(depths[node] + depths[parent]) / 2 for node, parent in placed],
            [heights[node] for node, _ in placed],
        )
        areas = [400 * mass[node] / most for node, _ in placed]
        axes.scatter(*middles, s=areas, color=MARK, alpha=0.6, linewidths=0, clip_on=False, zorder=3)
        axes.set_title(f"The area of a circle is the mass placed on its edge; the largest is {most:,.1f}")


def paint_matrix(figure: Figure, rows: Sequence[str], columns: Sequence[str], values: Numbers) -> None:
    """A heat map of distances. Of a large matrix it shows evenly spaced rows and columns."""
    named = max(len(rows), len(columns)) <= _MOST_NAMED_IN_MATRIX
    figure.set_size_inches(9, 8)
    axes = figure.subplots()
    shown = values[:: len(rows) // _MOST_CELLS_ACROSS + 1, :: len(columns) // _MOST_CELLS_ACROSS + 1]
    image = axes.imshow(shown, cmap="viridis_r", aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    if named:
        axes.set_yticks(range(len(rows)), [label(name) for name in rows])
        axes.set_xticks(range(len(columns)), [label(name) for name in columns], rotation=90)
    figure.colorbar(image, ax=axes, label="distance", shrink=0.5)


def _tip_names(nodes: list[_core.NodeFields]) -> list[str]:
    inner = {parent for _, _, parent in nodes}
    return [name for number, (name, _, _) in enumerate(nodes) if number not in inner]


def _draw_branches(axes: Axes, nodes: list[_core.NodeFields], named: bool) -> tuple[list[float], list[float]]:
    """Returns each node's place, across and down."""
    depth = [0.0] * len(nodes)
    children: list[list[int]] = [[] for _ in nodes]
    tips = 0
    for number, (_, length, parent) in reversed(list(enumerate(nodes))):
        if parent is not None:
            depth[number] = depth[parent] + (1.0 if length is None else length)
            children[parent].append(number)
    height = [0.0] * len(nodes)
    for number, below in enumerate(children):
        height[number] = (height[below[0]] + height[below[-1]]) / 2 if below else tips
        tips += not below
    edges = [(number, parent) for number, (_, _, parent) in enumerate(nodes) if parent is not None]
    corners = [[(depth[up], height[up]), (depth[up], height[down]), (depth[down], height[down])] for down, up in edges]
    axes.add_collection(LineCollection(corners, colors=INK, linewidths=0.9 if named else 0.4))
    right = max(*depth, 1e-9) * 1.02
    axes.set(xlim=(-0.02 * right, right), ylim=(tips - 0.5, -0.5), yticks=[], xlabel="distance")
    axes.spines[["left", "top", "right"]].set_visible(False)
    if named:
        leaves = [number for number, below in enumerate(children) if not below]
        axes.hlines(
            range(tips),
            [depth[tip] for tip in leaves],
            right,
            colors=PALE,
            linewidths=0.4,
            linestyles=":",
        )
        axes.set_yticks(range(tips), [label(nodes[tip][0]) for tip in leaves])
    axes.tick_params(axis="y", left=False, labelleft=False, labelright=True)
    return depth, height


def _draw_heat_map(figure: Figure, axes: Axes, tips: list[str], names: Sequence[str], values: Numbers) -> None:
    row_of = {name: row for row, name in enumerate(names)}
    order = [row_of[name] for name in tips[:: len(tips) // _MOST_CELLS_ACROSS + 1]]
    image = axes.imshow(values[numpy.ix_(order, order)], cmap="viridis_r", aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[], xlabel="the same genomes, in the same order")
    figure.colorbar(image, ax=axes, label="distance", shrink=min(1, 4 / figure.get_figheight()))
