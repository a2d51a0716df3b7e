"""Reads the known factors, such as the weather, and finds the units at which they vary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy
import pandas

from rankseq.arrays import Indices
from rankseq.breeding.actuators.parameters import FactorParameters
from rankseq.errors import InputError, UsageError
from rankseq.io.sequences import is_path
from rankseq.io.table import Table, TableLike, join_by_name, read_table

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


def factor_columns(factors: FactorsLike | None, table: Table) -> list[str]:
    """The columns of the main table that `factors` names. There are none if it is a table of its own."""
    if isinstance(factors, str):
        return [factors] if factors in table.columns else []
    return list(factors) if isinstance(factors, Sequence) else []


def read_factors(
    factors: FactorsLike, table: Table, trials: pandas.Series[str] | None, lines: Indices, parameters: FactorParameters
) -> Factors:
    if columns := factor_columns(factors, table):
        return _of_rows(table, columns, trials, lines, parameters)
    if isinstance(factors, Sequence) and not isinstance(factors, str):
        raise UsageError("the list of factors is empty")
    own = read_table(factors, label="the factors")
    key = next((name for name in own.columns if trials is not None and name == trials.name), own.columns[0])
    if key in table.columns:
        return _of_trials(own, key, table.text(key))
    if trials is not None:
        return _of_trials(own, key, trials)
    if is_path(factors) or len(own) != len(table):
        raise InputError(f"its first column, {key}, must name the trials, as a column of {table.label} does", own.label)
    return _of_rows(own, own.columns, None, lines, parameters)


def _of_trials(factors: Table, key: str, trials: pandas.Series[str]) -> Factors:
    values = pandas.DataFrame({name: factors.numbers_or_text(name) for name in factors.columns if name != key})
    values = values.assign(**{key: factors.text(key)}).drop_duplicates().set_index(key)
    if not values.index.is_unique:
        raise InputError(f"{values.index[values.index.duplicated()][0]} has two rows that differ", factors.label)
    return Factors(values, join_by_name(trials, values.index, "factors", "the trials"), numpy.zeros(len(values), int))


def _of_rows(
    table: Table, columns: list[str], trials: pandas.Series[str] | None, lines: Indices, parameters: FactorParameters
) -> Factors:
    values = pandas.DataFrame({name: table.numbers_or_text(name) for name in columns})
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
