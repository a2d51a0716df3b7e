"""What is counted and fitted for a gene model: content, signals and lengths."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from rankseq import _core
from rankseq.arrays import Array
from rankseq.segment.training.pieces import UNKNOWN, Isoform, Piece


class Signal(NamedTuple):
    #: Trimers, and where they start relative to the edge of the exon.
    motifs: tuple[str, ...]
    motif_offset: int
    window: tuple[int, int]
    #: Sites of lower log-odds are not considered.
    floor: float


#: Start, stop, donor and acceptor.
SIGNALS = (
    Signal(("ATG",), 0, (-100, 40), -6),
    Signal(("TAA", "TAG", "TGA"), -3, (-24, 100), -100),
    Signal(tuple(f"G{second}{third}" for second in "TC" for third in "ACGT"), 0, (-24, 48), -2),
    Signal(tuple(f"{first}AG" for first in "ACGT"), -3, (-72, 24), -2),
)
_DECOYS_A_SIGNAL = 60_000
#: On the weights of bases, of pairs and of trimers.
_PENALTIES = (10.0, 30.0, 100.0)
#: Beyond `_SHARP` bases from the edge, what counts is less and less the position, and more its neighbourhood.
_SHARP, _NEIGHBOURHOOD = 6, 12
#: Each order of a chain starts from so many counts of the one below.
_PRIOR_COUNTS = 40
_INTRON_ORDER = 4
_LONGEST_EXON, _LONGEST_INTRON, _SHORTEST_INTRON = 3000, 600, 30
_NO_TRIMER = 64


@dataclass(frozen=True)
class Observations:
    """Those of one piece."""

    #: Of hexamers: between genes, in introns, and by the codon position of their last base.
    counts: Array
    #: For each signal, the trimers in the windows of true sites and of decoys.
    sites: list[tuple[Array, Array]]
    #: Of single, first, inner and last exons, and of introns.
    lengths: list[list[int]]


def _kmers(digits: Array, k: int) -> Array:
    """The number of the k-mer at each position, or 4^k where it has an unknown base."""
    count = max(len(digits) - k + 1, 0)
    numbers, unknown = numpy.zeros(count, numpy.int16), numpy.zeros(count, bool)
    for offset in range(k):
        numbers, unknown = numbers * 4 + digits[offset:][:count], unknown | (digits[offset:][:count] == UNKNOWN)
    return numpy.where(unknown, 4**k, numbers)


def _count(hexamers: Array) -> Array:
    return numpy.bincount(hexamers, minlength=4097)[:4096]


def _edges(isoform: Isoform) -> list[list[int]]:
    starts, ends = zip(*isoform.cds, strict=True)
    return [list(starts[: isoform.sound]), list(ends[-1:] * isoform.sound), list(ends[:-1]), list(starts[1:])]


def observe(piece: Piece, share: float, rng: numpy.random.Generator) -> Observations:
    """`share` is the piece's part of all the DNA that is learned from."""
    counts, lengths = numpy.zeros((5, 4096)), [list[int]() for _ in range(5)]
    sites, between = [([], []) for _ in SIGNALS], numpy.ones(len(piece.letters), bool)  # type: ignore[var-annotated]
    for isoform in itertools.chain(*piece.genes):
        between[isoform.cds[0][0] : isoform.cds[-1][1]] = False
    for (digits, genes), direction in zip(piece.strands(), (1, -1), strict=True):
        hexamers, trimers = _kmers(digits, 6), _kmers(digits, 3)
        counts[0] += _count(hexamers[between[::direction][5:]])
        for cds in (gene[0].cds for gene in genes if gene[0].sound):
            coding = _kmers(numpy.concatenate([digits[start:end] for start, end in cds])[:-3], 6)
            counts[2:] += [_count(coding[(position + 1) % 3 :: 3]) for position in range(3)]
            for at, (start, end) in enumerate(cds):
                lengths[0 if len(cds) == 1 else 1 if at == 0 else 3 if at == len(cds) - 1 else 2].append(end - start)
            for (_, start), (end, _) in itertools.pairwise(cds):
                counts[1] += _count(hexamers[start : max(end - 5, 0)])
                lengths[4].append(end - start)
        annotated = [_edges(isoform) for isoform in itertools.chain(*genes)]
        padded = numpy.pad(trimers, 128, constant_values=_NO_TRIMER).astype(numpy.uint8)
        for number, (signal, (true, decoys)) in enumerate(zip(SIGNALS, sites, strict=True)):
            motifs = [int(motif.translate(str.maketrans("ACGT", "0123")), 4) for motif in signal.motifs]
            edges = numpy.flatnonzero(numpy.isin(trimers, motifs)) - signal.motif_offset
            is_true = numpy.isin(edges, [edge for isoform in annotated for edge in isoform[number]])
            window = numpy.arange(signal.window[0], signal.window[1] - 2) + 128
            true.append(padded[edges[is_true, None] + window])
            decoys.append(
                padded[rng.permutation(edges[~is_true])[: int(share * _DECOYS_A_SIGNAL / 2) + 1, None] + window]
            )
    return Observations(counts, [(numpy.vstack(true), numpy.vstack(decoys)) for true, decoys in sites], lengths)


def fit_tables(observed: Sequence[Observations]) -> _core.GeneTables:
    counts = sum((each.counts for each in observed), numpy.zeros((5, 4096)))
    content = [_chain(kind, _INTRON_ORDER if number == 1 else 5) for number, kind in enumerate(counts)]
    signals = [
        _fit_signal(signal, *(numpy.vstack([each.sites[number][side] for each in observed]) for side in range(2)))
        for number, signal in enumerate(SIGNALS)
    ]
    lengths = [[length for each in observed for length in each.lengths[kind]] for kind in range(5)]
    tables = [_length_table(exons, 3, _LONGEST_EXON) for exons in lengths[:4]]
    tables.append(_length_table(lengths[4], _SHORTEST_INTRON, _LONGEST_INTRON))
    return numpy.concatenate(content).tolist(), signals, tables


def _chain(counts: Array, order: int) -> Array:
    """For each hexamer, the log-chance of its last base after the `order` before it."""
    chances = numpy.full((1, 4), 0.25)
    for level in range(order + 1):
        seen = counts.reshape(-1, 4**level, 4).sum(axis=0)
        lower = numpy.tile(chances, (len(seen) // len(chances), 1))
        chances = (seen + _PRIOR_COUNTS * lower) / (seen.sum(axis=1, keepdims=True) + _PRIOR_COUNTS)
    return numpy.tile(numpy.log(chances).ravel(), 4 ** (5 - order))


def _fit_signal(signal: Signal, true: Array, decoys: Array) -> list[float]:
    """Logistic regression on the bases, pairs and trimers at each position, folded into one table of trimers."""
    windows, width = numpy.vstack([true, decoys]), true.shape[1]
    labels, known = numpy.arange(len(windows)) < len(true), windows != _NO_TRIMER
    cells = (windows + 64 * numpy.arange(width))[known]
    design = csr_array(
        (numpy.ones(len(cells)), cells, numpy.append(0, known.sum(axis=1).cumsum())), (len(windows), 64 * width)
    )
    # Centred, an unknown trimer scores what a usual one does.
    usual = design.mean(axis=0).reshape(width, 64)
    scales = numpy.repeat(numpy.power(_PENALTIES, -0.5), (4, 16, 64))
    fold = scales[:, None] * numpy.vstack([numpy.eye(4**k).repeat(4 ** (3 - k), axis=1) for k in (1, 2, 3)])
    # Besides weights of its own, a position has a share in those of its neighbourhood, which learn composition.
    nearness = (
        1 - abs(numpy.arange(width)[:, None] - numpy.arange(0, width + _NEIGHBOURHOOD, _NEIGHBOURHOOD)) / _NEIGHBOURHOOD
    )
    distance = abs(numpy.arange(width) + signal.window[0] + 1)
    spread = numpy.hstack([numpy.diag(numpy.minimum(_SHARP / numpy.maximum(distance, 1), 1)), nearness.clip(0) / 2])
    prior = numpy.log((len(true) + 1) / (len(decoys) + 1))

    def table(weights: Array) -> Array:
        scores = spread @ weights[1:].reshape(-1, len(fold)) @ fold
        return scores - (scores * usual).sum(axis=1, keepdims=True)

    def loss(weights: Array) -> tuple[float, Array]:
        logits = design @ table(weights).ravel() + weights[0] + prior
        misses = expit(logits) - labels
        slopes = (misses @ design).reshape(width, 64)
        slopes = spread.T @ (slopes - slopes.sum(axis=1, keepdims=True) * usual) @ fold.T
        value = numpy.logaddexp(0, logits).sum() - logits[labels].sum() + weights[1:] @ weights[1:] / 2
        return value, numpy.append(misses.sum(), slopes.ravel() + weights[1:])

    weights = minimize(
        loss, numpy.zeros(1 + len(fold) * spread.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}
    ).x
    return [signal.window[0], signal.floor, weights[0], *table(weights).ravel()]


def _length_table(lengths: list[int], shortest: int, longest: int) -> list[float]:
    """A density of the logarithms, smoothed to suit their number, and then the step of a geometric tail."""
    seen, grid = (
        numpy.array([length for length in lengths if length >= shortest] or [200]),
        numpy.arange(shortest, longest + 1),
    )
    logs, quartiles = numpy.log(seen), numpy.quantile(numpy.log(seen), [0.1, 0.5])
    width = max(quartiles[1] - quartiles[0], 0.2) * len(seen) ** -0.2
    values, counts = numpy.unique(logs, return_counts=True)
    near = numpy.exp(-(((numpy.log(grid)[:, None] - values) / width) ** 2) / 2) @ counts / width
    # A few pretended lengths, spread widely, keep every length possible.
    wide = 3 * numpy.exp(-((numpy.log(grid) - logs.mean()) ** 2) / 8) / 2
    density = (near + wide) / (len(seen) + 3) / grid / (2 * numpy.pi) ** 0.5
    excess = seen[seen > longest] - longest
    return [*[-numpy.inf] * shortest, *numpy.log(density), -(len(excess) + 1) / (excess.sum() + longest)]
