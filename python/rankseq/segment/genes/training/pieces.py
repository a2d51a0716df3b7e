"""An annotated genome, cut between its genes into pieces that can be learned from or held out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from rankseq.segment.genes.transcripts import Genes, Transcript

UNKNOWN = 4
_DIGITS = bytes(b"ACGT".find(letter) % 5 for letter in range(256))
_COMPLEMENTS = numpy.array([3, 2, 1, 0, UNKNOWN], numpy.uint8)
#: Pieces are dealt into folds, so there must be many more of them than folds.
_FEWEST_PIECES = 30
_LONGEST_PIECE = 400_000
#: More adds time, and little else.
_MOST_GENES = 4000
_MOST_BASES = 40_000_000


class Isoform(NamedTuple):
    reverse: bool
    cds: tuple[tuple[int, int], ...]
    #: It runs from ATG to its only stop.
    is_whole: bool

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.cds)


@dataclass(frozen=True)
class DnaPiece:
    letters: bytes
    #: Each gene's isoforms, the longest whole one first.
    genes: list[list[Isoform]]

    def strands(self) -> Iterator[tuple[NDArray[numpy.uint8], list[list[Isoform]]]]:
        """Each strand as the digits of its bases, with its genes counted from its own 5' end."""
        digits = numpy.frombuffer(self.letters.translate(_DIGITS), numpy.uint8)
        size = len(self.letters)
        yield digits, [gene for gene in self.genes if not gene[0].reverse]

        def mirrored(isoform: Isoform) -> Isoform:
            return isoform._replace(cds=tuple((size - end, size - start) for start, end in reversed(isoform.cds)))

        yield _COMPLEMENTS[digits[::-1]], [list(map(mirrored, gene)) for gene in self.genes if gene[0].reverse]


def _isoforms(transcripts: list[Transcript], origin: int) -> list[Isoform]:
    def isoform(each: Transcript) -> Isoform:
        is_whole = each.has_start and each.has_stop and "*" not in each.protein and len(each.coding) % 3 == 0
        return Isoform(each.strand == "-", tuple((start - origin, end - origin) for start, end in each.cds), is_whole)

    return sorted(dict.fromkeys(map(isoform, transcripts)), key=lambda each: (not each.is_whole, -each.length))


class _Region(NamedTuple):
    contig: str
    start: int
    end: int
    genes: list[list[Transcript]]


def _regions(contig: str, length: int, transcripts: Iterable[Transcript], usual_length: int) -> Iterator[_Region]:
    """Cuts midway between genes, and keeps at most `usual_length` of the DNA before and after a region's genes."""
    start = last_end = 0
    genes: list[list[Transcript]] = []
    for gene in (list(gene) for _, gene in itertools.groupby(transcripts, lambda each: each.gene)):
        gene_start = min(each.exons[0][0] for each in gene)
        gene_end = max(each.exons[-1][1] for each in gene)
        if genes and last_end < gene_start and gene_start - start > usual_length:
            middle = (last_end + gene_start) // 2
            yield _Region(contig, start, min(middle, last_end + usual_length), genes)
            start = max(middle, gene_start - usual_length)
            genes = []
        # A gene through the origin of a circle is left out.
        if gene_end <= length:
            if not genes:
                start = max(start, gene_start - usual_length)
            last_end = max(last_end, gene_end)
            genes.append(gene)
    if genes:
        yield _Region(contig, start, min(length, last_end + usual_length), genes)


def cut_into_pieces(genes: Genes, rng: numpy.random.Generator) -> list[DnaPiece]:
    """In random order. Pieces without genes are left out, since they may just be unannotated."""
    lengths = genes.contigs
    origins = dict(zip(lengths, itertools.accumulate(lengths.values(), initial=0), strict=False))
    usual_length = min(len(genes.dna) // _FEWEST_PIECES, _LONGEST_PIECE)
    regions = [
        region
        for contig, transcripts in itertools.groupby(genes, lambda each: each.contig)
        for region in _regions(contig, lengths[contig], transcripts, usual_length)
    ]
    pieces = []
    gene_count = base_count = 0
    for contig, start, end, own_genes in (regions[at] for at in rng.permutation(len(regions))):
        if gene_count < _MOST_GENES and base_count < _MOST_BASES:
            letters = genes.dna[origins[contig] + start : origins[contig] + end]
            pieces.append(DnaPiece(letters, [_isoforms(gene, start) for gene in own_genes]))
            gene_count += len(own_genes)
            base_count += end - start
    return pieces
