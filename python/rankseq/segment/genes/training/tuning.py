"""Weighs a gene model's kinds of evidence, on DNA that its tables were not fitted to."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy

from rankseq import _core
from rankseq.arrays import Floats
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError
from rankseq.io.names import paths_among, suffix_of
from rankseq.io.output import Destination, open_stored
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.genes.sources import read_genes
from rankseq.segment.genes.training.accuracy import AnnotatedGenes, ExonChain, GeneAccuracy
from rankseq.segment.genes.training.pieces import DnaPiece, cut_into_pieces
from rankseq.segment.genes.training.tables import fit_tables, observe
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
#: Five tune the weights, and the sixth measures them.
_FOLDS = 6
#: Fewer would leave a fold too few to measure anything on.
_FEWEST_GENES = 100
#: Of the evolution strategy. Each set of weights costs one decoding of five folds.
_GENERATIONS = 24
_POPULATION = 16


@dataclass(frozen=True, repr=False)
class TrainedModel(Result):
    """A gene model. Once it is saved, its file can be the `model` of `find_genes`.

    Examples
    --------
    >>> train_gene_model("barley.fa", "barley.gff3").save("barley.rsg")  # doctest: +SKIP
    >>> find_genes("cultivar.fa", "barley.rsg").model  # doctest: +SKIP
    'barley.rsg'
    """

    tables: _core.GeneTables
    weights: dict[str, float]
    genes: int
    #: On genes that neither the tables nor the weights had seen.
    accuracy: GeneAccuracy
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

    def write(self, destination: Destination) -> None:
        """Writes the table of weights or, for a name that ends in `.rsg`, the model."""
        return self.save(destination) if suffix_of(destination) == "rsg" else super().write(destination)

    def page(self) -> Page:
        return Page("Gene model", sentence(self.describe()), tables={"Weights": self.to_frame()})


class _Validator:
    """Measures weights on some pieces, each with the tables of a model that has not seen it."""

    def __init__(self, folds: Sequence[tuple[list[DnaPiece], _core.CachedEvidence]], threads: int) -> None:
        self.evidence = [evidence for _, evidence in folds]
        self.threads = threads
        self.truth = AnnotatedGenes(
            [tuple((fold, record, isoform.reverse, *span) for span in isoform.cds) for isoform in gene]
            for fold, (pieces, _) in enumerate(folds)
            for record, piece in enumerate(pieces)
            for gene in piece.genes
        )

    def accuracy_of(self, weights: Floats) -> GeneAccuracy:
        predicted = set[ExonChain]()
        for fold, evidence in enumerate(self.evidence):
            exons = evidence.predict(weights.tolist(), self.threads).reshape(-1, 5).tolist()
            for _, gene in itertools.groupby(exons, operator.itemgetter(1)):
                predicted.add(tuple((fold, record, *place) for record, _, *place in gene))
        return self.truth.accuracy_of(predicted)


def _tune_weights(
    validator: _Validator, rng: numpy.random.Generator, progress: Callable[[int], object] | None
) -> Floats:
    """An evolution strategy. F1 has no gradient, and the mean of many good points fits less noise than the best one."""
    centre, steps = numpy.array(list(_WEIGHTS.values())).T
    shares = numpy.log(_POPULATION / 2 + 0.5) - numpy.log(numpy.arange(1, _POPULATION // 2 + 1))
    centres = []
    for generation in range(_GENERATIONS):
        moves = rng.standard_normal((_POPULATION // 2, len(centre))) * steps * 0.96**generation
        population = numpy.vstack([centre + moves, centre - moves])
        best = numpy.argsort([-sum(validator.accuracy_of(weights)) for weights in population], kind="stable")[
            : len(shares)
        ]
        centres.append(centre := shares @ population[best] / shares.sum())
        if progress:
            progress((generation + 1) * _POPULATION)
    mean: Floats = numpy.mean(centres[-_GENERATIONS // 3 :], axis=0)
    return mean


def train_gene_model(
    dna: Sequences,
    annotation: Path,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> TrainedModel:
    """Learns a gene model from DNA whose genes are all annotated.

    The DNA is split in six. Each part is predicted with tables from the others; five parts tune the weights, and the
    sixth gives the accuracy. The model's own tables are then fitted to all six.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    annotation : path
        GFF3, GTF, GenBank or EMBL, with at least 100 whole genes.
    seed : int
    threads : int, optional
    progress : callable, optional
        Is called now and then with the number of sets of weights that have been tried.

    Returns
    -------
    TrainedModel

    Examples
    --------
    >>> import random
    >>> rng, dna = random.Random(1), ""
    >>> with open("genes.gff3", "w") as file:
    ...     for _ in range(100):
    ...         dna += "".join(rng.choices("AATTCG", k=100))
    ...         print("c", ".", "CDS", len(dna) + 1, len(dna) + 156, ".", "+", 0, sep="\\t", file=file)
    ...         dna += "ATG" + "".join(rng.choices(["GCC", "GAG", "CTC", "AAG"], k=50)) + "TAA"
    >>> trained = train_gene_model({"c": dna}, "genes.gff3")
    >>> trained.genes, trained.accuracy.gene > 90
    (100, True)
    """
    rng = numpy.random.default_rng(check_seed(seed))
    threads = thread_count(threads)
    pieces = cut_into_pieces(read_genes(dna, annotation, keep_dna=True, threads=threads), rng)
    whole = sum(gene[0].is_whole for piece in pieces for gene in piece.genes)
    if whole < _FEWEST_GENES or len(pieces) < _FOLDS:
        cause = f"training needs {_FEWEST_GENES} whole genes that lie apart, from ATG to a stop, and it has {whole}"
        raise InputError(cause, str(annotation))
    bases = sum(len(piece.letters) for piece in pieces)
    observed = [observe(piece, len(piece.letters) / bases, rng) for piece in pieces]
    folds = []
    for fold in range(_FOLDS):
        tables = fit_tables([each for at, each in enumerate(observed) if at % _FOLDS != fold])
        held = pieces[fold::_FOLDS]
        folds.append((held, _core.CachedEvidence(tables, [piece.letters for piece in held], threads)))
    weights = _tune_weights(_Validator(folds[1:], threads), rng, progress)
    final = _Validator(folds[:1], threads)
    named = dict(zip(_WEIGHTS, weights.tolist(), strict=True))
    return TrainedModel(
        fit_tables(observed),
        named,
        whole,
        final.accuracy_of(weights),
        len(final.truth.genes),
        paths_among([dna, annotation]),
    )
