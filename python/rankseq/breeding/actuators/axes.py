"""Axes: several influences that act at once, with each row more or less exposed to each."""

from __future__ import annotations

import numpy

from rankseq.arrays import Floats, Floats32, Indices
from rankseq.breeding.actuators.differences import TINY, whitening
from rankseq.breeding.actuators.parameters import AxisParameters

_GAUSSIAN_KURTOSIS = 3
#: The variance of a Gaussian sample's kurtosis is this over its size.
_KURTOSIS_VARIANCE = 24
_VARIMAX_ITERATIONS = 100
#: Eigenvalues that differ by less are equal but for rounding.
_ROUNDING = 1e-6


def adjusted_kurtosis(scores: Floats) -> Floats:
    """Pearson's kurtosis less the squared skewness, for columns of mean 0 and variance 1. Low means bimodal.

    It is 1 for any two values and 3 for a Gaussian. Skew and heavy tails, which noise often has, hardly lower it.
    """
    squares = scores * scores
    kurtosis: Floats = (squares * squares).mean(axis=0) - (squares * scores).mean(axis=0) ** 2
    return kurtosis


def bimodal_directions(
    white: Floats, max_kurtosis: float, rng: numpy.random.Generator, parameters: AxisParameters
) -> Floats32:
    """Projection pursuit: the distinct minima of `adjusted_kurtosis` below `max_kurtosis`, as unit columns."""
    points = white[rng.permutation(len(white))[: parameters.max_rows]].astype(numpy.float32)
    directions = rng.standard_normal((white.shape[1], parameters.starts), numpy.float32)
    for _ in range(parameters.steps):
        directions /= numpy.linalg.norm(directions, axis=0)
        scores = points @ directions
        squares = scores * scores
        gradients = points.T @ (squares * (4 * scores - 6 * (squares * scores).mean(axis=0))) / len(points)
        gradients -= directions * (gradients * directions).sum(axis=0)
        directions -= parameters.step_size * gradients
    directions /= numpy.linalg.norm(directions, axis=0)
    kurtosis = adjusted_kurtosis(white @ directions)
    kept: list[int] = []
    for start in kurtosis.argsort():
        cosine = numpy.linalg.norm(directions[:, start] @ numpy.linalg.qr(directions[:, kept])[0])
        if kurtosis[start] < max_kurtosis and cosine < parameters.max_cosine:
            kept.append(start)
    return directions[:, kept[: parameters.max_axes]]


def measured_axes(
    differences: Floats, degrees_of_freedom: int, rng: numpy.random.Generator, parameters: AxisParameters
) -> Floats:
    """Rows by axes. Traits are correlated with or without an actuator, so only a bimodal direction is an axis."""
    white = (differences @ whitening(differences, parameters.min_component_variance))[:, : parameters.max_dimensions]
    inliers = (white**2).sum(axis=1) < parameters.outlier_slope * white.shape[1] + parameters.outlier_offset
    centred = white - white[inliers].mean(axis=0)
    white = centred @ whitening(centred[inliers])

    # How far the log of the kurtosis must fall below a Gaussian's.
    standard_error = (_KURTOSIS_VARIANCE / degrees_of_freedom) ** 0.5 / _GAUSSIAN_KURTOSIS
    by_chance = (parameters.noise_offset + parameters.noise_slope * white.shape[1] ** 0.5) * standard_error
    drop = max(by_chance, parameters.min_drop)
    first_limit = _GAUSSIAN_KURTOSIS * numpy.exp(-drop)
    further_limit = _GAUSSIAN_KURTOSIS * numpy.exp(-parameters.further_axes_share * drop)
    scores: Floats = white @ bimodal_directions(white[inliers], further_limit, rng, parameters)
    if not (adjusted_kurtosis(scores[inliers]) < first_limit).any():
        return scores[:, :0]
    covariances = abs(differences.T @ scores) / len(scores)
    moved = covariances > parameters.min_trait_correlation * differences.std(axis=0)[:, None]
    return scores[:, moved.sum(axis=0) >= parameters.min_traits]


def varimax(loadings: Floats) -> Floats:
    """The rotation that gives each axis as few large loadings as possible (Kaiser 1958)."""
    rotation = numpy.eye(loadings.shape[1])
    for _ in range(_VARIMAX_ITERATIONS if loadings.size else 0):
        rotated = loadings @ rotation
        left, _, right = numpy.linalg.svd(loadings.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0)))
        rotation = left @ right
    return rotation


def label_axes(
    differences: Floats, lines: Indices, variables: Indices, rng: numpy.random.Generator, parameters: AxisParameters
) -> Floats:
    """Rows by axes: sets of labels that are gained and lost together.

    They are the principal components that beat those of shuffled data. Each variable is shuffled apart, within lines.
    """
    order = lines.argsort(kind="stable")
    scaled = (differences / differences.std(axis=0).clip(TINY))[order]
    variances, axes = numpy.linalg.eigh(scaled.T @ scaled)
    by_chance = numpy.empty(parameters.label_shuffles)
    for shuffle in range(parameters.label_shuffles):
        keys = lines[order, None] + rng.random((len(order), variables.max() + 1))
        shuffled = numpy.take_along_axis(scaled, keys.argsort(axis=0)[:, variables], 0)
        by_chance[shuffle] = numpy.linalg.eigvalsh(shuffled.T @ shuffled)[-1]
    limit = by_chance.mean() + parameters.label_margin * by_chance.std() + _ROUNDING
    count = min((variances > limit).sum(), parameters.max_axes)
    axes = axes[:, len(variances) - count :]
    lengths = numpy.sqrt(variances[len(variances) - count :])
    scores = numpy.empty((len(scaled), count))
    scores[order] = scaled @ (axes / lengths) @ varimax(axes * lengths) * len(scaled) ** 0.5
    return scores
