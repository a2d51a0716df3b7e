"""Reads the known factors, such as the weather, and finds the units at which they vary."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy
import pandas

from rankseq.arrays import Indices
from rankseq.breeding.actuators.parameters import FactorParameters
from rankseq.errors import InputError, UsageError, few
from rankseq.io.phenotypes import as_list, joined
from rankseq.io.sequences import is_path
from rankseq.io.table import MissingCodes, Table, TableLike, join_by_name, one_spelling, read_table
from rankseq.io.table.names import folded

#: A table with a row for each trial, or names of columns of the main table.
FactorsLike: TypeAlias = "TableLike | Sequence[str]"


@dataclass(frozen=True)
class Factors:
    """Rows of one trial are not independent, so a test shuffles units: trials if they are known, and else rows."""

    #: A row for each unit. A column holds numbers or text, with NaN where it is missing.
    values: pandas.DataFrame
    #: For each row of the main table, its unit, or -1.
    units: Indices
    #: For each unit, the stratum within which it is shuffled.
    strata: Indices


def possible_columns(factors: FactorsLike | None) -> list[str]:
    """What may name columns of the main table. A `str` on its own may also be a path."""
    return as_list(factors) if isinstance(factors, Sequence) else []


def factor_columns(factors: FactorsLike | None, plots: Table) -> list[str]:
    """The columns of the main table that `factors` names. There are none if it is a table of its own."""
    return [] if isinstance(factors, str) and not _has_column(plots, factors) else possible_columns(factors)


def read_factors(
    factors: FactorsLike,
    plots: Table,
    trial_columns: list[str],
    lines: Indices,
    missing: MissingCodes,
    parameters: FactorParameters,
) -> Factors:
    if columns := factor_columns(factors, plots):
        return _of_rows(plots, columns, joined(plots, trial_columns), lines, parameters)
    if isinstance(factors, Sequence) and not isinstance(factors, str):
        raise UsageError("the list of factors is empty")
    table = read_table(factors, label="the factors", missing=missing)
    if key := _shared_key(table, plots, trial_columns):
        return _of_trials(table, key, plots.key(key), folded)
    if trial_columns:
        spelling = _fold_separators if len(trial_columns) > 1 else folded
        return _of_trials(table, table.columns[:1], plots.key(trial_columns), spelling)
    if is_path(factors) or len(table) != len(plots):
        cause = f"its first column, {table.columns[0]}, must name the trials, as a column of {plots.label} does"
        raise InputError(cause, table.label)
    return _of_rows(table, table.columns, None, lines, parameters)


def _has_column(table: Table, name: str) -> bool:
    return name.lower() in map(str.lower, table.columns)


def _shared_key(factors: Table, plots: Table, trial_columns: list[str]) -> list[str]:
    """The columns of both tables that join them: the trial's, or the fewest leading ones that tell the rows apart."""
    if trial_columns and all(_has_column(factors, column) for column in trial_columns):
        return [factors.column_named(column) for column in trial_columns]
    shared = list(itertools.takewhile(lambda column: _has_column(plots, column), factors.columns))
    distinct_rows = len(factors.cells.astype(str).drop_duplicates())
    prefixes = (shared[:count] for count in range(1, len(shared)))
    return next((key for key in prefixes if factors.key(key).nunique() == distinct_rows), shared)


def _fold_separators(name: str) -> str:
    """One cell may hold a site and a year as "North 2019", "North_2019" or "North-2019"."""
    return folded(re.sub("[_-]", " ", name))


def _read_columns(table: Table, columns: Iterable[str]) -> pandas.DataFrame:
    """Levels that differ only in letter case are one."""
    values = pandas.DataFrame({column: table.numbers_or_text(column) for column in columns})
    for column in values.select_dtypes(exclude=float):
        known = values[column].notna()
        values.loc[known, column] = one_spelling(values[column][known].tolist())
    return values


def _of_trials(factors: Table, key: list[str], trials: pandas.Series[str], spelling: Callable[[str], str]) -> Factors:
    """`trials` has each plot's trial. Names are equal if `spelling` makes them so."""
    if len(key) == len(factors.columns):
        raise InputError(f"it has no factor besides {few(key)}", factors.label)
    values = _read_columns(factors, (column for column in factors.columns if column not in key))
    as_in_plots = {spelling(name): name for name in trials.unique()}
    names = [as_in_plots.get(spelling(name), name) for name in factors.key(key)]
    values = values.assign(**{key[0]: names}).drop_duplicates().set_index(key[0])
    if not values.index.is_unique:
        raise InputError(f"{values.index[values.index.duplicated()][0]} has two rows that differ", factors.label)
    return Factors(values, join_by_name(trials, values.index, "factors", "the trials"), numpy.zeros(len(values), int))


def _of_rows(
    table: Table, columns: list[str], trials: pandas.Series[str] | None, lines: Indices, parameters: FactorParameters
) -> Factors:
    values = _read_columns(table, columns)
    combinations: Indices = values.groupby(columns, dropna=False).ngroup().to_numpy().astype(numpy.int64)
    has_measurement = (values.select_dtypes(float).nunique() >= parameters.min_measured_values).any()
    if trials is not None:
        units = pandas.factorize(pandas.factorize(trials)[0] * len(values) + combinations)[0]
    elif has_measurement and parameters.min_rows_per_trial * combinations.max() <= len(values):
        # A measurement that many rows share was made once for their trial.
        units = combinations
    else:
        units = numpy.arange(len(values))
    first_rows = numpy.unique(units, return_index=True)[1]
    strata = lines if len(first_rows) == len(values) else numpy.zeros(len(first_rows), int)
    return Factors(values.iloc[first_rows], units, strata)
