"""Actuators among rows of which nothing is known but their input."""

from __future__ import annotations

from typing import NamedTuple

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.breeding.actuators import mixture as mixtures
from rankseq.breeding.actuators.axes import label_axes, measured_axes
from rankseq.breeding.actuators.differences import Effects, dithered, group_means, whitening
from rankseq.breeding.actuators.mixture import Mixture, stability
from rankseq.breeding.actuators.switches import label_switches, measured_switches

_FEWEST_ROWS, _RESAMPLES, _WIDEST = 20, 6, 30
#: An axis has two states if the noise along it is under this share of their step.
_CLEAR_STEP = 0.28


class Finding(NamedTuple):
    #: Each row's cluster, or -1.
    labels: Array
    stability: Array
    #: Rows by axes, with NaN where a row has no difference.
    exposures: Array

    @classmethod
    def nothing(cls, rows: int) -> Finding:
        return cls(numpy.full(rows, -1), numpy.zeros(0), numpy.zeros((rows, 0)))


def search_rows(effects: Effects, groups: Array, rng: numpy.random.Generator) -> Finding:
    values = effects.values if effects.are_labels else dithered(effects.values, rng)
    whole = ~numpy.isnan(values).any(axis=1)
    whole &= numpy.bincount(groups, whole)[groups] > 1
    if whole.sum() < _FEWEST_ROWS:
        return Finding.nothing(len(groups))
    own = pandas.factorize(groups[whole])[0]
    differences = values[whole] - group_means(values[whole], own)
    scales = numpy.ones(values.shape[1]) if effects.are_labels else differences.std(axis=0).clip(1e-12)
    values, differences = values / scales, differences / scales
    if effects.are_labels:
        scores = label_axes(differences, own, effects.choices, rng)
    else:
        scores = measured_axes(differences, len(own) - own.max() - 1, rng)
    has_states = False
    if scores.size:
        on, noise = (
            (label_switches(values[whole], scores, own), 0)
            if effects.are_labels
            else measured_switches(differences, scores, own)
        )
        if has_states := noise < _CLEAR_STEP:
            differences = _with_mean_exposure(differences, on, own)
            scores = on
    labels, stable, exposures = (
        numpy.full(len(groups), -1),
        numpy.zeros(0),
        numpy.full((len(groups), scores.shape[1]), numpy.nan),
    )
    exposures[whole] = scores
    clusters = None if effects.are_labels else _cluster(differences, own, rng)
    combinations = pandas.factorize((scores > 0.5) @ 2 ** numpy.arange(scores.shape[1]))[0]
    # ICL merges what overlaps, but clear states are evidence of their own.
    if clusters and not (has_states and (numpy.bincount(combinations) > len(own) / 50).sum() > len(clusters[1])):
        labels[whole], stable = clusters
        _assign_the_rest(values, groups, labels)
    elif has_states:
        labels[whole] = combinations
        draws = [(rng.random(scores.shape) < scores) @ 2 ** numpy.arange(scores.shape[1]) for _ in range(_RESAMPLES)]
        stable = stability(labels[whole], draws)
    return Finding(labels, stable, exposures)


def _with_mean_exposure(differences: Array, on: Array, groups: Array) -> Array:
    """Gives back what was lost with each input's mean. Where all inputs met the same circumstances, as in a designed
    trial, their mean exposures vary less than chance would have it, and nothing was lost."""
    usual = group_means(on, groups)
    is_random = usual.var(axis=0) > 0.7 * on.var(axis=0) * (groups.max() + 1) / len(groups)
    return differences + (usual - on.mean(axis=0)) * is_random @ numpy.linalg.lstsq(on - usual, differences)[0]


def _cluster(differences: Array, groups: Array, rng: numpy.random.Generator) -> tuple[Array, Array] | None:
    points = (differences @ whitening(differences)[:, :_WIDEST]).astype(numpy.float32)
    best = mixtures.best_mixture(points, rng)
    if len(best.means) < 2 or not mixtures.has_valleys(best, points):
        return None
    found, others = mixtures.untied_labels(best, points), []
    for _ in range(_RESAMPLES):
        half = points[(rng.random(groups.max() + 1) < 0.5)[groups]][:3000]
        if len(half) > len(best.means):
            others.append(mixtures.improve(half, mixtures.seeded(half, len(best.means), best, rng), 10).labels(points))
    return found, stability(found, others) if others else numpy.zeros(found.max() + 1)


def _assign_the_rest(values: Array, groups: Array, labels: Array) -> None:
    """Gives each row that lacks some traits the cluster that its other traits fit."""
    fitted, known = labels >= 0, ~numpy.isnan(values)
    if not (rest := numpy.flatnonzero(~fitted & known.any(axis=1))).size:
        return
    differences = values - group_means(values, groups)
    centres = pandas.DataFrame(differences[fitted]).groupby(labels[fitted]).mean()
    covariance = numpy.atleast_2d(numpy.cov((differences[fitted] - centres.loc[labels[fitted]].to_numpy()).T))
    shares = numpy.bincount(labels[fitted])[centres.index]
    for pattern in numpy.unique(known[rest], axis=0):
        rows = rest[(known[rest] == pattern).all(axis=1)]
        marginal = Mixture(
            centres.to_numpy()[:, pattern], covariance[pattern][:, pattern] + 1e-4 * numpy.eye(pattern.sum()), shares, 0
        )
        labels[rows] = centres.index[marginal.labels(differences[rows][:, pattern])]
