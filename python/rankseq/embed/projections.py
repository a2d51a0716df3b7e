"""Ways to turn a string's distances to some pivots into coordinates.

Each is fitted on squared lengths: the distances, raised to whatever power brings them closest to Euclidean.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy
import scipy.linalg

if TYPE_CHECKING:
    from rankseq.arrays import Floats

# The least ratio of a pivot's squared altitude to its nearest squared length. A flatter simplex magnifies errors.
_FLATTEST = 0.3
# The ridge penalty, as a share of the median eigenvalue. It only has to keep near-duplicate pivots apart.
_RIDGE = 0.01
# Landmark MDS drops an axis whose eigenvalue is under this share of the most negative one.
_NOISE_FLOOR = 0.15


@dataclass(frozen=True)
class Projection:
    """An affine map from a string's squared lengths to its coordinates and, last, to its squared norm."""

    weights: Floats
    offsets: Floats

    def apex(self, squared: Floats) -> Floats:
        """The coordinates, and then the altitude: the part of the norm that they leave unexplained."""
        points, norm = self._apply(squared)
        length = (points**2).sum(axis=1)
        return numpy.column_stack([_clip_norm(points, norm), numpy.sqrt(numpy.maximum(norm - length, 0))])

    def flat(self, squared: Floats) -> Floats:
        return self._apply(squared)[0]

    def _apply(self, squared: Floats) -> tuple[Floats, Floats]:
        mapped = squared @ self.weights + self.offsets
        return mapped[:, :-1], numpy.maximum(mapped[:, -1], 0)


def _clip_norm(points: Floats, squared_norm: Floats) -> Floats:
    """Shortens each point to its known norm. Distances that are not Euclidean can make it longer."""
    length = (points**2).sum(axis=1)
    shrink = numpy.divide(squared_norm, length, out=numpy.ones_like(length), where=length > squared_norm)
    pulled: Floats = points * numpy.sqrt(shrink)[:, None]
    return pulled


def simplex(squared: Floats, dimensions: int, euclidean: bool) -> Projection:
    """The n-simplex of Connor et al. (2019), with the first pivot at the origin. Its vertices are the rows of the
    Cholesky factor of the Gram matrix. A pivot that does not embed is left out, as is one that barely does,
    unless the metric is known to be `euclidean`."""
    gram = (squared[0, :, None] + squared[0] - squared) / 2
    inverse = numpy.zeros((dimensions, dimensions))
    kept: list[int] = []
    # For each kept pivot, 1 over its squared altitude above all the others, and its nearest squared length.
    flatness, nearest = numpy.zeros(0), numpy.zeros(0)
    for pivot in range(1, len(squared)):
        rank = len(kept)
        foot = inverse[:rank, :rank] @ gram[kept, pivot]
        altitude = gram[pivot, pivot] - foot @ foot
        closest = squared[pivot, [0, *kept]].min()
        if closest == 0 or altitude <= 1e-9 * closest:
            continue
        row = numpy.append(-foot @ inverse[:rank, :rank], 1) / altitude**0.5
        with_it = (
            numpy.append(flatness, 0) + row**2,
            numpy.append(numpy.minimum(nearest, squared[pivot, kept]), closest),
        )
        if euclidean or (with_it[0] * with_it[1]).max() < 1 / _FLATTEST:
            inverse[rank, : rank + 1] = row
            flatness, nearest = with_it
            kept.append(pivot)
    rank = len(kept)
    solve = inverse[:rank, :rank].T / 2
    weights = numpy.zeros((len(squared), dimensions + 1))
    weights[kept, :rank] = -solve
    weights[0, :rank] = solve.sum(axis=0)
    weights[0, -1] = 1
    offsets = numpy.zeros(dimensions + 1)
    offsets[:rank] = squared[0, kept] @ solve
    return Projection(weights, offsets)


def _centred_gram(squared: Floats) -> Floats:
    means = squared.mean(axis=0)
    gram: Floats = (means + means[:, None] - means.mean() - squared) / 2
    return gram


def _leading(gram: Floats, count: int, floor: float = 0) -> tuple[Floats, Floats]:
    """The roots of the greatest eigenvalues that are above `floor`, and their vectors, whose signs are fixed."""
    if not count:
        return numpy.zeros(0), numpy.zeros((len(gram), 0))
    values, vectors = scipy.linalg.eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    kept = numpy.flatnonzero(values > max(floor, 1e-9 * values[-1]))[::-1]
    vectors = vectors[:, kept]
    return numpy.sqrt(values[kept]), vectors * numpy.sign(vectors[abs(vectors).argmax(axis=0), range(len(kept))])


def landmark_mds(squared: Floats, dimensions: int) -> Projection:
    """De Silva and Tenenbaum's. The most negative eigenvalue shows how far the distances are from Euclidean, and
    an axis that is small beside it holds only that misfit, magnified."""
    gram = _centred_gram(squared)
    roots, vectors = _leading(gram, dimensions, floor=-_NOISE_FLOOR * numpy.linalg.eigvalsh(gram)[0])
    weights = numpy.zeros((len(squared), dimensions + 1))
    weights[:, : len(roots)] = -vectors / roots / 2
    return Projection(weights, -squared.mean(axis=0) @ weights)


def principal(squared: Floats, pivots: int, dimensions: int) -> Projection:
    """The leading principal axes of a sample, and the squared norm about its centre, each learned by ridge
    regression from the distances to its first `pivots` strings."""
    gram = _centred_gram(squared)
    roots, vectors = _leading(gram, dimensions)
    # Where some eigenvalues are negative, the positive ones add up to more than there is to explain.
    useful = numpy.cumsum(roots**2) <= gram.trace() * (1 + 1e-9)
    useful[:1] = True
    roots, vectors = roots[useful], vectors[:, useful]
    targets = numpy.zeros((len(squared), dimensions + 1))
    targets[:, : len(roots)] = vectors * roots
    targets[:, -1] = gram.diagonal()
    # A pivot is at distance 0 from itself, unlike a new string, so the fit leaves pivots out if it has enough others.
    rows = slice(pivots if len(squared) >= 3 * pivots else 0, None)
    inputs, targets = squared[rows, :pivots], targets[rows]
    centred = inputs - inputs.mean(axis=0)
    scatter = centred.T @ centred
    ridge = _RIDGE * numpy.median(numpy.linalg.eigvalsh(scatter)) + 1e-9 * scatter.trace() / pivots + 1e-30
    weights = numpy.linalg.solve(scatter + ridge * numpy.eye(pivots), centred.T @ (targets - targets.mean(axis=0)))
    return Projection(weights, targets.mean(axis=0) - inputs.mean(axis=0) @ weights)
