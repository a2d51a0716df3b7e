"""What the words in a table mean: missing values, numbers, and the names of columns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

#: What the user declares to be missing: one code, or several.
MissingCodes: TypeAlias = str | float | Iterable[str | float] | None

#: In lower case. In a column of names only the empty cell is missing, since a line may be called NA.
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", ".", "-", "?", "*", "<na>"))
#: Python's word for no number. Among categories it is a level, as in "no stress".
MISSING_NUMBERS = MISSING | {"none"}

YEARS = range(1950, 2061)

#: With either decimal mark, and any grouping of thousands.
NUMBER = re.compile("[-+\u2212]?" r"[\d.,\s]*\d\.?(?:[eE][-+]?\d+)?")

_NUMBERED = r"(?:[ _.-]?(?:db)?(?:id|no|nr|num|number|name|code|#))?\.?"
_PLACES = (
    r"(?:study[ _]?)?year|yr|season|site|loc|location|env|environment|trial|study|exp|experiment|field|treatment|trt"
)

# These match a header in lower case.
ID_COLUMN = re.compile(r"#?(?:id|(?:feature|otu|asv|seq|sequence)[ _.-]?id)")
LINE_COLUMN = re.compile(
    r"id|gid|iid|name|samplename\.labid|subject[ _]?id|"
    r"(?:line|genotype|geno|gen|germplasm|variety|cultivar|accession|hybrid|clone|sample|individual|ind|taxa|taxon|gene)"
    + _NUMBERED
)
PLACE_COLUMN = re.compile(rf"(?:{_PLACES}){_NUMBERED}")
DESIGN_COLUMN = re.compile(
    rf"(?:{_PLACES}|date|rep|replicate|replication|i?block|blk|bloc|plot|row|col|column|range|fold|family|fam|fid|group|"
    rf"set|check|entry|batch){_NUMBERED}|\w+dbid"
)
SUMMARY_ROW = re.compile(r"(?:grand |overall )?(?:total|mean|average|sum)s?:?|lsd.*|cv ?%?|sd|se")


def as_number(cell: str) -> float | None:
    """For a cell on its own. A column of numbers is read as a whole, since that shows its decimal mark."""
    try:
        return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None
    except ValueError:
        return None


def declared_codes(missing: MissingCodes) -> tuple[str, ...]:
    codes = [] if missing is None else [missing] if isinstance(missing, str | float | int) else missing
    return tuple(code.strip().lower() if isinstance(code, str) else f"{code:.15g}" for code in codes)


def allows_any_number(declared: Iterable[str]) -> bool:
    """Declaring NA says that no number is a code, however far out it lies."""
    return "na" in declared
