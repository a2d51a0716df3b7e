"""Tables of measured traits, and the roles of their columns."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import TypeAlias

import pandas

from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.io.table import Table, TableLike, read_table, refuse_summary_row

#: One column, or several.
Columns: TypeAlias = str | Sequence[str] | None

_NUMBERED = r"(?:[ _.-]?(?:id|no|nr|num|number|name|code|#))?\.?"
_ID = re.compile(
    rf"id|gid|name|(?:line|genotype|geno|gen|variety|cultivar|accession|hybrid|clone|sample|taxa|gene){_NUMBERED}"
)
_PLACES = "year|yr|season|site|loc|location|env|environment|trial|exp|experiment|field|treatment|trt"
_PLACE = re.compile(rf"(?:{_PLACES}){_NUMBERED}")
_DESIGN = re.compile(
    rf"(?:{_PLACES}|date|rep|replicate|replication|i?block|blk|bloc|plot|row|col|column|range|fold|family|fam|group|"
    rf"set|check|entry|batch){_NUMBERED}"
)


def as_list(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or [])


def id_column(frame: Table, id: str | None) -> str:
    """The one that is named; or the first, unless it is part of the design or another is plainly the one."""
    if id is not None:
        return frame.column_named(id)
    first, plain = frame.columns[0], [name for name in frame.columns if _ID.fullmatch(name.lower())]
    if plain[:1] == [first] or not (plain or _DESIGN.fullmatch(first.lower())):
        return first
    if len(plain) != 1:
        raise InputError(f"name the column of IDs: {few(frame.columns, 12)}", frame.label)
    return plain[0]


def read_ids(frame: Table, column: str) -> pandas.Series[str]:
    ids = frame.text(column)
    refuse_summary_row(ids.tolist(), frame.label)
    return ids


def joined(frame: Table, columns: Columns) -> pandas.Series[str] | None:
    """What several columns say together, such as a site and a year."""
    texts = [frame.text(column) for column in as_list(columns)]
    return functools.reduce(lambda first, second: first + " " + second, texts) if texts else None


def trait_columns(frame: Table, traits: Columns, ids: pandas.Series[str], taken: Sequence[str]) -> list[str]:
    """Those that are named, or else all columns of numbers that have no role, if none could be part of the design."""
    taken = [frame.column_named(column) for column in taken]
    if traits is not None:
        named = [frame.column_named(column) for column in as_list(traits)]
        if not named or len({*named} - {*taken}) < len(named):
            raise UsageError("name each trait once, and no column that has another role")
        return named
    rest = [column for column in frame.columns if column not in taken and column]
    numeric = [column for column in rest if frame.holds_numbers(column)]
    # Where IDs repeat, a column of text may be what tells their rows apart.
    doubtful = [c for c in rest if (_could_be_design(frame, c, ids) if c in numeric else not ids.is_unique)]
    if doubtful:
        advice = "Name the traits, or give it a role"
        raise InputError(f"{few(doubtful)} could be part of the design, and not a trait. {advice}", frame.label)
    if numbers := [column for column in numeric if re.fullmatch(r"-?\d*[.,]\d+", column)]:
        raise InputError(f"a column is named {numbers[0]}. Is the header missing, or a cell short?", frame.label)
    if not numeric:
        raise InputError("it has no column of numbers to be a trait", frame.label)
    text = [column for column in rest if column not in numeric]
    warn_of([f"{frame.label}: left out the text in {few(text)}"] if text else [])
    return numeric


def _could_be_design(frame: Table, column: str, ids: pandas.Series[str]) -> bool:
    if _DESIGN.fullmatch(column.lower()) or _ID.fullmatch(column.lower()):
        return True
    values = frame.numbers(column)
    if len(values) < 4 or values.isna().any() or (values % 1).any():
        return False
    are_years = bool(values.between(1950, 2060).all()) and 2 * values.nunique() <= len(values)
    # Replicates and sites are numbered, and each line has each number as often as any other.
    counts = values.groupby([ids, values]).size()
    are_levels = values.nunique() > 1 and counts.nunique() == 1 and len(counts) == ids.nunique() * values.nunique()
    return are_years or are_levels or values.tolist() == list(range(1, len(values) + 1))


def read_phenotypes(
    table: TableLike,
    *,
    id: str | None = None,
    environment: Columns = None,
    block: Columns = None,
    traits: Columns = None,
    sheet: str | None = None,
) -> pandas.DataFrame:
    """Traits as numbers, indexed by ID, from TSV, CSV, a workbook or a DataFrame.

    An environment and a block, each from one column or several, come first as the text columns `environment` and
    `block`. Columns of just those names, or `env`, get those roles by themselves. Without `traits`, all other columns
    of numbers are traits, and the table is refused if one of them, such as `year` or `rep`, may not be.
    """
    frame = read_table(table, sheet, "the phenotypes")
    if not len(frame):
        raise InputError("it has a header but no rows", frame.label)
    id = id_column(frame, id)
    ids, given = (
        read_ids(frame, id),
        {column.lower() for column in (id, *as_list(environment), *as_list(block), *as_list(traits))},
    )

    def by_name(*names: str) -> list[str]:
        return [column for column in frame.columns if column.lower() in set(names) - given]

    roles = {
        "environment": as_list(environment) or by_name("env", "environment"),
        "block": as_list(block) or by_name("block"),
    }
    chosen = trait_columns(frame, traits, ids, [id, *roles["environment"], *roles["block"]])
    ignored = [column for column in frame.columns if _PLACE.fullmatch(column.lower()) and column not in (id, *chosen)]
    if ignored and not roles["environment"] and not ids.is_unique:
        warn_of([f"{frame.label}: a line's rows count as replicates. If {few(ignored)} is their environment, say so"])
    columns = {role: joined(frame, names) for role, names in roles.items() if names}
    values = pandas.DataFrame(columns | {trait: frame.numbers(trait) for trait in chosen})
    return values.set_axis(pandas.Index(ids, name=id or "id"))
