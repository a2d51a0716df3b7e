"""What either search returns, before it is named and tested against the known factors."""

from __future__ import annotations

from typing import NamedTuple

import numpy

from rankseq.arrays import Floats, Indices


class Detection(NamedTuple):
    #: Each row's cluster, or -1.
    labels: Indices
    #: Of each cluster, from 0 to 1.
    stability: Floats
    #: Rows by axes, with NaN for a row that was not fitted.
    exposures: Floats

    @classmethod
    def empty(cls, rows: int) -> Detection:
        return cls(numpy.full(rows, -1), numpy.zeros(0), numpy.zeros((rows, 0)))


def cluster_stability(labels: Indices, resampled: list[Indices]) -> Floats:
    """For each cluster, its mean Jaccard index with the most similar cluster of each resample (Hennig 2007)."""
    best = []
    for other in resampled:
        shared = numpy.zeros((labels.max() + 1, other.max() + 1))
        numpy.add.at(shared, (labels, other), 1)
        either = shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared
        best.append((shared / either.clip(1)).max(axis=1))
    means: Floats = numpy.mean(best, axis=0)
    return means
