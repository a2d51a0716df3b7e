"""How the effects of a row differ from those of the other rows of its input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.errors import InputError, few, warn_of
from rankseq.io.table import Table

_MOST_LABELS, _RAREST_LABEL = 300, 5
#: Rows that lack a trait are not fitted, only assigned. So a trait is dropped if it would cost this share of them.
_DEAREST_TRAIT = 0.2


def group_means(values: Array, groups: Array) -> Array:
    """Each row's group's means, over the values that are not NaN."""
    known, count = ~numpy.isnan(values), groups.max() + 1
    sums = numpy.column_stack([numpy.bincount(groups, column, count) for column in numpy.nan_to_num(values).T])
    sizes = numpy.column_stack([numpy.bincount(groups, column, count) for column in known.T])
    means: Array = (sums / sizes.clip(1))[groups]
    return means


@dataclass(frozen=True)
class Effects:
    #: Rows by effects. A label is 1 where a row has it.
    values: Array
    names: list[str]
    are_labels: bool
    #: Labels of which a row can have only one are one choice, and have the same number here.
    choices: Array

    @classmethod
    def read(cls, frame: Table, columns: list[str]) -> Effects:
        """A column of text has each row's labels."""
        parts, choice_of = {}, {}
        for column in columns:
            if frame.holds_numbers(column):
                parts[column] = frame.numbers(column).to_numpy()
                continue
            lists = frame.lists(column)
            is_choice = max(map(len, lists)) == 1
            counts = pandas.Series([label for labels in lists for label in labels], dtype=str).value_counts()
            for label in counts.index[counts >= _RAREST_LABEL][:_MOST_LABELS]:
                name = label if len(columns) == 1 else f"{column} {label}"
                parts[name] = numpy.array([label in labels for labels in lists], float)
                choice_of[name] = column if is_choice else name
        if not parts:
            raise InputError(f"no label occurs in {_RAREST_LABEL} rows", frame.label)
        values = numpy.column_stack(list(parts.values()))
        are_labels = bool(((values == 0) | (values == 1) | numpy.isnan(values)).all())
        choices = pandas.factorize(pandas.Series([choice_of.get(name, name) for name in parts]))[0]
        return cls(
            values, list(parts), are_labels, choices * (not are_labels or numpy.nansum(values, axis=1).max() > 1)
        )

    def comparable(self, groups: Array, label: str) -> Effects:
        """Without the values that have no other in their group to differ from, and without constant or sparse
        traits."""
        known = ~numpy.isnan(self.values)
        values = numpy.where(
            group_means(known * 1.0, groups) * numpy.bincount(groups)[groups, None] > 1.5, self.values, numpy.nan
        )
        if numpy.isnan(values).all():
            raise InputError(
                (
                    "no input occurs in two rows, so there are no differences. Do sequences or markers tell which "
                    "are alike?"
                ),
                label,
            )
        differences = numpy.nan_to_num(values - group_means(values, groups))
        varied = abs(differences).max(axis=0) > 1e-9 * numpy.nan_to_num(abs(values)).max(axis=0)
        known, kept = ~numpy.isnan(values), list[int]()
        for column in sorted(numpy.flatnonzero(varied).tolist(), key=lambda column: -known[:, column].sum()):
            if (
                not kept
                or known[:, [*kept, column]].all(axis=1).sum() >= (1 - _DEAREST_TRAIT) * known[:, kept[0]].sum()
            ):
                kept.append(column)
        sparse = [self.names[column] for column in numpy.flatnonzero(varied) if column not in kept]
        warn_of([f"{label}: left out {few(sparse)}, which too many rows lack"] if sparse else [])
        kept.sort()
        return Effects(values[:, kept], [self.names[column] for column in kept], self.are_labels, self.choices[kept])


def dithered(values: Array, rng: numpy.random.Generator) -> Array:
    """Spreads each value over its step. Scores from 1 to 5 would otherwise be five clusters."""
    steps = []
    for column in values.T:
        levels = numpy.unique(column[~numpy.isnan(column)])
        steps.append(numpy.median(numpy.diff(levels)) if len(levels) > 1 else 0)
    spread: Array = values + rng.uniform(-0.5, 0.5, values.shape) * steps
    return spread


def whitening(points: Array, least: float = 1e-4) -> Array:
    """The map to uncorrelated coordinates of unit variance, the strongest first, without those under `least` of the
    mean."""
    variances, axes = numpy.linalg.eigh(points.T @ points / len(points))
    kept = numpy.flatnonzero(variances > least * variances.mean())[::-1]
    scaled: Array = axes[:, kept] / numpy.sqrt(variances[kept])
    return scaled
