"""The traits of a table as one matrix, whether they are measurements or labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy
import pandas

from rankseq.arrays import Floats, Indices
from rankseq.breeding.actuators.differences import group_means, line_differences
from rankseq.breeding.actuators.parameters import TraitParameters
from rankseq.errors import InputError, few, warn_of
from rankseq.io.table import Table

#: Differences below this share of a trait's values are rounding errors.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class TraitMatrix:
    #: Rows by traits, with NaN where one is missing. Each label is a trait that is 1 or 0.
    values: Floats
    traits: list[str]
    are_labels: bool
    #: For each trait, the variable that it belongs to. Labels that exclude each other are one variable.
    variables: Indices
    #: For each row, the number of its line. Lines that are nearly identical have one number.
    lines: Indices


def read_observations(table: Table, columns: list[str], lines: Indices, parameters: TraitParameters) -> TraitMatrix:
    """The traits that vary within lines, and that enough rows have. A column of text holds each row's labels."""
    by_trait, variable_of = _read_columns(table, columns, parameters)
    traits = list(by_trait)
    values = numpy.column_stack(list(by_trait.values()))
    are_labels = bool(((values == 0) | (values == 1) | numpy.isnan(values)).all())
    variables = pandas.factorize(pandas.Series([variable_of.get(trait, trait) for trait in traits]))[0]
    if are_labels and numpy.nansum(values, axis=1).max() <= 1:
        variables[:] = 0

    values = _replicated(values, lines)
    if numpy.isnan(values).all():
        advice = "If lines of different names are nearly identical, give their sequences or markers"
        raise InputError(f"no line occurs in two rows, so there is nothing to compare. {advice}", table.label)
    largest_differences = abs(numpy.nan_to_num(line_differences(values, lines))).max(axis=0)
    varying = numpy.flatnonzero(largest_differences > _ROUNDING * numpy.nan_to_num(abs(values)).max(axis=0)).tolist()
    kept = _well_filled(values, varying, parameters.max_rows_lost)
    if sparse := [traits[column] for column in varying if column not in kept]:
        warn_of([f"{table.label}: left out {few(sparse)}, which too many rows lack"])
    return TraitMatrix(values[:, kept], [traits[column] for column in kept], are_labels, variables[kept], lines)


def _read_columns(
    table: Table, columns: list[str], parameters: TraitParameters
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Each trait's values, and for labels that exclude each other, their column."""
    by_trait: dict[str, Floats] = {}
    variable_of: dict[str, str] = {}
    for column in columns:
        if table.holds_numbers(column):
            by_trait[column] = numpy.asarray(table.numbers(column), numpy.float64)
            continue
        rows = table.lists(column)
        are_exclusive = max(map(len, rows)) == 1
        counts = pandas.Series([label for row in rows for label in row], dtype=str).value_counts()
        for label in counts.index[counts >= parameters.min_label_rows][: parameters.max_labels]:
            trait = label if len(columns) == 1 else f"{column} {label}"
            by_trait[trait] = numpy.array([label in row for row in rows], float)
            if are_exclusive:
                variable_of[trait] = column
    if not by_trait:
        raise InputError(f"no label occurs in {parameters.min_label_rows} rows or more", table.label)
    return by_trait, variable_of


def _replicated(values: Floats, lines: Indices) -> Floats:
    """With NaN for each value that is its line's only one of that trait."""
    counts = group_means(~numpy.isnan(values) * 1.0, lines) * numpy.bincount(lines)[lines, None]
    return numpy.where(counts.round() > 1, values, numpy.nan)


def _well_filled(values: Floats, columns: list[int], max_rows_lost: float) -> list[int]:
    """Takes the columns from the fullest down, and skips those that would leave too few complete rows."""
    known = ~numpy.isnan(values)
    kept: list[int] = []
    for column in sorted(columns, key=lambda column: -known[:, column].sum()):
        complete_rows = known[:, [*kept, column]].all(axis=1).sum()
        if not kept or complete_rows >= (1 - max_rows_lost) * known[:, kept[0]].sum():
            kept.append(column)
    return sorted(kept)
