"""Tables of measured traits, and the roles of their columns."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TypeAlias

import pandas

from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.table import MissingCodes, Table, TableLike, read_table, refuse_summary_row, widened
from rankseq.io.table.words import DESIGN_COLUMN, LINE_COLUMN, PLACE_COLUMN, YEARS

#: One column, or several.
ColumnNames: TypeAlias = str | Sequence[str] | None

#: With fewer rows, any column of whole numbers could look like a design's.
_FEWEST_ROWS_TO_DOUBT = 4


def as_list(columns: ColumnNames) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or [])


def read_plots(
    table: TableLike,
    *,
    id: str | None,
    traits: ColumnNames,
    roles: Sequence[str],
    sheet: str | None = None,
    missing: MissingCodes = None,
    lines: Collection[str] = (),
) -> tuple[Table, str, pandas.Series[str]]:
    """The table with a column for each trait, its column of IDs, and those.

    `roles` are the other columns that the user has named, and `lines` are IDs that are known from elsewhere.
    """
    plots = read_table(table, sheet, "the phenotypes", missing=missing, known=lines)
    if not len(plots):
        raise InputError("it has a header but no rows", plots.label)
    plots = widened(plots, as_list(traits), [*as_list(id), *roles])
    # Lines that are numbered from 1 would be found among the plots or the blocks too.
    id = plots.id_column(id, LINE_COLUMN, {line for line in lines if not line.isdecimal()})
    ids = plots.text(id)
    refuse_summary_row(ids.tolist(), plots.label)
    return plots, id, ids


def joined(table: Table, columns: ColumnNames) -> pandas.Series[str] | None:
    """What several columns say together, such as a site and a year."""
    return table.key(as_list(columns)) if columns else None


def trait_columns(table: Table, traits: ColumnNames, ids: pandas.Series[str], taken: Sequence[str]) -> list[str]:
    """Those that are named, or else all columns of numbers that have no role, if none could be part of the design."""
    taken = [table.column_named(column) for column in taken]
    if traits is not None:
        named = [_trait_named(table, name) for name in as_list(traits)]
        if not named or len({*named} - {*taken}) < len(named):
            raise UsageError("name each trait once, and no column that has another role")
        return named
    rest = [column for column in table.columns if column not in taken and column]
    numeric = [column for column in rest if table.holds_numbers(column) and column not in table.factors]
    # Where IDs repeat, a column of text may be what tells their rows apart.
    doubtful = [
        name
        for name in rest
        if name not in table.factors and (_could_be_design(table, name, ids) if name in numeric else not ids.is_unique)
    ]
    if doubtful:
        advice = "Name the traits, or give it a role"
        raise InputError(f"{few(doubtful)} could be part of the design, and not a trait. {advice}", table.label)
    if numbers := [column for column in numeric if re.fullmatch(r"-?\d*[.,]\d+", column)]:
        raise InputError(f"a column is named {numbers[0]}. Is the header missing, or a cell short?", table.label)
    if not numeric:
        raise InputError("it has no column of numbers to be a trait", table.label)
    text = [column for column in rest if column not in numeric]
    warn_of([f"{table.label}: left out the text or factors in {few(text)}"] if text else [])
    return numeric


def _trait_named(table: Table, name: str) -> str:
    """Breedbase puts a trait's term in the Crop Ontology after its name, with a bar."""
    alike = [column for column in table.columns if name.lower() in column.lower().split("|")]
    return table.column_named(alike[0] if len(alike) == 1 else name)


def _could_be_design(table: Table, column: str, ids: pandas.Series[str]) -> bool:
    if DESIGN_COLUMN.fullmatch(column.lower()) or LINE_COLUMN.fullmatch(column.lower()):
        return True
    values = table.numbers(column)
    if len(values) < _FEWEST_ROWS_TO_DOUBT or values.isna().any() or (values % 1).any():
        return False
    are_years = bool(values.isin(YEARS).all()) and 2 * values.nunique() <= len(values)
    # Replicates and sites are numbered, and each line has each number as often as any other.
    counts = values.groupby([ids, values]).size()
    are_levels = values.nunique() > 1 and counts.nunique() == 1 and len(counts) == ids.nunique() * values.nunique()
    return are_years or are_levels or values.tolist() == list(range(1, len(values) + 1))


def read_phenotypes(
    table: TableLike,
    *,
    id: str | None = None,
    environment: ColumnNames = None,
    block: ColumnNames = None,
    traits: ColumnNames = None,
    sheet: str | None = None,
    missing: MissingCodes = None,
    lines: Collection[str] = (),
) -> pandas.DataFrame:
    """Reads measured traits, from a wide table, a long one of `trait` and `value`, or TASSEL's.

    Parameters
    ----------
    table : path or DataFrame
        TSV, CSV or a workbook.
    id : str, optional
        The column of lines. By default the first, or one called `line`, `genotype` or the like.
    environment, block : str or list of str, optional
        One column or several. Columns of just those names, or `env`, get those roles by themselves.
    traits : str or list of str, optional
        By default all other columns of numbers. The table is then refused if one, such as `year` or `rep`, may be no
        trait.
    sheet : str, optional
        Of a workbook.
    missing : str, number or list, optional
        Codes for a missing value, such as -999. Undeclared, such a code is refused. "NA" says that there is none.
    lines : collection of str, optional
        The IDs of the genotyped lines. The column that holds them is then the default `id`.

    Returns
    -------
    DataFrame
        Indexed by ID. `environment` and `block` come first, as text, and then the traits, as numbers.

    Examples
    --------
    >>> long = pandas.DataFrame({"line": "B73", "trait": ["yield", "height"], "value": [7.4, -999]})
    >>> read_phenotypes(long, missing=-999).to_dict("index")
    {'B73': {'yield': 7.4, 'height': nan}}
    """
    named = [*as_list(environment), *as_list(block)]
    plots, id, ids = read_plots(table, id=id, traits=traits, roles=named, sheet=sheet, missing=missing, lines=lines)
    given = {column.lower() for column in (id, *named, *as_list(traits))}

    def by_name(*names: str) -> list[str]:
        return [column for column in plots.columns if column.lower() in set(names) - given]

    environment = as_list(environment) or by_name("env", "environment")
    block = as_list(block) or by_name("block")
    chosen = trait_columns(plots, traits, ids, [id, *environment, *block])
    ignored = [name for name in plots.columns if PLACE_COLUMN.fullmatch(name.lower()) and name not in (id, *chosen)]
    if ignored and not environment and not ids.is_unique:
        warn_of([f"{plots.label}: a line's rows count as replicates. If {few(ignored)} is their environment, say so"])
    roles = {role: plots.key(names) for role, names in (("environment", environment), ("block", block)) if names}
    values = pandas.DataFrame(roles | {trait: plots.numbers(trait) for trait in chosen})
    # The values have been searched for codes, so that whoever takes them need not.
    values.attrs["missing"] = ("na",)
    return values.set_axis(pandas.Index(ids, name=id or "id"))
