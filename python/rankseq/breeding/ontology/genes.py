"""A hierarchy from the labels' genes, or from the protein classes of those, as far as it beats shuffled genes."""

from __future__ import annotations

import itertools
import random
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy

from rankseq.arrays import Indices
from rankseq.breeding.ontology.inclusion import FeatureSet, Inclusion

#: A class counts as shared if this share of a label's genes has it, since a pattern can miss a gene.
_MIN_SHARE_OF_GENES = 0.8
#: Shuffles estimate the number of false pairs, which may be this share of all.
_SHUFFLES = 10
_MAX_FALSE_DISCOVERY_RATE = 0.05
#: If the names give this many pairs, evidence from genes is trusted only if it confirms this share of them.
_MIN_NAME_PAIRS = 10
_MIN_SHARE_CONFIRMED = 0.5

#: What each kind of evidence is called: in a summary, and in the reason for an edge.
TITLES = {"shared-classes": "shared classes", "genes": "genes", "all-classes": "classes"}
_NOUNS = {"shared-classes": "shared class(es)", "genes": "gene(s)", "all-classes": "class(es)"}


@dataclass(frozen=True)
class GeneEvidence:
    #: By label.
    genes: Mapping[str, FeatureSet]
    #: By gene.
    classes: Mapping[Hashable, FeatureSet]
    tolerance: float
    rng: random.Random

    def best(self, names: Inclusion) -> tuple[str, Inclusion] | None:
        """The kind of evidence that confirms the most of what the names say, unless that is too little."""
        kinds = ("shared-classes", "genes") if self.classes else ("genes",)
        inclusions = {kind: self.inclusion(kind) for kind in kinds}
        name_pairs = names.ancestor_pairs()
        confirmed = {kind: len(inclusions[kind].ancestor_pairs() & name_pairs) if name_pairs else 0 for kind in kinds}
        pair_counts = {kind: sum(map(int.bit_count, inclusions[kind].supersets)) for kind in kinds}
        best = max(kinds, key=lambda kind: (confirmed[kind], pair_counts[kind]))
        agrees = len(name_pairs) < _MIN_NAME_PAIRS or confirmed[best] >= _MIN_SHARE_CONFIRMED * len(name_pairs)
        return (best, inclusions[best]) if pair_counts[best] and agrees else None

    def inclusion(self, kind: str) -> Inclusion:
        """Labels with few genes are subsets by chance. So only those with enough genes keep their features.

        Enough is the least number at which the false discovery rate, estimated by shuffling, is acceptable.
        """
        features = self._features(kind, self.genes)
        mentions = [gene for genes in self.genes.values() for gene in sorted(genes, key=str)]
        real = self._pairs_by_support(kind, features)
        false = sum(self._pairs_by_support(kind, self._features(kind, self._deal(mentions))) for _ in range(_SHUFFLES))
        acceptable = numpy.flatnonzero((false + 1) / _SHUFFLES <= _MAX_FALSE_DISCOVERY_RATE * real)
        min_genes = acceptable[0] if len(acceptable) else len(real)
        kept = {label: own if len(self.genes[label]) >= min_genes else frozenset() for label, own in features.items()}
        return self._arrange(kind, kept)

    def _features(self, kind: str, genes: Mapping[str, FeatureSet]) -> Mapping[str, FeatureSet]:
        if kind == "genes":
            return genes
        features = {}
        for label, own in genes.items():
            classified = [self.classes[gene] for gene in own if self.classes.get(gene)]
            needed = _MIN_SHARE_OF_GENES * len(classified) if kind == "shared-classes" else 1
            counts = Counter(itertools.chain(*classified))
            features[label] = frozenset(name for name, count in counts.items() if count >= needed)
        return features

    def _arrange(self, kind: str, features: Mapping[str, FeatureSet]) -> Inclusion:
        return Inclusion.of(features, self.tolerance, _NOUNS[kind], superset_is_ancestor=kind != "shared-classes")

    def _deal(self, mentions: list[Hashable]) -> dict[str, FeatureSet]:
        """Gives each label as many random genes as it has real ones."""
        shuffled = iter(self.rng.sample(mentions, len(mentions)))
        return {label: frozenset(itertools.islice(shuffled, len(genes))) for label, genes in self.genes.items()}

    def _pairs_by_support(self, kind: str, features: Mapping[str, FeatureSet]) -> Indices:
        """For each number of genes, how many pairs of related or equal labels have at least that many on both sides."""
        inclusion = self._arrange(kind, features)
        sizes = [max(len(self.genes[label]) for label in labels) for labels in inclusion.groups]
        support = [min(sizes[subset], sizes[superset]) for subset, superset in inclusion.subset_pairs()]
        support += [size for size, labels in zip(sizes, inclusion.groups, strict=True) for _ in labels[1:]]
        return numpy.bincount(numpy.array(support, int), minlength=max(sizes) + 1)[::-1].cumsum()[::-1]
