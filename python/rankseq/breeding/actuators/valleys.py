"""The test that a mixture's components are real clusters.

Skew, heavy tails and outliers also make a mixture fit better, so a good fit does not show that clusters exist. A
valley in the density between them does.
"""

from __future__ import annotations

import numpy
from scipy.special import bdtr

from rankseq.arrays import Floats, Reals
from rankseq.breeding.actuators.mixture import Mixture
from rankseq.breeding.actuators.parameters import ValleyParameters


def has_separate_modes(mixture: Mixture, points: Reals, parameters: ValleyParameters) -> bool:
    """Whether enough rows lie outside the largest mode. Components with no valley between them are one mode."""
    white = mixture.whiten(points)
    centres = mixture.whiten(mixture.means)
    dimensions = points.shape[1]
    # Squared distances, components by points.
    distances = (white**2).sum(axis=1) + (centres**2).sum(axis=1)[:, None] - 2 * centres @ white.T
    tube = dimensions + parameters.tube_width * (2 * dimensions) ** 0.5

    def has_valley(start: int, end: int) -> bool:
        length = float(numpy.linalg.norm(centres[end] - centres[start]))
        positions = (distances[start] - distances[end] + length**2) / (2 * length)
        # All rows near the line between the two centres count, whatever their component.
        positions = numpy.sort(positions[distances[start] - positions**2 < tube])
        return has_deep_valley(positions, length, parameters) or has_wide_gap(positions, length, parameters)

    # From the densest down, each component joins the mode of the nearest denser one with no valley between them.
    by_density = (-(distances < dimensions).sum(axis=1)).argsort(kind="stable")
    modes = numpy.arange(len(mixture))
    for rank, component in enumerate(by_density):
        denser = sorted(by_density[:rank], key=lambda other: numpy.linalg.norm(centres[other] - centres[component]))
        joined = (modes[other] for other in denser if not has_valley(component, other))
        modes[component] = next(joined, component)
    minor_shares = numpy.sort(numpy.bincount(modes, mixture.shares))[:-1]
    return bool(minor_shares.sum() >= parameters.min_minor_modes_share)


def has_deep_valley(positions: Floats, length: float, parameters: ValleyParameters) -> bool:
    """Whether a window between 0 and `length` holds significantly fewer of the sorted positions than either end."""
    reach = length * parameters.window_reach
    middles = numpy.linspace(0, length, parameters.windows)
    counts = positions.searchsorted(middles + reach) - positions.searchsorted(middles - reach)
    peak = min(counts[:2].max(), counts[-2:].max())
    valley = counts[2:-2].min()
    return bool(peak - valley > parameters.min_depth * (peak + valley) ** 0.5)


def has_wide_gap(positions: Floats, length: float, parameters: ValleyParameters) -> bool:
    """A binomial test for few rows. Under one mode, the stretch between the ends is as dense as the sparser end."""
    reach = parameters.peak_reach
    if length <= 2 * reach:
        return False
    first, between, last = numpy.diff(positions.searchsorted([-reach, reach, length - reach, length + reach]))
    peak = min(first, last)
    return bool(bdtr(between, between + peak, 1 - 2 * reach / length) < parameters.max_gap_p)
