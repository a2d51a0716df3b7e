"""A column of text as numbers: its decimal mark, and the codes that stand for missing values."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy
import pandas

from rankseq.arrays import Floats
from rankseq.errors import InputError

# A mark is surely decimal unless it has one to three digits before it and just three after.
_DECIMAL = r"[-+]?(?:0?{mark}\d+|[\d{other}]+{mark}(?:\d{{1,2}}|\d{{4,}})|[\d{other}]{{4,}}{mark}\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{other}\d{{3}}){times}(?:{mark}\d*)?"
_OTHER_MARK = {".": ",", ",": "."}

#: What people and programs write for a missing value: -1, and runs of nines such as -9, 99.9 and -9999.
_CODE = re.compile(r"-1|-?9+(?:\.9+)?|-?(?:8{3,}|7{3,})")
#: A code that is used this often needs only half the usual distance from the data.
_REPEATED = 3
#: Fewer values than this show too little of a trait's range to doubt any but the largest codes.
_FEWEST_OTHERS = 5
_LARGE_CODE = 999


def _fullmatch(text: pandas.Series[str], pattern: str, mark: str, times: str = "+") -> pandas.Series[bool]:
    return text.str.fullmatch(
        pattern.format(mark=f"[{mark}]", other=_OTHER_MARK[mark].replace(".", r"\."), times=times), na=False
    )


def decimal_mark(text: pandas.Series[str]) -> str:
    """The mark that most cells show to be the decimal one, or "" if none does."""
    commas, points = (
        int((_fullmatch(text, _DECIMAL, mark) | _fullmatch(text, _GROUPED, mark, "{2,}")).sum()) for mark in ",."
    )
    return "," if commas > points else "." if points else ""


def parse_numbers(
    text: pandas.Series[str], mark_of_table: Callable[[], str], has_semicolons: bool
) -> pandas.Series[float]:
    """NaN where a cell is no number. The rest of the table has a say only if the column shows no mark of its own."""
    plain = pandas.to_numeric(text, errors="coerce").astype(float)
    could_be_thousands = _fullmatch(text, _GROUPED, ",", "+") & text.str.contains(".", regex=False, na=False)
    if not could_be_thousands.any() and not (plain.isna() & text.notna()).any():
        return plain
    text = text.str.replace(r"(?<=\d)\s(?=\d{3})", "", regex=True).str.replace("\u2212", "-")
    mark = decimal_mark(text)
    if not mark and text.str.contains(",", na=False).any():
        mark = mark_of_table()
    elif not mark and (has_semicolons or text.str.fullmatch(r"\d{3}", na=False).any()):
        # 7.486 is a decimal number, unless the table is written the continental way or 950 stands beside it.
        mark = mark_of_table()
    if mark:
        text = text.mask(_fullmatch(text, _GROUPED, mark), text.str.replace(_OTHER_MARK[mark], "")).str.replace(
            mark, "."
        )
    return pandas.to_numeric(text, errors="coerce").astype(float)


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.7g}"))


def refuse_missing_codes(values: Floats, label: str, column: str) -> None:
    """Refuses a value such as -999 that stands far outside the others."""
    distinct, counts = numpy.unique(values[~numpy.isnan(values)], return_counts=True)
    ends = [*range(min(len(distinct), 4)), *range(max(len(distinct) - 4, 4), len(distinct))]
    suspects = sorted((at for at in ends if looks_like_code(distinct[at])), key=lambda at: -abs(distinct[at]))
    for rank, at in enumerate(suspects):
        # A file may have several codes, which must not shield each other. Small nines are more likely data.
        others = numpy.delete(
            numpy.arange(len(distinct)), [at, *(other for other in suspects[rank:] if _is_bold(distinct[other]))]
        )
        if len(others) and _stands_outside(distinct[at], counts[at], distinct[others], counts[others].sum()):
            code = f"{distinct[at]:.7g}"
            raise InputError(
                f"{counts[at]:,} cell(s) hold {code}, and all others lie between {distinct[others[0]]:.4g} and "
                f"{distinct[others[-1]]:.4g}. If it means missing, add --missing={code}. If it is a real value, add "
                "--missing=NA",
                label,
                f"column {column}",
            )


def _is_bold(code: float) -> bool:
    return code <= -9 or code >= _LARGE_CODE


def _stands_outside(code: float, count: int, others: Floats, other_count: int) -> bool:
    """`others` are distinct and sorted."""
    low, high = others[0], others[-1]
    gap = max(low - code, code - high)
    if gap <= 0 or (other_count < _FEWEST_OTHERS and abs(code) < _LARGE_CODE):
        return False
    if code == -1:
        # It is data in -1/0/1, and in counts of days that pass through 0.
        return bool(low > 0 and len(others) > 1 and gap >= 2 * numpy.median(numpy.diff(others)))
    if code == 9:
        # It is the top of many scales.
        return bool(set(others) <= {0, 1, 2})
    if code < 0 <= low:
        return True
    return bool(gap > (high - low) * (0.5 if count >= _REPEATED else 2) and gap > abs(code) / 10)
