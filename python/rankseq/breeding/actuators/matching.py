"""Tests clusters and axes against the known factors, by permutation."""

from __future__ import annotations

import numpy
import pandas
from scipy.special import betainc

from rankseq.arrays import Floats, Indices
from rankseq.breeding.actuators.differences import TINY
from rankseq.breeding.actuators.factors import Factors
from rankseq.breeding.actuators.parameters import FactorParameters

MATCH_COLUMNS = ("of", "factor", "r", "p", "level")
#: p-values that differ by a smaller share are equal but for rounding.
_ROUNDING = 1e-9


def match_factors(
    exposures: pandas.DataFrame, factors: Factors, rng: numpy.random.Generator, parameters: FactorParameters
) -> pandas.DataFrame:
    """A row for each column of `exposures` and each factor that can be tested, the closest match first.

    `r` is Pearson's, or for categories the correlation ratio, and `level` is then the category with the most exposure.
    `p` is the probability that shuffled units match any factor to any column as well (Westfall and Young 1993).
    """
    has_unit = factors.units >= 0
    means = exposures[has_unit].groupby(factors.units[has_unit]).mean().dropna()
    if means.empty:
        return pandas.DataFrame(columns=MATCH_COLUMNS)
    means = means.iloc[factors.strata[means.index].argsort(kind="stable")]
    # Sorting by a row of these shuffles the units within their strata.
    keys = factors.strata[means.index] + rng.random((parameters.shuffles, len(means)))
    least_by_chance = numpy.ones(parameters.shuffles)
    rows = []
    for name, factor in factors.values.iloc[means.index].items():
        known = factor.notna().to_numpy()
        is_numeric = factor.dtype == float
        design = factor[known].to_frame() if is_numeric else pandas.get_dummies(factor[known], dtype=float)
        if known.sum() < parameters.min_units or design.shape[1] > min(parameters.max_levels, known.sum() - 2):
            continue
        predictors = _centred(design.to_numpy())
        if abs(predictors).max() <= TINY:
            continue
        responses = _centred(means.to_numpy()[known])
        responses /= numpy.linalg.norm(responses, axis=0).clip(TINY)
        r_squared, nominal_p = _f_tests(predictors, responses, keys[:, known].argsort(axis=1))
        least_by_chance = numpy.minimum(least_by_chance, nominal_p[1:].min(axis=1))
        covariances = predictors.T @ responses
        for at, actuator in enumerate(means.columns):
            sign = numpy.sign(covariances[0, at]) if is_numeric else 1
            level = "" if is_numeric else design.columns[int(covariances[:, at].argmax())]
            rows.append((actuator, name, sign * r_squared[0, at] ** 0.5, nominal_p[0, at], level))
    matches = pandas.DataFrame(rows, columns=MATCH_COLUMNS).sort_values("p", kind="stable")
    as_close = numpy.sort(least_by_chance).searchsorted(matches.p.to_numpy(float) * (1 + _ROUNDING), "right")
    return matches.assign(p=(1 + as_close) / (parameters.shuffles + 1))


def _centred(values: Floats) -> Floats:
    centred: Floats = values - values.mean(axis=0)
    return centred


def _f_tests(predictors: Floats, responses: Floats, shuffles: Indices) -> tuple[Floats, Floats]:
    """R squared and the F test's p for each response: first as the units are, and then for each shuffle.

    These p-values only put factors with different numbers of levels on one scale. The shuffles calibrate them.
    """
    rank = max(predictors.shape[1] - 1, 1)
    basis = numpy.linalg.svd(predictors, full_matrices=False)[0][:, :rank]
    orders = (slice(None), *shuffles)
    r_squared = numpy.array([((basis[order].T @ responses) ** 2).sum(axis=0) for order in orders]).clip(0, 1)
    return r_squared, betainc((len(basis) - rank - 1) / 2, rank / 2, 1 - r_squared)
