"""Long tables, with a row for each observation, as Field Book and Breedbase export them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas

from rankseq.errors import InputError, few
from rankseq.io.table.names import check_distinct, one_spelling
from rankseq.io.table.table import Table

_TRAIT = re.compile(r"(?:trait|(?:observation)?[ _]?variable|parameter|character)(?:[ _.]?name)?")
_VALUE = re.compile(r"(?:trait|observed|phenotype)?[ _.]?value|observation|phenotype|measurement|result")
#: Columns that describe the observation and not its plot. They would keep a plot's traits in separate rows.
_OF_OBSERVATION = re.compile(
    r"time_?stamp|person|operator|collector|number|units?|notes?|attach\w*|device\w*|(?:trait|variable)[ _]?(?:db)?id|"
    r"observation(?:variable|db|time)\w*|(?:create|collect)_?date"
)


def widened(table: Table, traits: Sequence[str] = (), roles: Sequence[str] = ()) -> Table:
    """With a column for each trait, if the table has one column of traits' names and one of values.

    It stays long if the user has given the column of names one of their `roles`, such as the environment's.
    """
    trait = next((column for column in table.columns if _TRAIT.fullmatch(column.lower())), None)
    value = next((column for column in table.columns if _VALUE.fullmatch(column.lower())), None)
    roles = [role.lower() for role in roles]
    if not trait or not value or trait.lower() in roles or table.holds_numbers(trait):
        return table
    names = pandas.Series(one_spelling(table.text(trait).tolist()), table.cells.index)
    if value.lower() in map(str.lower, traits):
        if names.nunique() == 1:
            return table
        cause = (
            f"the column {value} pools what the column {trait} tells apart. Name one of {few(list(names.unique()), 12)}"
        )
        raise InputError(cause, table.label)
    of_plot = [column for column in table.columns if column not in (trait, value)]
    # Field Book's location is where the phone was.
    dropped = {"location"} if {"timestamp", "person"} <= {column.lower() for column in of_plot} else set()
    of_plot = [
        column
        for column in of_plot
        if column.lower() in roles or not (_OF_OBSERVATION.fullmatch(column.lower()) or column.lower() in dropped)
    ]
    if not of_plot:
        return table
    check_distinct([*of_plot, *names.unique()], "columns or traits", table.label)
    plots = table.cells.groupby(of_plot, sort=False, dropna=False).ngroup()
    # A plot's second observation of a trait gets a second row.
    repeats = plots.groupby([plots, names]).cumcount()
    rows = plots.groupby([plots, repeats], sort=False).ngroup()
    values = pandas.DataFrame({"row": rows, "trait": names, "value": table.cells[value]})
    wide = values.pivot(index="row", columns="trait", values="value")[names.unique()]
    firsts = table.cells.loc[~rows.duplicated(), of_plot]
    cells = pandas.concat([firsts, wide.set_axis(firsts.index)], axis=1)
    return replace(table, cells=cells.rename_axis(None, axis=1), factors=frozenset(of_plot))
