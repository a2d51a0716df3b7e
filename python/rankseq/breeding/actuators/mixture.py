"""Gaussian mixtures whose components share one covariance, with their number chosen by ICL."""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy

from rankseq.arrays import Floats, Indices, Reals
from rankseq.breeding.actuators.parameters import MixtureParameters

#: Lower log odds give subnormal floats, which are slow.
_MIN_LOG_ODDS = -40
#: Stands for the distance to the nearest centre while there is none.
_FAR = 1e9


@dataclass(frozen=True)
class Mixture:
    #: Components by dimensions.
    means: Reals
    covariance: Floats
    shares: Floats
    #: The integrated completed likelihood (Biernacki et al. 2000), on the scale of BIC: lower is better.
    icl: float = numpy.inf

    def __len__(self) -> int:
        return len(self.means)

    def whiten(self, points: Reals) -> Reals:
        """To coordinates in which each component has the identity as its covariance."""
        return points @ numpy.linalg.inv(numpy.linalg.cholesky(self.covariance)).T

    def log_odds(self, points: Reals) -> Reals:
        """Components by points, up to a constant for each point."""
        weights = numpy.linalg.solve(self.covariance, self.means.T).T
        odds: Reals = weights.astype(points.dtype) @ points.T
        odds += (numpy.log(self.shares) - (weights * self.means).sum(axis=1) / 2).astype(points.dtype)[:, None]
        return odds

    def labels(self, points: Reals) -> Indices:
        labels: Indices = self.log_odds(points).argmax(axis=0)
        return labels


def best_mixture(points: Reals, rng: numpy.random.Generator, parameters: MixtureParameters) -> Mixture:
    """The mixture of two or more components with the lowest ICL that is found. `points` must be whitened."""
    points = points[rng.permutation(len(points))[: parameters.max_rows]]
    max_count = min(parameters.max_clusters, max(len(points) // parameters.min_rows_per_cluster, 2))
    best = run_em(points, _scan_counts(points, max_count, rng, parameters), parameters.final_iterations, parameters)
    for _ in range(max_count):
        moves = _splits(best, points, parameters) + _merges(best, parameters)
        fits = [
            run_em(points, move, parameters.trial_iterations, parameters)
            for move in moves
            if 2 <= len(move) <= max_count
        ]
        better = [fit for fit in fits if fit.icl <= best.icl - parameters.min_icl_gain]
        if not better:
            break
        best = run_em(points, min(better, key=attrgetter("icl")), parameters.accept_iterations, parameters)
    return run_em(points, best, parameters.final_iterations, parameters)


def _scan_counts(points: Reals, max_count: int, rng: numpy.random.Generator, parameters: MixtureParameters) -> Mixture:
    """Tries more and more components, until ICL stops falling."""
    single = Mixture(numpy.zeros((1, points.shape[1])), numpy.eye(points.shape[1]), numpy.ones(1))
    best = single
    count = 2
    failures = 0
    while count <= max_count and failures < parameters.patience:
        guides = (single, best) if parameters.restart_from_best else (single,)
        starts = [initial_mixture(points, count, guide, rng, parameters) for guide in guides]
        fit = min(
            (run_em(points, start, parameters.trial_iterations, parameters) for start in starts), key=attrgetter("icl")
        )
        if fit.icl < best.icl:
            best = fit
            failures = 0
        else:
            failures += 1
        count += 1 + int(parameters.growth * count)
    return best


def run_em(points: Reals, start: Mixture, iterations: int, parameters: MixtureParameters) -> Mixture:
    """Expectation-maximisation. A component that is left with one point or less is dropped."""
    count, dimensions = points.shape
    scatter = points.T.astype(float) @ points / count
    mixture = start
    for _ in range(iterations):
        weights = _responsibilities(mixture, points)[0]
        sizes = weights.sum(axis=1, dtype=float)
        kept = sizes > 1
        means = (weights @ points)[kept] / sizes[kept, None]
        shares = sizes[kept] / count
        mixture = Mixture(means, scatter - means.T * shares @ means + parameters.ridge * numpy.eye(dimensions), shares)

    weights, largest_odds, totals = _responsibilities(mixture, points)
    # The terms of the likelihood that `log_odds` leaves out, since all components share them.
    shared = numpy.linalg.slogdet(mixture.covariance)[1] + numpy.linalg.solve(mixture.covariance, scatter).trace()
    deviance = count * shared - 2 * (largest_odds + numpy.log(totals)).sum(dtype=float)
    entropy = -(weights * numpy.log(weights)).sum(dtype=float)
    return replace(mixture, icl=deviance + 2 * entropy + len(mixture) * (dimensions + 1) * numpy.log(count))


def _responsibilities(mixture: Mixture, points: Reals) -> tuple[Reals, Reals, Reals]:
    """The softmax of the log odds, with the maximum that was subtracted and the sum that it was divided by."""
    weights = mixture.log_odds(points)
    largest = weights.max(axis=0)
    weights -= largest
    numpy.exp(weights.clip(_MIN_LOG_ODDS, out=weights), out=weights)
    totals = weights.sum(axis=0)
    weights /= totals
    return weights, largest, totals


def initial_mixture(
    points: Reals, count: int, guide: Mixture, rng: numpy.random.Generator, parameters: MixtureParameters
) -> Mixture:
    """k-means++ and a short EM on a sample. Distances are Mahalanobis's, by the covariance of `guide`."""
    size = parameters.start_rows_per_cluster * count + parameters.start_extra_rows
    sample = points[rng.permutation(len(points))[:size]]
    white = guide.whiten(sample)
    norms = (white**2).sum(axis=1)
    nearest = numpy.full(len(sample), _FAR)
    centres = []
    for draw in rng.random(count):
        centre = min(nearest.cumsum().searchsorted(draw * nearest.sum()), len(sample) - 1)
        centres.append(centre)
        nearest = numpy.minimum(norms[centre] + norms - 2 * white @ white[centre], nearest).clip(0)
    # Two points of one component are twice its variance apart.
    variance = max(nearest.mean() / points.shape[1] / 2, parameters.min_start_variance)
    start = Mixture(sample[centres], variance * guide.covariance, numpy.full(count, 1 / count))
    return run_em(sample, start, parameters.trial_iterations, parameters)


def _splits(mixture: Mixture, points: Reals, parameters: MixtureParameters) -> list[Mixture]:
    """Mixtures in which one of the most elongated components is cut in two across its longest axis."""
    white = mixture.whiten(points)
    centres = mixture.whiten(mixture.means)
    labels = mixture.labels(points)
    root = numpy.linalg.cholesky(mixture.covariance)
    candidates = []
    for component in numpy.flatnonzero(numpy.bincount(labels) > 2 * points.shape[1]).tolist():
        offsets = white[labels == component] - centres[component]
        variances, axes = numpy.linalg.eigh(offsets.T @ offsets / len(offsets))
        excess = len(offsets) * (variances[-1] - 1)
        candidates.append((excess, component, root @ axes[:, -1] * parameters.split_offset * variances[-1] ** 0.5))
    splits = []
    for _, component, step in sorted(candidates, key=lambda candidate: -candidate[0])[: parameters.moves]:
        means = numpy.vstack([mixture.means, mixture.means[component] + step])
        means[component] -= step
        shares = numpy.append(mixture.shares, 0)
        shares[[component, -1]] = shares[component] / 2
        splits.append(Mixture(means, mixture.covariance, shares))
    return splits


def _merges(mixture: Mixture, parameters: MixtureParameters) -> list[Mixture]:
    """Mixtures in which two of the closest components, by Ward's criterion, are one."""
    centres = mixture.whiten(mixture.means)
    left, right = numpy.triu_indices(len(mixture), 1)
    costs = ((centres[left] - centres[right]) ** 2).sum(axis=1) / (1 / mixture.shares[left] + 1 / mixture.shares[right])
    merges = []
    for kept, dropped in numpy.column_stack([left, right])[costs.argsort()[: parameters.moves]]:
        means = mixture.means.copy()
        shares = mixture.shares.copy()
        means[kept] = numpy.average(means[[kept, dropped]], 0, shares[[kept, dropped]])
        shares[kept] += shares[dropped]
        merges.append(Mixture(numpy.delete(means, dropped, 0), mixture.covariance, numpy.delete(shares, dropped)))
    return merges


def untied_labels(mixture: Mixture, points: Reals, parameters: MixtureParameters) -> Indices:
    """Labels after EM with a covariance for each component, since a stress also changes how much lines vary."""
    count, dimensions = points.shape
    rows, columns = numpy.triu_indices(dimensions)
    # A Gaussian's log density is linear in these, so each half of an iteration is one product of matrices.
    monomials = numpy.column_stack([points[:, rows] * points[:, columns], points, numpy.ones(count, points.dtype)])
    prior = parameters.prior_rows
    odds = mixture.log_odds(points)
    for _ in range(parameters.untied_iterations):
        weights = numpy.exp((odds - odds.max(axis=0)).clip(_MIN_LOG_ODDS))
        sums = ((weights / weights.sum(axis=0)) @ monomials).astype(float)
        sizes = sums[:, -1:]
        means = sums[:, len(rows) : -1] / sizes
        scatters = numpy.empty((len(means), dimensions, dimensions))
        scatters[:, rows, columns] = sums[:, : len(rows)] - sizes * means[:, rows] * means[:, columns]
        scatters[:, columns, rows] = scatters[:, rows, columns]
        precisions = numpy.linalg.inv((scatters + prior * mixture.covariance) / (sizes[:, None] + prior))
        quadratic = -precisions[:, rows, columns] / (1 + (rows == columns))
        linear = numpy.einsum("kij,kj->ki", precisions, means)
        constant = numpy.log(sizes[:, 0]) + (numpy.linalg.slogdet(precisions)[1] - (linear * means).sum(axis=1)) / 2
        odds = numpy.column_stack([quadratic, linear, constant]).astype(points.dtype) @ monomials.T
    labels: Indices = odds.argmax(axis=0)
    return labels
