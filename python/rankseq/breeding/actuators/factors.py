"""Confronts what was found with the factors that are known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy
import pandas
from scipy.special import betainc

from rankseq.arrays import Array
from rankseq.errors import InputError
from rankseq.io.sequences import is_path
from rankseq.io.table import Table, TableLike, join_by_name, read_table

#: A table with a row for each trial, or names of columns of the main table.
FactorsLike: TypeAlias = "TableLike | Sequence[str]"

MATCH_COLUMNS = ("of", "factor", "r", "p", "level")
_SHUFFLES, _FEWEST_UNITS, _MOST_LEVELS = 999, 4, 50


@dataclass(frozen=True)
class Factors:
    #: A row for each unit. Columns are numbers or text, with NaN.
    values: pandas.DataFrame
    #: Each row's unit, or -1. Rows of one trial are not independent, so it is whole units that are shuffled.
    units: Array
    #: Units are shuffled only within these.
    strata: Array

    @classmethod
    def read(cls, factors: FactorsLike, table: Table, trials: pandas.Series[str] | None, groups: Array) -> Factors:
        if isinstance(factors, str) and factors in table.columns:
            factors = [factors]
        if is_path(factors) or isinstance(factors, pandas.DataFrame):
            frame = read_table(factors, label="the factors")
            key = next((name for name in frame.columns if name == getattr(trials, "name", None)), frame.columns[0])
            if trials is not None or key in table.columns:
                return cls._by_key(frame, key, table.text(key) if trials is None or key in table.columns else trials)
            if is_path(factors) or len(frame) != len(table):
                raise InputError(
                    f"its first column, {key}, must name the trials, as a column of {table.label} does", frame.label
                )
            table, factors = frame, frame.columns
        values = pandas.DataFrame({name: table.numbers_or_text(name) for name in factors})  # type: ignore[union-attr]
        settings = values.groupby(list(values.columns), dropna=False).ngroup().to_numpy()
        units: Array = numpy.arange(len(values))
        if trials is not None:
            units = pandas.factorize(pandas.factorize(trials)[0] * len(values) + settings)[0]
        elif (values.select_dtypes(float).nunique() >= 5).any() and 10 * settings.max() <= len(values):
            # Measurements that many rows share are those of trials, though nobody said so.
            units = settings
        firsts = numpy.unique(units, return_index=True)[1]
        return cls(values.iloc[firsts], units, groups if len(firsts) == len(values) else numpy.zeros(len(firsts), int))

    @classmethod
    def _by_key(cls, frame: Table, key: str, trials: pandas.Series[str]) -> Factors:
        values = pandas.DataFrame({name: frame.numbers_or_text(name) for name in frame.columns if name != key})
        values = values.assign(**{key: frame.text(key)}).drop_duplicates().set_index(key)
        if not values.index.is_unique:
            raise InputError(f"{values.index[values.index.duplicated()][0]} has two rows that differ", frame.label)
        return cls(values, join_by_name(trials, values.index, "factors", "the trials"), numpy.zeros(len(values), int))

    def confront(self, responses: pandas.DataFrame, rng: numpy.random.Generator) -> pandas.DataFrame:
        """For each response and factor: `r`, or for categories the correlation ratio; and `p`, the chance that shuffled
        units match any factor to any response as well (Westfall and Young 1993)."""
        means = responses[self.units >= 0].groupby(self.units[self.units >= 0]).mean().dropna()
        if means.empty:
            return pandas.DataFrame(columns=MATCH_COLUMNS)
        strata, found, best = self.strata[means.index], [], numpy.ones(_SHUFFLES)
        order = strata.argsort(kind="stable")
        keys, values = strata[order] + rng.random((_SHUFFLES, len(order))), self.values.iloc[means.index[order]]
        for name, factor in values.items():
            known = factor.notna().to_numpy()
            design = (
                pandas.get_dummies(factor[known], dtype=float) if factor.dtype != float else factor[known].to_frame()
            )
            centred, own = (each - each.mean(axis=0) for each in (design.to_numpy(), means.to_numpy()[order][known]))
            if (
                known.sum() < _FEWEST_UNITS
                or design.shape[1] > min(_MOST_LEVELS, known.sum() - 2)
                or not abs(centred).max() > 1e-12
            ):
                continue
            basis, own = (
                numpy.linalg.svd(centred, full_matrices=False)[0][:, : max(design.shape[1] - 1, 1)],
                own / numpy.linalg.norm(own, axis=0).clip(1e-12),
            )
            shares = numpy.array(
                [((basis[rows].T @ own) ** 2).sum(axis=0) for rows in (slice(None), *keys[:, known].argsort(axis=1))]
            ).clip(0, 1)
            # The F test puts all factors on one scale. Only the shuffles say what its values are worth.
            plain = betainc((known.sum() - basis.shape[1] - 1) / 2, basis.shape[1] / 2, 1 - shares)
            best, leans = numpy.minimum(best, plain[1:].min(axis=1)), centred.T @ own
            for at, response in enumerate(means.columns):
                sign, level = (
                    (numpy.sign(leans[0, at]), "")
                    if factor.dtype == float
                    else (1, design.columns[leans[:, at].argmax()])
                )
                found.append((response, name, sign * shares[0, at] ** 0.5, plain[0, at], level))
        table = pandas.DataFrame(found, columns=MATCH_COLUMNS).sort_values("p", kind="stable")
        return table.assign(
            p=(1 + numpy.sort(best).searchsorted(table.p.to_numpy(float) * (1 + 1e-9), "right")) / (_SHUFFLES + 1)
        )
