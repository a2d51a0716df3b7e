"""Gaussian mixtures whose components share one covariance, and the test that theirs are real groups.

A mixture gains from skew, heavy tails and outliers too, so no criterion of fit alone shows that groups exist. A
valley in the density between them does.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy
from scipy.special import bdtr

from rankseq.arrays import Array

MOST_CLUSTERS = 60
_MOST_FITTED = 20_000
#: The shared covariance counts as so many rows of a component's own.
_TIED_ROWS = 50
#: In standard errors. A search over many pairs and windows finds about 3 in noise.
_DEEP_VALLEY = 4.0
_WIDE_VALLEY, _FEWEST_IN_MODE = 1e-5, 8
#: Outliers can lie together, but are fewer than these shares of the rows: in one mode, and in all but the highest.
_SMALLEST_MODE, _SMALLEST_MODES = 0.015, 0.07


@dataclass(frozen=True)
class Mixture:
    means: Array
    covariance: Array
    shares: Array
    #: The integrated completed likelihood (Biernacki et al. 2000), on the scale of BIC: lower is better.
    icl: float

    def sphered(self, points: Array) -> Array:
        return points @ numpy.linalg.inv(numpy.linalg.cholesky(self.covariance)).T

    def log_odds(self, points: Array) -> Array:
        """Components by points, up to a constant for each point."""
        weights = numpy.linalg.solve(self.covariance, self.means.T).T
        odds: Array = weights.astype(points.dtype) @ points.T
        odds += (numpy.log(self.shares) - (weights * self.means).sum(axis=1) / 2).astype(points.dtype)[:, None]
        return odds

    def labels(self, points: Array) -> Array:
        return self.log_odds(points).argmax(axis=0)


def improve(points: Array, start: Mixture, rounds: int) -> Mixture:
    """By expectation and maximisation."""
    (count, width), mixture = points.shape, start
    scatter = points.T.astype(float) @ points / count
    for round in range(rounds + 1):
        weights = mixture.log_odds(points)
        weights -= (top := weights.max(axis=0))
        # Tiny floats are slow.
        weights = numpy.exp(weights.clip(-40, out=weights), out=weights)
        weights /= (total := weights.sum(axis=0))
        if round == rounds:
            break
        sizes = weights.sum(axis=1, dtype=float)
        means, shares = (weights @ points)[sizes > 1] / sizes[sizes > 1, None], sizes[sizes > 1] / count
        mixture = Mixture(means, scatter - means.T * shares @ means + 1e-4 * numpy.eye(width), shares, 0)
    spread = numpy.linalg.slogdet(mixture.covariance)[1] + numpy.linalg.solve(mixture.covariance, scatter).trace()
    deviance = count * spread - 2 * (top + numpy.log(total)).sum(dtype=float)
    entropy = -(weights * numpy.log(weights)).sum(dtype=float)
    return Mixture(
        mixture.means,
        mixture.covariance,
        mixture.shares,
        deviance + 2 * entropy + mixture.means.size / width * (width + 1) * numpy.log(count),
    )


def seeded(points: Array, count: int, metric: Mixture, rng: numpy.random.Generator) -> Mixture:
    """Greedy k-means++ and a few rounds of k-means, with distances by the covariance of `metric`."""
    sample = points[rng.permutation(len(points))[: 30 * count + 200]]
    sphered = metric.sphered(sample)
    norms, chosen, nearest = (sphered**2).sum(axis=1), list[int](), numpy.full(len(sample), 1e9)
    for draws in rng.random((count, 5)):
        tried = nearest.cumsum().searchsorted(draws * nearest.sum()).clip(max=len(sample) - 1)
        after = numpy.minimum(norms[tried, None] + norms - 2 * sphered[tried] @ sphered.T, nearest).clip(0)
        chosen.append(tried[best := after.sum(axis=1).argmin()])
        nearest = after[best]
    scale = max(nearest.mean() / points.shape[1] / 2, 1e-3)
    return improve(sample, Mixture(sample[chosen], scale * metric.covariance, numpy.full(count, 1 / count), 0), 8)


def _rivals(mixture: Mixture, points: Array) -> list[Mixture]:
    """The mixtures that are one split or one merger away, and look best."""
    sphered, centres, labels = mixture.sphered(points), mixture.sphered(mixture.means), mixture.labels(points)
    root, splits = numpy.linalg.cholesky(mixture.covariance), []
    for at in numpy.flatnonzero(numpy.bincount(labels) > 2 * points.shape[1]):
        offsets = sphered[labels == at] - centres[at]
        variances, axes = numpy.linalg.eigh(offsets.T @ offsets / len(offsets))
        splits.append((len(offsets) * (variances[-1] - 1), at, root @ axes[:, -1] * 0.8 * variances[-1] ** 0.5))
    rivals = []
    for _, at, step in sorted(splits, key=lambda split: -split[0])[:2]:
        means, shares = numpy.vstack([mixture.means, mixture.means[at] + step]), numpy.append(mixture.shares, 0)
        means[at], shares[[int(at), -1]] = means[at] - step, shares[at] / 2
        rivals.append(Mixture(means, mixture.covariance, shares, 0))
    a, b = numpy.triu_indices(len(centres), 1)
    costs = ((centres[a] - centres[b]) ** 2).sum(axis=1) / (1 / mixture.shares[a] + 1 / mixture.shares[b])
    for pair in ([int(a[at]), int(b[at])] for at in costs.argsort()[:2].tolist()):
        means, shares = mixture.means.copy(), mixture.shares.copy()
        means[pair[0]], shares[pair[0]] = numpy.average(means[pair], 0, shares[pair]), shares[pair].sum()
        rivals.append(Mixture(numpy.delete(means, pair[1], 0), mixture.covariance, numpy.delete(shares, pair[1]), 0))
    return rivals


def best_mixture(points: Array, rng: numpy.random.Generator) -> Mixture:
    """Of least ICL among those with two or more components. `points` are white."""
    points = points[rng.permutation(len(points))[:_MOST_FITTED]].astype(numpy.float32)
    white = best = Mixture(numpy.zeros((1, points.shape[1])), numpy.eye(points.shape[1]), numpy.ones(1), numpy.inf)
    count, misses, most = 2, 0, min(MOST_CLUSTERS, max(len(points) // 10, 2))
    while count <= most and misses < 3:
        # Whitening shrinks the very directions in which groups differ. The best covariance so far undoes that.
        tried = min(
            (improve(points, seeded(points, count, metric, rng), 8) for metric in (white, best)),
            key=lambda each: each.icl,
        )
        best, misses = (tried, 0) if tried.icl < best.icl else (best, misses + (count > 4))
        count += 1 + count // 4
    best = improve(points, best, 10)
    for _ in range(most):
        rivals = [improve(points, rival, 8) for rival in _rivals(best, points) if 2 <= len(rival.means) <= most]
        if not rivals or (rival := min(rivals, key=lambda each: each.icl)).icl > best.icl - 2:
            break
        best = improve(points, rival, 4)
    return improve(points, best, 10)


def has_valleys(mixture: Mixture, points: Array) -> bool:
    """Whether enough of the rows are in components that a valley parts from every denser one."""
    sphered, centres = mixture.sphered(points), mixture.sphered(mixture.means)
    gaps = (sphered**2).sum(axis=1) + (centres**2).sum(axis=1)[:, None] - 2 * centres @ sphered.T
    width = points.shape[1]
    radius = width + 2 * (2 * width) ** 0.5
    order = (-(gaps < width).sum(axis=1)).argsort(kind="stable")

    def is_parted(lower: int, higher: int) -> bool:
        length = float(numpy.linalg.norm(centres[higher] - centres[lower]))
        along = (gaps[lower] - gaps[higher] + length**2) / (2 * length)
        # All rows in a tube about the line between the two count, whatever their component.
        along = numpy.sort(along[gaps[lower] - along**2 < radius])
        half = max(length / 6, 0.5)
        middles = numpy.linspace(0, length, 9)
        counts = along.searchsorted(middles + half) - along.searchsorted(middles - half)
        peak, valley = min(counts[:2].max(), counts[-2:].max()), counts[2:-2].min()
        if peak - valley > _DEEP_VALLEY * (peak + valley) ** 0.5:
            return True
        # Few rows can still show a valley, if it is wide. With one mode, it would be as dense as the lesser end.
        first, between, last = numpy.diff(along.searchsorted([-1.5, 1.5, length - 1.5, length + 1.5]))
        if length < 6 or (lesser := min(first, last)) < _FEWEST_IN_MODE:
            return False
        return bool(bdtr(between, between + lesser, 1 - 3 / length) < _WIDE_VALLEY)

    # A component that is no mode of its own goes with the nearest denser one that it is not parted from.
    mode_of = {order[0]: order[0]}
    for rank, lower in enumerate(order[1:], 1):
        denser = sorted(order[:rank], key=lambda higher: numpy.linalg.norm(centres[higher] - centres[lower]))
        mode_of[lower] = next((mode_of[higher] for higher in denser[:6] if not is_parted(lower, higher)), lower)
    sizes = numpy.sort(numpy.bincount([mode_of[at] for at in range(len(centres))], mixture.shares))[:-1]
    parted = sizes[sizes >= _SMALLEST_MODE].sum()
    return bool(parted >= _SMALLEST_MODES)


def untied_labels(mixture: Mixture, points: Array) -> Array:
    """Lets each component's covariance move from the shared one, since a stress spreads inputs out as well."""
    (count, width), (rows, columns) = points.shape, numpy.triu_indices(points.shape[1])
    terms = numpy.column_stack([points[:, rows] * points[:, columns], points, numpy.ones(count, points.dtype)])
    odds = mixture.log_odds(points)
    for _ in range(12):
        weights = numpy.exp((odds - odds.max(axis=0)).clip(-40))
        sums = ((weights / weights.sum(axis=0)) @ terms).astype(float)
        sizes, means = sums[:, -1:], sums[:, -1 - width : -1] / sums[:, -1:]
        scatters = numpy.empty((len(means), width, width))
        scatters[:, rows, columns] = scatters[:, columns, rows] = (
            sums[:, : len(rows)] - sizes * means[:, rows] * means[:, columns]
        )
        precisions = numpy.linalg.inv((scatters + _TIED_ROWS * mixture.covariance) / (sizes[:, None] + _TIED_ROWS))
        linear = numpy.einsum("kij,kj->ki", precisions, means)
        constants = numpy.log(sizes[:, 0]) + (numpy.linalg.slogdet(precisions)[1] - (linear * means).sum(axis=1)) / 2
        factors = numpy.column_stack([-precisions[:, rows, columns] / (1 + (rows == columns)), linear, constants])
        odds = factors.astype(points.dtype) @ terms.T
    return odds.argmax(axis=0)


def stability(labels: Array, others: list[Array]) -> Array:
    """For each cluster, its mean Jaccard index with the most similar cluster of each other clustering (Hennig 2007)."""
    found = []
    for other in others:
        shared = numpy.zeros((labels.max() + 1, other.max() + 1))
        numpy.add.at(shared, (labels, other), 1)
        found.append((shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared).clip(1)).max(axis=1))
    means: Array = numpy.mean(found, axis=0)
    return means
