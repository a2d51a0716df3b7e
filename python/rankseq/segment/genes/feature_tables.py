"""The coding genes in the feature tables of GenBank and EMBL records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.flatfile import parse_flat_file

if TYPE_CHECKING:
    from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation
    from Bio.SeqRecord import SeqRecord

    Location = SimpleLocation | CompoundLocation

Spans: TypeAlias = list[tuple[int, int]]


class FlatFileCds(NamedTuple):
    """What the core needs of a CDS feature."""

    id: str
    gene: str
    contig: str
    is_reverse: bool
    exons: Spans
    #: Empty for a pseudogene.
    cds: Spans
    phase: int
    lacks_start: bool
    code: int | None
    transl_except: list[str]
    is_trans_spliced: bool
    has_exception: bool
    #: Only where an exception says that the DNA does not spell it.
    translation: str | None


def read_feature_tables(source: _core.Source, code: int) -> _core.GeneSource:
    records = parse_flat_file(source)
    copies = Counter[str]()
    cdss = [cds for record in records for cds in _cdss(record, copies, source.name)]
    circles = [str(record.id) for record in records if _is_circular(record)]
    return _core.GeneSource.features(source.name, cdss, circles, code)


def _is_circular(record: SeqRecord) -> bool:
    """Some programs call every record linear, yet join a CDS across its origin."""
    return record.annotations.get("topology") == "circular" or any(
        left.end == len(record) and right.start == 0
        for feature in record.features
        if feature.type == "CDS" and _is_place(feature.location)
        for left, right in pairwise(_parts(feature.location))
    )


def _qualifier(feature: SeqFeature, *keys: str) -> str:
    return next((str(feature.qualifiers[key][0]) for key in keys if key in feature.qualifiers), "")


def _parts(location: Location) -> list[SimpleLocation]:
    """From left to right, but for the origin of a circle."""
    return list(location.parts[:: location.strand or 1])


def _is_place(location: Location | None) -> TypeGuard[Location]:
    """Whether it covers some bases, at positions that a record can have."""
    parts = [] if location is None else location.parts
    positions = [position for part in parts for position in (part.start, part.end)]
    return all(isinstance(position, int) and 0 <= position < 2**31 for position in positions) and any(parts)


def _spans(location: Location, circle_length: int) -> Spans:
    """From left to right. Those after the origin go on past the length of a circle, which is 0 for a line."""
    spans: Spans = []
    for part in _parts(location):
        lap = circle_length if spans and part.start < spans[0][0] else 0
        start, end = int(part.start) + lap, int(part.end) + lap
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    return spans


def _lacks_start(location: Location) -> bool:
    from Bio.SeqFeature import AfterPosition, BeforePosition

    first = location.parts[0]
    return isinstance(first.end if first.strand == -1 else first.start, BeforePosition | AfterPosition)


def _cdss(record: SeqRecord, copies: Counter[str], file: str) -> Iterator[FlatFileCds]:
    """`copies` counts the uses of each name in the whole file."""
    circle_length = len(record) if _is_circular(record) else 0
    mrnas = defaultdict(list)
    for feature in record.features:
        if feature.type == "mRNA" and _is_place(feature.location):
            mrnas[_qualifier(feature, "locus_tag", "gene")].append(_spans(feature.location, circle_length))
    gene_ends: dict[str, int] = {}
    for number, feature in enumerate((feature for feature in record.features if feature.type == "CDS"), 1):
        label = _qualifier(feature, "locus_tag", "gene", "protein_id", "label") or f"{record.id}_cds{number}"
        codon_start = _qualifier(feature, "codon_start") or "1"
        table = _qualifier(feature, "transl_table")
        location = feature.location
        if not _is_place(location) or codon_start not in ("1", "2", "3") or not re.fullmatch(r"\d{0,2}", table):
            raise InputError("its location, codon_start or transl_table cannot be read", file, f"CDS {label}")
        cds = _spans(location, circle_length)
        # The two copies in a plastome's inverted repeat have one name, but are two genes.
        copies[f"gene {label}"] += cds[0][0] >= gene_ends.get(label, 0)
        gene_ends[label] = cds[-1][1]
        gene = _numbered(label, copies[f"gene {label}"])
        name = _qualifier(feature, "protein_id") or gene
        copies[name] += 1
        is_in_order = cds == sorted(cds) and len({part.strand for part in location.parts}) == 1
        is_on_record = not any(part.ref for part in location.parts)
        has_exception = "exception" in feature.qualifiers
        yield FlatFileCds(
            id=_numbered(name, copies[name]),
            gene=gene,
            contig=str(record.id),
            is_reverse=location.strand == -1,
            exons=next((exons for exons in mrnas[label] if _holds(exons, cds)), []),
            cds=[] if feature.qualifiers.keys() & {"pseudo", "pseudogene"} else cds,
            phase=int(codon_start) - 1,
            lacks_start=_lacks_start(location) or not (_given_protein(feature) or "M").startswith("M"),
            code=int(table) if table else None,
            transl_except=feature.qualifiers.get("transl_except", []),
            is_trans_spliced="trans_splicing" in feature.qualifiers or not (is_in_order and is_on_record),
            has_exception=has_exception,
            translation=_given_protein(feature) if has_exception else None,
        )


def _given_protein(feature: SeqFeature) -> str | None:
    protein = _qualifier(feature, "translation")
    return protein if re.fullmatch(r"[A-Z]+", protein) else None


def _numbered(name: str, copy: int) -> str:
    return name if copy <= 1 else f"{name}_{copy}"


def _holds(exons: Spans, cds: Spans) -> bool:
    """Whether the exons, cut to the ends of the CDS, are the CDS."""
    cut = [(max(start, cds[0][0]), min(end, cds[-1][1])) for start, end in exons]
    return [(start, end) for start, end in cut if start < end] == cds
