"""Takes each axis as on or off in each row, and finds the probability that it is on.

Subtracting a line's mean also subtracts its mean exposure. A model with two states recovers that, since the line's
level must fit both. Both models start from the axes' scores and run EM over all combinations of states.
"""

from __future__ import annotations

import itertools

import numpy
from scipy.special import expit, logit, softmax

from rankseq.arrays import Floats, Indices
from rankseq.breeding.actuators.differences import TINY, group_means, line_differences
from rankseq.breeding.actuators.parameters import StateParameters

#: Directions with a smaller share of the largest variance are rounding errors.
_RANK_TOLERANCE = 1e-9


def _all_combinations(axes: int) -> Floats:
    return numpy.array(list(itertools.product((0.0, 1.0), repeat=axes)))


def _prior_log_odds(probabilities: Floats, parameters: StateParameters) -> Floats:
    odds: Floats = logit(probabilities.mean(axis=0).clip(parameters.min_prior, 1 - parameters.min_prior))
    return odds


def measured_states(
    differences: Floats, scores: Floats, lines: Indices, parameters: StateParameters
) -> tuple[Floats, float]:
    """An axis that is on adds its step to the traits.

    Returns the probabilities, rows by axes, and the noise along the noisiest axis as a share of its step.
    """
    combinations = _all_combinations(scores.shape[1])
    degrees_of_freedom = len(lines) - lines.max() - 1
    on = expit(parameters.measured_start * scores)
    for _ in range(parameters.iterations):
        centred = line_differences(on, lines)
        state_variance = numpy.diag((on * (1 - on)).sum(axis=0) * degrees_of_freedom / len(lines))
        steps = numpy.linalg.lstsq(centred.T @ centred + state_variance, centred.T @ differences)[0]
        residuals = differences - centred @ steps
        covariance = (residuals.T @ residuals + steps.T @ state_variance @ steps) / degrees_of_freedom
        precision = numpy.linalg.pinv(covariance, _RANK_TOLERANCE)
        shifts = combinations @ steps
        fits = (residuals + on @ steps) @ precision @ shifts.T - (shifts @ precision * shifts).sum(axis=1) / 2
        on = softmax(fits + combinations @ _prior_log_odds(on, parameters), axis=1) @ combinations
    return on, float(numpy.sqrt(numpy.linalg.pinv(steps @ precision @ steps.T).diagonal().max()))


def label_states(labels: Floats, scores: Floats, lines: Indices, parameters: StateParameters) -> Floats:
    """The probabilities, rows by axes.

    A line either carries a label, and usually shows it, or does not. For carriers and for the others, each
    combination of states has its own rate of that label.
    """
    combinations = _all_combinations(scores.shape[1])
    line_sizes = numpy.bincount(lines)[lines, None]
    posterior = softmax(parameters.label_start * scores @ combinations.T, axis=1)
    shown = group_means(labels, lines)
    carrier = expit(parameters.carrier_start * (shown - shown.mean(axis=0)) / shown.std(axis=0).clip(TINY))
    prior = parameters.prior_rows
    for _ in range(parameters.iterations):
        # The first index is 0 for the others and 1 for carriers.
        kinds = numpy.stack([1 - carrier, carrier])
        overall = ((kinds * labels).sum(axis=1, keepdims=True) + 1) / (kinds.sum(axis=1, keepdims=True) + 2)
        rates = (posterior.T @ (kinds * labels) + prior * overall) / (posterior.T @ kinds + prior)
        if_present = posterior @ (numpy.log(rates[1]) - numpy.log(rates[0]))
        if_absent = posterior @ (numpy.log1p(-rates[1]) - numpy.log1p(-rates[0]))
        evidence = labels * if_present + (1 - labels) * if_absent
        odds = group_means(evidence, lines) * line_sizes + _prior_log_odds(carrier, parameters)
        carrier = expit(odds)
        # A row's states are judged by what the line's other rows say of it. Otherwise the row would confirm itself.
        by_others = expit(odds - evidence)
        fits = [
            numpy.log(abs(1 - labels - (other_rate + by_others * (carrier_rate - other_rate)))).sum(axis=1)
            for other_rate, carrier_rate in zip(*rates, strict=True)
        ]
        priors = combinations @ _prior_log_odds(posterior @ combinations, parameters)
        posterior = softmax(numpy.column_stack(fits) + priors, axis=1)
    on: Floats = posterior @ combinations
    return on
