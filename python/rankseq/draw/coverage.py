"""Drawings of where reads align."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy

from rankseq.draw import BLUE, PALE, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A contig is named if it has this share of the width.
_LEAST_NAMED = 0.04


def paint_coverage(
    figure: Figure, contigs: Mapping[str, int], bases: Sequence[int], identities: Sequence[int], width: int
) -> None:
    figure.set_size_inches(10, 3)
    along, spread = figure.subplots(1, 2, width_ratios=(3, 1))
    ends = numpy.cumsum(list(contigs.values()))
    if bases:
        edges = numpy.minimum(numpy.arange(len(bases) + 1) * width, ends[-1])
        along.stairs(bases / numpy.diff(edges), edges, fill=True, color=BLUE)
        spread.stairs(identities, numpy.arange(102) - 0.5, fill=True, color=BLUE)
        spread.set_xlim(min(numpy.flatnonzero(identities)[0] - 1, 90), 100.5)
    for (name, length), end in zip(contigs.items(), ends, strict=True):
        if length >= _LEAST_NAMED * ends[-1]:
            along.axvline(end - length, color=PALE, linewidth=0.6)
            along.text(
                end - length / 2,
                1.02,
                label(name, int(110 * length / ends[-1])),
                ha="center",
                transform=along.get_xaxis_transform(),
            )
    along.set(
        xlim=(0, ends[-1]),
        xlabel="position" if len(ends) == 1 else f"{len(ends):,} contigs, end to end",
        ylabel="depth",
    )
    along.xaxis.set_major_formatter("{x:,.0f}")
    spread.set(xlabel="identity, %", ylabel="alignments")
