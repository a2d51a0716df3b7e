"""Giving each item of a training set its label."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.strings import Strings
from rankseq.retrieve.space import Items, ItemsLike, read_items

#: By name, as a mapping or a Series indexed by name; or in order, as a list or an array.
Labels: TypeAlias = Mapping[str, Hashable] | Iterable[Hashable]


def labelled_items(training: ItemsLike, labels: Labels, what: str = "the training set") -> tuple[Items, list[Hashable]]:
    """The items that have a label, and their labels."""
    items = read_items(training, what)
    names = items.names()
    given = _in_order(labels, items, names)
    if len(given) != len(names):
        raise InputError(f"{len(names):,} items have {len(given):,} labels", items.label)
    # NaN differs from itself, and pandas' NA gives no Boolean at all.
    missing = [label is None or (label != label) is not False for label in given]
    if all(missing):
        raise InputError(f"no item has a label{f', such as {names[0]}' if names else ''}", items.label)
    if any(missing):
        unlabelled = list(itertools.compress(names, missing))
        warn_of([f"{items.label}: left out {len(unlabelled):,} without a label: {few(unlabelled)}"])
    kept = [at for at, is_missing in enumerate(missing) if not is_missing]
    return items.take(kept), [given[at] for at in kept]


def _in_order(labels: Labels, items: Items, names: list[str]) -> list[Hashable]:
    if isinstance(labels, str):
        raise UsageError("the labels are a mapping from names or a list, not a path")
    if isinstance(labels, Mapping):
        by_name = {str(name): label for name, label in labels.items()}
        return [by_name.get(name) for name in names]
    if hasattr(labels, "items") and all(isinstance(name, str) for name, _ in labels.items()):
        by_name = dict(labels.items())
        # Bare strings have no names for a Series' index to refer to, unless it lists the strings themselves.
        is_bare = isinstance(items, Strings) and not items.texts.has_names()
        if not is_bare or not by_name.keys().isdisjoint(names):
            return [by_name.get(name) for name in names]
    # NumPy's scalars become Python's.
    return [label.item() if hasattr(label, "item") else label for label in labels]
