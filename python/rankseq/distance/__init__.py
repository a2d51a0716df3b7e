"""Distances between strings."""

from rankseq.distance.local_rank import lrd, lrd_halves
from rankseq.distance.metrics import METRICS, Metric, cdist

__all__ = ["METRICS", "Metric", "cdist", "lrd", "lrd_halves"]
