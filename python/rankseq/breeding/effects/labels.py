"""Joins sequences with their labels, and adds those labels' ancestors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeGuard, TypeVar

import numpy
import pandas

from rankseq.arrays import Booleans, Floats, Indices, Values
from rankseq.breeding.ontology.hierarchy import Ontology, as_ontology
from rankseq.breeding.ontology.spelling import preferred_spellings, spelling_key
from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.labels import refuse_measurements
from rankseq.io.sequences import Path
from rankseq.io.strings import Strings, StringsLike, read_strings
from rankseq.io.table import check_distinct, join_by_name, names_in

#: For each sequence a label or several, in order or by name; or a matrix with a column of 0 and 1 for each label.
LabelsLike: TypeAlias = "Iterable[object] | Mapping[str, object] | pandas.DataFrame | Values"

Scores = TypeVar("Scores", Booleans, Floats)

#: A limit of docs/formats.md. The model inverts a matrix with a row and a column for each.
MAX_SEQUENCES = 15_000


@dataclass(frozen=True)
class LabelledSequences:
    strings: Strings
    #: Sequences by labels, true or false.
    labels: pandas.DataFrame
    #: For each label, the columns of its ancestors.
    ancestors: list[list[int]]
    #: Whether each sequence was given exactly one label, so that labels exclude each other.
    is_single_label: bool
    #: The position of each sequence among those that were given.
    positions: Indices

    def take(self, rows: Booleans) -> LabelledSequences:
        strings = self.strings.take(numpy.flatnonzero(rows).tolist())
        return replace(self, strings=strings, labels=self.labels[rows], positions=self.positions[rows])


def read_sequences(X: StringsLike) -> Strings:
    """As `read_strings`, but a Series or a one-column DataFrame keeps the names in its index."""
    if isinstance(X, pandas.DataFrame) and X.shape[1] == 1:
        X = X.iloc[:, 0]
    if isinstance(X, pandas.Series) and X.index.is_unique and (names := names_in(X.index)):
        X = dict(zip(names, X, strict=True))
    return read_strings(X, "the sequences")


def training_set(
    X: StringsLike, y: LabelsLike, ontology: Ontology | Path | None, are_checked: bool = False
) -> LabelledSequences:
    """The sequences that have a row of labels, with every ancestor of those set too.

    Labels from a table `are_checked` for measurements already.
    """
    y = check_labels(y)
    ontology = None if ontology is None else as_ontology(ontology)
    data = join_labels(X, y, ontology)
    if not 2 <= len(data.strings) <= MAX_SEQUENCES:
        found = f"{len(data.strings):,} sample(s)"
        raise InputError(f"a model needs from 2 to {MAX_SEQUENCES:,} labelled sequences, and got {found}")
    if not data.labels.any(axis=None):
        raise InputError("no sequence has a label")
    if not is_matrix(y) and not are_checked:
        given = pandas.Series(data.labels.columns.repeat(data.labels.sum().tolist()))
        refuse_measurements(given.astype(str), "y", "the labels")
    if ontology is None:
        return data
    labels, ancestors = _ancestor_columns(list(data.labels.columns), ontology, add=not is_matrix(y))
    matrix = numpy.pad(data.labels.to_numpy(bool), ((0, 0), (0, len(labels) - data.labels.shape[1])))
    table = pandas.DataFrame(propagate_up(matrix, ancestors), columns=labels)
    return replace(data, labels=table, ancestors=ancestors, is_single_label=False)


def join_labels(X: StringsLike, y: LabelsLike, ontology: Ontology | None = None) -> LabelledSequences:
    """By name if both have names, and else in order."""
    strings = read_sequences(X)
    rows = [] if is_matrix(y) else list(y.values() if isinstance(y, Mapping) else y)
    table = _from_matrix(y) if is_matrix(y) else _from_rows(rows, ontology)
    names = None
    if isinstance(y, Mapping):
        names = [str(name) for name in y]
    elif isinstance(y, pandas.Series | pandas.DataFrame):
        names = names_in(y.index)

    positions = numpy.arange(len(strings))
    if names is not None and names != strings.names() and (strings.texts.has_names() or len(table) != len(strings)):
        check_distinct(strings.names(), "sequences", strings.label)
        check_distinct(names, "rows", "the labels")
        places = join_by_name(strings.names(), names, "labels", strings.label)
        positions = numpy.flatnonzero(places >= 0)
        strings = strings.take(positions.tolist())
        table = table.iloc[places[positions]]
        if not is_matrix(y):
            table = table.loc[:, table.any()]
    if len(table) != len(strings):
        raise InputError(f"{len(strings):,} sequences and {len(table):,} rows of labels have no names to be joined by")
    is_single_label = bool(rows) and not any(_is_collection(row) or pandas.isna([row])[0] for row in rows)
    return LabelledSequences(strings.fold(), table, [[] for _ in table.columns], is_single_label, positions)


def check_labels(y: LabelsLike) -> LabelsLike:
    """`y` as a mapping, a pandas object, an array or a list. Equally long lists of 0 and 1 become a matrix."""
    if isinstance(y, Mapping | pandas.Series | pandas.DataFrame):
        return y
    if hasattr(y, "__array__"):
        return numpy.asarray(y)
    if not isinstance(y, Iterable) or isinstance(y, str):
        raise UsageError("y should be a 1d array or a list with the labels of each sequence, a mapping or a matrix")
    rows = list(y)
    lists = [row for row in rows if isinstance(row, list | numpy.ndarray) and len(row) > 1 and set(row) <= {0, 1}]
    return numpy.array(lists) if len(lists) == len(rows) and len(set(map(len, lists))) == 1 else rows


def is_matrix(y: LabelsLike) -> bool:
    return getattr(y, "ndim", 1) == 2


def match_labels(given: list[object], known: list[object]) -> Booleans:
    """Given by known labels: whether they are equal or, if none is, spellings of one label."""
    by_spelling = {spelling_key(str(label)): column for column, label in enumerate(known)}
    exact = {label: column for column, label in enumerate(known)}
    columns = [exact.get(label, by_spelling.get(spelling_key(str(label)), -1)) for label in given]
    return numpy.equal.outer(columns, range(len(known)))


def propagate_up(values: Scores, ancestors: list[list[int]]) -> Scores:
    """Raises each label's column to at least those of its descendants."""
    raised = values.copy()
    for label, columns in enumerate(ancestors):
        raised[:, columns] = numpy.maximum(raised[:, columns], values[:, [label]])
    return raised


def _is_collection(row: object) -> TypeGuard[Iterable[Hashable]]:
    return isinstance(row, Iterable) and not isinstance(row, str)


def _from_matrix(y: LabelsLike) -> pandas.DataFrame:
    table = y if isinstance(y, pandas.DataFrame) else pandas.DataFrame(numpy.asarray(y))
    if not table.isin([0, 1]).all(axis=None):
        raise InputError("a matrix of labels may hold only 0 and 1. Give one label for each sequence as a flat list")
    return table.astype(bool)


def _from_rows(rows: Sequence[object], ontology: Ontology | None) -> pandas.DataFrame:
    """A column for each label, with its spellings merged. A row that is None or NaN has no label."""

    def key(label: str) -> str:
        # Names of different terms stay apart, however alike they are: NAD(P)H is not NADPH.
        return spelling_key(label) + (f" {ontology.term(label).id}" if ontology and label in ontology else "")

    lists = [list(row) if _is_collection(row) else [] if pandas.isna([row])[0] else [row] for row in rows]
    spellings = preferred_spellings((label for row in lists for label in row if isinstance(label, str)), key)
    lists = [[spellings[label] if isinstance(label, str) else label for label in row] for row in lists]
    labels = pandas.Index(list({label for row in lists for label in row})).sort_values()
    column_of = {label: column for column, label in enumerate(labels)}
    matrix = numpy.zeros((len(lists), len(labels)), bool)
    for at, row in enumerate(lists):
        matrix[at, [column_of[label] for label in row]] = True
    return pandas.DataFrame(matrix, columns=labels)


def _ancestor_columns(labels: list[str], ontology: Ontology, add: bool) -> tuple[list[str], list[list[int]]]:
    """The labels and, for each, the columns of its ancestors. With `add`, ancestors that are missing are appended."""
    ambiguous = ontology.note_ambiguous(labels)
    if unknown := [label for label in labels if label not in ontology and label not in ambiguous]:
        warn_of([f"{len(unknown):,} label(s) are not in the ontology: {few(unknown)}"])

    def ancestor_ids(label: str) -> set[str]:
        return {term.id for term in ontology.ancestor_terms(label)} if label in ontology else set()

    # A term has several columns if it is given in several ways, such as by its ID and by its name.
    columns_of = defaultdict(list)
    for column, label in enumerate(labels):
        if label in ontology:
            columns_of[ontology.term(label).id].append(column)
    above = [ancestor_ids(label) for label in labels]
    if add:
        given_by_id = all(labels[columns[0]] == id for id, columns in columns_of.items())
        for id in sorted(set().union(*above) - columns_of.keys()):
            columns_of[id].append(len(labels))
            labels = [*labels, id if given_by_id else ontology.name(id)]
            above.append(ancestor_ids(id))
    return labels, [sorted(column for id in ids for column in columns_of[id]) for ids in above]
