"""Combines what each representation says about a label into one probability.

Each representation shifts the label's probability away from its frequency. The weights of the shifts are fitted to
training sequences that were left out twice: alone, and with all their homologues, as one of a new family would be.
"""

from __future__ import annotations

import numpy
from scipy.linalg import cholesky, lapack
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from rankseq.arrays import Floats, Floats32, Indices, Reals

# The next four were set on the rice proteins of benchmarks/effects.py.
#: In the homologues' vote, a label's frequency counts as one homologue with this bit score.
_PRIOR_BITS = 200
#: The penalty of kernel ridge regression.
_KERNEL_RIDGE = 3.0
#: The penalty on the weights, which keeps them small while there are few sequences.
_WEIGHT_RIDGE = 2.0
#: The weights of least Brier score are multiplied by this. It costs a tenth of their gain, and raises Fmax.
_WEIGHT_INFLATION = 1.3

#: A family's links pass the score that chance reaches once among all pairs by this many bits.
_FAMILY_MARGIN_BITS = 3
#: While common domains chain most sequences into one family, links need these growing shares of the self-score.
_FAMILY_COVERAGES = (0, 0.05, 0.1, 0.2, 0.4)
#: ARPACK's tolerance is relative, so the lowest eigenvalue is sought after a shift away from 0.
_EIGENVALUE_SHIFT = 10
_EIGENVALUE_TOLERANCE = 0.02


def families(bit_scores: Floats) -> Indices:
    """Each sequence's family, by single linkage of significant pairs."""
    self_scores = numpy.minimum.outer(bit_scores.diagonal(), bit_scores.diagonal())
    significant = 2 * numpy.log2(len(bit_scores)) + _FAMILY_MARGIN_BITS
    for coverage in _FAMILY_COVERAGES:
        linked = bit_scores > numpy.maximum(significant, coverage * self_scores)
        numbers = connected_components(csr_array(linked), directed=False)[1]
        if 2 * numpy.bincount(numbers).max() <= len(numbers):
            break
    return numbers.astype(numpy.int64)


def homologue_votes(bit_scores: Floats, centred_labels: Floats) -> Floats:
    """Sequences by labels: the shift from a vote of the homologues, weighted by their bit scores."""
    shifts: Floats = bit_scores @ centred_labels / (bit_scores.sum(axis=1, keepdims=True) + _PRIOR_BITS)
    return shifts


def kernel_ridge(kernel: Floats, centred_labels: Floats, family_of: Indices) -> tuple[Floats, Floats]:
    """The dual coefficients, and the shifts of all sequences when left out alone and then with their families."""
    # Scores of homology are not quite a kernel, so the penalty must also cover any negative eigenvalue.
    inverse = _regularised_inverse(kernel, _KERNEL_RIDGE - min(_lowest_eigenvalue(kernel), 0))
    duals = inverse @ centred_labels
    alone = centred_labels - duals / inverse.diagonal()[:, None]
    with_family = alone.copy()
    for family in numpy.flatnonzero(numpy.bincount(family_of) > 1):
        rows = numpy.flatnonzero(family_of == family)
        with_family[rows] = centred_labels[rows] - numpy.linalg.solve(inverse[numpy.ix_(rows, rows)], duals[rows])
    return duals, numpy.vstack([alone, with_family])


def _lowest_eigenvalue(kernel: Floats) -> float:
    if len(kernel) <= 2:
        return 0
    start = numpy.random.default_rng(0).random(len(kernel))
    shifted = kernel + _EIGENVALUE_SHIFT * numpy.eye(len(kernel))
    lowest: float = eigsh(shifted, 1, which="SA", v0=start, tol=_EIGENVALUE_TOLERANCE)[0][0]
    return lowest - _EIGENVALUE_SHIFT


def _regularised_inverse(kernel: Floats, ridge: float) -> Floats32:
    """The ridge keeps the sum so well conditioned that 32 bits are enough."""
    total = kernel.astype(numpy.float32)
    total[numpy.diag_indices_from(total)] += ridge
    upper, _ = lapack.spotri(cholesky(total.T, overwrite_a=True), overwrite_c=True)
    inverse: Floats32 = upper + numpy.triu(upper, 1).T
    return inverse


def split_by_homology(shifts: list[Floats], bit_scores: Floats) -> Floats32:
    """Two terms for each shift, so that it has one weight for sequences with homologues and one for those without."""
    total = bit_scores.sum(axis=1, keepdims=True)
    related = total / (total + _PRIOR_BITS)
    return numpy.array([shift * share for shift in shifts for share in (related, 1 - related)], numpy.float32)


def fit_weights(terms: Floats32, centred_labels: Floats) -> Floats:
    """By non-negative least squares, so a representation that does not help gets no weight."""
    design = terms.reshape(len(terms), -1)
    root = numpy.linalg.cholesky((design @ design.T).astype(float) + _WEIGHT_RIDGE * numpy.eye(len(terms)))
    return _WEIGHT_INFLATION * nnls(root.T, numpy.linalg.solve(root, design @ centred_labels.ravel()))[0]


def to_probabilities(frequencies: Floats, shifts: Reals) -> Floats:
    """Their sum, up to halfway to 0 or 1. From there it is squashed, so that it never gets there."""
    room = numpy.where(shifts < 0, frequencies, 1 - frequencies)
    share = abs(shifts) / room
    squashed = numpy.where(share < 0.5, share, 1 - 0.25 / share.clip(0.5))
    probabilities: Floats = frequencies + numpy.sign(shifts) * room * squashed
    return probabilities
