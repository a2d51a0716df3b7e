"""Local Rank Distance between two strings."""

from __future__ import annotations

import operator

from rankseq import _core
from rankseq.errors import UsageError
from rankseq.io.sequences import Letters, unwrap

# No string is this long, so larger values of p and m behave alike.
_HUGE = 2**62


def lrd(x: Letters, y: Letters, p: int, m: int) -> int:
    """Local Rank Distance: how far each p-mer of either string lies from its nearest copy in the other.

    The time is linear in the lengths, whatever m is.

    Parameters
    ----------
    x, y : str, bytes or Seq
        The sequences themselves, in any alphabet. Case matters, and N is a letter like any other.
    p : int
        The length of the p-mers.
    m : int
        The most that a p-mer can cost, which is also its cost if the other string lacks it.

    Returns
    -------
    int

    Examples
    --------
    >>> lrd("CCGAATACG", "TGACTCA", p=1, m=10)
    31
    """
    return sum(lrd_halves(x, y, p, m))


def lrd_halves(x: Letters, y: Letters, p: int, m: int) -> tuple[int, int]:
    """The two terms that `lrd` adds.

    Parameters
    ----------
    x, y, p, m
        As for `lrd`.

    Returns
    -------
    tuple of int
        What the p-mers of x cost in y, and what those of y cost in x.

    Examples
    --------
    >>> lrd_halves("CCGAATACG", "TGACTCA", p=2, m=10)
    (65, 45)
    """
    p, m = operator.index(p), operator.index(m)
    if p < 1 or m < 0:
        raise UsageError(f"p must be at least 1 and m at least 0, not p={p} and m={m}")
    strings = unwrap(x), unwrap(y)
    wide = any(isinstance(string, str) and not string.isascii() for string in strings)
    halves = _core.lrd_halves(_encode(strings[0], wide), _encode(strings[1], wide), wide, min(p, _HUGE), min(m, _HUGE))
    left, right = (offsets + m * capped for offsets, capped in halves)
    return left, right


def _encode(string: str | bytes, wide: bool) -> bytes:
    if isinstance(string, bytes):
        return string.decode("latin-1").encode("utf-32-le") if wide else string
    return string.encode("utf-32-le" if wide else "ascii", "surrogatepass")
