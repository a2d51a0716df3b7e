"""Joins sequences with their labels, and gives them those labels' ancestors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy
import pandas

from rankseq.breeding.ontology import Ontology, read_obo
from rankseq.breeding.ontology.spelling import unique_labels
from rankseq.errors import InputError, few, warn_of
from rankseq.io.sequences import Path
from rankseq.io.strings import Strings, StringsLike, read_strings
from rankseq.io.table import check_distinct, join_by_name

MOST_SEQUENCES = 15_000


def labelled(
    X: StringsLike, y: Any, ontology: Ontology | Path | None
) -> tuple[Strings, pandas.DataFrame, list[list[int]]]:
    """The sequences that have a row of labels; those rows, with every ancestor set; and each label's ancestors."""
    strings, is_matrix = read_strings(X, "the sequences"), getattr(y, "ndim", 1) == 2
    y = pandas.Series(y, dtype=object) if isinstance(y, Mapping) else y
    table = pandas.DataFrame(y).astype(bool) if is_matrix else _indicators(y)
    has_names = isinstance(y, pandas.Series | pandas.DataFrame) and y.index.dtype.kind not in "iu"
    if has_names and (strings.texts.has_names() or len(table) != len(strings)):
        check_distinct(strings.names(), "sequences", strings.label)
        places = join_by_name(strings.names(), map(str, y.index), "labels", strings.label)
        strings, table = strings.take(numpy.flatnonzero(places >= 0).tolist()), table.iloc[places[places >= 0]]
        table = table if is_matrix else table.loc[:, table.any()]
    if len(table) != len(strings) or not 2 <= len(strings) <= MOST_SEQUENCES or not table.any(axis=None):
        found = f"there are {len(strings):,} sequences and {len(table):,} rows of labels"
        raise InputError(f"{found}. Each of 2 to {MOST_SEQUENCES:,} sequences needs one, and some need a label")
    if ontology is None:
        return strings.fold(), table, [[] for _ in table]
    return strings.fold(), *_with_ancestors(
        table, ontology if isinstance(ontology, Ontology) else read_obo(ontology), not is_matrix
    )


def _indicators(rows: Iterable[Any]) -> pandas.DataFrame:
    sets = [
        list(own) if isinstance(own, Iterable) and not isinstance(own, str) else [own] * pandas.notna(own)
        for own in rows
    ]
    standing = unique_labels(label for own in sets for label in own if isinstance(label, str))
    place = {
        label: at for at, label in enumerate(sorted({standing.get(label, label) for own in sets for label in own}))
    }
    matrix = numpy.zeros((len(sets), len(place)), bool)
    for row, own in enumerate(sets):
        matrix[row, [place[standing.get(label, label)] for label in own]] = True
    return pandas.DataFrame(matrix, columns=list(place))


def _with_ancestors(table: pandas.DataFrame, ontology: Ontology, add: bool) -> tuple[pandas.DataFrame, list[list[int]]]:
    """With `add`, an ancestor that is not a column becomes one."""
    labels: list[Any] = list(table.columns)
    unknown = [label for label in labels if label not in ontology]
    warn_of([f"{len(unknown):,} label(s) are not in the ontology: {few(unknown)}"] if unknown else [])

    def above(label: Any) -> set[str]:
        return {ontology.term(name).id for name in ontology.ancestors(label)} if label in ontology else set()

    place = {ontology.term(label).id: at for at, label in enumerate(labels) if label in ontology}
    by_id = all(labels[at] == id for id, at in place.items())
    for id in sorted(set().union(*map(above, labels)) - place.keys()) if add else ():
        place[id] = len(labels)
        labels.append(id if by_id else ontology.term(id).labels[0])
    ancestors = [sorted(place[id] for id in above(label) & place.keys()) for label in labels]
    matrix = numpy.pad(table.to_numpy(bool), ((0, 0), (0, len(labels) - table.shape[1])))
    for at, own in enumerate(ancestors):
        matrix[:, own] |= matrix[:, [at]]
    return pandas.DataFrame(matrix, columns=labels), ancestors
