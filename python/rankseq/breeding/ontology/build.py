"""From labels and what is known of them to an ontology."""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterable, Mapping
from typing import Literal, TypeAlias, get_args

from rankseq.breeding.ontology.genes import TITLES, GeneEvidence
from rankseq.breeding.ontology.hierarchy import Ontology
from rankseq.breeding.ontology.inclusion import FeatureSet, Inclusion
from rankseq.breeding.ontology.spelling import name_features, preferred_spellings
from rankseq.breeding.ontology.terms import Term
from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.settings import check_seed

EvidenceKind: TypeAlias = Literal["auto", "names", "shared-classes", "genes", "all-classes"]

#: A limit of docs/formats.md.
MAX_LABELS = 100_000


def build_ontology(
    features: Mapping[str, Iterable[Hashable]] | Iterable[str] | None = None,
    *,
    genes: Mapping[str, Iterable[str]] | None = None,
    classes: Mapping[str, Iterable[str]] | None = None,
    evidence: EvidenceKind = "auto",
    tolerance: float = 0,
    seed: int = 0,
) -> Ontology:
    """Arranges labels in a hierarchy, in which B descends from A if it has all of A's features.

    Parameters
    ----------
    features : mapping or iterable of str, optional
        Each label's features. Given only the labels, their features are the words of their names.
    genes : mapping, optional
        Each label's genes, in place of `features`.
    classes : mapping, optional
        Each gene's protein classes, as `Tags.by_gene` gives them.
    evidence : {"auto", "names", "shared-classes", "genes", "all-classes"}
        What a label's features are: the words of its name, the classes that its genes share, its genes, or all their
        classes. For the last two, the superset is the ancestor. Edges from genes are kept only where shuffled genes
        give few. "auto" takes the given features, or the evidence that agrees best with the names, or else the names.
    tolerance : float
        The share of the smaller set's features that the larger may lack.
    seed : int
        For the shuffles of genes.

    Returns
    -------
    Ontology
        Spellings of one label are merged, and labels with equal features are one term.

    Examples
    --------
    >>> ontology = build_ontology({"stress": {"a"}, "Drought": {"a", "b"}, "drought ": {"c"}, "heat": {"a", "d"}})
    >>> ontology.labels, ontology.ancestors("drought")
    (['stress', 'Drought', 'heat'], {'stress'})
    """
    given = features if genes is None else genes
    if given is None or isinstance(given, str) or (features is not None and genes is not None):
        raise UsageError("give either features or genes: a mapping from labels, or just the labels")
    if not 0 <= tolerance < 1:
        raise UsageError(f"the tolerance must be from 0 to below 1, not {tolerance}")
    _check_evidence(evidence, has_genes=genes is not None, has_classes=classes is not None)
    rng = random.Random(check_seed(seed))

    sets, spellings = _merge_spellings(given)
    if evidence == "names" or not any(sets.values()):
        return _as_ontology(_by_names(sets, tolerance), list(sets), spellings, "names")
    if genes is None:
        return _as_ontology(Inclusion.of(sets, tolerance, "feature(s)"), list(sets), spellings, "the given features")

    classes_of: dict[Hashable, FeatureSet] = {gene: _as_set(own) for gene, own in (classes or {}).items()}
    if classes is not None and (lacking := sorted(map(str, set().union(*sets.values()) - classes_of.keys()))):
        warn_of([f"{len(lacking):,} gene(s) have no classes: {few(lacking)}"])
    from_genes = GeneEvidence(sets, classes_of, tolerance, rng)
    if evidence != "auto":
        return _as_ontology(from_genes.inclusion(evidence), list(sets), spellings, TITLES[evidence])
    by_names = _by_names(sets, tolerance)
    if best := from_genes.best(by_names):
        kind, inclusion = best
        return _as_ontology(inclusion, list(sets), spellings, TITLES[kind])
    source = "names, since the genes show no hierarchy that beats chance and agrees with the names"
    return _as_ontology(by_names, list(sets), spellings, source)


def _check_evidence(evidence: str, has_genes: bool, has_classes: bool) -> None:
    if evidence not in get_args(EvidenceKind):
        raise UsageError(f"the evidence is one of {', '.join(get_args(EvidenceKind))}, not {evidence!r}")
    if has_classes and not has_genes:
        raise UsageError("classes are those of genes, so give each label's genes too")
    if evidence == "genes" and not has_genes:
        raise UsageError("the evidence genes needs each label's genes")
    if evidence in ("shared-classes", "all-classes") and not has_classes:
        raise UsageError(f"the evidence {evidence} needs genes and their classes")
    if evidence in ("names", "genes") and has_classes:
        warn_of([f"the classes play no part, since the evidence is {evidence}"])


def _merge_spellings(
    given: Mapping[str, Iterable[Hashable]] | Iterable[str],
) -> tuple[dict[str, FeatureSet], dict[str, str]]:
    """Each label's features, and for each spelling, its label."""
    # A pandas Series has items, but is no Mapping.
    pairs = given.items() if hasattr(given, "items") else ((label, ()) for label in given)
    items = [(str(spelling), _as_set(features)) for spelling, features in pairs]
    spellings = preferred_spellings(spelling for spelling, _ in items)
    if not 0 < len(spellings) <= MAX_LABELS or not all(spelling.strip() for spelling in spellings):
        raise InputError(f"there must be from 1 to {MAX_LABELS:,} labels, and none may be empty")
    sets: dict[str, FeatureSet] = dict.fromkeys(spellings.values(), frozenset())
    for spelling, features in items:
        sets[spellings[spelling]] |= features
    return sets, spellings


def _as_set(items: Iterable[Hashable] | None) -> FeatureSet:
    """A string is one item."""
    return frozenset([items] if isinstance(items, str) else () if items is None else items)


def _by_names(labels: Iterable[str], tolerance: float) -> Inclusion:
    return Inclusion.of({label: name_features(label) for label in labels}, tolerance, "word(s)")


def _as_ontology(inclusion: Inclusion, labels: list[str], spellings: dict[str, str], evidence: str) -> Ontology:
    """The terms are in the order of `labels`."""
    rank = {label: at for at, label in enumerate(labels)}
    groups = sorted(range(len(inclusion.groups)), key=lambda group: rank[inclusion.groups[group][0]])
    position_of = {group: position for position, group in enumerate(groups)}
    terms = [Term(f"EFFECT:{number:07}", inclusion.groups[group]) for number, group in enumerate(groups, 1)]
    term_of = {label: term for term in terms for label in term.labels}
    for spelling, label in spellings.items():
        if spelling != label:
            term_of[label].synonyms.append(spelling)
    for child, parent, reason in inclusion.edges():
        terms[position_of[child]].parents[position_of[parent]] = reason
    return Ontology(terms, evidence)
