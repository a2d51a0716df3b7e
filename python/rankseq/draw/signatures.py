"""Drawings of actuators."""

from __future__ import annotations

import pandas
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankseq.draw import label

_MOST_COLUMNS = 30


def paint_signatures(figure: Figure, signatures: pandas.DataFrame, matches: pandas.DataFrame) -> None:
    """What each does to the traits, beside how it goes with the known factors. A dot marks a match beyond chance."""
    if signatures.empty:
        figure.set_size_inches(9, 1)
        figure.text(0.5, 0.5, "There is no actuator to draw.", ha="center")
        return
    tables = [signatures.loc[:, signatures.columns.isin(signatures.abs().max().nlargest(_MOST_COLUMNS).index)]]
    if len(matches):
        factors = matches.factor.drop_duplicates()[:_MOST_COLUMNS]
        tables.append(
            matches.pivot(index="of", columns="factor", values="r")
            .reindex(index=signatures.index, columns=factors)
            .astype(float)
        )
    widths = [0.3 * table.shape[1] + 1.5 for table in tables]
    figure.set_size_inches(sum(widths) + 1, 0.24 * len(signatures) + 2)
    panels = figure.subplots(1, len(tables), width_ratios=widths, squeeze=False, sharey=True)[0]
    _heat(figure, panels[0], tables[0], float(tables[0].abs().to_numpy().max()), "shift, in standard deviations")
    if len(matches):
        _heat(figure, panels[1], tables[1], 1, "correlation with a known factor")
        found = matches[matches.significant & matches.factor.isin(tables[1].columns)]
        places = (
            tables[1].columns.get_indexer(pandas.Index(found.factor)),
            signatures.index.get_indexer(pandas.Index(found.of)),
        )
        panels[1].scatter(*places, 18, "white", edgecolors="black")


def _heat(figure: Figure, axes: Axes, table: pandas.DataFrame, limit: float, title: str) -> None:
    image = axes.imshow(table, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
    axes.set_xticks(
        range(table.shape[1]),
        [label(name, 24) for name in table.columns],
        rotation=60,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(table)), list(table.index))
    figure.colorbar(image, ax=axes, label=title, location="top", aspect=25)
