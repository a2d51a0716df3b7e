"""Calls that are written as numbers, and the numbers that cannot be copies of an allele."""

from __future__ import annotations

from collections.abc import Iterable

import numpy

from rankseq.arrays import Floats, Indices
from rankseq.errors import InputError
from rankseq.io.table.numbers import looks_like_code
from rankseq.io.table.words import as_number

HIGHEST_PLOIDY = 16
#: In a polyploid, at least this share of the calls is above 2. Fewer are strays among a diploid's.
_LEAST_SHARE_ABOVE_TWO = 0.005
#: Values that are not whole are imputed copies if they lie within this of 0 and 2.
_IMPUTATION_SLACK = 0.5


def declared_numbers(missing: Iterable[str], *, are_counts: bool = True) -> list[float]:
    """0, 1 and 2 stay counts, since the same codes may have been declared for a table of traits."""
    numbers = [number for code in missing if (number := as_number(code)) is not None]
    return [number for number in numbers if not (are_counts and number in (0, 1, 2))]


def stray_value(values: Floats, counts: Indices, *, doubt_odd_ploidy: bool = True) -> float | None:
    """Of the distinct `values` of a table, one that is a code for a missing call, or no count at all."""
    order = values.argsort()
    values, counts = values[order], counts[order]
    if not len(values) or not numpy.isfinite(values[[0, -1]]).all():
        return float(values[numpy.isinf(values)][0]) if len(values) else None
    if 2 * counts[values % 0.5 != 0].sum() > counts.sum():
        return _stray_among_fractions(values)
    whole = set(values[values % 1 == 0].tolist())
    low, high = float(values[0]), float(values[-1])
    if high > HIGHEST_PLOIDY:
        return high
    # Centred counts reach as far below 0 as above.
    if low in whole and low < 0:
        is_centred = low >= -HIGHEST_PLOIDY / 2 and high <= -low and (low >= -2 or low + 1 in whole)
        return None if is_centred else low
    if high <= 2 or high not in whole or whole == {1, 2, 3}:
        return None
    is_apart = high - 1 not in whole and (high % 2 or high - 2 not in whole) and whole != {0, 4}
    is_rare = counts[values > 2].sum() < _LEAST_SHARE_ABOVE_TWO * counts.sum()
    return high if is_apart or (doubt_odd_ploidy and (high % 2 or is_rare)) else None


def _stray_among_fractions(values: Floats) -> float | None:
    """They may have been imputed or scaled, so only a code that stands apart is wrong."""
    for end, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        if len(rest) and looks_like_code(end):
            are_copies = rest[0] >= 0 and rest[-1] <= 2 + _IMPUTATION_SLACK and (end < 0 or end > 2)
            if (are_copies and rest[-1] > 1) or (abs(end) >= 9 and abs(end) > 2 * abs(rest).max()) or abs(end) >= 99:
                return float(end)
    return None


def refusal_of(stray: float, values: Floats, counts: Indices, label: str, place: str) -> InputError:
    others = values[values != stray]
    span = f" The others lie between {others.min():g} and {others.max():g}." if len(others) else ""
    advice = f"If it means missing, add --missing={stray:g}"
    if -2 <= stray <= HIGHEST_PLOIDY:
        advice += ". If it is a real count, add --missing=NA"
    count = counts[values == stray].sum()
    return InputError(
        f"{stray:g} is not a count of alleles, and {count:,} cell(s) hold it.{span} {advice}", label, place
    )
