"""Drawings of trees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rankseq import _core
from rankseq.arrays import Numbers
from rankseq.draw import BLUE, INK, MARK, PALE, label

# Beyond this many tips, names would be too small to read.
_MOST_NAMED = 600
_MOST_NAMED_IN_MATRIX = 60
_INCHES_PER_TIP = 0.16
# A heat map has no more pixels than this.
_MOST_CELLS_ACROSS = 2000


def paint_tree(
    figure: Figure,
    tree: _core.Tree,
    *,
    matrix: tuple[Sequence[str], Numbers] | None = None,
    mass: Mapping[int, float] | None = None,
) -> None:
    """A tree, with a heat map of a named `matrix` beside it, or with circles of `mass` on its edges."""
    nodes = tree.nodes()
    inner = {parent for _, _, parent in nodes}
    tips = [name for number, (name, _, _) in enumerate(nodes) if number not in inner]
    named = len(tips) <= _MOST_NAMED
    height = max(_INCHES_PER_TIP * len(tips), 2.5) if named else 12
    widths = [6.0, min(height, 10)] if matrix else [8.0]
    figure.set_size_inches(sum(widths) + 2, height + 1)
    axes = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    _draw_branches(axes[0], nodes, named, mass or {})
    axes[0].set_ylim(len(tips) - 0.5, -0.5)
    if matrix:
        _draw_heat_map(figure, axes[1], tips, *matrix)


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


def _draw_branches(axes: Axes, nodes: list[_core.NodeFields], named: bool, mass: Mapping[int, float]) -> None:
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
    axes.set(xlim=(-0.02 * right, right), yticks=[], xlabel="distance")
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
        for number in (number for number, below in enumerate(children) if below and nodes[number][0] and not mass):
            axes.annotate(
                label(nodes[number][0]),
                (depth[number], height[number]),
                (2, 0),
                textcoords="offset points",
                va="center",
                size=6,
                color=BLUE,
            )
    if mass:
        placed = [(down, up) for down, up in edges if mass.get(down)]
        most = max(mass.values())
        middles = [(depth[down] + depth[up]) / 2 for down, up in placed], [height[down] for down, _ in placed]
        axes.scatter(
            *middles,
            s=[400 * mass[down] / most for down, _ in placed],
            color=MARK,
            alpha=0.6,
            linewidths=0,
            clip_on=False,
        )
        axes.set_title(f"The area of a circle is the mass placed on its edge; the largest is {most:,.1f}")


def _draw_heat_map(figure: Figure, axes: Axes, tips: list[str], names: Sequence[str], values: Numbers) -> None:
    row_of = {name: row for row, name in enumerate(names)}
    order = [row_of[name] for name in tips[:: len(tips) // _MOST_CELLS_ACROSS + 1]]
    image = axes.imshow(values[numpy.ix_(order, order)], cmap="viridis_r", aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[], xlabel="the same genomes, in the same order")
    figure.colorbar(image, ax=axes, label="distance", shrink=min(1, 4 / figure.get_figheight()))
