"""Strings as vectors, and measures of how well the vectors keep their distances."""

from rankseq.embed.estimator import StringEmbedding
from rankseq.embed.quality import (
    average_relative_error,
    distortion,
    mean_squared_error,
    neighbour_recall,
    scale_factor,
)

__all__ = [
    "StringEmbedding",
    "average_relative_error",
    "distortion",
    "mean_squared_error",
    "neighbour_recall",
    "scale_factor",
]
