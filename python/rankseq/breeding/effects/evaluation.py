"""Cross-validates the prediction of labels, with and without homologues to learn from."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Booleans, Floats, Indices, Values
from rankseq.breeding.effects.labels import LabelledSequences, LabelsLike, training_set
from rankseq.breeding.effects.model import EffectModel
from rankseq.breeding.effects.representations import dna_bit_scores
from rankseq.breeding.effects.stacking import families
from rankseq.distance.homology import Homologues
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.sequences import is_dna
from rankseq.io.strings import StringsLike
from rankseq.settings import check_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The thresholds of the CAFA challenges.
_FMAX_THRESHOLDS = numpy.arange(0.01, 1, 0.01)
#: Probabilities that agree to this many decimals are ties.
_TIE_DECIMALS = 6


def fmax(truth: Booleans, probabilities: Floats) -> float:
    """As in CAFA: the best F1 over all thresholds, with precision and recall averaged over the labelled sequences."""
    labelled = truth.any(axis=1)
    truth = truth[labelled]
    probabilities = probabilities[labelled]
    best = 0.0
    for threshold in _FMAX_THRESHOLDS:
        called = probabilities >= threshold
        right = (called & truth).sum(axis=1)
        calls = called.sum(axis=1)
        if right.any():
            precision = (right[calls > 0] / calls[calls > 0]).mean()
            recall = (right / truth.sum(axis=1)).mean()
            best = max(best, 2 * precision * recall / (precision + recall))
    return best


def macro_auroc(truth: Booleans, probabilities: Floats) -> float:
    """By the Mann-Whitney statistic, averaged over the labels that some sequences have and some lack."""
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    ranks = pandas.DataFrame(probabilities.round(_TIE_DECIMALS)).rank().to_numpy()
    wins = (ranks * truth).sum(axis=0) - positives * (positives + 1) / 2
    return float(pandas.Series(wins[pairs > 0] / pairs[pairs > 0]).mean())


@dataclass(frozen=True, repr=False)
class EffectEvaluation(Result):
    """The result of `evaluate_effects`. Its table scores the model, and the labels' frequencies as a baseline.

    Attributes
    ----------
    truth : DataFrame
        Sequences by labels.
    folds : dict of str to ndarray
        For each kind of folds, each sequence's fold.
    probabilities : dict of str to ndarray
        For each kind of folds, each sequence's probabilities while it was left out.

    Examples
    --------
    >>> truth = pandas.DataFrame({"drought": [True, False, True, False]})
    >>> guesses = numpy.array([[0.9], [0.2], [0.8], [0.1]])
    >>> EffectEvaluation(truth, {"random": numpy.array([0, 0, 1, 1])}, {"random": guesses}).to_frame()
        folds        predictor  fmax  auroc  brier
    0  random          rankseq   1.0    1.0  0.025
    1  random  label frequency   1.0    0.5  0.250
    """

    digits: ClassVar = 3

    truth: pandas.DataFrame
    folds: Mapping[str, Values]
    probabilities: Mapping[str, Floats]
    files: Sequence[object] = ()

    @cached_property
    def _scores(self) -> pandas.DataFrame:
        truth = self.truth.to_numpy()
        rows = []
        for kind, fold_of in self.folds.items():
            folds = [fold_of == fold for fold in numpy.unique(fold_of)]
            frequencies = numpy.empty(truth.shape)
            for held_out in folds:
                frequencies[held_out] = truth[~held_out].mean(axis=0)
            for predictor, probabilities in (("rankseq", self.probabilities[kind]), ("label frequency", frequencies)):
                auroc = pandas.Series([macro_auroc(truth[fold], probabilities[fold]) for fold in folds]).mean()
                brier = ((truth - probabilities) ** 2).mean()
                rows.append((kind, predictor, fmax(truth, probabilities), auroc, brier))
        return pandas.DataFrame(rows, columns=["folds", "predictor", "fmax", "auroc", "brier"])

    def to_columns(self) -> Columns:
        return columns_of_frame(self._scores)

    def describe(self) -> str:
        scores = self._scores.set_index(["folds", "predictor"]).fmax
        parts = (
            f"{scores[kind, 'rankseq']:.3f} on {kind} folds (label frequency {scores[kind, 'label frequency']:.3f})"
            for kind in self.folds
        )
        return f"Fmax over {self.truth.shape[1]:,} labels is {' and '.join(parts)}"

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.predictions import paint_calibration

        paint_calibration(figure, self.truth.to_numpy(), self.probabilities)

    def page(self) -> Page:
        caption = "Points on the diagonal mean that the probabilities are right: 30% comes true 3 times in 10."
        details = [
            "Random folds show what to expect for genes that have relatives among the known ones.",
            "Homology folds leave out whole families, and show what to expect for genes of new families.",
            "Fmax is the best balance of precision and recall, from 0 to 1. An AUROC of 0.5 is chance.",
            "The Brier score is the mean squared error of the probabilities, so lower is better.",
        ]
        return Page("Prediction", sentence(self.describe()), self.paint, caption, details, {"Scores": self.to_frame()})


def evaluate_effects(
    X: StringsLike,
    y: LabelsLike,
    classifier: EffectModel | None = None,
    *,
    folds: int | Mapping[str, ArrayLike] = 5,
    seed: int = 0,
) -> EffectEvaluation:
    """Cross-validates the prediction of labels from sequences.

    Random folds show what to expect for sequences that have relatives among the known ones. Homology folds keep each
    family whole, and show what to expect for new families.

    Parameters
    ----------
    X, y
        The sequences and their labels, as for `EffectClassifier.fit`.
    classifier : EffectClassifier, optional
        Its parameters are used, and it is not changed.
    folds : int or mapping
        The number of folds of both kinds. Or folds of your own: for each name, the fold of each labelled sequence.
    seed : int
        For the random folds.

    Returns
    -------
    EffectEvaluation
        Fmax, AUROC and the Brier score for each kind of folds, beside those of the labels' frequencies.

    Examples
    --------
    >>> import random
    >>> rng = random.Random(0)
    >>> genes = ["".join(rng.choices("ACGT", k=200)) for _ in range(10)]
    >>> result = evaluate_effects(genes * 4, ["drought", "heat"] * 20)
    >>> result.to_frame().set_index(["folds", "predictor"]).auroc["random"].to_dict()
    {'rankseq': 1.0, 'label frequency': 0.5}
    """
    classifier = classifier or EffectModel()
    return evaluate_labelled(training_set(X, y, classifier.ontology), classifier, folds, seed)


def evaluate_labelled(
    data: LabelledSequences, classifier: EffectModel, folds: int | Mapping[str, ArrayLike], seed: int
) -> EffectEvaluation:
    # Each label is scored on its own, so the probabilities are not scaled to a sum of 1.
    data = replace(data, is_single_label=False)
    sequences = data.strings.to_list()
    # The bit score of two proteins depends on no third, so all folds can share one search.
    scorer = None if is_dna(sequences) else Homologues(sequences, classifier.threads).bits
    splits: dict[str, Values]
    if isinstance(folds, Mapping):
        splits = {kind: numpy.asarray(fold_of) for kind, fold_of in folds.items()}
        if not splits or any(split.shape != (len(sequences),) or len(set(split)) < 2 for split in splits.values()):
            raise UsageError(f"give a fold for each of the {len(sequences):,} labelled sequences, and at least 2 folds")
    else:
        if not 2 <= folds <= len(sequences) // 2:
            raise UsageError(f"there must be from 2 to {len(sequences) // 2} folds")
        bit_scores = (
            scorer(sequences, sequences) if scorer else dna_bit_scores(sequences, sequences, classifier.threads)
        )
        by_homology = _balanced_folds(families(bit_scores), folds)
        if len(sequences) - numpy.bincount(by_homology).max() < 2:
            cause = "all the sequences are one family, so none can be left out with its homologues"
            raise InputError(cause, data.strings.label)
        at_random = numpy.random.default_rng(check_seed(seed)).permutation(len(sequences)) % folds
        splits = {"random": at_random, "homology": by_homology}

    probabilities = {kind: numpy.zeros(data.labels.shape) for kind in splits}
    for kind, fold_of in splits.items():
        for held_out in (fold_of == fold for fold in numpy.unique(fold_of)):
            model = copy.copy(classifier).fit_labelled(data.take(~held_out), scorer)
            batches = model.predict_batches(data.take(held_out).strings.to_list(), scorer)
            probabilities[kind][held_out] = numpy.vstack([batch for batch, _ in batches])
    return EffectEvaluation(data.labels.set_axis(data.strings.names()), splits, probabilities, [data.strings.file])


def _balanced_folds(family_of: Indices, count: int) -> Indices:
    """Each sequence's fold. From the largest down, each family goes to the fold that is emptiest."""
    sizes = numpy.bincount(family_of)
    fold_of = numpy.zeros(len(sizes), numpy.int64)
    filled = numpy.zeros(count)
    for family in (-sizes).argsort(kind="stable"):
        fold_of[family] = filled.argmin()
        filled[fold_of[family]] += sizes[family]
    return fold_of[family_of]
