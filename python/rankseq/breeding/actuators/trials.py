"""Actuators among trials, whose rows are known to share their circumstances.

A trial shows them in two ways: in the means of its traits, and in which inputs do well in it. Each is tested by
shuffling every input's rows among its trials.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from rankseq.arrays import Array
from rankseq.breeding.actuators.axes import MOST_AXES, two_sided_directions, varimax
from rankseq.breeding.actuators.differences import Effects, group_means
from rankseq.breeding.actuators.mixture import stability
from rankseq.breeding.actuators.rows import Finding
from rankseq.errors import InputError

_SHUFFLES, _RESAMPLES = 99, 30
#: An axis of the means must hold this share of their variance. With many rows, even trifles are beyond chance.
_LEAST_SHARE = 0.03
#: The silhouette from which the means alone part the trials, and the stability below which a cluster is none.
_CLEAR, _STABLE = 0.6, 0.5
_MOST_CELLS = 50_000_000


def search_trials(effects: Effects, groups: Array, trials: Array, rng: numpy.random.Generator) -> Finding:
    count, inputs, width = trials.max() + 1, groups.max() + 1, effects.values.shape[1]
    if count * inputs * width > _MOST_CELLS:
        raise InputError(f"trials times inputs times traits may be at most {_MOST_CELLS:,}")
    # Trials by inputs by traits.
    cells = numpy.full((count, inputs, width), numpy.nan)
    cells[trials, groups] = numpy.where(
        numpy.isnan(effects.values), numpy.nan, group_means(effects.values, trials * inputs + groups)
    )
    shifts, responses = _shifts(cells), _responses(cells)
    present: Array = ~numpy.array(numpy.isnan(cells).all(axis=2))
    views = (
        (lambda part: part.sum(axis=1) / numpy.sqrt(present.sum(axis=1).clip(1))[:, None]),
        lambda part: part.reshape(count, -1),
    )
    raw = _centred(cells, 0)
    raw = numpy.nan_to_num(raw / numpy.sqrt(_mean(_mean(raw**2, 0), 1)).clip(1e-12))
    found = [_count_axes(part, present, view, rng) for part, view in zip((raw, responses), views, strict=True)]
    if not any(found):
        return Finding.nothing(len(trials))
    by_means, by_responses = _scores(shifts, min(found[0], width)), _scores(responses.reshape(count, -1), found[1])
    by_means = by_means[:, (by_means**2).sum(axis=0) >= _LEAST_SHARE * (shifts**2).sum()]
    exposures = numpy.hstack([_separated(by_means, shifts, rng), by_responses / by_responses.std(axis=0)])
    use_means = not found[1] or (found[0] and _cut(shifts)[1] >= _CLEAR)

    def profiles(chosen: Array) -> Array:
        return _shifts(cells[:, chosen]) if use_means else responses[:, chosen].reshape(count, -1)

    labels = _cut(profiles(numpy.arange(inputs)))[0]
    resampled = (_cut(profiles(rng.integers(inputs, size=inputs)), labels.max() + 1)[0] for _ in range(_RESAMPLES))
    stable = stability(labels, list(resampled))
    return Finding(numpy.where(stable[labels] >= _STABLE, labels, -1)[trials], stable, exposures[trials])


def _mean(cells: Array, axis: int) -> Array:
    return numpy.nansum(cells, axis, keepdims=True) / (~numpy.isnan(cells)).sum(axis, keepdims=True).clip(1)


def _centred(cells: Array, axis: int) -> Array:
    return cells - _mean(cells, axis)


def _shifts(cells: Array) -> Array:
    """Trials by traits: the trials' effects beside the inputs', in units of the trait's differences."""
    shifts = numpy.zeros((len(cells), 1, cells.shape[2]))
    for _ in range(10):
        shifts = _centred(_mean(cells - _mean(cells - shifts, 0), 1), 0)
    return (shifts / numpy.sqrt(_mean(_mean(_centred(cells, 0) ** 2, 0), 1)).clip(1e-12))[:, 0]


def _responses(cells: Array) -> Array:
    """How much better each input does in each trial than it usually does, in standard scores within the trial."""
    within = _centred(cells, 1)
    scores = _centred(within / numpy.sqrt(_mean(within**2, 1)).clip(1e-12), 0)
    return numpy.nan_to_num(scores)


def _count_axes(part: Array, present: Array, view: Callable[[Array], Array], rng: numpy.random.Generator) -> int:
    def spectrum(cells: Array) -> Array:
        profiles = view(cells)
        return numpy.linalg.eigvalsh(profiles @ profiles.T)[::-1][:MOST_AXES]

    real, chance = spectrum(part), []
    places, inputs = (~present).argsort(axis=0, kind="stable"), numpy.arange(part.shape[1])
    for _ in range(_SHUFFLES):
        shuffled = numpy.empty_like(part)
        shuffled[places, inputs] = part[(~present + rng.random(present.shape)).argsort(axis=0), inputs]
        chance.append(spectrum(shuffled)[0])
    return int((real > max(chance) * (1 + 1e-9)).sum())


def _scores(profiles: Array, count: int) -> Array:
    """The leading principal components."""
    centred = profiles - profiles.mean(axis=0)
    variances, axes = numpy.linalg.eigh(centred @ centred.T)
    return (axes * numpy.sqrt(variances.clip(0)))[:, ::-1][:, : min(count, len(axes) - 1)]


def _separated(scores: Array, shifts: Array, rng: numpy.random.Generator) -> Array:
    """Turns principal components into axes that are each on or off, or failing that, that each move few traits."""
    white = scores / scores.std(axis=0)
    if white.shape[1] < 2:
        return white
    directions = two_sided_directions(white, 1.3, rng)
    is_clear = directions.shape[1] >= white.shape[1] and len(white) >= 4 * white.shape[1]
    return white @ (directions[:, : white.shape[1]] if is_clear else varimax(shifts.T @ white))


def _cut(profiles: Array, count: int | None = None) -> tuple[Array, float]:
    """Ward's clusters and their silhouette, by default at the count where that is highest."""
    distances = pdist(profiles)
    merges, square = hierarchy.linkage(distances, "ward"), squareform(distances)
    best: tuple[Array, float] = numpy.zeros(0), -numpy.inf
    for tried in [count] if count else range(2, max(min(len(profiles) // 2, 20), 2) + 1):
        labels = hierarchy.fcluster(merges, tried, "maxclust") - 1
        members, rows = numpy.eye(labels.max() + 1)[labels], numpy.arange(len(labels))
        sizes, sums = members.sum(axis=0), square @ members
        inside, outside = (
            sums[rows, labels] / (sizes[labels] - 1).clip(1),
            numpy.where(members, numpy.inf, sums / sizes).min(axis=1),
        )
        silhouette = numpy.where(sizes[labels] > 1, 1 - inside / outside.clip(1e-12), 0).clip(-1).mean()
        if silhouette > best[1]:
            best = labels, silhouette
    return best
