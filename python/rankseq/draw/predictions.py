"""Plots of predictions and rankings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy
import pandas

from rankseq.arrays import Booleans, Floats
from rankseq.draw import BLUE, INK, MARK, PALE, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 30
_HISTOGRAM_BINS = 40


def paint_observed(figure: Figure, predictions: pandas.DataFrame, trait: str) -> None:
    """Both less the mean of their environment, which would otherwise flatter the prediction."""
    observed, predicted = (predictions[column] - predictions["mean"] for column in ("observed", "predicted"))
    figure.set_size_inches(6, 5)
    axes = figure.subplots()
    axes.scatter(
        predicted,
        observed,
        9,
        BLUE,
        alpha=max(min(300 / len(observed), 0.8), 0.12),
        linewidths=0,
        rasterized=len(observed) > 1500,
    )
    axes.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    axes.set(xlabel=f"predicted {label(trait)}, less its environment's mean", ylabel="observed, likewise")


def paint_calibration(figure: Figure, truth: Booleans, chances: Mapping[str, Floats]) -> None:
    figure.set_size_inches(6, 5)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=PALE)
    for (kind, predicted), colour in zip(chances.items(), (BLUE, MARK, INK), strict=False):
        bins = pandas.DataFrame({"said": predicted.ravel(), "true": truth.ravel()}).groupby(
            (predicted.ravel() * 9.999).astype(int)
        )
        means = bins.mean()[bins.size() >= 10]
        axes.plot(means["said"], means["true"], "o-", color=colour, label=f"{kind} folds")
    axes.set(xlabel="predicted probability of a label", ylabel="share of those that have it")
    axes.legend(frameon=False)


def paint_histogram(figure: Figure, values: pandas.Series[float], title: str, counted: str) -> None:
    """Small whole numbers get a bar each."""
    figure.set_size_inches(8, 3)
    axes = figure.subplots()
    is_whole = len(values) and not (values % 1).any() and values.max() < _HISTOGRAM_BINS
    edges = [whole - 0.5 for whole in range(int(values.max()) + 2)] if is_whole else _HISTOGRAM_BINS
    axes.hist(values, edges, color=BLUE, rwidth=0.9)
    axes.set(xlabel=label(title, 100), ylabel=counted)


def paint_bars(
    figure: Figure,
    values: pandas.Series[float] | pandas.Series[int],
    title: str,
    errors: pandas.Series[float] | None = None,
) -> None:
    """The first few of a ranking. With `errors`, they are points with bars, since their zero may be far away."""
    shown = values.iloc[:_MOST_BARS]
    figure.set_size_inches(8, 0.22 * len(shown) + 0.9)
    axes = figure.subplots()
    rows = numpy.arange(len(shown))
    if errors is None:
        axes.barh(rows, shown, color=[MARK, *[BLUE] * len(shown)])
    else:
        axes.errorbar(shown, rows, xerr=errors.iloc[:_MOST_BARS], fmt="o", color=BLUE, ecolor=PALE, markersize=4)
    axes.set_yticks(rows, [label(name, 50) for name in shown.index])
    axes.set(ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel=label(title, 100))
    if len(values) > len(shown):
        axes.set_title(f"The first {len(shown)} of {len(values):,}", loc="left", style="italic")
