"""How many predicted exons and genes are exactly right. Any annotated isoform counts."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

#: The exons of one isoform, each as its record, its strand, its start and its end.
ExonChain = tuple[tuple[object, ...], ...]


class GeneAccuracy(NamedTuple):
    """F1, in percent."""

    exon: float
    gene: float


class AnnotatedGenes:
    """Sensitivity for exons is that of each gene's best recovered isoform."""

    def __init__(self, genes: Iterable[Sequence[ExonChain]]) -> None:
        self.genes = list(genes)
        self.isoforms = set(itertools.chain(*self.genes))
        self.exons = set(itertools.chain(*self.isoforms))

    def accuracy_of(self, predicted: set[ExonChain]) -> GeneAccuracy:
        exons = set(itertools.chain(*predicted))

        def recovery(isoform: ExonChain) -> tuple[float, int]:
            return len(exons.intersection(isoform)) / len(isoform), len(isoform)

        best = set(itertools.chain(*(gene[0] if len(gene) == 1 else max(gene, key=recovery) for gene in self.genes)))
        found = sum(not predicted.isdisjoint(gene) for gene in self.genes)
        return GeneAccuracy(
            _f1(len(best & exons) / len(best), len(exons & self.exons) / max(len(exons), 1)),
            _f1(found / len(self.genes), len(predicted & self.isoforms) / max(len(predicted), 1)),
        )


def _f1(sensitivity: float, precision: float) -> float:
    return 200 * sensitivity * precision / (sensitivity + precision) if sensitivity else 0.0
