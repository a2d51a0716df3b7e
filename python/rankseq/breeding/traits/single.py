"""One record a line: y = mean + g + e, with var(g) = K times a genetic variance, by exact REML.

K is brought to tridiagonal form, which costs a third of finding its eigenvectors. The likelihood of any ratio of the
two variances, for any number of traits, then takes linear time.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy
import scipy.linalg
from scipy.linalg import lapack

from rankseq.arrays import Booleans, Floats, Reals
from rankseq.errors import UsageError

#: The grid for the log of the residual over the genetic variance. It spans heritabilities from 0.001 to 0.999.
_LOG_RATIOS = numpy.linspace(-7, 7, 21)
#: With this much workspace for each row, LAPACK uses its blocked algorithm.
_LAPACK_BLOCK = 32
#: These keep a variance, and a curvature, above 0.
_MIN_VARIANCE = 1e-300
_MIN_CURVATURE = 1e-12


@dataclass(frozen=True)
class SingleFit:
    """The last axis of each array is the trait. A stored model has these fields by name."""

    #: A line's genetic value is its kernel with the training lines times these. They are 0 for a line without a record.
    duals: Floats
    #: Whether each training line has a record.
    observed: Booleans
    means: Floats
    #: The two variances.
    genetic: Floats
    residual: Floats
    log_likelihood: Floats

    def predict(self, cross_kernel: Reals) -> Floats:
        """`cross_kernel` is new lines by training lines."""
        predicted: Floats = self.means + cross_kernel @ self.duals
        return predicted

    def standard_errors(self, training_kernel: Reals, cross_kernel: Reals, diagonal: Reals) -> Floats:
        """The root of the prediction error variance, which includes the error of the mean."""
        variances = numpy.empty((len(cross_kernel), len(self.means)))
        for trait, rows in enumerate(self.observed.T):
            covariance = training_kernel[numpy.ix_(rows, rows)].astype(float)
            covariance[numpy.diag_indices_from(covariance)] += self.residual[trait] / self.genetic[trait]
            root = scipy.linalg.cholesky(covariance.T, lower=True, overwrite_a=True)
            columns = numpy.vstack([numpy.ones(rows.sum()), cross_kernel[:, rows]]).T
            solved = scipy.linalg.solve_triangular(root, columns, lower=True)
            ones = solved[:, 0]
            lines = solved[:, 1:]
            variances[:, trait] = diagonal - (lines**2).sum(axis=0) + (1 - ones @ lines) ** 2 / (ones @ ones)
        errors: Floats = numpy.sqrt(variances.clip(0) * self.genetic)
        return errors


def fit_single(kernel: Reals, values: Floats) -> SingleFit:
    """`values` are lines by traits, with NaN. Traits that are known for the same lines share the costly step."""
    observed = ~numpy.isnan(values)
    traits_by_lines: dict[bytes, list[int]] = {}
    for trait, rows in enumerate(observed.T):
        traits_by_lines.setdefault(rows.tobytes(), []).append(trait)
    duals = numpy.zeros(values.shape)
    estimates = numpy.empty((4, values.shape[1]))
    for traits in traits_by_lines.values():
        rows = numpy.flatnonzero(observed[:, traits[0]])
        part = kernel if len(rows) == len(kernel) else kernel[rows][:, rows]
        duals[rows[:, None], traits], estimates[:, traits] = _reml(part, values[rows][:, traits])
    return SingleFit(duals, observed, *estimates)


class _Tridiagonal:
    """K = Q T Q', with Q orthogonal and T tridiagonal."""

    def __init__(self, kernel: Reals) -> None:
        # Single precision halves the time, and its error is far below the least residual variance.
        reflectors, diagonal, off_diagonal, self._scales, _ = lapack.ssytrd(
            kernel.astype(numpy.float32).T, lower=1, lwork=_LAPACK_BLOCK * len(kernel), overwrite_a=1
        )
        self._reflectors = numpy.asfortranarray(reflectors[1:, :-1])
        self.diagonal = diagonal.astype(float)
        self._off_diagonal = off_diagonal.astype(float)

    def rotate(self, columns: Floats, transpose: Literal["T", "N"]) -> Floats:
        """Multiplies by Q' or by Q, in place."""
        columns[1:] = lapack.sormqr("L", transpose, self._reflectors, self._scales, columns[1:], columns.shape[1])[0]
        return columns

    def solve(self, ridge: float, columns: Floats) -> tuple[Floats, Floats, bool]:
        """For T + ridge I: the pivots, the solution, and whether it is positive definite."""
        pivots, _, solution, failure = lapack.dptsv(self.diagonal + ridge, self._off_diagonal, columns)
        return pivots, solution, not failure


def _reml(kernel: Reals, values: Floats) -> tuple[Floats, Floats]:
    """The duals, and a row each for the traits' means, genetic variances, residual variances and log likelihoods."""
    size = len(kernel)
    centres = values.mean(axis=0)
    form = _Tridiagonal(kernel)
    # The first column is the intercept.
    rotated = form.rotate(numpy.asfortranarray(numpy.column_stack([numpy.ones(size), values - centres])), "T")

    ratios = numpy.exp(_LOG_RATIOS) * form.diagonal.mean()
    pivots, solved, is_definite = map(numpy.array, zip(*(form.solve(ratio, rotated) for ratio in ratios), strict=True))
    if not is_definite[-1]:
        raise UsageError("the kernel is not positive semi-definite")
    pivots = pivots[is_definite]
    solved = solved[is_definite]
    with_ones = rotated[:, 0] @ solved
    squares = ((solved * rotated).sum(axis=1) - with_ones**2 / with_ones[:, :1])[:, 1:].clip(_MIN_VARIANCE)
    deviances = (size - 1) * numpy.log(squares) + (numpy.log(pivots).sum(axis=1) + numpy.log(with_ones[:, 0]))[:, None]

    first_ratio = ratios[is_definite.argmax()]
    estimates = numpy.empty((4, values.shape[1]))
    duals = numpy.empty(values.shape, order="F")
    for trait, curve in enumerate(deviances.T):
        steps, deviance = _interpolated_minimum(curve.tolist())
        ratio = first_ratio * (ratios[1] / ratios[0]) ** steps
        pair = rotated[:, [0, trait + 1]]
        solved_ones, solved_values = form.solve(ratio, pair)[1].T
        mean = (pair[:, 0] @ solved_values) / (pair[:, 0] @ solved_ones)
        duals[:, trait] = solved_values - mean * solved_ones
        genetic = max(float(pair[:, 1] @ duals[:, trait]) / (size - 1), _MIN_VARIANCE)
        estimates[:, trait] = centres[trait] + mean, genetic, genetic * ratio, -deviance / 2
    return form.rotate(duals, "N"), estimates


def _interpolated_minimum(curve: list[float]) -> tuple[float, float]:
    """Its position and height, from a cubic through the five points around the lowest."""
    at = curve.index(min(curve))
    if not 1 < at < len(curve) - 2:
        return at, curve[at]
    a, b, c, d, e = curve[at - 2 : at + 3]
    # The first three derivatives, by central differences.
    first = (8 * (d - b) - e + a) / 12
    second = max(b + d - 2 * c, _MIN_CURVATURE)
    third = (e - a - 2 * (d - b)) / 2
    shift = min(max(-2 * first / (second + max(second**2 - 2 * first * third, 0) ** 0.5), -1), 1)
    return at + shift, c + first * shift / 2
