"""From a table of labels to an ontology."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from rankseq.breeding.ontology.build import EvidenceKind, build_ontology
from rankseq.breeding.ontology.hierarchy import Ontology, as_ontology
from rankseq.breeding.ontology.spelling import spelling_key
from rankseq.errors import UsageError, few, warn_of
from rankseq.io.labels import lists_by
from rankseq.io.sequences import Path
from rankseq.io.table import MissingCodes, TableLike, read_table

#: Typos need the user's eye, so a note lists more of them than of other things.
_LISTED_TYPOS = 20


def ontology_from_table(
    table: TableLike,
    *,
    label: str | None = None,
    features: str | None = None,
    genes: str | None = None,
    tags: TableLike | None = None,
    classes: str | None = None,
    evidence: EvidenceKind = "auto",
    tolerance: float = 0,
    curated: Ontology | Path | None = None,
    sheet: str | None = None,
    missing: MissingCodes = None,
    seed: int = 0,
) -> Ontology:
    """Reads labels from a table and calls `build_ontology`. Merged spellings and possible typos give warnings.

    Parameters
    ----------
    table : path or DataFrame
        Any cell may hold a list, split by semicolons.
    label : str, optional
        The column of labels. By default, the first that has no other role.
    features : str, optional
        The column of their features. By default the only other column, or else the words of the labels.
    genes : str, optional
        The column of their genes, in place of `features`.
    tags : path or DataFrame, optional
        The genes' protein classes, as `rankseq tag` writes them.
    classes : str, optional
        The column of `table` with each gene's classes, in place of `tags`.
    evidence, tolerance, seed
        As for `build_ontology`.
    curated : Ontology or path, optional
        An ontology to compare with. Labels that are its IDs are replaced by their names.
    sheet : str, optional
        The sheet, if `table` is a workbook.
    missing : str or list of str, optional
        Codes for a missing cell, such as "unknown".

    Returns
    -------
    Ontology
        With `curated`, its `agreement` is set.

    Examples
    --------
    >>> import pandas
    >>> table = pandas.DataFrame({"effect": ["stress", "drought"], "classes": ["AP2", "AP2;dehydrin"]})
    >>> ontology_from_table(table).why("drought", "stress")
    "it has all the parent's 1 feature(s) (AP2), and also dehydrin"
    """
    if features and genes:
        raise UsageError("name the column of features or that of genes, not both")
    if tags is not None and classes:
        raise UsageError("give the genes' classes as tags or as a column, not both")
    if (tags is not None or classes) and not genes:
        raise UsageError("classes are those of genes, so name the column of genes too")

    rows = read_table(table, sheet, missing=missing)
    reference = None if curated is None else as_ontology(curated)
    by_label = lists_by(rows, label, genes or features, genes="column" if genes else None)
    if reference:
        by_label = _use_curated_names(by_label, reference)
    by_gene = None
    if classes:
        by_gene = lists_by(rows, genes, classes, genes="key")
    elif tags is not None:
        by_gene = lists_by(read_table(tags, label="the tags", missing=missing), "gene", "class", genes="key")

    ontology = build_ontology(
        None if genes else by_label,
        genes=by_label if genes else None,
        classes=by_gene,
        evidence=evidence,
        tolerance=tolerance,
        seed=seed,
    )
    if merged := [f"{term.synonyms[0]!r} is {term.labels[0]!r}" for term in ontology.terms if term.synonyms]:
        warn_of([f"merged the spellings of {len(merged):,} label(s): {few(merged)}"])
    if typos := [f"{first!r} and {second!r}" for first, second in ontology.typos]:
        warn_of([f"kept apart, but perhaps typos: {few(typos, _LISTED_TYPOS)}"])
    ontology = replace(ontology, files=[table, tags, *(reference.files if reference else ())])
    return replace(ontology, agreement=ontology.compare(reference)) if reference else ontology


def _use_curated_names(by_label: dict[str, list[str]], curated: Ontology) -> dict[str, list[str]]:
    """Replaces IDs by names. Names of different terms that would be merged as spellings get their IDs."""
    ids = {id for term in curated.terms for id in (term.id, *term.alt_ids)}
    names = {label: curated.name(label) if label in ids else label for label in by_label if label in curated}
    terms_by_spelling = defaultdict(set)
    for label, name in names.items():
        terms_by_spelling[spelling_key(name)].add(curated.term(label).id)
    by_name: dict[str, list[str]] = {}
    for label, items in by_label.items():
        name = names.get(label, label)
        if label in names and len(terms_by_spelling[spelling_key(name)]) > 1:
            term = curated.term(label)
            name = term.qualify(term.labels[0])
        by_name.setdefault(name, []).extend(items)
    return by_name
