"""An ontology, and what can be asked of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rankseq.breeding.ontology.spelling import likely_typos, spelling_key
from rankseq.draw.page import Page
from rankseq.io.names import names_a_table
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path, is_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Term:
    """One class. Its first label names it."""

    id: str
    labels: list[str]
    #: Other spellings of those, or the synonyms that a curated ontology lists.
    synonyms: list[str] = field(default_factory=list)
    #: By the number of each parent, why it is one.
    parents: dict[int, str] = field(default_factory=dict)


class Agreement(NamedTuple):
    """Over the pairs of a label and one of its ancestors, among the labels that a curated ontology has too."""

    precision: float
    recall: float
    #: The precision of pairs drawn at random.
    chance: float
    #: Each of those labels, with its curated term's ID.
    mapped: dict[str, str]
    unmapped: list[str]

    def describe(self) -> str:
        found = f"{len(self.mapped):,} of {len(self.mapped) + len(self.unmapped):,} labels are in the curated ontology"
        return f"{found}; precision {self.precision:.2f} (chance {self.chance:.3f}), recall {self.recall:.2f}"


@dataclass(frozen=True, repr=False)
class Ontology(Result):
    """Any spelling of a label finds it. As a table, it has a row for each edge, and for each label without a parent."""

    columns: ClassVar = ("label", "parent", "why")

    terms: list[Term]
    #: What its edges rest on.
    evidence: str
    files: list[object] = field(default_factory=list)

    @cached_property
    def labels(self) -> list[str]:
        return [label for term in self.terms for label in term.labels]

    @cached_property
    def _numbers(self) -> dict[str, int | None]:
        numbers: dict[str, int | None] = {}
        # A name beats a synonym, and a synonym that two terms share finds neither.
        for number, term in enumerate(self.terms):
            for key in map(spelling_key, term.synonyms):
                numbers[key] = number if numbers.get(key, number) == number else None
        numbers |= {spelling_key(term.id): number for number, term in enumerate(self.terms)}
        return numbers | {spelling_key(label): at for at, term in enumerate(self.terms) for label in term.labels}

    def __contains__(self, label: str) -> bool:
        return self._numbers.get(spelling_key(str(label))) is not None

    def _number(self, label: str) -> int:
        if (number := self._numbers.get(spelling_key(str(label)))) is None:
            raise KeyError(label)
        return number

    def term(self, label: str) -> Term:
        return self.terms[self._number(label)]

    def _above(self, number: int) -> set[int]:
        found, waiting = set[int](), [number]
        while waiting:
            waiting += (new := self.terms[waiting.pop()].parents.keys() - found)
            found |= new
        return found

    def parents(self, label: str) -> set[str]:
        return {label for parent in self.term(label).parents for label in self.terms[parent].labels}

    def ancestors(self, label: str) -> set[str]:
        """The labels of all classes above its own."""
        return {label for above in self._above(self._number(label)) for label in self.terms[above].labels}

    def why(self, label: str, parent: str) -> str:
        """The evidence for a direct edge."""
        return self.term(label).parents[self._number(parent)]

    @cached_property
    def typos(self) -> list[tuple[str, str]]:
        """Labels that were kept apart, but may be one."""
        return likely_typos(self.labels)

    def compare(self, curated: Ontology | Path) -> Agreement:
        """Maps the labels onto a curated ontology, or an OBO file, by ID, name and exact synonym."""
        from rankseq.breeding.ontology.obo import read_obo

        reference = read_obo(curated) if is_path(curated) else curated
        assert isinstance(reference, Ontology)
        mapped = {label: reference._number(label) for label in self.labels if label in reference}
        present = set(mapped.values())
        true = {(number, above) for number in present for above in reference._above(number) & present}
        ours = {
            (number, mapped[above])
            for label, number in mapped.items()
            for above in self.ancestors(label) & mapped.keys()
        }
        right, possible = len(ours & true), len(present) * (len(present) - 1)
        ids = {label: reference.terms[number].id for label, number in mapped.items()}
        precision, recall, chance = (
            part / whole if whole else float("nan")
            for part, whole in ((right, len(ours)), (right, len(true)), (len(true), possible))
        )
        return Agreement(precision, recall, chance, ids, [label for label in self.labels if label not in mapped])

    def rows(self) -> Iterator[tuple[str, str, str]]:
        for term in self.terms:
            edges = [(self.terms[parent].labels[0], why) for parent, why in term.parents.items()] or [("", "")]
            yield from ((label, *edge) for label in term.labels for edge in edges)

    def write(self, destination: Destination) -> None:
        """OBO or, by the suffix, a table."""
        from rankseq.breeding.ontology.obo import obo_lines

        if names_a_table(destination):
            return super().write(destination)
        with open_output(destination, self.files) as file:
            file.writelines(f"{line}\n".encode() for line in obo_lines(self))

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.hierarchy import paint_hierarchy

        paint_hierarchy(
            figure, [" = ".join(term.labels) for term in self.terms], [list(term.parents) for term in self.terms]
        )

    def describe(self) -> str:
        edges, alone = sum(len(term.parents) for term in self.terms), sum(not term.parents for term in self.terms)
        classes = f"{len(self.labels):,} labels in {len(self.terms):,} classes"
        return f"{classes}, with {edges:,} edges from {self.evidence}; {alone:,} classes have no parent"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())

    def page(self) -> Page:
        import pandas

        edges = self.to_frame().query("parent != ''")
        effects = f"{len(self.labels):,} effects"
        if len(edges):
            answer = f"{edges.label.nunique():,} of {effects} are a kind of another, by {self.evidence}."
        else:
            answer = f"No hierarchy was found among {effects}."
        typos = pandas.DataFrame(self.typos, columns=["label", "like"])
        caption = "An effect stands under the one that it is a kind of."
        return Page(
            "Ontology", answer, self.paint, caption, tables={"Why each edge is there": edges, "Perhaps typos": typos}
        )
