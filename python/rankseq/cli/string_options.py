"""The options that the commands on strings and features share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from rankseq.cli.options import Command, Decorator, together
from rankseq.distance import METRICS, Metric

if TYPE_CHECKING:
    from rankseq.retrieve.features import Features


def metric(default: str) -> Decorator:
    return together(
        click.option("--metric", metavar="NAME", help=f"{', '.join(METRICS)}.  [default: {default}]"),
        click.option("-n", "-p", "n", type=int, help="The length of n-grams.  [default: suited to the strings]"),
        click.option("-m", type=int, help="For lrd, how far a twin may lie.  [default: likewise]"),
    )


@dataclass(frozen=True)
class Reading:
    default: str
    metric: str | None
    n: int | None
    m: int | None
    features: bool
    id: str | None
    ignore: tuple[str, ...]
    bins: int

    @property
    def chosen_metric(self) -> Metric | str | None:
        return self.metric if self.features else Metric(self.metric or self.default, self.n, self.m)

    def objects(self, path: str) -> str | Features:
        return self.table(path) if self.features else path

    def table(self, path: str) -> Features:
        from rankseq.retrieve.features import read_features

        return read_features(path, id=self.id, leave_out=self.ignore, bins=self.bins)


def reading(default: str) -> Decorator:
    """Adds the options that say how to read and compare the inputs, and passes them on as one `Reading`."""

    def decorate(command: Command) -> Callable[..., None]:
        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            fields = {name: given.pop(name) for name in Reading.__dataclass_fields__ if name != "default"}
            command(reading=Reading(default, **fields), **given)

        return together(
            metric(default),
            click.option(
                "--features",
                is_flag=True,
                help="The inputs are tables, with a row for each object. Metrics: euclidean, cosine, hamming, tfidf.",
            ),
            click.option("--id", metavar="COLUMN", help="The column of a table that has the names."),
            click.option("--ignore", metavar="COLUMN", multiple=True, help="A column that is not a feature."),
            click.option("--bins", default=4, show_default=True, help="Ranges to cut a column of numbers into."),
        )(gathered)

    return decorate
