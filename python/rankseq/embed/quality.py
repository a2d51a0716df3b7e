"""How well estimated distances stand for the true ones.

Each measure takes two arrays of the same shape. Pairs whose true or estimated distance is 0 have no ratio, and are
left out of the measures that need one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy
from numpy.typing import ArrayLike

from rankseq.errors import UsageError

if TYPE_CHECKING:
    from rankseq.arrays import Floats


def _as_arrays(true: ArrayLike, estimated: ArrayLike) -> tuple[Floats, Floats]:
    true, estimated = numpy.asarray(true, float), numpy.asarray(estimated, float)
    if true.shape != estimated.shape or not true.size:
        raise UsageError(f"the distances must have one shape and not be empty, not {true.shape} and {estimated.shape}")
    return true, estimated


def _ratios(true: ArrayLike, estimated: ArrayLike) -> Floats:
    true, estimated = _as_arrays(true, estimated)
    if not (usable := (true > 0) & (estimated > 1e-9)).any():
        raise UsageError("no pair has both distances above 0")
    return true[usable] / estimated[usable]


def scale_factor(true: ArrayLike, estimated: ArrayLike) -> float:
    """The mean of true / estimated, which brings estimates in any unit to the metric's.

    Parameters
    ----------
    true, estimated : array of float
        Distances, in one shape.

    Returns
    -------
    float

    Examples
    --------
    >>> scale_factor([1, 2], [10, 20])
    0.1
    """
    return float(_ratios(true, estimated).mean())


def distortion(true: ArrayLike, estimated: ArrayLike) -> float:
    """The greatest ratio of true to estimated, over the least. It is 1 if they are proportional.

    Parameters
    ----------
    true, estimated : array of float
        Distances, in one shape.

    Returns
    -------
    float

    Examples
    --------
    >>> distortion([1, 2, 3], [1, 1, 1])
    3.0
    """
    ratios = _ratios(true, estimated)
    return float(ratios.max() / ratios.min())


def average_relative_error(true: ArrayLike, estimated: ArrayLike) -> float:
    """The mean of |true - estimated| / true, once the estimates are multiplied by `scale_factor`.

    Parameters
    ----------
    true, estimated : array of float
        Distances, in one shape.

    Returns
    -------
    float

    Examples
    --------
    >>> round(average_relative_error([1, 2], [1, 1]), 3)
    0.375
    """
    ratios = _ratios(true, estimated)
    return float(abs(1 - ratios.mean() / ratios).mean())


def mean_squared_error(true: ArrayLike, estimated: ArrayLike, *, rescale: bool = False) -> float:
    """The mean of the squared differences.

    Parameters
    ----------
    true, estimated : array of float
        Distances, in one shape.
    rescale : bool
        Multiply the estimates by `scale_factor` first.

    Returns
    -------
    float

    Examples
    --------
    >>> mean_squared_error([1, 2], [1, 4])
    2.0
    """
    true, estimated = _as_arrays(true, estimated)
    return float(((true - estimated * (scale_factor(true, estimated) if rescale else 1)) ** 2).mean())


def neighbour_recall(true: ArrayLike, estimated: ArrayLike, k: int = 10) -> float:
    """The share of each row's k nearest by estimate that are truly as near as its k-th nearest.

    Parameters
    ----------
    true, estimated : array of float
        Distances, in one shape. A row is a query.
    k : int

    Returns
    -------
    float

    Examples
    --------
    >>> neighbour_recall([[1, 2, 3]], [[1, 3, 2]], k=2)
    0.5
    """
    true, estimated = _as_arrays(true, estimated)
    if true.ndim != 2 or not 1 <= k <= true.shape[1]:
        raise UsageError("recall needs a row for each query, with at least k columns")
    chosen = numpy.take_along_axis(true, estimated.argsort(axis=1, kind="stable")[:, :k], axis=1)
    return float((chosen <= numpy.partition(true, k - 1, axis=1)[:, [k - 1]]).mean())
