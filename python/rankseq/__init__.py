"""Align, identify and relate DNA sequences by Local Rank Distance."""

from rankseq import io, phylo
from rankseq._core import VERSION as __version__
from rankseq.align import Aligner, Alignment, AlignSummary
from rankseq.distance import lrd, lrd_halves
from rankseq.errors import InputError, InputWarning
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
    "__version__",
    "io",
    "lrd",
    "lrd_halves",
    "phylo",
    "score_genomes",
]
