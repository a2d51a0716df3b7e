"""Drawings of embeddings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy
from matplotlib.figure import Figure

from rankseq.arrays import Floats
from rankseq.draw import BLUE, label

# More points would only hide each other, and more names could not be read.
_MOST_POINTS = 20_000
_MOST_NAMED = 60


def paint_vectors(figure: Figure, names: Sequence[str], vectors: Floats) -> None:
    """A scatter plot on the two principal axes, of an even sample if there are many."""
    sample = vectors[:: len(vectors) // _MOST_POINTS + 1]
    centred = sample - sample.sum(axis=0) / max(len(sample), 1)
    directions = numpy.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    points = numpy.zeros((len(sample), 2))
    points[:, : directions.shape[1]] = centred @ directions
    is_named = len(vectors) <= _MOST_NAMED
    figure.set_size_inches(7, 5.5)
    axes = figure.subplots()
    axes.scatter(points[:, 0], points[:, 1], 9, BLUE, alpha=1 if is_named else 0.3, lw=0, rasterized=not is_named)
    if is_named:
        for name, (x, y) in zip(names, points, strict=True):
            axes.annotate(label(name, 24), (x, y), (3, 2), textcoords="offset points", size=7)
    axes.set(xlabel="first principal axis", ylabel="second principal axis")
