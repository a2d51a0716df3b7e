"""Giving each item of a training set its label."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.strings import Strings
from rankseq.retrieve.space import Items, ItemsLike, index_names, read_items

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
    # NumPy's scalars become Python's.
    values = labels.values() if isinstance(labels, Mapping) else labels
    given = [label.item() if hasattr(label, "item") else label for label in values]
    keys = list(map(str, labels)) if isinstance(labels, Mapping) else index_names(labels)
    if keys is None or keys == names:
        return given
    by_name: dict[str, Hashable] = {}
    for key, label in zip(keys, given, strict=True):
        if key in by_name and str(by_name[key]) != str(label):
            raise InputError(f"{key} is listed twice, as {by_name[key]} and as {label}", "the labels")
        by_name[key] = label
    if isinstance(items, Strings) and by_name.keys().isdisjoint(names):
        if items.texts.has_names():
            names = items.to_list()
        elif not isinstance(labels, Mapping):
            # Bare strings have no names for the index of a Series to refer to.
            return given
    return [by_name.get(name) for name in names]
