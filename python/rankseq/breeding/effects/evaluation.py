"""Cross-validation of labels' predictions, beside their frequencies, with and without homologues to learn from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.breeding.effects.labels import labelled
from rankseq.breeding.effects.model import EffectModel
from rankseq.breeding.effects.representations import Space
from rankseq.breeding.effects.stacking import families
from rankseq.distance.homology import Homologues
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.strings import StringsLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fmax(truth: Array, chances: Array) -> float:
    """CAFA's: the best F1, over thresholds, of precision and recall that are averaged over sequences."""
    truth, chances, best = truth[truth.any(axis=1)], chances[truth.any(axis=1)], 0.0
    for threshold in numpy.arange(0.01, 1, 0.01):
        called = chances >= threshold
        right, calls = (called & truth).sum(axis=1), called.sum(axis=1)
        if right.any():
            precision, recall = (right[calls > 0] / calls[calls > 0]).mean(), (right / truth.sum(axis=1)).mean()
            best = max(best, 2 * precision * recall / (precision + recall))
    return best


def macro_auroc(truth: Array, chances: Array) -> float:
    """Averaged over the labels that some sequences have and some lack."""
    holders = truth.sum(axis=0)
    pairs = holders * (len(truth) - holders)
    wins = (pandas.DataFrame(chances.round(6)).rank().to_numpy() * truth).sum(axis=0) - holders * (holders + 1) / 2
    return float(pandas.Series(wins[pairs > 0] / pairs[pairs > 0]).mean())


@dataclass(frozen=True, repr=False)
class EffectEvaluation(Result):
    columns: ClassVar = ("folds", "predictor", "fmax", "auroc", "brier")
    digits: ClassVar = 3

    #: Sequences by labels.
    truth: pandas.DataFrame
    #: By the kind of folds: each sequence's fold, and its probabilities while it was left out.
    folds: dict[str, Array]
    chances: dict[str, Array]
    files: list[object]

    def rows(self) -> Iterator[tuple[str, str, float, float, float]]:
        truth = self.truth.to_numpy()
        for kind, folds in self.folds.items():
            held = [folds == fold for fold in numpy.unique(folds)]
            frequencies = numpy.sum([numpy.outer(rows, truth[~rows].mean(axis=0)) for rows in held], axis=0)
            for name, chances in (("rankseq", self.chances[kind]), ("label frequency", frequencies)):
                auroc = pandas.Series([macro_auroc(truth[rows], chances[rows]) for rows in held]).mean()
                yield kind, name, fmax(truth, chances), auroc, float(((truth - chances) ** 2).mean())

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.predictions import paint_calibration

        paint_calibration(figure, self.truth.to_numpy(), self.chances)

    def describe(self) -> str:
        scores = self.to_frame().set_index(["folds", "predictor"]).fmax
        parts = (
            f"{scores[kind, 'rankseq']:.3f} on {kind} folds (label frequency {scores[kind, 'label frequency']:.3f})"
            for kind in self.folds
        )
        return f"Fmax over {self.truth.shape[1]:,} labels is {' and '.join(parts)}"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())

    def page(self) -> Page:
        caption = "On the diagonal, a probability means what it says. Homology folds stand for new families."
        details = ["Fmax is the best balance of precision and recall, from 0 to 1. An AUROC of 0.5 is chance."]
        return Page("Prediction", sentence(self.describe()), self.paint, caption, details, {"Scores": self.to_frame()})


class _Fold(EffectModel):
    """The bits of two proteins depend on no third, so all folds share one search."""

    homologues: Callable[[list[str], list[str]], Array]

    def _bits(self, sequences: list[str]) -> Array:
        return super()._bits(sequences) if self.space_.is_dna else self.homologues(sequences, self.space_.sequences)


def evaluate_effects(
    X: StringsLike,
    y: Any,
    classifier: EffectModel | None = None,
    *,
    folds: int | Mapping[str, Any] = 5,
    seed: int = 0,
) -> EffectEvaluation:
    """`X` and `y` are as for `EffectClassifier.fit`. `folds` is their number, or by kind, each sequence's.

    Random folds say what to expect for sequences that have relatives among the known ones. Homology folds keep each
    family whole, and say what to expect for new families.
    """
    classifier = classifier or EffectModel()
    strings, table, ancestors = labelled(X, y, classifier.ontology)
    sequences, truth = strings.to_list(), table.to_numpy(bool)
    homologues = Homologues(sequences, classifier.threads).bits
    if isinstance(folds, int):
        if not 2 <= folds <= len(sequences) // 2:
            raise UsageError(f"there must be from 2 to {len(sequences) // 2} folds")
        space = Space.learn(sequences, [], (), seed, classifier.threads)
        groups = families(
            space.bits(sequences, classifier.threads) if space.is_dna else homologues(sequences, sequences)
        )
        fold_of, filled = numpy.zeros(groups.max() + 1, int), numpy.zeros(folds)
        for group in (-(sizes := numpy.bincount(groups))).argsort(kind="stable"):
            fold_of[group] = filled.argmin()
            filled[fold_of[group]] += sizes[group]
        splits = {
            "random": numpy.random.default_rng(seed).permutation(len(sequences)) % folds,
            "homology": fold_of[groups],
        }
        if len(sequences) - filled.max() < 2:
            raise InputError(
                "all the sequences are one family, so none can be left out with its homologues", strings.label
            )
    else:
        splits = {kind: numpy.asarray(given) for kind, given in folds.items()}
    chances = {kind: numpy.zeros(truth.shape) for kind in splits}
    for kind, split in splits.items():
        for held in (split == fold for fold in numpy.unique(split)):
            model = _Fold(
                None, classifier.representations, classifier.patterns, classifier.random_state, classifier.threads
            )
            model.homologues = homologues
            model.fit(strings.take(numpy.flatnonzero(~held).tolist()), truth[~held])
            model.ancestors_ = ancestors
            chances[kind][held] = model.predict_proba(strings.take(numpy.flatnonzero(held).tolist()))
    return EffectEvaluation(table.set_axis(strings.names()), splits, chances, [strings.file])
