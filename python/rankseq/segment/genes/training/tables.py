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
from rankseq.arrays import Bytes, Floats, Indices, Integers
from rankseq.segment.genes.training.pieces import UNKNOWN, DnaPiece, Isoform


class SignalShape(NamedTuple):
    #: Trimers, and where they start relative to the edge of the exon.
    motifs: tuple[str, ...]
    motif_offset: int
    window: tuple[int, int]
    #: Sites of lower log-odds are not considered.
    floor: float


#: Start, stop, donor and acceptor.
SIGNALS = (
    SignalShape(("ATG",), 0, (-100, 40), -6),
    SignalShape(("TAA", "TAG", "TGA"), -3, (-24, 100), -100),
    SignalShape(tuple(f"G{second}{third}" for second in "TC" for third in "ACGT"), 0, (-24, 48), -2),
    SignalShape(tuple(f"{first}AG" for first in "ACGT"), -3, (-72, 24), -2),
)
_DECOYS_PER_SIGNAL = 60_000
#: Ridge penalties on the weights of bases, of pairs and of trimers.
_PENALTIES = (10.0, 30.0, 100.0)
#: Beyond `_CORE_WIDTH` bases from the edge, a position's own weights shrink, and it shares those of its neighbourhood.
_CORE_WIDTH = 6
_NEIGHBOURHOOD = 12
#: Each order of a Markov chain starts from so many counts of the order below.
_PSEUDOCOUNTS = 40
_INTRON_ORDER = 4
#: Longer ones get a geometric tail.
_LONGEST_EXON = 3000
_LONGEST_INTRON = 600
#: Shorter ones in annotations mend frameshifts, and are not spliced.
_SHORTEST_INTRON = 30
_NO_TRIMER = 64


@dataclass(frozen=True)
class PieceCounts:
    """What one piece of DNA adds to the tables."""

    #: Of hexamers: between genes, in introns, and by the codon position of their last base.
    counts: Floats
    #: For each signal, the trimers in the windows of true sites and of decoys.
    sites: list[tuple[Bytes, Bytes]]
    #: Of single, first, inner and last exons, and of introns.
    lengths: list[list[int]]


def _kmers(digits: Bytes, k: int) -> Integers:
    """The number of the k-mer at each position, or 4^k where it has an unknown base."""
    count = max(len(digits) - k + 1, 0)
    numbers: Integers = numpy.zeros(count, numpy.int16)
    unknown = numpy.zeros(count, bool)
    for offset in range(k):
        numbers = numbers * 4 + digits[offset:][:count]
        unknown |= digits[offset:][:count] == UNKNOWN
    return numpy.where(unknown, 4**k, numbers)


def _count(hexamers: Integers) -> Indices:
    return numpy.bincount(hexamers, minlength=4097)[:4096]


def _edges(isoform: Isoform) -> list[list[int]]:
    starts, ends = zip(*isoform.cds, strict=True)
    return [list(starts[: isoform.is_whole]), list(ends[-1:] * isoform.is_whole), list(ends[:-1]), list(starts[1:])]


def observe(piece: DnaPiece, share: float, rng: numpy.random.Generator) -> PieceCounts:
    """`share` is the piece's part of all the DNA that is learned from."""
    counts = numpy.zeros((5, 4096))
    lengths = [list[int]() for _ in range(5)]
    sites = [(list[Bytes](), list[Bytes]()) for _ in SIGNALS]
    intergenic = numpy.ones(len(piece.letters), bool)
    for isoform in itertools.chain(*piece.genes):
        intergenic[isoform.cds[0][0] : isoform.cds[-1][1]] = False
    for (digits, genes), direction in zip(piece.strands(), (1, -1), strict=True):
        hexamers, trimers = _kmers(digits, 6), _kmers(digits, 3)
        counts[0] += _count(hexamers[intergenic[::direction][5:]])
        for cds in (gene[0].cds for gene in genes if gene[0].is_whole):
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
                padded[rng.permutation(edges[~is_true])[: int(share * _DECOYS_PER_SIGNAL / 2) + 1, None] + window]
            )
    return PieceCounts(counts, [(numpy.vstack(true), numpy.vstack(decoys)) for true, decoys in sites], lengths)


def fit_tables(observed: Sequence[PieceCounts]) -> _core.GeneTables:
    counts = sum((each.counts for each in observed), numpy.zeros((5, 4096)))
    content = [_markov_chain(kind, _INTRON_ORDER if number == 1 else 5) for number, kind in enumerate(counts)]
    signals = [
        _fit_signal(signal, *(numpy.vstack([each.sites[number][side] for each in observed]) for side in range(2)))
        for number, signal in enumerate(SIGNALS)
    ]
    lengths = [[length for each in observed for length in each.lengths[kind]] for kind in range(5)]
    tables = [_length_table(exons, 3, _LONGEST_EXON) for exons in lengths[:4]]
    tables.append(_length_table(lengths[4], _SHORTEST_INTRON, _LONGEST_INTRON))
    return numpy.concatenate(content).tolist(), signals, tables


def _markov_chain(counts: Floats, order: int) -> Floats:
    """For each hexamer, the log-probability of its last base after the `order` before it."""
    chances = numpy.full((1, 4), 0.25)
    for level in range(order + 1):
        seen = counts.reshape(-1, 4**level, 4).sum(axis=0)
        lower = numpy.tile(chances, (len(seen) // len(chances), 1))
        chances = (seen + _PSEUDOCOUNTS * lower) / (seen.sum(axis=1, keepdims=True) + _PSEUDOCOUNTS)
    return numpy.tile(numpy.log(chances).ravel(), 4 ** (5 - order))


def _fit_signal(signal: SignalShape, true: Bytes, decoys: Bytes) -> list[float]:
    """Logistic regression on the bases, pairs and trimers at each position, folded into one table of trimers."""
    windows = numpy.vstack([true, decoys])
    width = true.shape[1]
    labels = numpy.arange(len(windows)) < len(true)
    known = windows != _NO_TRIMER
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
    spread = numpy.hstack(
        [numpy.diag(numpy.minimum(_CORE_WIDTH / numpy.maximum(distance, 1), 1)), nearness.clip(0) / 2]
    )
    prior = numpy.log((len(true) + 1) / (len(decoys) + 1))

    def table(weights: Floats) -> Floats:
        scores = spread @ weights[1:].reshape(-1, len(fold)) @ fold
        centred: Floats = scores - (scores * usual).sum(axis=1, keepdims=True)
        return centred

    def loss(weights: Floats) -> tuple[float, Floats]:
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
    """Each length's log-probability, by a kernel density of their logarithms; then the step of a geometric tail."""
    seen = numpy.array([length for length in lengths if length >= shortest] or [200])
    grid = numpy.arange(shortest, longest + 1)
    logs = numpy.log(seen)
    decile, median = numpy.quantile(logs, [0.1, 0.5])
    width = max(median - decile, 0.2) * len(seen) ** -0.2
    values, counts = numpy.unique(logs, return_counts=True)
    near = numpy.exp(-(((numpy.log(grid)[:, None] - values) / width) ** 2) / 2) @ counts / width
    # Three pseudocounts, spread widely, keep every length possible.
    wide = 3 * numpy.exp(-((numpy.log(grid) - logs.mean()) ** 2) / 8) / 2
    density = (near + wide) / (len(seen) + 3) / grid / (2 * numpy.pi) ** 0.5
    excess = seen[seen > longest] - longest
    return [*[-numpy.inf] * shortest, *numpy.log(density), -(len(excess) + 1) / (excess.sum() + longest)]
