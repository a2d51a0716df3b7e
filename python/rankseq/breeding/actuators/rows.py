"""The search among rows whose trials are unknown: first for axes, and then for clusters."""

from __future__ import annotations

import numpy
import pandas

from rankseq.arrays import Booleans, Floats, Indices
from rankseq.breeding.actuators.axes import label_axes, measured_axes
from rankseq.breeding.actuators.detection import Detection, cluster_stability
from rankseq.breeding.actuators.differences import TINY, group_means, jitter, line_differences, whitening
from rankseq.breeding.actuators.mixture import Mixture, best_mixture, initial_mixture, run_em, untied_labels
from rankseq.breeding.actuators.observations import TraitMatrix
from rankseq.breeding.actuators.parameters import ActuatorParameters, RowParameters
from rankseq.breeding.actuators.states import label_states, measured_states
from rankseq.breeding.actuators.valleys import has_separate_modes


def search_rows(observations: TraitMatrix, rng: numpy.random.Generator, parameters: ActuatorParameters) -> Detection:
    """Only complete rows are fitted, and only if their line has two."""
    values = observations.values
    if not observations.are_labels:
        values = jitter(values, parameters.rows.jitter_steps, rng)
    fitted = ~numpy.isnan(values).any(axis=1)
    fitted &= numpy.bincount(observations.lines, fitted)[observations.lines] > 1
    if fitted.sum() < parameters.rows.min_rows:
        return Detection.empty(len(values))

    lines = pandas.factorize(observations.lines[fitted])[0]
    differences = line_differences(values[fitted], lines)
    if observations.are_labels:
        scores = label_axes(differences, lines, observations.variables, rng, parameters.axes)
        if not scores.size:
            return Detection.empty(len(values))
        found = _state_clusters(label_states(values[fitted], scores, lines, parameters.states), rng, parameters.rows)
        from_mixture = False
    else:
        scales = differences.std(axis=0).clip(TINY)
        values = values / scales
        found, from_mixture = _search_measured(differences / scales, lines, rng, parameters)

    labels = numpy.full(len(values), -1)
    labels[fitted] = found.labels
    if from_mixture:
        _label_incomplete_rows(values, observations.lines, labels, parameters.mixture.ridge)
    exposures = numpy.full((len(values), found.exposures.shape[1]), numpy.nan)
    exposures[fitted] = found.exposures
    return Detection(labels, found.stability, exposures)


def _search_measured(
    differences: Floats, lines: Indices, rng: numpy.random.Generator, parameters: ActuatorParameters
) -> tuple[Detection, bool]:
    """Also returns whether the clusters are a mixture's, and not combinations of the axes' states."""
    exposures = measured_axes(differences, len(lines) - lines.max() - 1, rng, parameters.axes)
    has_states = False
    if exposures.size:
        on, noise = measured_states(differences, exposures, lines, parameters.states)
        has_states = noise < parameters.rows.max_state_noise
        if has_states:
            differences = _restore_mean_exposure(differences, on, lines, parameters.rows)
            exposures = on
    labels, stability = _mixture_clusters(differences, lines, rng, parameters)
    if has_states:
        # ICL merges clusters that overlap, so clear states win if they show more of them.
        sizes = numpy.bincount(_combinations(exposures > 0.5))
        if not len(stability) or (sizes > parameters.rows.min_combination_share * len(lines)).sum() > len(stability):
            return _state_clusters(exposures, rng, parameters.rows), False
    return Detection(labels, stability, exposures), len(stability) > 0


def _combinations(states: Booleans) -> Indices:
    """Each row's states as the bits of one number."""
    numbers: Indices = states @ 2 ** numpy.arange(states.shape[1])
    return numbers


def _state_clusters(on: Floats, rng: numpy.random.Generator, parameters: RowParameters) -> Detection:
    """A cluster for each combination of states. `on` is the probability that each axis is on in each row."""
    labels = pandas.factorize(_combinations(on > 0.5))[0]
    draws = [_combinations(rng.random(on.shape) < on) for _ in range(parameters.resamples)]
    return Detection(labels, cluster_stability(labels, draws), on)


def _restore_mean_exposure(differences: Floats, on: Floats, lines: Indices, parameters: RowParameters) -> Floats:
    """Adds back the effect of each line's mean exposure, which was subtracted with the line's mean.

    In a designed trial all lines had the same exposure, and any difference between their estimates is noise. So this
    is done only for axes whose mean exposures vary about as much as chance would make them.
    """
    line_means = group_means(on, lines)
    variance_by_chance = on.var(axis=0) * (lines.max() + 1) / len(lines)
    is_random = line_means.var(axis=0) > parameters.min_exposure_variance * variance_by_chance
    steps = numpy.linalg.lstsq(on - line_means, differences)[0]
    restored: Floats = differences + (line_means - on.mean(axis=0)) * is_random @ steps
    return restored


def _mixture_clusters(
    differences: Floats, lines: Indices, rng: numpy.random.Generator, parameters: ActuatorParameters
) -> tuple[Indices, Floats]:
    """Each row's cluster and each cluster's stability. Unless they are separate modes, there are no clusters."""
    points = (differences @ whitening(differences)[:, : parameters.rows.max_dimensions]).astype(numpy.float32)
    best = best_mixture(points, rng, parameters.mixture)
    if len(best) < 2 or not has_separate_modes(best, points, parameters.valleys):
        return numpy.full(len(lines), -1), numpy.zeros(0)
    labels = untied_labels(best, points, parameters.mixture)
    resampled = []
    for _ in range(parameters.rows.resamples):
        half = points[(rng.random(lines.max() + 1) < 0.5)[lines]][: parameters.rows.max_resampled_rows]
        if len(half) > len(best):
            start = initial_mixture(half, len(best), best, rng, parameters.mixture)
            resampled.append(
                run_em(half, start, parameters.rows.resample_iterations, parameters.mixture).labels(points)
            )
    return labels, cluster_stability(labels, resampled) if resampled else numpy.zeros(labels.max() + 1)


def _label_incomplete_rows(values: Floats, lines: Indices, labels: Indices, ridge: float) -> None:
    """Gives each row that was not fitted the cluster that fits the traits that it has."""
    fitted = labels >= 0
    known = ~numpy.isnan(values)
    incomplete = numpy.flatnonzero(~fitted & known.any(axis=1))
    if not incomplete.size:
        return
    differences = line_differences(values, lines)
    centres = pandas.DataFrame(differences[fitted]).groupby(labels[fitted]).mean()
    covariance = numpy.atleast_2d(numpy.cov((differences[fitted] - centres.loc[labels[fitted]].to_numpy()).T))
    covariance += ridge * numpy.eye(len(covariance))
    shares = numpy.bincount(labels[fitted])[centres.index] / fitted.sum()
    for traits in numpy.unique(known[incomplete], axis=0):
        rows = incomplete[(known[incomplete] == traits).all(axis=1)]
        marginal = Mixture(centres.to_numpy()[:, traits], covariance[traits][:, traits], shares)
        labels[rows] = centres.index[marginal.labels(differences[rows][:, traits])]
