"""The coding genes in the feature tables of GenBank and EMBL records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.flatfile import parse_flat_file

if TYPE_CHECKING:
    from Bio.SeqFeature import CompoundLocation, SimpleLocation
    from Bio.SeqRecord import SeqRecord

    Location = SimpleLocation | CompoundLocation

Spans = list[tuple[int, int]]


class Feature(NamedTuple):
    id: str
    gene: str
    contig: str
    strands: list[int]
    exons: Spans
    cds: Spans
    phase: int
    code: int | None
    #: Its parts are not read in the order in which they lie.
    scrambled: bool


def read_feature_tables(source: _core.Source, code: int) -> _core.GeneSource:
    records, taken = parse_flat_file(source), Counter[str]()
    features = [feature for record in records for feature in _features(record, taken, source.name)]
    return _core.GeneSource.features(source.name, features, [str(r.id) for r in records if _is_circular(r)], code)


def _is_circular(record: SeqRecord) -> bool:
    return record.annotations.get("topology") == "circular"


def _qualifier(feature: Any, *keys: str) -> str:
    return next((str(feature.qualifiers[key][0]) for key in keys if key in feature.qualifiers), "")


def _is_place(location: Location | None) -> TypeGuard[Location]:
    """Whether it covers some bases, at positions that a record can have."""
    parts = [] if location is None else location.parts
    positions = [position for part in parts for position in (part.start, part.end)]
    return all(isinstance(position, int) and 0 <= position < 2**31 for position in positions) and any(parts)


def _spans(feature: Any, record: SeqRecord) -> Spans:
    """From left to right. Those after the origin of a circle go on past its length."""
    spans: Spans = []
    for part in feature.location.parts[:: feature.location.strand or 1]:
        lap = len(record) if spans and part.start < spans[0][0] and _is_circular(record) else 0
        start, end = int(part.start) + lap, int(part.end) + lap
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    return spans


def _features(record: SeqRecord, taken: Counter[str], file: str) -> Iterator[Feature]:
    messengers = defaultdict(list)
    for feature in record.features:
        if feature.type == "mRNA" and _is_place(feature.location):
            messengers[_qualifier(feature, "locus_tag", "gene")].append(_spans(feature, record))
    ends: dict[str, int] = {}
    for number, feature in enumerate((feature for feature in record.features if feature.type == "CDS"), 1):
        label = _qualifier(feature, "locus_tag", "gene", "protein_id") or f"{record.id}_cds{number}"
        offset, table = _qualifier(feature, "codon_start") or "1", _qualifier(feature, "transl_table")
        if not _is_place(feature.location) or offset not in ("1", "2", "3") or not re.fullmatch(r"\d{0,2}", table):
            raise InputError("its location, codon_start or transl_table cannot be read", file, f"CDS {label}")
        cds = _spans(feature, record)
        # The two copies in a plastome's inverted repeat have one name, but are two genes.
        taken[f"gene {label}"] += cds[0][0] >= ends.get(label, 0)
        gene, ends[label] = _numbered(label, taken[f"gene {label}"]), cds[-1][1]
        name = _qualifier(feature, "protein_id") or gene
        taken[name] += 1
        exons = next((exons for exons in messengers[label] if _holds(exons, cds)), [])
        scrambled = (
            cds != sorted(cds)
            or "trans_splicing" in feature.qualifiers
            or any(part.ref for part in feature.location.parts)
        )
        coding = [] if feature.qualifiers.keys() & {"pseudo", "pseudogene"} else cds
        strands = [part.strand or 1 for part in feature.location.parts]
        code = int(table) if table else None
        yield Feature(
            _numbered(name, taken[name]), gene, str(record.id), strands, exons, coding, int(offset) - 1, code, scrambled
        )


def _numbered(name: str, copy: int) -> str:
    return name if copy <= 1 else f"{name}_{copy}"


def _holds(exons: Spans, cds: Spans) -> bool:
    """Whether the exons, cut to the ends of the CDS, are the CDS."""
    cut = [(max(start, cds[0][0]), min(end, cds[-1][1])) for start, end in exons]
    return [(start, end) for start, end in cut if start < end] == cds
