"""Cross-validation of a trait's predictions, beside the mean."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.breeding.traits.kinship import Panel, Relations
from rankseq.breeding.traits.model import Kernel, TraitModel
from rankseq.breeding.traits.records import FEWEST_LINES, Records, genotypes_for, note_confounding
from rankseq.draw.page import Page
from rankseq.errors import InputError, InputWarning, UsageError
from rankseq.io.genotypes import GenotypesLike
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.table import join_by_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class TraitEvaluation(Result):
    """For each environment: Pearson's r, averaged over folds, and the error beside that of predicting the mean."""

    columns: ClassVar = ("environment", "records", "r", "rmse", "rmse_of_the_mean")
    digits: ClassVar = 4

    trait: str
    #: For each record: its line, environment and fold, what was observed and predicted, and the training mean.
    predictions: pandas.DataFrame
    files: list[object]

    def rows(self) -> Iterator[tuple[object, ...]]:
        for environment, part in self.predictions.groupby("environment", sort=False):
            varied = (
                fold for _, fold in part.groupby("fold") if fold.observed.nunique() > 2 and fold.predicted.nunique() > 1
            )
            r = pandas.Series([fold.observed.corr(fold.predicted) for fold in varied], dtype=float).mean()
            yield (
                environment,
                len(part),
                r,
                *(float(((part.observed - part[guess]) ** 2).mean() ** 0.5) for guess in ("predicted", "mean")),
            )

    @property
    def r(self) -> float:
        return float(self.to_frame().r.mean())

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.predictions import paint_observed

        paint_observed(figure, self.predictions, self.trait)

    def describe(self) -> str:
        ours, trivial = self.to_frame()[["rmse", "rmse_of_the_mean"]].mean()
        found = f"for lines that the model has not seen, {self.trait} is predicted with r = {self.r:.3f}"
        return f"{found} and an error of {ours:.4g}; their mean alone has r = 0 and an error of {trivial:.4g}"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())

    def page(self) -> Page:
        answer = f"For new lines, {self.trait} is predicted with a correlation of {self.r:.2f}."
        caption = "Each point is a record of a line that the model had not seen. The line is a perfect prediction."
        return Page("Prediction", answer, self.paint, caption, [self.describe()], {"Environments": self.to_frame()})


def evaluate_trait(
    X: GenotypesLike,
    y: ArrayLike,
    environments: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    *,
    kernel: Kernel = "auto",
    folds: int | Mapping[str, Any] = 5,
    seed: int = 0,
) -> TraitEvaluation:
    """Leaves out whole lines. The arguments are those of `TraitPredictor`; `folds` is their number, or each line's."""
    if kernel not in ("auto", "gblup", "rkhs") or numpy.ndim(y) != 1:
        raise UsageError("an evaluation is of one trait, with the kernel auto, gblup or rkhs")
    genotypes = genotypes_for(X, y)
    records = Records.join(genotypes.lines, len(genotypes), y, environments, blocks)
    names = genotypes.lines or [str(row) for row in range(len(genotypes))]
    whole, (places, numbers, block_numbers) = Panel.of(genotypes).among_themselves(), records.levels()
    lines = whole.twins()[records.rows]
    if isinstance(folds, int):
        if folds < 2:
            raise UsageError("there must be at least 2 folds")
        fold_of = numpy.random.default_rng(seed).permutation(len(set(lines)))[pandas.factorize(lines)[0]] % folds
    else:
        given = dict(folds.items())
        found = join_by_name([names[row] for row in records.rows], map(str, given), "a fold", "the phenotypes")
        fold_of = numpy.where(found < 0, -1, pandas.factorize(numpy.array(list(given.values())))[0][found])
    if block_numbers is not None:
        note_confounding(whole.products, records.rows, numbers, block_numbers)
    table = pandas.DataFrame(
        {"line": numpy.array(names)[records.rows], "environment": numpy.array(places)[numbers], "fold": fold_of}
    )
    table = table.assign(observed=records.values[:, 0], predicted=numpy.nan, mean=numpy.nan)
    for fold in numpy.unique(fold_of[fold_of >= 0]):
        rest, training = fold_of != fold, numpy.unique(records.rows[fold_of != fold])
        if len(training) < FEWEST_LINES:
            raise InputError(f"a fold leaves fewer than {FEWEST_LINES} lines to learn from")
        held = ~rest & numpy.isin(numbers, numbers[rest])

        def relations(rows: Any, columns: Any = training) -> Relations:
            return Relations(whole.products[numpy.ix_(rows, columns)], whole.own[rows], whole.own[columns])

        model, part = TraitModel(kernel, seed), records.take(rest)
        model.flat_ = True
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            model._fit(
                relations(training),
                Records(training.searchsorted(part.rows), part.values, part.environments, part.blocks),
            )
        table.loc[held, "predicted"] = model._predict(
            relations(records.rows[held]), None if environments is None else table.environment[held]
        )
        table.loc[held, "mean"] = table.environment[held].map(table[rest].groupby("environment")["observed"].mean())
    return TraitEvaluation(str(getattr(y, "name", None) or "the trait"), table.dropna(), list(genotypes.files))
