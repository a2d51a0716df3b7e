"""The labels that are predicted for new sequences."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import pandas

from rankseq.draw.page import Page
from rankseq.io.results import Columns, Result, columns_of_frame


@dataclass(frozen=True, repr=False)
class EffectPredictions(Result):
    #: From `EffectClassifier.explain`.
    table: pandas.DataFrame
    files: list[object]

    @property
    def _likely(self) -> pandas.DataFrame:
        return self.table[self.table.probability >= 0.5]

    def to_columns(self) -> Columns:
        return columns_of_frame(self.table)

    def describe(self) -> str:
        share = f"{self._likely.sequence.nunique():,} of {self.table.sequence.nunique():,}"
        return f"{share} sequences have a label that is likelier than not."

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        paint = partial(paint_bars, values=self._likely.label.value_counts().astype(float), title="sequences")
        caption = "How many sequences probably have each label."
        surest = self.table.sort_values("probability", ascending=False, kind="stable")
        return Page("Labels", self.describe(), paint, caption, tables={"Surest first": surest})
