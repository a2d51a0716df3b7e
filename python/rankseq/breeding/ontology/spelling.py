"""Which labels are one, and the words that a label is made of."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from rankseq.retrieve import search

# Punctuation means nothing, except between digits (1.1 is not 11), and as a charge or a sign (Na+, Cl-, <5).
_MEANINGFUL = re.compile(r"[^\W_]|[+<>]|(?<=\w)-$|(?<=\d)([\W_]+)(?=\d)")
#: Words that many names have, and that make none of them narrower.
_GENERIC_WORDS = frozenset({"trait", "related", "plant", "activity"})
#: As in "leaf angle (TO:0000206)".
_TRAILING_ID = re.compile(r" \([A-Za-z]\w*:\S+\)$")
#: Shorter words that differ by a letter, such as DNA and RNA, are different words.
_MIN_TYPO_LETTERS = 5
#: Each label is compared with this many of its nearest.
_TYPO_CANDIDATES = 10


def spelling_key(label: str) -> str:
    """What all spellings of a label have in common.

    >>> [spelling_key(label) for label in (" Drought-tolerance.", "1.1", "Na+")]
    ['droughttolerance', '1.1', 'na+']
    """
    plain = unicodedata.normalize("NFKC", label).casefold().strip()
    return "".join("." if found[1] else found[0] for found in _MEANINGFUL.finditer(plain)) or plain


def preferred_spellings(labels: Iterable[str], key: Callable[[str], str] = spelling_key) -> dict[str, str]:
    """For each spelling, the one that its label goes by: the commonest, and of those the first."""
    chosen: dict[str, str] = {}
    counts = Counter(labels)
    preferred = {label: chosen.setdefault(key(label), label) for label, _ in counts.most_common()}
    return {label: preferred[label] for label in counts}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)*\+?", name.casefold())


def name_features(name: str) -> frozenset[str]:
    """The words of a name. The word before "activity" counts twice: an inhibitor of kinases has no kinase activity.

    >>> sorted(name_features("Plant height trait")), name_features("kinase activity") < name_features("kinase binding")
    (['height'], False)
    """
    words = _words(_TRAILING_ID.sub("", name))
    kinds = {f"{word} activity" for word, following in itertools.pairwise(words) if following == "activity"}
    return frozenset(words) - _GENERIC_WORDS | kinds


def likely_typos(labels: list[str]) -> list[tuple[str, str]]:
    """Pairs that differ by one letter, or by two that are swapped. Differences in numbers or short words are meant."""
    # By their text without digits, and then by their digits. Otherwise all of "trait 1" to "trait 999" would be close.
    by_text: dict[str, dict[str, str]] = {}
    for label in labels:
        key = spelling_key(label)
        if sum(map(str.isalpha, key)) >= _MIN_TYPO_LETTERS:
            by_text.setdefault(re.sub(r"\d", "", key), {})[re.sub(r"\D", "", key)] = label
    if len(by_text) < 2:
        return []
    close = search(list(by_text), list(by_text), k=_TYPO_CANDIDATES, threshold=2).to_columns()
    pairs = []
    for first, second, distance in zip(
        map(str, close["query"]), map(str, close["match"]), close["distance"], strict=True
    ):
        if first < second and (distance == 1 or sorted(first) == sorted(second)):
            others = by_text[second]
            pairs += [(label, others[digits]) for digits, label in by_text[first].items() if digits in others]
    return [pair for pair in pairs if _differ_in_long_words(*pair)]


def _differ_in_long_words(first: str, second: str) -> bool:
    return all(len(word) >= _MIN_TYPO_LETTERS for word in set(_words(first)) ^ set(_words(second)))
