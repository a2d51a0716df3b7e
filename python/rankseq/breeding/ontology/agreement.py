"""How well a built ontology agrees with a curated one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rankseq.draw.page import Page, sentence
from rankseq.io.results import Columns, Result


@dataclass(frozen=True, repr=False)
class Agreement(Result):
    """The result of `Ontology.compare`. Its table gives each label's curated term.

    The scores count pairs of a label and one of its ancestors, among the labels that both ontologies have.

    Attributes
    ----------
    precision : float
        The share of our pairs that are curated pairs.
    recall : float
        The share of the curated pairs that we have.
    chance : float
        The precision of pairs that are drawn at random.
    mapped : dict of str to str
        The ID of each label's curated term.
    unmapped : list of str
        The labels that match no curated term, or several.

    Examples
    --------
    >>> from rankseq.breeding import build_ontology
    >>> curated = build_ontology({"height": "a", "stem height": ["a", "b"], "stature": ["a", "c"]})
    >>> agreement = build_ontology(["height", "stem height", "stature"]).compare(curated)
    >>> agreement.precision, agreement.recall
    (1.0, 0.5)
    """

    precision: float
    recall: float
    chance: float
    mapped: dict[str, str]
    unmapped: list[str]
    files: Sequence[object] = ()

    def to_columns(self) -> Columns:
        return {"label": [*self.mapped, *self.unmapped], "term": [*self.mapped.values(), *[""] * len(self.unmapped)]}

    def describe(self) -> str:
        found = f"{len(self.mapped):,} of {len(self.mapped) + len(self.unmapped):,} labels are in the curated ontology"
        return f"{found}; precision {self.precision:.2f} (chance {self.chance:.3f}), recall {self.recall:.2f}"

    def page(self) -> Page:
        details = [
            "Precision is the share of our pairs of a label and an ancestor that the curated ontology has too.",
            "Recall is the share of its pairs that we found.",
        ]
        return Page("Agreement", sentence(self.describe()), details=details, tables={"Curated terms": self.to_frame()})
