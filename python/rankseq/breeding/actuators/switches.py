"""Takes each axis as on or off in each row, and finds the chance that it is on.

A difference from the mean of a group has lost that group's mean exposure. Two states give it back, since the group's
own level is then fitted to match them. Both models start from the axes' scores, and improve by expectation and
maximisation over all combinations of states.
"""

from __future__ import annotations

import itertools

import numpy
from scipy.special import expit, logit, softmax

from rankseq.arrays import Array
from rankseq.breeding.actuators.differences import group_means

_ROUNDS = 25


def _states(count: int) -> Array:
    return numpy.array(list(itertools.product((0.0, 1.0), repeat=count)))


def _prior(on: Array, states: Array) -> Array:
    return states @ logit(on.mean(axis=0).clip(0.02, 0.98))


def measured_switches(differences: Array, scores: Array, groups: Array) -> tuple[Array, float]:
    """An axis that is on adds its step to the traits. Also returns the most noise along an axis, as a share of its
    step."""
    states, on, freedom = _states(scores.shape[1]), expit(4 * scores), len(groups) - groups.max() - 1
    for _ in range(_ROUNDS):
        centred, doubt = on - group_means(on, groups), numpy.diag((on * (1 - on)).sum(axis=0) * freedom / len(groups))
        steps = numpy.linalg.lstsq(centred.T @ centred + doubt, centred.T @ differences)[0]
        misses, shifts = differences - centred @ steps, states @ steps
        precision = numpy.linalg.pinv((misses.T @ misses + steps.T @ doubt @ steps) / freedom, 1e-9)
        fits = (misses + on @ steps) @ precision @ shifts.T - (shifts @ precision * shifts).sum(axis=1) / 2
        on = softmax(fits + _prior(on, states), axis=1) @ states
    return on, float(numpy.sqrt(numpy.linalg.pinv(steps @ precision @ steps.T).diagonal().max()))


def label_switches(labels: Array, scores: Array, groups: Array) -> Array:
    """An input is prone to a label or is not, and for either kind each combination of states has its own rate of it."""
    states, sizes = _states(scores.shape[1]), numpy.bincount(groups)[groups, None]
    combinations, prone = softmax(3 * scores @ states.T, axis=1), group_means(labels, groups)
    prone = expit(2 * (prone - prone.mean(axis=0)) / prone.std(axis=0).clip(1e-9))
    for _ in range(_ROUNDS):
        kinds = numpy.stack([1 - prone, prone])
        usual = ((kinds * labels).sum(axis=1, keepdims=True) + 1) / (kinds.sum(axis=1, keepdims=True) + 2)
        rates = (combinations.T @ (kinds * labels) + 2 * usual) / (combinations.T @ kinds + 2)
        with_it, without = numpy.log(rates), numpy.log1p(-rates)
        gains = labels * (combinations @ (with_it[1] - with_it[0])) + (1 - labels) * (
            combinations @ (without[1] - without[0])
        )
        # A row is judged by what the other rows say of its input, or it would confirm itself.
        odds = group_means(gains, groups) * sizes + logit(prone.mean(axis=0).clip(0.02, 0.98))
        prone, by_others = expit(odds), expit(odds - gains)
        fits = [
            numpy.log(abs(1 - labels - (rates[0, at] + by_others * (rates[1, at] - rates[0, at])))).sum(axis=1)
            for at in range(len(states))
        ]
        combinations = softmax(numpy.column_stack(fits) + _prior(combinations @ states, states), axis=1)
    return combinations @ states
