"""An ontology, and what can be asked of it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rankseq import _core
from rankseq.breeding.ontology.agreement import Agreement
from rankseq.breeding.ontology.obo import obo_lines, read_terms
from rankseq.breeding.ontology.spelling import likely_typos
from rankseq.breeding.ontology.terms import Term, TermIndex
from rankseq.draw.page import Page
from rankseq.errors import InputError, few, warn_of
from rankseq.io.names import names_a_table
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Ontology(Result):
    """A hierarchy of labels. Its table has a row for each edge, and for each label without a parent.

    A term is found by its ID, or by any spelling of its name or of an exact synonym. An unknown label raises
    `KeyError`. One that fits several terms raises `InputError`, and such terms are listed as "name (ID)".

    Attributes
    ----------
    terms : list of Term
        Each has an `id`, its `labels` and its `synonyms`.
    evidence : str
        What the edges rest on.
    agreement : Agreement or None
        The comparison with a curated ontology, if `ontology_from_table` was given one.

    Examples
    --------
    >>> from rankseq.breeding import build_ontology
    >>> ontology = build_ontology(["angle", "leaf angle", "flag leaf angle"])
    >>> ontology.parents("Flag-leaf angle"), sorted(ontology.ancestors("flag leaf angle"))
    ({'leaf angle'}, ['angle', 'leaf angle'])
    """

    terms: list[Term]
    evidence: str
    files: Sequence[object] = ()
    agreement: Agreement | None = None

    @cached_property
    def _index(self) -> TermIndex:
        return TermIndex(self.terms)

    @cached_property
    def labels(self) -> list[str]:
        """The labels of all terms."""
        return [label for labels in self._index.unique_labels for label in labels]

    @cached_property
    def typos(self) -> list[tuple[str, str]]:
        """Pairs of labels that were kept apart, but may be one."""
        return likely_typos([label for term in self.terms for label in term.labels])

    def __contains__(self, label: object) -> bool:
        """Whether the label means exactly one term."""
        return len(self._index.find(str(label))) == 1

    def term(self, label: str) -> Term:
        """The term that the label means."""
        return self.terms[self._position(label)]

    def name(self, label: str) -> str:
        """The name of the label's term, followed by its ID if another term has that name too."""
        return self._index.unique_labels[self._position(label)][0]

    def parents(self, label: str) -> set[str]:
        """The labels of the terms directly above the label's own."""
        return self._labels_at(self.term(label).parents)

    def ancestors(self, label: str) -> set[str]:
        """The labels of all terms above the label's own."""
        return self._labels_at(self._ancestor_positions(self._position(label)))

    def ancestor_terms(self, label: str) -> list[Term]:
        """All terms above the label's own."""
        return [self.terms[position] for position in sorted(self._ancestor_positions(self._position(label)))]

    def why(self, label: str, parent: str) -> str:
        """The evidence for the edge from a label to one of its parents."""
        return self.term(label).parents[self._position(parent)]

    def note_ambiguous(self, labels: Iterable[object]) -> set[object]:
        """Those of the labels that fit several terms. A warning names them, with the IDs to use instead."""
        ambiguous = {label: self._candidates(str(label)) for label in labels if len(self._index.find(str(label))) > 1}
        if ambiguous:
            listed = few([f"{label} ({ids})" for label, ids in ambiguous.items()])
            warn_of([f"{len(ambiguous):,} label(s) fit several terms and were matched to none. Use an ID: {listed}"])
        return set(ambiguous)

    def _candidates(self, label: str) -> str:
        return " or ".join(sorted(self.terms[position].id for position in self._index.find(label)))

    def _position(self, label: str) -> int:
        found = self._index.find(str(label))
        if not found:
            raise KeyError(label)
        if len(found) > 1:
            raise InputError(f"{label!r} fits several terms. Use an ID: {self._candidates(label)}", self.evidence)
        return next(iter(found))

    def _labels_at(self, positions: Iterable[int]) -> set[str]:
        return {label for position in positions for label in self._index.unique_labels[position]}

    def _ancestor_positions(self, position: int) -> set[int]:
        found: set[int] = set()
        waiting = [position]
        while waiting:
            new = self.terms[waiting.pop()].parents.keys() - found
            waiting += new
            found |= new
        return found

    def compare(self, curated: Ontology | Path) -> Agreement:
        """Scores the ancestors against those of a curated ontology, or of an OBO file."""
        reference = as_ontology(curated)
        reference.note_ambiguous(self.labels)
        mapped = {label: reference._position(label) for label in self.labels if label in reference}
        present = set(mapped.values())
        theirs = {(term, above) for term in present for above in reference._ancestor_positions(term) & present}
        ours = {
            (term, mapped[above]) for label, term in mapped.items() for above in self.ancestors(label) & mapped.keys()
        }
        return Agreement(
            precision=_share(len(ours & theirs), len(ours)),
            recall=_share(len(ours & theirs), len(theirs)),
            chance=_share(len(theirs), len(present) * (len(present) - 1)),
            mapped={label: reference.terms[position].id for label, position in mapped.items()},
            unmapped=[label for label in self.labels if label not in mapped],
            files=[*self.files, *reference.files],
        )

    def to_columns(self) -> Columns:
        labels = self._index.unique_labels
        rows = []
        for term, own in zip(self.terms, labels, strict=True):
            edges = [(labels[parent][0], why) for parent, why in term.parents.items()] or [("", "")]
            rows += [(label, *edge) for label in own for edge in edges]
        return columns_of_rows(("label", "parent", "why"), rows)

    def write(self, destination: Destination) -> None:
        """Writes OBO or, if the suffix is a table's, the table."""
        if names_a_table(destination):
            return super().write(destination)
        with open_output(destination, self.files) as file:
            file.writelines(f"{line}\n".encode() for line in obo_lines(self.terms))

    def describe(self) -> str:
        labels = sum(len(term.labels) for term in self.terms)
        edges = sum(len(term.parents) for term in self.terms)
        roots = sum(not term.parents for term in self.terms)
        summary = (
            f"{labels:,} labels in {len(self.terms):,} terms, with {edges:,} edges from {self.evidence}; "
            f"{roots:,} terms have no parent"
        )
        return f"{summary}\n{self.agreement.describe()}" if self.agreement else summary

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.hierarchy import paint_hierarchy

        names = [" = ".join(labels) for labels in self._index.unique_labels]
        paint_hierarchy(figure, names, [list(term.parents) for term in self.terms])

    def page(self) -> Page:
        import pandas

        edges = self.to_frame().query("parent != ''")
        effects = f"{len(self.labels):,} effects"
        if len(edges):
            answer = f"{edges.label.nunique():,} of {effects} are a kind of another, judging by {self.evidence}."
        else:
            answer = f"No hierarchy was found among {effects}."
        caption = "Each effect is listed under the broader effect that it is a kind of."
        details = [self.agreement.describe()] if self.agreement else []
        typos = pandas.DataFrame(self.typos, columns=["label", "similar label"])
        tables = {"Why each effect is under its parent": edges, "Possible typos": typos}
        return Page("Ontology", answer, self.paint, caption, details, tables)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def read_obo(path: Path) -> Ontology:
    """Reads an ontology in the OBO format.

    Parameters
    ----------
    path : path
        The file, which may be compressed.

    Returns
    -------
    Ontology
        The terms that are not obsolete, with their exact synonyms and their `is_a` edges.

    Examples
    --------
    >>> from rankseq.breeding import build_ontology
    >>> build_ontology(["height", "stem height"]).write("effects.obo")
    >>> read_obo("effects.obo").parents("EFFECT:0000002")
    {'height'}
    """
    source = _core.Source(path)
    return Ontology(read_terms(source), source.name, [path])


def as_ontology(ontology: Ontology | Path) -> Ontology:
    return ontology if isinstance(ontology, Ontology) else read_obo(ontology)
