"""Which labels are one, and the words that a label is made of."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from rankseq.retrieve import search

# Punctuation means nothing, except between digits (1.1 is not 11), and as a charge or a sign (Na+, Cl-, <5).
_MEANINGFUL = re.compile(r"[^\W_]|[+<>]|(?<=\w)-$|(?<=\d)([\W_]+)(?=\d)")
_GENERIC = frozenset({"trait", "related", "plant", "activity"})


def spelling_key(label: str) -> str:
    """
    >>> [spelling_key(label) for label in (" Drought-tolerance.", "1.1", "Na+")]
    ['droughttolerance', '1.1', 'na+']
    """
    plain = unicodedata.normalize("NFKC", label).casefold().strip()
    return "".join("." if found[1] else found[0] for found in _MEANINGFUL.finditer(plain)) or plain


def unique_labels(labels: Iterable[str]) -> dict[str, str]:
    """For each spelling, the one that stands for it: the commonest, and of those the first."""
    chosen: dict[str, str] = {}
    counts = Counter(labels)
    standing = {label: chosen.setdefault(spelling_key(label), label) for label, _ in counts.most_common()}
    return {label: standing[label] for label in counts}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)*\+?", name.casefold())


def name_features(name: str) -> frozenset[str]:
    """Its words, and for an activity also what kind it is: a kinase inhibitor activity is no kinase activity.

    >>> sorted(name_features("Plant height trait")), name_features("kinase activity") < name_features("kinase binding")
    (['height'], False)
    """
    words = _words(name)
    kinds = {f"{word} activity" for word, following in itertools.pairwise(words) if following == "activity"}
    return frozenset(words) - _GENERIC | kinds


def likely_typos(labels: list[str]) -> list[tuple[str, str]]:
    """Pairs that differ by one letter, or by two that are swapped. Numbers and short words are no typos."""
    keys = [spelling_key(label) for label in labels]
    plain = [at for at, key in enumerate(keys) if sum(map(str.isalpha, key)) >= 5]
    # Labels that are numbered copies of one text would otherwise all be close to each other.
    stems = list(dict.fromkeys(re.sub(r"\d", "", keys[at]) for at in plain))
    if len(stems) < 2:
        return []
    numbered: dict[str, dict[str, str]] = {}
    for at in plain:
        numbered.setdefault(re.sub(r"\d", "", keys[at]), {})[re.sub(r"\D", "", keys[at])] = labels[at]
    pairs = []
    close = search(stems, stems, k=10, threshold=2)
    for x, y, distance in zip(close.query_names, close.item_names, close.distances, strict=True):
        if x < y and (distance == 1 or sorted(x) == sorted(y)):
            pairs += [(numbered[x][number], numbered[y][number]) for number in numbered[x] if number in numbered[y]]
    return [(a, b) for a, b in pairs if all(len(word) > 4 for word in {*_words(a)} ^ {*_words(b)})]
