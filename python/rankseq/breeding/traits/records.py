"""Joins the records of a trait with the lines that they belong to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Booleans, Floats, Indices, Reals, Values
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.io.genotypes import Genotypes, GenotypesLike, as_genotypes
from rankseq.io.table import join_by_name, names_in, one_spelling
from rankseq.io.table.numbers import refuse_missing_codes
from rankseq.io.table.words import allows_any_number

#: Fewer lines cannot give a mean and two variances.
MIN_LINES = 5
#: A limit of docs/formats.md. The model has two covariances for each pair of environments.
MAX_ENVIRONMENTS = 200
#: Blocks are confounded with families if their share of the marker variance passes that of random blocks both by this
#: factor and by this margin.
_CONFOUNDING_FACTOR = 1.5
_CONFOUNDING_MARGIN = 0.03


class Design(NamedTuple):
    environment_names: list[str]
    #: For each record, the number of its environment and of its block. Blocks are nested in environments.
    environments: Indices
    blocks: Indices | None


@dataclass(frozen=True)
class Records:
    #: For each record, the position of its line.
    lines: Indices
    #: Records by traits, with NaN.
    values: Floats
    #: For each record, the names of its environment and its block.
    environments: Values | None
    blocks: Values | None

    @classmethod
    def join(
        cls, names: list[str] | None, count: int, y: ArrayLike, environments: ArrayLike | None, blocks: ArrayLike | None
    ) -> Records:
        """The records that have a value and belong to one of `count` lines."""
        lines, values = match_records(names, count, y)
        kept = (lines >= 0) & ~numpy.isnan(values).all(axis=1)
        if min(len(set(lines[kept & ~numpy.isnan(trait)].tolist())) for trait in values.T) < MIN_LINES:
            found = f"{len(set(lines[kept].tolist()))} sample(s)"
            raise InputError(f"a trait needs {MIN_LINES} lines that have both markers and a value, and got {found}")
        return cls(
            lines[kept],
            values[kept],
            None if environments is None else numpy.array(one_spelling(_like_records(environments, y)[kept].tolist())),
            None if blocks is None else _like_records(blocks, y)[kept],
        )

    def take(self, chosen: Booleans) -> Records:
        return Records(
            self.lines[chosen],
            self.values[chosen],
            None if self.environments is None else self.environments[chosen],
            None if self.blocks is None else self.blocks[chosen],
        )

    def design(self) -> Design:
        given = numpy.full(len(self.lines), "all") if self.environments is None else self.environments
        environments, names = pandas.factorize(given)
        if len(names) > MAX_ENVIRONMENTS:
            raise InputError(f"there are {len(names):,} environments, and the limit is {MAX_ENVIRONMENTS}")
        blocks = None
        if self.blocks is not None:
            blocks = pandas.factorize(pandas.factorize(self.blocks)[0] * len(names) + environments)[0]
        return Design([str(name) for name in names], environments, blocks)


def match_records(names: list[str] | None, count: int, y: ArrayLike) -> tuple[Indices, Floats]:
    """For each record, its line or -1, and its values. They are joined by name if both have names, else in order."""
    if y is None or not numpy.asarray(y).ndim:
        raise UsageError("y should be a 1d array with a value for each record, or have a column for each trait")
    values = numpy.asarray(y, float)
    values = values[:, None] if values.ndim == 1 else values
    if numpy.isinf(values).any():
        raise InputError("a value is infinite", "the phenotypes")
    if not allows_any_number(getattr(y, "attrs", {}).get("missing", ())):
        for trait in values.T:
            refuse_missing_codes(trait, "the phenotypes", trait_name(y) or "y")
    record_names = row_names(y)
    if names is not None and record_names is not None and record_names != names:
        return join_by_name(record_names, names, "markers", "the phenotypes"), values
    if len(values) != count:
        raise InputError(f"{count:,} rows of markers and {len(values):,} records have no names to be joined by")
    return numpy.arange(count), values


def row_names(table: object) -> list[str] | None:
    return names_in(table.index) if isinstance(table, pandas.Series | pandas.DataFrame) else None


def trait_name(y: ArrayLike) -> str:
    return str(y.name or "") if isinstance(y, pandas.Series) else ""


def genotypes_for(X: GenotypesLike, y: ArrayLike) -> Genotypes:
    """`X` with the lines of the records `y` as its rows, even if it was given transposed."""
    return as_genotypes(X).upright(lines=set(row_names(y) or ()))


def _like_records(labels: ArrayLike, y: ArrayLike) -> Values:
    """A label for each record, as text. A Series with a row for each line is joined by name."""
    if (
        isinstance(labels, pandas.Series)
        and isinstance(y, pandas.Series | pandas.DataFrame)
        and labels.index.is_unique
        and y.index.isin(labels.index).all()
    ):
        labels = labels.loc[y.index]
    array = numpy.asarray(labels)
    if array.shape != numpy.shape(y)[:1] or pandas.isna(array).any():
        raise InputError("each record needs its environment and its block")
    return array.astype(str)


def note_confounding(kinship: Reals, lines: Indices, environments: Indices, blocks: Indices) -> None:
    """Warns if blocks differ in their markers far more than random sets of lines would."""

    def sum_of_squares_between(groups: Indices) -> float:
        members = numpy.split(lines[groups.argsort()], numpy.bincount(groups).cumsum()[:-1])
        return float(sum(kinship[numpy.ix_(rows, rows)].sum() / len(rows) for rows in members))

    of_environments = sum_of_squares_between(environments)
    share = (sum_of_squares_between(blocks) - of_environments) / (kinship.diagonal()[lines].sum() - of_environments)
    by_chance = (blocks.max() - environments.max()) / max(len(lines) - environments.max() - 1, 1)
    if share > max(_CONFOUNDING_FACTOR * by_chance, by_chance + _CONFOUNDING_MARGIN):
        found = f"they hold {share:.0%} of the variation in the markers, and random blocks would hold {by_chance:.0%}"
        effect = "Differences between families will partly be taken for differences in the field"
        warn_of([f"blocks are confounded with families: {found}. {effect}"])
