"""New lines, ranked by a predicted trait."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas

from rankseq.draw.page import Page
from rankseq.io.results import Columns, Result, columns_of_frame


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    #: From `TraitPredictor.rank`: best first, and indexed by ID.
    table: pandas.DataFrame
    trait: str
    best: Literal["high", "low"]
    files: list[object]

    def to_columns(self) -> Columns:
        return columns_of_frame(self.table.reset_index())

    def describe(self) -> str:
        first = self.table.iloc[0]
        return (
            f"Of {len(self.table):,} lines, {first.name} has the {self.best}est predicted {self.trait}: "
            f"{first.predicted:.4g} ± {first.standard_error:.2g}."
        )

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        title = f"predicted {self.trait}"
        paint = partial(paint_bars, values=self.table.predicted, title=title, errors=self.table.standard_error)
        caption = "A bar is one standard error. Lines whose bars overlap widely cannot be told apart."
        return Page("Candidates", self.describe(), paint, caption, tables={"Ranking": self.to_frame()})
