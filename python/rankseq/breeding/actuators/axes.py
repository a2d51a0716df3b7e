"""Several influences at once, each of which a row is more or less exposed to."""

from __future__ import annotations

import numpy

from rankseq.arrays import Array
from rankseq.breeding.actuators.differences import whitening

MOST_AXES = 6
#: Of a trait's variance. Weaker directions are noise, and searching them would only add chance finds.
_WEAKEST = 0.4
_STARTS, _STEPS, _MOST_SEARCHED, _WIDEST = 32, 30, 3000, 12


def two_sidedness(scores: Array) -> Array:
    """Pearson's kurtosis less squared skewness, of columns of mean 0 and variance 1.

    It is 1 for any two values and 3 for a Gaussian. Skew and heavy tails, the usual faults of noise, hardly lower it.
    """
    squares = scores * scores
    return (squares * squares).mean(axis=0) - (squares * scores).mean(axis=0) ** 2


def two_sided_directions(white: Array, most: float, rng: numpy.random.Generator) -> Array:
    """Unit columns: the distinct directions along which `two_sidedness` has a minimum below `most`, the lowest
    first."""
    points = white[rng.permutation(len(white))[:_MOST_SEARCHED]].astype(numpy.float32)
    directions = rng.standard_normal((white.shape[1], _STARTS), numpy.float32)
    for _ in range(_STEPS):
        directions /= numpy.linalg.norm(directions, axis=0)
        scores = points @ directions
        squares = scores * scores
        slopes = points.T @ (squares * (4 * scores - 6 * (squares * scores).mean(axis=0))) / len(points)
        slopes -= directions * (slopes * directions).sum(axis=0)
        directions -= 0.12 * slopes / (numpy.linalg.norm(slopes, axis=0) / 4).clip(1)
    directions /= numpy.linalg.norm(directions, axis=0)
    values, kept = two_sidedness(white @ directions), list[int]()
    for at in values.argsort():
        known = numpy.linalg.norm(directions[:, at] @ numpy.linalg.qr(directions[:, kept])[0])
        if values[at] < most and len(kept) < MOST_AXES and known < 0.7:
            kept.append(at)
    return directions[:, kept]


def measured_axes(differences: Array, freedom: int, rng: numpy.random.Generator) -> Array:
    """Rows by axes. Traits are correlated anyway, so an axis counts only if rows lie at its ends more than noise
    does."""
    white = (differences @ whitening(differences, least=_WEAKEST))[:, :_WIDEST]
    # A few wild values would hide it.
    usual = (white**2).sum(axis=1) < 3 * white.shape[1] + 16
    centred = white - white[usual].mean(axis=0)
    white = centred @ whitening(centred[usual])
    chance = (1.6 + 0.8 * white.shape[1] ** 0.5) * (24 / freedom) ** 0.5 / 3
    # Once one axis is beyond doubt, there are actuators, and the others need less.
    scores = white @ two_sided_directions(white[usual], 3 * numpy.exp(-max(0.75 * chance, 0.15)), rng)
    if not (two_sidedness(scores[usual]) < 3 * numpy.exp(-max(chance, 0.2))).any():
        return scores[:, :0]
    # One trait on its own may just be evenly spread.
    moved = abs(differences.T @ scores) / len(scores) > 0.3 * differences.std(axis=0)[:, None]
    return scores[:, moved.sum(axis=0) >= 2]


def varimax(loadings: Array) -> Array:
    """The rotation after which each axis has as few large loadings as can be (Kaiser 1958)."""
    rotation = numpy.eye(loadings.shape[1])
    for _ in range(100 if loadings.size else 0):
        rotated = loadings @ rotation
        left, _, right = numpy.linalg.svd(loadings.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0)))
        rotation = left @ right
    return rotation


def label_axes(differences: Array, groups: Array, choices: Array, rng: numpy.random.Generator) -> Array:
    """Rows by axes: the sets of labels that are gained and lost together, more than if each were shuffled on its
    own."""
    order = groups.argsort(kind="stable")
    scaled = (differences / differences.std(axis=0).clip(1e-9))[order]
    variances, axes = numpy.linalg.eigh(scaled.T @ scaled)
    keys = (groups[order, None] + rng.random((len(order), choices.max() + 1)) for _ in range(20))
    shuffles = (numpy.take_along_axis(scaled, each.argsort(axis=0)[:, choices], 0) for each in keys)
    chance = numpy.array([numpy.linalg.eigvalsh(shuffled.T @ shuffled)[-1] for shuffled in shuffles])
    count = min((variances > chance.mean() + 3.5 * chance.std() + 1e-6).sum(), MOST_AXES)
    axes, roots = axes[:, len(axes) - count :], numpy.sqrt(variances[len(axes) - count :])
    scores = numpy.empty((len(scaled), count))
    scores[order] = scaled @ (axes / roots) @ varimax(axes * roots) * len(scaled) ** 0.5
    return scores
