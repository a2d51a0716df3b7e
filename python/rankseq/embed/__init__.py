"""Strings as vectors, and measures of how well the vectors keep their distances."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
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
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "estimator": "StringEmbedding",
        "quality": "average_relative_error distortion mean_squared_error neighbour_recall scale_factor",
    },
)
