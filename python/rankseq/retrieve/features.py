"""Objects described by a table of features."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy
import pandas
from scipy.sparse import csc_array, csr_array, diags_array

from rankseq.errors import InputError, UsageError, few
from rankseq.io.table import MissingCodes, TableLike, read_table, refuse_summary_row
from rankseq.query import Query
from rankseq.retrieve.vectors import FeatureRows, VectorComparison, row_sums

if TYPE_CHECKING:
    from rankseq.arrays import Booleans, Floats

#: These take the numbers as they are, and the others the Boolean features.
NUMERIC_METRICS = ("euclidean", "cosine")
METRICS = (*NUMERIC_METRICS, "hamming", "tfidf")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(.+) in ({_NUMBER}) ?- ?({_NUMBER})", re.IGNORECASE)
_COMPARISON = re.compile(r"(.+?) ?(<=|>=|<|>|==?) ?(.+)")


@dataclass(frozen=True)
class Features:
    """Named objects, as `read_features` gives them.

    A column of numbers is cut into ranges of equal width, each a Boolean feature such as `height in 0-3`. Any other
    column gives a feature for each of its values, such as `colour = red`.

    Attributes
    ----------
    table : DataFrame
        The cells, indexed by name.
    feature_names : list of str
    boolean : sparse array
        Objects by features.

    Examples
    --------
    >>> leaves = read_features(pandas.DataFrame({"id": ["ash", "elm"], "lobed": ["no", "yes"]}))
    >>> leaves.names(), leaves.boolean.toarray().tolist()
    (['ash', 'elm'], [[1.0, 0.0], [0.0, 1.0]])
    """

    #: Indexed by name. Columns are floats or text, and NaN is missing.
    table: pandas.DataFrame
    #: For each column of numbers, the edges of its ranges; for each other column, its values.
    cuts: Mapping[str, Floats | list[str]]
    label: str
    file: object = None
    #: The columns that the table had, and that were left out on request.
    left_out: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.table)

    def names(self, indices: Iterable[int] | None = None) -> list[str]:
        return list(self.table.index if indices is None else self.table.index[list(indices)])

    def take(self, indices: Iterable[int]) -> Features:
        return replace(self, table=self.table.iloc[list(indices)])

    def split_off(self, column: str) -> tuple[Features, list[Hashable]]:
        """The objects without one column, and that column, as their labels."""
        if column not in self.cuts or len(self.cuts) == 1:
            raise InputError(
                f"the labels must be one of several columns, and it has {few(list(self.cuts), 12)}", self.label
            )
        cuts = {other: cut for other, cut in self.cuts.items() if other != column}
        return replace(self, table=self.table[list(cuts)], cuts=cuts), self.table[column].tolist()

    def cut_like(self, other: Features) -> Features:
        """The same objects with the features of `other`, whose columns are found by name."""
        if missing := [column for column in other.cuts if column not in self.table]:
            raise InputError(f"it lacks the columns {few(missing)}", self.label)
        for column, cut in other.cuts.items():
            if isinstance(cut, list) != isinstance(self.cuts[column], list) and self.table[column].notna().any():
                raise InputError(f"{column} holds numbers in only one of it and {other.label}", self.label)
        return replace(self, table=self.table[list(other.cuts)], cuts=other.cuts)

    @cached_property
    def feature_names(self) -> list[str]:
        names = []
        for column, cut in self.cuts.items():
            if isinstance(cut, list):
                names += [f"{column} = {value}" for value in cut]
            else:
                ends = cut[1:] - (cut.dtype.kind == "i")
                names += [f"{column} in {low:.10g}-{high:.10g}" for low, high in zip(cut, ends, strict=False)]
        return names

    @cached_property
    def boolean(self) -> csc_array[numpy.float64]:
        """Objects by features. Stored by column, it is the inverted index: the rows that have each feature."""
        rows, columns = [], []
        offset = 0
        for column, cut in self.cuts.items():
            values = self.table[column]
            if isinstance(cut, list):
                codes = pandas.Index(cut).get_indexer(pandas.Index(values))
            else:
                codes = numpy.where(values.isna(), -1, cut[1:-1].searchsorted(values.to_numpy(float), side="right"))
            rows.append(numpy.flatnonzero(codes >= 0))
            columns.append(codes[codes >= 0] + offset)
            offset += len(cut) - (not isinstance(cut, list))
        cells = numpy.concatenate(rows), numpy.concatenate(columns)
        return csc_array((numpy.ones(len(cells[0])), cells), shape=(len(self), offset))

    def _rows_with(self, term: str) -> Booleans:
        if term in self.feature_names:
            feature = self.feature_names.index(term)
            selected = numpy.zeros(len(self), bool)
            selected[self.boolean.indices[self.boolean.indptr[feature] : self.boolean.indptr[feature + 1]]] = True
            return selected
        if (found := _RANGE.fullmatch(term)) and self._is_numeric(found[1]):
            return self.table[found[1]].between(float(found[2]), float(found[3])).to_numpy()
        if found := _COMPARISON.fullmatch(term):
            column, sign, value = found.groups()
            if self._is_numeric(column) and re.fullmatch(_NUMBER, value):
                compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.get(sign, "eq")
                return numpy.asarray(getattr(self.table[column], compare)(float(value)))
            if "=" in sign[0] and f"{column} = {value}" in self.feature_names:
                return self._rows_with(f"{column} = {value}")
        alike = difflib.get_close_matches(term, self.feature_names, cutoff=0)
        raise UsageError(f"{self.label} has no feature {term!r}. The most alike are: {', '.join(alike)}")

    def _is_numeric(self, column: str) -> bool:
        return not isinstance(self.cuts.get(column, []), list)

    def select(self, expression: str) -> pandas.DataFrame:
        """The rows that a Boolean expression selects, best first, with their `score`.

        A term is a feature, any other range (`height in 2-5`) or a comparison (`height >= 7`). The score is the
        cosine, in tf-idf, between a row and the features that the expression asks for.
        """
        query = Query(expression)
        chosen = numpy.flatnonzero(query.evaluate(self._rows_with, numpy.ones(len(self), bool)))
        wanted = numpy.zeros(self.boolean.shape[1])
        for term in query.wanted_terms():
            found = _RANGE.fullmatch(term) or _COMPARISON.fullmatch(term)
            own = (
                [name.startswith((f"{found[1]} in ", f"{found[1]} = ")) for name in self.feature_names] if found else 1
            )
            wanted = numpy.maximum(wanted, own * (self._rows_with(term) @ self.boolean > 0))
        scores = (self._tfidf(self.boolean) @ self._tfidf(csr_array(wanted[None])).T).toarray()[chosen, 0].round(12)
        order = (-scores).argsort(kind="stable")
        selected: pandas.DataFrame = self.table.iloc[chosen[order]].copy()
        selected.insert(0, "score", scores[order], allow_duplicates=True)
        return selected

    def _tfidf(self, boolean: csc_array[numpy.float64] | csr_array[numpy.float64]) -> csr_array[numpy.float64]:
        idf = 1 + numpy.log((1 + len(self)) / (1 + self.boolean.sum(axis=0)))
        return csr_array(_of_unit_length(csr_array(boolean @ diags_array(idf))))

    @property
    def default_metric(self) -> str:
        complete = all(map(self._is_numeric, self.cuts)) and self.table.notna().all(axis=None)
        return "euclidean" if complete else "tfidf"

    def _numbers(self, metric: str) -> Floats:
        for column in self.cuts:
            if not self._is_numeric(column) or self.table[column].isna().any():
                cause = f"{metric} needs a number in each cell, and {column} lacks some. Use hamming or tfidf"
                raise InputError(cause, self.label)
        return numpy.ascontiguousarray(self.table, float)

    def compare(self, queries: Features, metric: str) -> VectorComparison:
        """Euclidean and cosine take the numbers as they are. Hamming and tfidf take the Boolean features."""
        if metric not in METRICS:
            raise UsageError(f"there is no metric {metric!r} for features. Choose from {', '.join(METRICS)}")
        sets = queries.cut_like(self), self
        if metric == "hamming":
            return VectorComparison("hamming", *(csr_array(objects.boolean) for objects in sets))
        if metric == "tfidf":
            return VectorComparison("cosine", *(self._tfidf(objects.boolean) for objects in sets))
        if metric == "cosine":
            return VectorComparison("cosine", *(_of_unit_length(objects._numbers(metric)) for objects in sets))
        return VectorComparison("euclidean", *(objects._numbers(metric) for objects in sets))


def _of_unit_length(rows: FeatureRows) -> FeatureRows:
    scales = diags_array(1 / numpy.maximum(numpy.sqrt(row_sums(rows**2)), 1e-150))
    return cast(FeatureRows, scales @ rows)


def read_features(
    table: TableLike,
    *,
    id: str | None = None,
    leave_out: Sequence[str] = (),
    bins: int = 4,
    missing: MissingCodes = None,
) -> Features:
    """Reads a table with a row for each object, for `search`, `select`, `classify` and `cluster`.

    Parameters
    ----------
    table : path or DataFrame
        TSV, CSV or a workbook.
    id : str, optional
        The column of names. By default it is the one that is called so, or a first column that holds names. Without
        one, objects are numbered from 1.
    leave_out : sequence of str
        Columns that are no features, such as the labels. They need not be there.
    bins : int
        The ranges to cut a column of numbers into.
    missing : str or sequence of str, optional
        Codes for a missing value, such as -999.

    Returns
    -------
    Features

    Examples
    --------
    >>> read_features(pandas.DataFrame({"id": ["ash", "elm"], "width": [1.5, 9.5]}), bins=2).feature_names
    ['width in 1.5-5.5', 'width in 5.5-9.5']
    """
    if not 1 <= bins <= 1000:
        raise UsageError("there must be from 1 to 1,000 bins")
    frame = read_table(table, missing=missing)
    columns = [column for column in frame.columns if column not in leave_out]
    id = frame.column_named(id) if id else frame.optional_id_column(columns)
    names = frame.text(id) if id is not None else pandas.Series([str(row) for row in range(1, len(frame) + 1)])
    refuse_summary_row(names.tolist(), frame.label)
    values = {column: frame.numbers_or_text(column) for column in columns if column != id}
    if not values:
        raise InputError("it has no column of features", frame.label)
    cuts = {column: _cut(cells, bins) for column, cells in values.items()}
    cells = pandas.DataFrame(values).set_axis(pandas.Index(names, name=id or "row"))
    return Features(cells, cuts, frame.label, frame.file, [column for column in frame.columns if column in leave_out])


def _cut(cells: pandas.Series, bins: int) -> Floats | list[str]:
    values = cells.dropna()
    if cells.dtype != float or not len(values):
        return sorted(set(values))
    low, high = values.min(), values.max()
    if (values % 1).any() or max(-low, high) > 1e15:
        return numpy.linspace(low, high, bins + 1 if high > low else 2)
    # Whole numbers get whole ranges, which start at multiples of their width.
    width = math.ceil((high - low + 1) / bins)
    edges: Floats = numpy.arange(int(low) // width, int(high) // width + 2) * width
    return edges
