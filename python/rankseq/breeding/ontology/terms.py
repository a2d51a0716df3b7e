"""The terms of an ontology, and which of them a label means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from rankseq.breeding.ontology.spelling import spelling_key


@dataclass
class Term:
    id: str
    #: The first is its name. A built ontology puts all labels with equal features in one term.
    labels: list[str]
    #: Other spellings of those, or the exact synonyms that a curated ontology lists.
    synonyms: list[str] = field(default_factory=list)
    #: By the position of each parent among the terms, why it is one.
    parents: dict[int, str] = field(default_factory=dict)
    #: The IDs of terms that were merged into this one.
    alt_ids: list[str] = field(default_factory=list)

    def qualify(self, label: str) -> str:
        """A form of one of its labels that no other term can have, such as "leaf angle (TO:0000206)"."""
        return f"{label} ({self.id})"


class TermIndex:
    """Finds terms by ID, name or synonym. Only IDs are unique: a trait and a method may have one name."""

    def __init__(self, terms: Sequence[Term]) -> None:
        ids = _positions([[term.id] for term in terms])
        alt_ids = _positions([term.alt_ids for term in terms])
        names = _positions([term.labels for term in terms])
        synonyms = _positions([term.synonyms for term in terms])
        #: Each term's labels. One that another term has too is followed by the ID.
        self.unique_labels = [
            [term.qualify(label) if len(names[label]) > 1 else label for label in term.labels] for term in terms
        ]
        qualified = _positions([[term.qualify(label) for label in term.labels] for term in terms])
        self._exact = [ids, alt_ids, names, qualified]
        self._loose = [_by_spelling(names), _by_spelling(ids), _by_spelling(alt_ids)]
        self._synonyms = synonyms
        self._synonym_keys = _by_spelling(synonyms)

    def find(self, label: str) -> set[int]:
        """The positions of the terms that fit best: an ID beats a name, and a name beats a synonym."""
        key = spelling_key(label)
        tried = [
            *(table.get(label) for table in self._exact),
            *(table.get(key) for table in self._loose),
            self._synonyms.get(label),
            self._synonym_keys.get(key),
        ]
        return next(filter(None, tried), set())


def _positions(texts_by_term: list[list[str]]) -> dict[str, set[int]]:
    positions = defaultdict(set)
    for position, texts in enumerate(texts_by_term):
        for text in texts:
            positions[text].add(position)
    return positions


def _by_spelling(positions: dict[str, set[int]]) -> dict[str, set[int]]:
    merged: dict[str, set[int]] = defaultdict(set)
    for text, found in positions.items():
        merged[spelling_key(text)] |= found
    return merged
