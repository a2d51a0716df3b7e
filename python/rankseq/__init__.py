"""Align, identify, relate and embed sequences by Local Rank Distance."""

from typing import TYPE_CHECKING

from rankseq._core import VERSION as __version__
from rankseq.errors import InputError, InputWarning
from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq import breeding, embed, io, phylo, report, retrieve, segment
    from rankseq.align import Aligner, Alignment, AlignSummary
    from rankseq.distance import Metric, cdist, lrd, lrd_halves
    from rankseq.score import GenomeScores, score_genomes
    from rankseq.store import Index

__all__ = [
    "AlignSummary",
    "Aligner",
    "Alignment",
    "GenomeScores",
    "Index",
    "InputError",
    "InputWarning",
    "Metric",
    "__version__",
    "breeding",
    "cdist",
    "embed",
    "io",
    "lrd",
    "lrd_halves",
    "phylo",
    "report",
    "retrieve",
    "score_genomes",
    "segment",
]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "align": "Aligner Alignment AlignSummary",
        "breeding": "",
        "distance": "Metric cdist lrd lrd_halves",
        "embed": "",
        "io": "",
        "phylo": "",
        "report": "",
        "retrieve": "",
        "score": "GenomeScores score_genomes",
        "segment": "",
        "store": "Index",
    },
)
