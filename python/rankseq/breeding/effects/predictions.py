"""The labels that are predicted for new sequences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas

from rankseq.draw.page import Page, sentence
from rankseq.io.results import Columns, Result, columns_of_frame


@dataclass(frozen=True, repr=False)
class EffectPredictions(Result):
    """The result of `predict_effects` for sequences. Its table has a row for each sequence and each likely label.

    Attributes
    ----------
    table : DataFrame
        As `EffectClassifier.explain` gives it.

    Examples
    --------
    >>> EffectPredictions(pandas.DataFrame({"sequence": ["G1", "G2"], "label": "drought", "probability": [0.9, 0.3]}))
    <EffectPredictions: 1 of 2 sequences have a label that is likelier than not>
    """

    table: pandas.DataFrame
    files: Sequence[object] = ()

    @property
    def _likely(self) -> pandas.DataFrame:
        return self.table[self.table.probability >= 0.5]

    def to_columns(self) -> Columns:
        return columns_of_frame(self.table)

    def describe(self) -> str:
        share = f"{self._likely.sequence.nunique():,} of {self.table.sequence.nunique():,}"
        return f"{share} sequences have a label that is likelier than not"

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        paint = partial(paint_bars, values=self._likely.label.value_counts().astype(float), title="sequences")
        caption = "How many sequences probably have each label."
        details = [
            "The frequency is the share of the training sequences that have the label.",
            "The neighbours are the closest of those, and the classes are protein classes that go with the label.",
        ]
        likeliest = self.table.sort_values("probability", ascending=False, kind="stable")
        return Page("Labels", sentence(self.describe()), paint, caption, details, {"Likeliest first": likeliest})
