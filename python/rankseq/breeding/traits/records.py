"""Joins the records of a trait with the lines that they are of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.errors import InputError, warn_of
from rankseq.io.genotypes import Genotypes, GenotypesLike, as_genotypes
from rankseq.io.table import join_by_name, names_in, one_spelling
from rankseq.io.table.numbers import refuse_missing_codes
from rankseq.io.table.words import allows_any_number

FEWEST_LINES = 5
MOST_ENVIRONMENTS = 200


@dataclass(frozen=True)
class Records:
    #: Each record's row among the lines, and its value of each trait.
    rows: Array
    values: Array
    environments: Array | None
    blocks: Array | None

    @classmethod
    def join(cls, names: list[str] | None, count: int, y: Any, environments: Any, blocks: Any) -> Records:
        """By name if both sides have names, and else in order. Environments and blocks are in the order of `y`."""
        values = numpy.asarray(y, float).reshape(len(y), -1)
        own = _names_of(y)
        if not allows_any_number(getattr(y, "attrs", {}).get("missing", ())):
            for trait in values.T:
                refuse_missing_codes(trait, "the phenotypes", str(getattr(y, "name", None) or "y"))
        if names is not None and own is not None and own != names:
            rows = join_by_name(own, names, "markers", "the phenotypes")
        elif len(values) == count:
            rows = numpy.arange(count)
        else:
            raise InputError(f"{count:,} rows of markers and {len(values):,} records have no names to be joined by")
        if numpy.isinf(values).any():
            raise InputError("a value is infinite", "the phenotypes")
        kept = (rows >= 0) & ~numpy.isnan(values).all(axis=1)
        labels = [None if given is None else _in_order(given, y)[kept] for given in (environments, blocks)]
        if labels[0] is not None:
            labels[0] = numpy.array(one_spelling(labels[0].tolist()))
        records = cls(rows[kept], values[kept], *labels)
        if min(len(set(records.rows[~numpy.isnan(trait)].tolist())) for trait in records.values.T) < FEWEST_LINES:
            raise InputError(f"a trait needs at least {FEWEST_LINES} lines that have both markers and a value")
        return records

    def take(self, chosen: Array) -> Records:
        return Records(*(None if field is None else field[chosen] for field in vars(self).values()))  # type: ignore[arg-type]

    def levels(self) -> tuple[list[str], Array, Array | None]:
        """The environments' names, and each record's number of its environment and of its block, which lies within
        that."""
        codes, names = pandas.factorize(
            numpy.full(len(self.rows), "all") if self.environments is None else self.environments
        )
        if len(names) > MOST_ENVIRONMENTS:
            raise InputError(f"there are {len(names):,} environments, and the limit is {MOST_ENVIRONMENTS}")
        blocks = (
            None if self.blocks is None else pandas.factorize(pandas.factorize(self.blocks)[0] * len(names) + codes)[0]
        )
        return [str(name) for name in names], codes, blocks


def _names_of(y: object) -> list[str] | None:
    return names_in(y.index) if isinstance(y, pandas.Series | pandas.DataFrame) else None


def genotypes_for(X: GenotypesLike, y: object) -> Genotypes:
    """With the lines of the records `y` as its rows."""
    return as_genotypes(X).upright(lines=set(_names_of(y) or ()))


def _in_order(labels: Any, y: Any) -> Array:
    if (
        isinstance(labels, pandas.Series)
        and hasattr(y, "iloc")
        and labels.index.is_unique
        and y.index.isin(labels.index).all()
    ):
        labels = labels.loc[y.index]
    if len(labels) != len(y) or pandas.isna(labels := numpy.asarray(labels)).any():
        raise InputError("each record needs its environment and its block")
    return labels.astype(str)


def note_confounding(products: Array, lines: Array, environments: Array, blocks: Array) -> None:
    """Warns if blocks differ in their markers far more than random sets of lines would."""

    def between(groups: Array) -> float:
        members = numpy.split(lines[groups.argsort()], numpy.bincount(groups).cumsum()[:-1])
        return float(sum(products[numpy.ix_(rows, rows)].sum() / len(rows) for rows in members))

    within = products.diagonal()[lines].sum() - (explained := between(environments))
    share = (between(blocks) - explained) / within
    chance = (blocks.max() - environments.max()) / max(len(lines) - environments.max() - 1, 1)
    if share > max(1.5 * chance, chance + 0.03):
        found = f"they hold {share:.0%} of the variation in the markers, and random blocks would hold {chance:.0%}"
        warn_of(
            [
                (
                    f"blocks are confounded with families: {found}. Differences between families are partly taken "
                    "for the field's"
                )
            ]
        )
