"""The options that the commands on strings and features share."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from rankseq.cli import table_options
from rankseq.cli.options import Command, Decorator, refuse_given, together
from rankseq.distance.metrics import METRICS, Metric
from rankseq.errors import InputError

if TYPE_CHECKING:
    from rankseq.retrieve.features import Features


def metric(default: str) -> Decorator:
    return together(
        click.option("--metric", metavar="NAME", help=f"{', '.join(METRICS)}.  [default: {default}]"),
        click.option("-n", "-p", "n", type=int, help="The length of n-grams.  [default: suited to the strings]"),
        click.option("-m", type=int, help="For lrd, the most that a p-mer can cost.  [default: likewise]"),
    )


@dataclass(frozen=True)
class InputOptions:
    """How to read the inputs, and how to compare them."""

    default_metric: str
    metric: str | None
    n: int | None
    m: int | None
    both_strands: bool | None
    features: bool
    id: str | None
    ignore: tuple[str, ...]
    bins: int
    missing: tuple[str, ...]

    def chosen_metric(self) -> Metric | str | None:
        if self.features:
            refuse_given("is for strings, not for --features", "n", "m", "both_strands")
            return self.metric
        return Metric(self.metric or self.default_metric, self.n, self.m, both_strands=self.both_strands)

    def queries(self, path: str) -> str | Features:
        return self._read_table(path, self.ignore) if self.features else path

    def collection(self, path: str, label_column: str | None = None) -> str | Features:
        if self.features:
            return self.table(path, label_column)
        refuse_given("needs --features", "ignore", "bins")
        if not click.get_current_context().params.get("labels"):
            refuse_given("is for tables, and no input is one", "id", "missing")
        return path

    def table(self, path: str, label_column: str | None = None) -> Features:
        """A column of labels is no feature, if the table has it."""
        from rankseq.retrieve.features import NUMERIC_METRICS

        features = self._read_table(path, (*self.ignore, label_column) if label_column else self.ignore)
        if absent := [column for column in self.ignore if column not in features.left_out]:
            raise InputError(f"it has no column {absent[0]!r} to --ignore", features.label)
        if self.metric in NUMERIC_METRICS:
            refuse_given(f"has no effect on {self.metric}, which takes the numbers as they are", "bins")
        return features

    def _read_table(self, path: str, leave_out: tuple[str, ...]) -> Features:
        from rankseq.retrieve.features import read_features

        return read_features(path, id=self.id, leave_out=leave_out, bins=self.bins, missing=self.missing)


def input_options(default_metric: str) -> Decorator:
    """Adds the fields of `InputOptions` as options, and passes them on as the one argument `inputs`."""

    def decorate(command: Command) -> Callable[..., None]:
        @functools.wraps(command)
        def gathered(**others: object) -> None:
            given = click.get_current_context().params
            own = {field.name: given[field.name] for field in dataclasses.fields(InputOptions)[1:]}
            command(inputs=InputOptions(default_metric, **own), **{name: others[name] for name in others.keys() - own})

        return together(
            metric(default_metric),
            click.option(
                "--both-strands/--given-strand",
                default=None,
                help="Whether to try reverse complements too.  [default: for DNA, if the metric has n-grams]",
            ),
            click.option(
                "--features",
                is_flag=True,
                help="The inputs are tables, with a row for each object. Metrics: euclidean, cosine, hamming, tfidf.",
            ),
            click.option("--id", metavar="COLUMN", help="The column of a table that has the names."),
            click.option("--ignore", metavar="COLUMN", multiple=True, help="A column that is not a feature."),
            click.option("--bins", default=4, show_default=True, help="Ranges to cut a column of numbers into."),
            table_options.missing,
        )(gathered)

    return decorate
