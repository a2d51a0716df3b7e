"""Takes the effects of lines and blocks out of the trait values, and prepares what is left for the search."""

from __future__ import annotations

import numpy
import pandas

from rankseq.arrays import Floats, Indices

#: Keeps a divisor above 0.
TINY = 1e-12
#: Two crossed sets of effects are fitted by turns. A balanced design needs one turn.
BACKFITTING_ITERATIONS = 10


def group_means(values: Floats, groups: Indices) -> Floats:
    """For each row, the column means of its group, without NaN."""
    count = groups.max() + 1
    sums = numpy.column_stack([numpy.bincount(groups, column, count) for column in numpy.nan_to_num(values).T])
    sizes = numpy.column_stack([numpy.bincount(groups, column, count) for column in ~numpy.isnan(values).T])
    means: Floats = (sums / sizes.clip(1))[groups]
    return means


def line_differences(values: Floats, lines: Indices) -> Floats:
    """Each row less the mean of its line."""
    return values - group_means(values, lines)


def remove_block_effects(values: Floats, lines: Indices, trials: Indices, blocks: Indices) -> Floats:
    """Blocks are nested in trials, and each trial keeps its mean."""
    nested = pandas.factorize(trials * (blocks.max() + 1) + blocks)[0]
    effects = numpy.zeros(values.shape)
    for _ in range(BACKFITTING_ITERATIONS):
        effects = group_means(values - group_means(values - effects, lines), nested)
    return values - effects + group_means(effects, trials)


def jitter(values: Floats, width: float, rng: numpy.random.Generator) -> Floats:
    """Adds uniform noise that spans `width` times the usual step between a trait's distinct values."""
    steps = []
    for column in values.T:
        levels = numpy.unique(column[~numpy.isnan(column)])
        steps.append(width * numpy.median(numpy.diff(levels)) if len(levels) > 1 else 0)
    noise: Floats = rng.uniform(-0.5, 0.5, values.shape) * steps
    return values + noise


def whitening(points: Floats, min_variance: float = 1e-4) -> Floats:
    """The matrix that maps centred points to their principal components, scaled to variance 1, the largest first.

    Components under `min_variance` times the mean variance are left out: by default, those that are only rounding.
    """
    variances, axes = numpy.linalg.eigh(points.T @ points / len(points))
    kept = numpy.flatnonzero(variances > min_variance * variances.mean())[::-1]
    scaled: Floats = axes[:, kept] / numpy.sqrt(variances[kept])
    return scaled
