"""Names, by which tables are joined."""

from __future__ import annotations

import collections
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rankseq.errors import InputError, few, warn_of
from rankseq.io.table.words import SUMMARY_ROW

if TYPE_CHECKING:
    import pandas

    from rankseq.arrays import Indices


def as_name(cell: object) -> str:
    """pandas reads the ID 1001 as a number, and as 1001.0 if its column has a gap."""
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def names_in(index: pandas.Index) -> list[str] | None:
    """The names in a pandas index, numbers too. None if it only counts the rows, from 0."""
    only_counts = index.name is None and index.dtype.kind in "iu" and list(index) == list(range(len(index)))
    return None if only_counts else list(map(as_name, index))


def one_spelling(names: Sequence[str]) -> list[str]:
    """Of names that differ only in letter case or in blanks, the commonest stands for all.

    >>> one_spelling(["North", "north ", "North", "South"])
    ['North', 'North', 'North', 'South']
    """
    counts = collections.Counter(names)
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        chosen.setdefault(folded(name), name)
    spelling = {name: chosen[folded(name)] for name in counts}
    return [spelling[name] for name in names]


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_distinct(names: Sequence[str], what: str, label: str) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, count in collections.Counter(names).items() if count > 1]
        raise InputError(f"two {what} are named {few(repeated)}", label)


def join_by_name(names: Iterable[str], known: Iterable[str], what: str, label: str) -> Indices:
    """The place of each name among the `known`, or -1. Those without one are counted and named in a note."""
    import numpy

    names = list(names)
    place_of = {name: place for place, name in enumerate(known)}
    places = numpy.array([place_of.get(name, -1) for name in names], numpy.int64)
    missing = list(dict.fromkeys(name for name in names if name not in place_of))
    if missing and (places < 0).all():
        cause = f"none of its names, such as {few(missing, 3)}, has {what}"
        raise InputError(f"{cause}. Those have names such as {few(list(place_of), 3)}", label)
    warn_of([f"{label}: {len(missing):,} name(s) without {what}: {few(missing)}"] if missing else [])
    return places


def refuse_summary_row(names: Sequence[str], label: str) -> None:
    if len(names) > 1 and SUMMARY_ROW.fullmatch(names[-1].lower()) and names[-1] not in names[:-1]:
        raise InputError(f"{names[-1]!r} looks like a summary of the rows above. Remove it", label, "the last row")
