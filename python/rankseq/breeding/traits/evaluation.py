"""Cross-validates the prediction of a trait, beside predicting its mean."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Indices
from rankseq.breeding.traits.kinship import Panel
from rankseq.breeding.traits.model import TraitModel
from rankseq.breeding.traits.records import MIN_LINES, Records, genotypes_for, note_confounding, trait_name
from rankseq.draw.page import Page
from rankseq.errors import InputError, InputWarning, UsageError
from rankseq.io.genotypes import GenotypesLike
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.table import join_by_name
from rankseq.settings import check_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class TraitEvaluation(Result):
    """The result of `evaluate_trait`. Its table has a row for each environment.

    That gives Pearson's r, averaged over folds, and the root mean squared error, beside that of predicting the mean.

    Attributes
    ----------
    trait : str
        Its name.
    predictions : DataFrame
        For each record: its `line`, `environment` and `fold`, what was `observed` and `predicted`, and the `mean` of
        its environment in training.
    genotype_summary : str
        What was read.

    Examples
    --------
    >>> columns = {"observed": [5, 6, 7], "predicted": [5.5, 6, 6.5], "mean": 6, "environment": "north", "fold": 0}
    >>> TraitEvaluation("yield", pandas.DataFrame(columns)).to_frame().round(2)
      environment  records    r  rmse  rmse_of_the_mean
    0       north        3  1.0  0.41              0.82
    """

    digits: ClassVar = 4

    trait: str
    predictions: pandas.DataFrame
    genotype_summary: str = ""
    files: Sequence[object] = ()

    @cached_property
    def _scores(self) -> pandas.DataFrame:
        rows = []
        for environment, records in self.predictions.groupby("environment", sort=False):
            correlations = [
                fold.observed.corr(fold.predicted)
                for _, fold in records.groupby("fold")
                if fold.observed.nunique() > 2 and fold.predicted.nunique() > 1
            ]
            errors = [((records.observed - records[column]) ** 2).mean() ** 0.5 for column in ("predicted", "mean")]
            rows.append((environment, len(records), pandas.Series(correlations, dtype=float).mean(), *errors))
        return pandas.DataFrame(rows, columns=["environment", "records", "r", "rmse", "rmse_of_the_mean"])

    @property
    def r(self) -> float:
        """The mean over the environments."""
        return float(self._scores.r.mean())

    def to_columns(self) -> Columns:
        return columns_of_frame(self._scores)

    def describe(self) -> str:
        error, error_of_mean = self._scores[["rmse", "rmse_of_the_mean"]].mean()
        return (
            f"for lines that the model has not seen, {self.trait} is predicted with r = {self.r:.3f} and an error of "
            f"{error:.4g}; their mean alone has r = 0 and an error of {error_of_mean:.4g}\n{self.genotype_summary}"
        ).strip()

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.predictions import paint_observed

        paint_observed(figure, self.predictions, self.trait)

    def page(self) -> Page:
        answer = f"For new lines, {self.trait} is predicted with a correlation of {self.r:.2f}."
        caption = "Each point is a record of a line that the model had not seen. On the diagonal, it was exactly right."
        details = self.describe().splitlines()
        return Page("Prediction", answer, self.paint, caption, details, {"Environments": self.to_frame()})


def evaluate_trait(
    X: GenotypesLike,
    y: ArrayLike,
    environments: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    *,
    kernel: Literal["auto", "gblup", "rkhs"] = "auto",
    folds: int | Mapping[str, Hashable] = 5,
    seed: int = 0,
) -> TraitEvaluation:
    """Cross-validates the prediction of a trait. A line is left out with all its records.

    Parameters
    ----------
    X, y, environments, blocks
        As for `TraitPredictor.fit`, with one trait.
    kernel : {"auto", "gblup", "rkhs"}
        As for `TraitPredictor`.
    folds : int or mapping
        The number of random folds, in which identical lines stay together. Or each line's fold, by its name.
    seed : int
        For the folds and the models.

    Returns
    -------
    TraitEvaluation
        The correlation and the error in each environment, and every prediction.

    Examples
    --------
    >>> rng = numpy.random.default_rng(0)
    >>> markers = rng.integers(3, size=(200, 20))
    >>> height = markers @ rng.normal(size=20) + rng.normal(size=200)
    >>> evaluate_trait(markers, height).r > 0.9
    True
    """
    if kernel not in ("auto", "gblup", "rkhs") or numpy.ndim(y) != 1:
        raise UsageError("an evaluation is of one trait, with the kernel auto, gblup or rkhs")
    genotypes = genotypes_for(X, y)
    records = Records.join(genotypes.lines, len(genotypes), y, environments, blocks)
    names = numpy.array(genotypes.lines or [str(row) for row in range(len(genotypes))])[records.lines]
    kinship = Panel.of(genotypes).kinship()
    design = records.design()
    if isinstance(folds, int | numpy.integer):
        fold_of = _random_folds(kinship.duplicates()[records.lines], folds, seed)
    else:
        fold_of = _given_folds(names.tolist(), folds)
    if design.blocks is not None:
        note_confounding(kinship.matrix, records.lines, design.environments, design.blocks)

    environment_of = numpy.array(design.environment_names)[design.environments]
    table = pandas.DataFrame({"line": names, "environment": environment_of, "fold": fold_of})
    table = table.assign(observed=records.values[:, 0], predicted=numpy.nan, mean=numpy.nan)
    for fold in numpy.unique(fold_of[fold_of >= 0]):
        in_training = fold_of != fold
        training = records.take(in_training)
        lines, positions = numpy.unique(training.lines, return_inverse=True)
        if len(lines) < MIN_LINES:
            raise InputError(f"a fold leaves fewer than {MIN_LINES} lines to learn from")
        # Any note has been given for the whole of the data.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            model = TraitModel(kernel, seed).fit_kinship(kinship.take(lines, lines), replace(training, lines=positions))
        tested = ~in_training & numpy.isin(design.environments, design.environments[in_training])
        wanted = None if environments is None else environment_of[tested]
        table.loc[tested, "predicted"] = model.predict_kinship(kinship.take(records.lines[tested], lines), wanted)[:, 0]
        means = table[in_training].groupby("environment")["observed"].mean()
        table.loc[tested, "mean"] = table.environment[tested].map(means)
    return TraitEvaluation(trait_name(y) or "the trait", table.dropna(), genotypes.describe(), genotypes.files)


def _random_folds(lines: Indices, count: int, seed: int) -> Indices:
    """Each record's fold, given its line."""
    if count < 2:
        raise UsageError("there must be at least 2 folds")
    codes, distinct = pandas.factorize(lines)
    return numpy.random.default_rng(check_seed(seed)).permutation(len(distinct))[codes] % count


def _given_folds(names: list[str], folds: Mapping[str, Hashable]) -> Indices:
    """Each record's fold, or -1 if its line has none. Such a line is always in training."""
    # A pandas Series has items, but iterates over its values.
    by_name = {str(name): fold for name, fold in folds.items()}
    positions = join_by_name(names, by_name, "a fold", "the phenotypes")
    return numpy.where(positions < 0, -1, pandas.factorize(numpy.array(list(by_name.values())))[0][positions])
