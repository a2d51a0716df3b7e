"""An annotated genome, cut between its genes into pieces that can be learned from or held out."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from rankseq.segment.genes import Genes, Transcript

UNKNOWN = 4
_DIGITS = bytes(b"ACGT".find(letter) % 5 for letter in range(256))
_COMPLEMENTS = numpy.array([3, 2, 1, 0, UNKNOWN], numpy.uint8)
_LONGEST_PIECE, _FEWEST_PIECES = 400_000, 30
# More adds time, and little else.
_MOST_GENES, _MOST_BASES = 4000, 40_000_000

Spans = tuple[tuple[int, int], ...]


class Isoform(NamedTuple):
    reverse: bool
    cds: Spans
    #: It runs from ATG to its only stop.
    sound: bool

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.cds)


@dataclass(frozen=True)
class Piece:
    letters: bytes
    #: Each gene's isoforms, the longest sound one first.
    genes: list[list[Isoform]]

    def strands(self) -> Iterator[tuple[NDArray[numpy.uint8], list[list[Isoform]]]]:
        """Each strand as the digits of its bases, with its genes counted from its own 5' end."""
        digits, size = numpy.frombuffer(self.letters.translate(_DIGITS), numpy.uint8), len(self.letters)
        yield digits, [gene for gene in self.genes if not gene[0].reverse]

        def mirrored(isoform: Isoform) -> Isoform:
            return isoform._replace(cds=tuple((size - end, size - start) for start, end in reversed(isoform.cds)))

        yield _COMPLEMENTS[digits[::-1]], [list(map(mirrored, gene)) for gene in self.genes if gene[0].reverse]


def _isoforms(transcripts: list[Transcript], origin: int) -> list[Isoform]:
    def isoform(each: Transcript) -> Isoform:
        sound = each.has_start and each.has_stop and "*" not in each.protein and len(each.coding) % 3 == 0
        return Isoform(each.strand == "-", tuple((start - origin, end - origin) for start, end in each.cds), sound)

    return sorted(dict.fromkeys(map(isoform, transcripts)), key=lambda each: (not each.sound, -each.length))


def cut_into_pieces(genes: Genes, rng: numpy.random.Generator) -> list[Piece]:
    """In random order. Pieces without genes are left out, since they may just be unannotated."""
    dna, lengths = genes.dna, genes.contigs
    origins = dict(zip(lengths, itertools.accumulate(lengths.values(), initial=0), strict=False))
    usual, cuts = min(len(dna) // _FEWEST_PIECES, _LONGEST_PIECE), list[tuple[str, int, int, list[list[Transcript]]]]()
    for contig, transcripts in itertools.groupby(genes, lambda each: each.contig):
        start, reached, held = 0, 0, list[list[Transcript]]()
        for gene in (list(gene) for _, gene in itertools.groupby(transcripts, lambda each: each.gene)):
            first, last = min(each.exons[0][0] for each in gene), max(each.exons[-1][1] for each in gene)
            if held and reached < first and first - start > usual:
                middle = (reached + first) // 2
                cuts.append((contig, start, min(middle, reached + usual), held))
                start, held = max(middle, first - usual), []
            if last <= lengths[contig]:
                start, reached = start if held else max(start, first - usual), max(reached, last)
                held.append(gene)
        cuts += [(contig, start, min(lengths[contig], reached + usual), held)] if held else []
    pieces, gene_count, bases = [], 0, 0
    for contig, start, end, held in (cuts[at] for at in rng.permutation(len(cuts))):
        if gene_count < _MOST_GENES and bases < _MOST_BASES:
            letters = dna[origins[contig] + start : origins[contig] + end]
            pieces.append(Piece(letters, [_isoforms(gene, start) for gene in held]))
            gene_count, bases = gene_count + len(held), bases + end - start
    return pieces
