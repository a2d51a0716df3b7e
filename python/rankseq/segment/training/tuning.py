"""Weighs a gene model's kinds of evidence, on DNA that its tables were not fitted to."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy

from rankseq import _core
from rankseq.arrays import Array
from rankseq.errors import InputError
from rankseq.io.output import Destination, open_stored
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.genes import read_genes
from rankseq.segment.training.accuracy import Accuracy, Chain, Truth
from rankseq.segment.training.pieces import Piece, cut_into_pieces
from rankseq.segment.training.tables import fit_tables, observe
from rankseq.settings import check_seed, thread_count

#: In the order of the core's: each weight's first guess, and the size of its first steps.
_WEIGHTS = {
    "coding": (0.48, 0.06),
    "intron": (0.14, 0.05),
    "start": (0.55, 0.15),
    "stop": (0.7, 0.15),
    "donor": (1.45, 0.12),
    "acceptor": (1.2, 0.12),
    "exon length": (1, 0.12),
    "intron length": (1.1, 0.12),
    "per gene": (-1, 2),
    "per single exon": (0.2, 1),
    "per intron": (2.6, 0.8),
    "per coding base": (0.01, 0.003),
    "per intron base": (-0.003, 0.0008),
}
_FOLDS, _FEWEST_GENES = 6, 100
_GENERATIONS, _POPULATION = 24, 16


@dataclass(frozen=True, repr=False)
class TrainedModel(Result):
    """The result of `train_gene_model`. Once saved, its file can be the `model` of `find_genes`."""

    tables: _core.GeneTables
    weights: dict[str, float]
    genes: int
    #: On genes that neither the tables nor the weights had seen.
    accuracy: Accuracy
    held_out: int
    files: list[object]

    def save(self, destination: Destination) -> None:
        with open_stored(destination, self.files) as file:
            _core.save_gene_model(file, self.tables, list(self.weights.values()))

    def describe(self) -> str:
        scores = f"exon F1 is {self.accuracy.exon:.1f} and gene F1 {self.accuracy.gene:.1f}"
        return f"learned from {self.genes:,} genes; on {self.held_out:,} of them, held out, {scores}"

    def to_columns(self) -> Columns:
        return {"weight": list(self.weights), "value": list(self.weights.values())}


class _Examiner:
    """Judges weights on some pieces, each with the tables of a model that has not seen it."""

    def __init__(self, folds: Sequence[tuple[list[Piece], _core.Trial]], threads: int) -> None:
        self.trials, self.threads = [trial for _, trial in folds], threads
        self.truth = Truth(
            [tuple((fold, record, isoform.reverse, *span) for span in isoform.cds) for isoform in gene]
            for fold, (pieces, _) in enumerate(folds)
            for record, piece in enumerate(pieces)
            for gene in piece.genes
        )

    def judge(self, weights: Array) -> Accuracy:
        predicted = set[Chain]()
        for fold, trial in enumerate(self.trials):
            exons = trial.predict(weights.tolist(), self.threads).reshape(-1, 5).tolist()
            for _, gene in itertools.groupby(exons, operator.itemgetter(1)):
                predicted.add(tuple((fold, record, *place) for record, _, *place in gene))
        return self.truth.judge(predicted)


def _evolve(examiner: _Examiner, rng: numpy.random.Generator, progress: Callable[[int], object] | None) -> Array:
    """An evolution strategy. F1 is a staircase in the weights, and the mean of many good points lies in the middle
    of a plateau, where the single best would fit the noise."""
    centre, steps = numpy.array(list(_WEIGHTS.values())).T
    shares = numpy.log(_POPULATION / 2 + 0.5) - numpy.log(numpy.arange(1, _POPULATION // 2 + 1))
    centres = []
    for generation in range(_GENERATIONS):
        moves = rng.standard_normal((_POPULATION // 2, len(centre))) * steps * 0.96**generation
        population = numpy.vstack([centre + moves, centre - moves])
        best = numpy.argsort([-sum(examiner.judge(weights)) for weights in population], kind="stable")[: len(shares)]
        centres.append(centre := shares @ population[best] / shares.sum())
        if progress:
            progress((generation + 1) * _POPULATION)
    mean: Array = numpy.mean(centres[-_GENERATIONS // 3 :], axis=0)
    return mean


def train_gene_model(
    dna: Sequences,
    annotation: Path,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> TrainedModel:
    """Learns from DNA whose genes are all annotated. A `str` on its own is a path.

    The DNA is split in six. Each part is predicted with tables from the others; five parts tune the weights, and the
    sixth gives the accuracy. The model's own tables are then fitted to all six.
    """
    rng, threads = numpy.random.default_rng(check_seed(seed)), thread_count(threads)
    pieces = cut_into_pieces(read_genes(dna, annotation, keep_dna=True, threads=threads), rng)
    sound = sum(gene[0].sound for piece in pieces for gene in piece.genes)
    if sound < _FEWEST_GENES or len(pieces) < _FOLDS:
        cause = f"training needs {_FEWEST_GENES} whole genes that lie apart, from ATG to a stop, and it has {sound}"
        raise InputError(cause, str(annotation))
    bases = sum(len(piece.letters) for piece in pieces)
    observed = [observe(piece, len(piece.letters) / bases, rng) for piece in pieces]
    folds = []
    for fold in range(_FOLDS):
        tables, held = (
            fit_tables([each for at, each in enumerate(observed) if at % _FOLDS != fold]),
            pieces[fold::_FOLDS],
        )
        folds.append((held, _core.Trial(tables, [piece.letters for piece in held], threads)))
    weights, final = _evolve(_Examiner(folds[1:], threads), rng, progress), _Examiner(folds[:1], threads)
    named = dict(zip(_WEIGHTS, weights.tolist(), strict=True))
    return TrainedModel(
        fit_tables(observed), named, sound, final.judge(weights), len(final.truth.genes), [dna, annotation]
    )
