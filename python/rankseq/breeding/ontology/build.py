"""From labels and what is known of them to an ontology."""

from __future__ import annotations

import heapq
import itertools
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy

from rankseq.breeding.ontology.hierarchy import Ontology, Term
from rankseq.breeding.ontology.inclusion import Features, direct_pairs, ones, supersets
from rankseq.breeding.ontology.spelling import name_features, unique_labels
from rankseq.errors import InputError, UsageError, few, warn_of

Evidence = Literal["auto", "names", "shared-classes", "genes", "all-classes"]
Sets: TypeAlias = dict[str, Features]

MOST_LABELS = 100_000
#: A class counts as shared if so many of a label's genes have it, since a tag can miss.
_SHARED = 0.8
_SHUFFLES, _MOST_FALSE = 10, 0.05
#: So many pairs from names are enough to test other evidence against, which must then bear out this share of them.
_FEWEST_CHECKS, _LEAST_BORNE_OUT = 10, 0.5


@dataclass(frozen=True)
class _Order:
    """Labels with equal features as one class, the smallest first, and each class's supersets."""

    classes: list[list[str]]
    features: list[Features]
    supersets: list[int]
    #: What the features are, for the reasons.
    noun: str
    superset_is_ancestor: bool

    @classmethod
    def of(cls, sets: Sets, tolerance: float, noun: str, superset_is_ancestor: bool = False) -> _Order:
        grouped: dict[object, list[str]] = {}
        for label, features in sets.items():
            # To have no features in common is not to be the same.
            grouped.setdefault(features or label, []).append(label)
        classes = sorted(grouped.values(), key=lambda labels: len(sets[labels[0]]))
        distinct = [sets[labels[0]] for labels in classes]
        return cls(classes, distinct, supersets(distinct, tolerance), noun, superset_is_ancestor)

    def pairs(self) -> set[tuple[str, str]]:
        """Each label with each of its ancestors."""
        within = ((small, large) for small, bits in enumerate(self.supersets) for large in ones(bits))
        found = ((a, b) for small, large in within for a in self.classes[small] for b in self.classes[large])
        return {pair if self.superset_is_ancestor else (pair[1], pair[0]) for pair in found}

    def why(self, small: int, large: int) -> str:
        smaller, larger = self.features[small], self.features[large]
        shared = "all" if smaller <= larger else f"{len(smaller & larger)} of"
        listed = few(heapq.nsmallest(6, map(str, smaller & larger)))
        if self.superset_is_ancestor:
            return f"{shared} its {len(smaller)} {self.noun} ({listed}) are among the parent's {len(larger)}"
        more = few(heapq.nsmallest(6, map(str, larger - smaller)))
        return f"it has {shared} the parent's {len(smaller)} {self.noun} ({listed}), and also {more}"


def build_ontology(
    features: Mapping[str, Iterable[Hashable]] | Iterable[str] | None = None,
    *,
    genes: Mapping[str, Iterable[str]] | None = None,
    classes: Mapping[str, Iterable[str]] | None = None,
    evidence: Evidence = "auto",
    tolerance: float = 0,
    seed: int = 0,
) -> Ontology:
    """B descends from A when B's features include all of A's, or all but the share `tolerance` of them.

    Give each label's `features`; or only the labels, whose features are then the words of their names; or each label's
    `genes`, and perhaps each gene's `classes`, as `Tags.by_gene` gives them. With genes, `evidence` says what the
    features are: the classes that a label's genes share; or its genes, or all their classes, and then the superset is
    the ancestor. Such edges are kept only as far as shuffled genes do not give them too. "auto" takes the evidence
    that agrees best with the names, and the names themselves if none does.

    >>> ontology = build_ontology({"stress": {"a"}, "Drought": {"a", "b"}, "drought ": {"c"}, "heat": {"a", "d"}})
    >>> ontology.labels, ontology.ancestors("drought")
    (['stress', 'Drought', 'heat'], {'stress'})
    """
    if not 0 <= tolerance < 1 or evidence not in get_args(Evidence):
        raise UsageError(
            f"the tolerance must be from 0 to below 1, and the evidence one of {', '.join(get_args(Evidence))}"
        )
    if (features is None) == (genes is None) or isinstance(features, str):
        raise UsageError("give either features or genes: a mapping from labels, or just the labels")
    if evidence not in ("auto", "names") and (genes is None or (evidence != "genes" and classes is None)):
        raise UsageError(f"the evidence {evidence} needs genes" + (evidence != "genes") * " and their classes")
    given: Any = features if genes is None else genes
    items = [
        (str(label), found)
        for label, found in (given.items() if hasattr(given, "items") else ((label, ()) for label in given))
    ]
    standing = unique_labels(label for label, _ in items)
    if not 0 < len(standing) <= MOST_LABELS or not all(label.strip() for label in standing):
        raise InputError(f"there must be from 1 to {MOST_LABELS:,} labels, and none may be empty")
    sets: Sets = dict.fromkeys(standing.values(), frozenset())
    for label, found in items:
        sets[standing[label]] |= _as_set(found)
    names = _Order.of({label: name_features(label) for label in sets}, tolerance, "word(s)")
    if evidence == "names" or not any(sets.values()):
        order, source = names, "names"
    elif genes is None:
        order, source = _Order.of(sets, tolerance, "feature(s)"), "the given features"
    else:
        order, source = _from_genes(sets, classes, evidence, tolerance, names, random.Random(seed))
    return Ontology(_terms(order, list(sets), standing), source)


def _as_set(items: Any) -> Features:
    return frozenset([items] if isinstance(items, str) else () if items is None else items)


def _terms(order: _Order, labels: list[str], standing: dict[str, str]) -> list[Term]:
    """In the order in which their labels were given."""
    place = {label: at for at, label in enumerate(labels)}
    ranked = sorted(range(len(order.classes)), key=lambda at: place[order.classes[at][0]])
    number_of = {at: number for number, at in enumerate(ranked)}
    terms = [Term(f"EFFECT:{number:07}", order.classes[at]) for number, at in enumerate(ranked, 1)]
    term_of = {label: term for term in terms for label in term.labels}
    for spelling, label in standing.items():
        term_of[label].synonyms += [spelling] if spelling != label else []
    for small, large in direct_pairs(order.supersets):
        child, parent = (small, large) if order.superset_is_ancestor else (large, small)
        terms[number_of[child]].parents[number_of[parent]] = order.why(small, large)
    return terms


def _from_genes(
    genes: Sets,
    given: Mapping[str, Iterable[str]] | None,
    evidence: Evidence,
    tolerance: float,
    names: _Order,
    rng: random.Random,
) -> tuple[_Order, str]:
    classes: dict[Hashable, Features] = {gene: _as_set(found) for gene, found in (given or {}).items()}
    if given is not None:
        lacking = sorted(map(str, set().union(*genes.values()) - classes.keys()))
        warn_of([f"{len(lacking):,} gene(s) have no classes: {few(lacking)}"] if lacking else [])

    def shared(own: Features) -> Features:
        known = [classes[gene] for gene in own if classes.get(gene)]
        return frozenset(
            name for name, count in Counter(itertools.chain(*known)).items() if count >= _SHARED * len(known)
        )

    kinds: dict[str, tuple[Callable[[Features], Features], str, bool]] = {
        "shared-classes": (shared, "shared class(es)", False),
        "genes": (lambda own: own, "gene(s)", True),
        "all-classes": (lambda own: frozenset().union(*(classes.get(gene, ()) for gene in own)), "class(es)", True),
    }

    def order_by(kind: str) -> _Order:
        derive, *meaning = kinds[kind]
        return _beyond_chance(genes, derive, lambda sets: _Order.of(sets, tolerance, *meaning), rng)  # type: ignore[arg-type]

    if evidence != "auto":
        return order_by(evidence), kinds[evidence][1].replace("(es)", "es").replace("(s)", "s")
    orders = {kind: order_by(kind) for kind in (("shared-classes", "genes") if classes else ("genes",))}
    checks = names.pairs()
    borne_out = {kind: len(order.pairs() & checks) if checks else 0 for kind, order in orders.items()}
    counts = {kind: sum(map(int.bit_count, order.supersets)) for kind, order in orders.items()}
    best = max(orders, key=lambda kind: (borne_out[kind], counts[kind]))
    if counts[best] and (len(checks) < _FEWEST_CHECKS or borne_out[best] >= _LEAST_BORNE_OUT * len(checks)):
        return orders[best], best.replace("-", " ")
    return names, "names, since the genes show no hierarchy that beats chance and agrees with those"


def _beyond_chance(
    genes: Sets, derive: Callable[[Features], Features], arrange: Callable[[Sets], _Order], rng: random.Random
) -> _Order:
    """A pair's support is the fewer of its labels' genes. This keeps the labels with at least the support at which
    shuffled genes give few pairs beside the real ones, and takes the features of the others away."""

    def pairs_by_support(sets: Sets) -> Any:
        order = arrange(sets)
        support = [max(len(genes[label]) for label in labels) for labels in order.classes]
        found = [
            min(support[small], support[large]) for small, bits in enumerate(order.supersets) for large in ones(bits)
        ]
        found += [count for count, labels in zip(support, order.classes, strict=True) for _ in labels[1:]]
        return numpy.bincount(numpy.array(found, int), minlength=max(map(len, genes.values())) + 1)[::-1].cumsum()[::-1]

    def shuffled() -> Sets:
        dealt = iter(rng.sample(mentions, len(mentions)))
        return {label: derive(frozenset(itertools.islice(dealt, len(own)))) for label, own in genes.items()}

    sets, mentions = (
        {label: derive(own) for label, own in genes.items()},
        [gene for own in genes.values() for gene in sorted(own, key=str)],
    )
    real, false = pairs_by_support(sets), sum(pairs_by_support(shuffled()) for _ in range(_SHUFFLES))
    trusted = numpy.flatnonzero((false + 1) / _SHUFFLES <= _MOST_FALSE * real)
    least = trusted[0] if len(trusted) else len(real)
    return arrange({label: features if len(genes[label]) >= least else frozenset() for label, features in sets.items()})
