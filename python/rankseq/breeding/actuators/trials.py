"""The search among known trials.

Trials can differ in two ways: in the means of their traits, and in which lines do well in them (their responses, or
genotype by environment). Each is tested by shuffling every line's rows among its trials.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from rankseq.arrays import Booleans, Floats, Indices, Reals
from rankseq.breeding.actuators.axes import bimodal_directions, varimax
from rankseq.breeding.actuators.detection import Detection, cluster_stability
from rankseq.breeding.actuators.differences import BACKFITTING_ITERATIONS, TINY, group_means
from rankseq.breeding.actuators.observations import TraitMatrix
from rankseq.breeding.actuators.parameters import ActuatorParameters, TrialParameters
from rankseq.errors import InputError

#: The axes of the array of cells. Its last is the traits.
_TRIALS, _LINES = 0, 1
#: Eigenvalues that differ by a smaller share are equal but for rounding.
_ROUNDING = 1e-9


def search_trials(
    observations: TraitMatrix, trials: Indices, rng: numpy.random.Generator, parameters: ActuatorParameters
) -> Detection:
    """All rows of a trial get its cluster and its exposures."""
    cells = _cell_means(observations, trials, parameters.trials.max_cells)
    grown: Booleans = ~numpy.array(numpy.isnan(cells).all(axis=2))
    trial_effects = _trial_effects(cells)
    responses = _responses(cells)

    def scaled_sums(values: Floats) -> Floats:
        sums: Floats = values.sum(axis=_LINES) / numpy.sqrt(grown.sum(axis=_LINES).clip(1))[:, None]
        return sums

    differences = numpy.nan_to_num(_centred(cells, _TRIALS) / _spread_within_lines(cells))
    mean_axes = _count_axes(differences, grown, scaled_sums, rng, parameters)
    response_axes = _count_axes(responses, grown, _flatten, rng, parameters)
    if not mean_axes and not response_axes:
        return Detection.empty(len(trials))

    by_means = _principal_components(trial_effects, min(mean_axes, len(observations.traits)))
    large = (by_means**2).sum(axis=0) >= parameters.trials.min_variance_share * (trial_effects**2).sum()
    by_means = _rotate(by_means[:, large], trial_effects, rng, parameters)
    by_responses = _principal_components(_flatten(responses), response_axes)
    exposures = numpy.hstack([by_means, by_responses / by_responses.std(axis=0)])

    use_means = not response_axes or (
        mean_axes > 0 and _best_clusters(trial_effects, parameters.trials)[1] >= parameters.trials.min_means_silhouette
    )

    def profiles(lines: Indices) -> Floats:
        return _trial_effects(cells[:, lines]) if use_means else _flatten(responses[:, lines])

    labels, stability = _stable_clusters(profiles, cells.shape[_LINES], rng, parameters.trials)
    return Detection(labels[trials], stability, exposures[trials])


def _cell_means(observations: TraitMatrix, trials: Indices, max_cells: int) -> Floats:
    """Trials by lines by traits, with NaN where there is no value."""
    values = observations.values
    lines = observations.lines
    shape = (int(trials.max()) + 1, int(lines.max()) + 1, values.shape[1])
    if shape[0] * shape[1] * shape[2] > max_cells:
        found = "{:,} trials, {:,} lines and {:,} traits".format(*shape)
        raise InputError(f"{found} are too many: their product may be at most {max_cells:,}")
    cells = numpy.full(shape, numpy.nan)
    cells[trials, lines] = numpy.where(numpy.isnan(values), numpy.nan, group_means(values, trials * shape[1] + lines))
    return cells


def _mean(cells: Floats, axis: int) -> Floats:
    """Without NaN, and 0 where all are NaN."""
    means: Floats = numpy.nansum(cells, axis, keepdims=True) / (~numpy.isnan(cells)).sum(axis, keepdims=True).clip(1)
    return means


def _centred(cells: Floats, axis: int) -> Floats:
    return cells - _mean(cells, axis)


def _flatten(cells: Floats) -> Floats:
    return cells.reshape(len(cells), -1)


def _spread_within_lines(cells: Floats) -> Floats:
    """Each trait's standard deviation about the lines' means."""
    return numpy.sqrt(_mean(_mean(_centred(cells, _TRIALS) ** 2, _TRIALS), _LINES)).clip(TINY)


def _trial_effects(cells: Floats) -> Floats:
    """Trials by traits, in standard deviations, from an additive model of trials and lines."""
    effects = numpy.zeros((len(cells), 1, cells.shape[2]))
    for _ in range(BACKFITTING_ITERATIONS):
        line_effects = _mean(cells - effects, _TRIALS)
        effects = _centred(_mean(cells - line_effects, _LINES), _TRIALS)
    return (effects / _spread_within_lines(cells))[:, 0]


def _responses(cells: Floats) -> Floats:
    """How much better each line does in each trial than it usually does, in standard scores within the trial."""
    within = _centred(cells, _LINES)
    return numpy.nan_to_num(_centred(within / numpy.sqrt(_mean(within**2, _LINES)).clip(TINY), _TRIALS))


def _count_axes(
    cells: Floats,
    grown: Booleans,
    to_profiles: Callable[[Floats], Floats],
    rng: numpy.random.Generator,
    parameters: ActuatorParameters,
) -> int:
    """Parallel analysis: how many eigenvalues of the trials' profiles beat the largest of every shuffle."""

    def eigenvalues(values: Floats) -> Reals:
        profiles = to_profiles(values)
        return numpy.linalg.eigvalsh(profiles @ profiles.T)[::-1]

    # For each line, the trials that grew it come first, so that its values move only among those.
    targets = (~grown).argsort(axis=_TRIALS, kind="stable")
    lines = numpy.arange(cells.shape[_LINES])
    by_chance = []
    for _ in range(parameters.trials.shuffles):
        shuffled = numpy.empty_like(cells)
        shuffled[targets, lines] = cells[(~grown + rng.random(grown.shape)).argsort(axis=_TRIALS), lines]
        by_chance.append(eigenvalues(shuffled)[0])
    return min(int((eigenvalues(cells) > max(by_chance) * (1 + _ROUNDING)).sum()), parameters.axes.max_axes)


def _principal_components(profiles: Floats, count: int) -> Floats:
    centred = profiles - profiles.mean(axis=0)
    variances, axes = numpy.linalg.eigh(centred @ centred.T)
    scores: Floats = (axes * numpy.sqrt(variances.clip(0)))[:, ::-1]
    return scores[:, : min(count, len(axes) - 1)]


def _rotate(
    components: Floats, trial_effects: Floats, rng: numpy.random.Generator, parameters: ActuatorParameters
) -> Floats:
    """Turns principal components into axes that are each on or off or, failing that, that each move few traits."""
    white: Floats = components / components.std(axis=0)
    trials, count = white.shape
    if count < 2:
        return white
    directions = bimodal_directions(white, parameters.trials.max_two_state_kurtosis, rng, parameters.axes)
    if directions.shape[1] >= count and trials >= parameters.trials.min_trials_per_axis * count:
        return white @ directions[:, :count]
    return white @ varimax(trial_effects.T @ white)


def _stable_clusters(
    profiles: Callable[[Indices], Floats], line_count: int, rng: numpy.random.Generator, parameters: TrialParameters
) -> tuple[Indices, Floats]:
    """Each trial's cluster, or -1 if that is unstable, and each cluster's stability under a bootstrap of the lines."""
    labels = _best_clusters(profiles(numpy.arange(line_count)), parameters)[0]
    resampled = []
    for _ in range(parameters.resamples):
        merges = hierarchy.linkage(pdist(profiles(rng.integers(line_count, size=line_count))), "ward")
        resampled.append(hierarchy.fcluster(merges, labels.max() + 1, "maxclust").astype(int) - 1)
    stability = cluster_stability(labels, resampled)
    return numpy.where(stability[labels] >= parameters.min_stability, labels, -1), stability


def _best_clusters(profiles: Floats, parameters: TrialParameters) -> tuple[Indices, float]:
    """Ward's clusters, cut where the silhouette is highest, and that silhouette."""
    distances = pdist(profiles)
    merges = hierarchy.linkage(distances, "ward")
    max_count = max(min(len(profiles) // 2, parameters.max_clusters), 2)
    cuts = [hierarchy.fcluster(merges, count, "maxclust").astype(int) - 1 for count in range(2, max_count + 1)]
    square = squareform(distances)
    return max(((labels, _silhouette(square, labels)) for labels in cuts), key=lambda cut: cut[1])


def _silhouette(distances: Floats, labels: Indices) -> float:
    """The mean of Rousseeuw's (1987) widths. That of a trial alone in its cluster is 0."""
    members = numpy.eye(labels.max() + 1)[labels]
    sizes = members.sum(axis=0)
    sums = distances @ members
    inside = sums[numpy.arange(len(labels)), labels] / (sizes[labels] - 1).clip(1)
    outside = numpy.where(members, numpy.inf, sums / sizes).min(axis=1)
    return float(numpy.where(sizes[labels] > 1, 1 - inside / outside.clip(TINY), 0).clip(-1).mean())
