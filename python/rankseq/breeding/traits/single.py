"""One record a line: y = mean + g + e, with var(g) = K times a genetic variance, by exact REML.

K is brought to tridiagonal form, which costs a third of finding its eigenvectors. The likelihood of any ratio of the
two variances, for any number of traits, then takes linear time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy
import scipy.linalg
from scipy.linalg import lapack

from rankseq.arrays import Array
from rankseq.errors import UsageError

#: Of the residual variance to the genetic one, in units of the kernel's mean diagonal.
_LOG_RATIOS = numpy.linspace(-7, 7, 21)


@dataclass(frozen=True)
class SingleFit:
    """Each array but `duals` has a value for each trait."""

    #: Lines by traits, and 0 where a line has no record.
    duals: Array
    observed: Array
    means: Array
    genetic: Array
    residual: Array
    log_likelihood: Array

    def predict(self, cross: Array) -> Array:
        predicted: Array = self.means + cross @ self.duals
        return predicted

    def errors(self, kernel: Array, cross: Array, own: Array) -> Array:
        """The standard error of each prediction, with that of the mean."""
        errors = numpy.empty((len(cross), len(self.means)))
        for trait, rows in enumerate(self.observed.T):
            total = kernel[numpy.ix_(rows, rows)].astype(float)
            total[numpy.diag_indices_from(total)] += self.residual[trait] / self.genetic[trait]
            root = scipy.linalg.cholesky(total.T, lower=True, overwrite_a=True)
            solved = scipy.linalg.solve_triangular(
                root, numpy.vstack([numpy.ones(rows.sum()), cross[:, rows]]).T, lower=True
            )
            ones, others = solved[:, 0], solved[:, 1:]
            errors[:, trait] = own - (others**2).sum(axis=0) + (1 - ones @ others) ** 2 / (ones @ ones)
        return numpy.sqrt(errors.clip(0) * self.genetic)


def fit_single(kernel: Array, values: Array) -> SingleFit:
    """`values` are lines by traits, with NaN. Traits with the same lines share the costly step."""
    observed = ~numpy.isnan(values)
    duals, fields, patterns = numpy.zeros(values.shape), numpy.empty((4, values.shape[1])), dict[bytes, list[int]]()
    for trait, rows in enumerate(observed.T):
        patterns.setdefault(rows.tobytes(), []).append(trait)
    for traits in patterns.values():
        rows = numpy.flatnonzero(observed[:, traits[0]])
        part = kernel if len(rows) == len(kernel) else kernel[rows][:, rows]
        duals[rows[:, None], traits], fields[:, traits] = _reml(part, values[rows][:, traits])
    return SingleFit(duals, observed, *fields)


def _reml(kernel: Array, values: Array) -> tuple[Array, Array]:
    size, centres = len(kernel), values.mean(axis=0)
    # Single precision halves the time, and its error is far below the least residual variance.
    reflectors, diagonal, beside, scales, _ = lapack.ssytrd(kernel.astype(numpy.float32).T, 1, 32 * size, 1)
    reflectors, diagonal, beside = (
        numpy.asfortranarray(reflectors[1:, :-1]),
        diagonal.astype(float),
        beside.astype(float),
    )

    def rotate(columns: Array, direction: str) -> Array:
        columns[1:] = lapack.sormqr("L", direction, reflectors, scales, columns[1:], columns.shape[1])[0]
        return columns

    rotated = rotate(numpy.asfortranarray(numpy.column_stack([numpy.ones(size), values - centres])), "T")
    ratios = numpy.exp(_LOG_RATIOS) * diagonal.mean()
    factored = [lapack.dptsv(diagonal + ratio, beside, rotated) for ratio in ratios]
    if factored[-1][3]:
        raise UsageError("the kernel is not positive semi-definite")
    usable = [at for at, (*_, fault) in enumerate(factored) if not fault]
    pivots, solved = (numpy.array([factored[at][part] for at in usable]) for part in (0, 2))
    with_ones = rotated[:, 0] @ solved
    squares = ((solved * rotated).sum(axis=1) - with_ones**2 / with_ones[:, :1])[:, 1:].clip(1e-300)
    deviances = (size - 1) * numpy.log(squares) + (numpy.log(pivots).sum(axis=1) + numpy.log(with_ones[:, 0]))[:, None]
    fields, duals = numpy.empty((4, values.shape[1])), numpy.empty(values.shape, order="F")
    for trait, curve in enumerate(deviances.T):
        place, deviance = _lowest(curve.tolist())
        ratio = ratios[usable[0]] * (ratios[1] / ratios[0]) ** place
        pair = rotated[:, [0, trait + 1]]
        ones, own = lapack.dptsv(diagonal + ratio, beside, pair)[2].T
        mean = (pair[:, 0] @ own) / (pair[:, 0] @ ones)
        duals[:, trait] = own - mean * ones
        genetic = max(float(pair[:, 1] @ duals[:, trait]) / (size - 1), 1e-300)
        fields[:, trait] = centres[trait] + mean, genetic, genetic * ratio, -deviance / 2
    return rotate(duals, "N"), fields


def _lowest(curve: list[float]) -> tuple[float, float]:
    """The place and height of the minimum, by the cubic that fits the five points about the lowest."""
    at = curve.index(min(curve))
    if not 1 < at < len(curve) - 2:
        return at, curve[at]
    a, b, c, d, e = curve[at - 2 : at + 3]
    slope, bend, twist = (8 * (d - b) - e + a) / 12, max(b + d - 2 * c, 1e-12), (e - a - 2 * (d - b)) / 2
    shift = min(max(-2 * slope / (bend + max(bend**2 - 2 * slope * twist, 0) ** 0.5), -1), 1)
    return at + shift, c + slope * shift / 2
