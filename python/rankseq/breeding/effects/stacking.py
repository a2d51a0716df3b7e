"""Turns what each representation says of each label into one calibrated probability.

The weights are fitted to predictions for training sequences that were left out: once each on its own, and once with
all its homologues, as a sequence of a new family would be.
"""

from __future__ import annotations

import numpy
from scipy.linalg import cholesky, lapack
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from rankseq.arrays import Array

#: A label's frequency votes as one neighbour of so many bits.
_PRIOR_BITS = 200
_RIDGE = 3.0
#: Keeps the weights small while there are few sequences to learn them from.
_CAUTION = 2.0
#: Weights so much above those of least Brier score give up a tenth of its gain, and find more true labels.
_BOLDNESS = 1.3


def families(bits: Array) -> Array:
    """Single linkage of the pairs that chance would not give once among all. If common domains chain most sequences
    together, only pairs that are alike over more of their length count."""
    own = numpy.minimum.outer(bits.diagonal(), bits.diagonal())
    for share in (0, 0.05, 0.1, 0.2, 0.4):
        linked = bits > numpy.maximum(2 * numpy.log2(len(bits)) + 3, share * own)
        groups: Array = connected_components(csr_array(linked), directed=False)[1]
        if 2 * numpy.bincount(groups).max() <= len(groups):
            break
    return groups


def votes(bits: Array, centred: Array) -> Array:
    """How far the neighbours move each label's frequency."""
    return bits @ centred / (bits.sum(axis=1, keepdims=True) + _PRIOR_BITS)


def _inverse(kernel: Array, ridge: float) -> Array:
    """The ridge keeps the sum so well conditioned that 32 bits are enough."""
    total = kernel.astype(numpy.float32)
    total[numpy.diag_indices_from(total)] += ridge
    upper, _ = lapack.spotri(cholesky(total.T, overwrite_a=True), overwrite_c=True)
    inverse: Array = upper + numpy.triu(upper, 1).T
    return inverse


def ridge(kernel: Array, centred: Array, groups: Array) -> tuple[Array, Array]:
    """The duals of kernel ridge regression, and its predictions for each sequence without it and without its group."""
    # Scores of homology are not quite a kernel, and may have negative eigenvalues.
    start = numpy.random.default_rng(0).random(len(kernel))
    lowest = (
        eigsh(kernel + 10 * numpy.eye(len(kernel)), 1, which="SA", v0=start, tol=0.02)[0][0] - 10
        if len(kernel) > 2
        else 0
    )
    inverse = _inverse(kernel, _RIDGE - min(lowest, 0))
    duals = inverse @ centred
    left_out = numpy.stack([centred - duals / inverse.diagonal()[:, None]] * 2)
    for group in numpy.flatnonzero(numpy.bincount(groups) > 1):
        rows = numpy.flatnonzero(groups == group)
        left_out[1, rows] = centred[rows] - numpy.linalg.solve(inverse[numpy.ix_(rows, rows)], duals[rows])
    return duals, left_out


def terms(shifts: list[Array], bits: Array) -> Array:
    """Terms by sequences by labels. Each shift counts apart for sequences with and without homologues."""
    total = bits.sum(axis=1, keepdims=True)
    related = total / (total + _PRIOR_BITS)
    return numpy.array([shift * share for shift in shifts for share in (related, 1 - related)], numpy.float32)


def fit_weights(terms: Array, centred: Array) -> Array:
    """By least squares. None is below 0, so a representation that does not help gets no weight."""
    design = terms.reshape(len(terms), -1)
    root = numpy.linalg.cholesky((design @ design.T).astype(float) + _CAUTION * numpy.eye(len(terms)))
    return _BOLDNESS * nnls(root.T, numpy.linalg.solve(root, design @ centred.ravel()))[0]


def chances(frequencies: Array, shift: Array) -> Array:
    """Their sum, bent so that it nears 0 and 1 and never passes them."""
    room = numpy.where(shift < 0, frequencies, 1 - frequencies)
    reach = abs(shift) / room
    return frequencies + numpy.sign(shift) * room * numpy.where(reach < 0.5, reach, 1 - 0.25 / reach.clip(0.5))
