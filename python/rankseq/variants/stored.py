"""Genotypes as part of a stored model."""

from __future__ import annotations

from typing import TypeAlias, TypedDict, cast

import numpy

from rankseq.arrays import Values
from rankseq.io.genotypes import Dosages, Genotypes, Markers
from rankseq.io.genotypes.dosages import Stored

#: Lines, markers, and each marker's alleles with the ploidy.
NamesOfVersion1: TypeAlias = tuple[list[str] | None, list[str] | None, tuple[dict[str, list[str]], int] | None]


class StoredNames(TypedDict):
    lines: list[str] | None
    line_count: int
    ploidy: int
    ids: list[str]
    contigs: list[str]
    refs: list[str]
    alts: list[str]


def to_stored(genotypes: Genotypes) -> tuple[StoredNames, dict[str, Values]]:
    markers = genotypes.markers
    names = StoredNames(
        lines=genotypes.lines,
        line_count=len(genotypes),
        ploidy=genotypes.ploidy,
        ids=markers.ids,
        contigs=markers.contigs,
        refs=markers.refs,
        alts=markers.alts,
    )
    return names, {
        "dosages": genotypes.dosages.values,
        "positions": markers.positions,
        "centimorgans": markers.centimorgans,
        "were_reversed": markers.were_reversed,
    }


def from_stored(names: StoredNames, arrays: dict[str, Values]) -> Genotypes:
    """Takes its arrays out of `arrays`."""
    markers = Markers(
        names["ids"],
        names["contigs"],
        arrays.pop("positions").astype(numpy.int64),
        names["refs"],
        names["alts"],
        arrays.pop("centimorgans").astype(numpy.float64),
        arrays.pop("were_reversed").astype(numpy.bool_),
    )
    dosages = Dosages(cast(Stored, arrays.pop("dosages")), names["line_count"])
    return Genotypes(dosages, names["lines"], markers, names["ploidy"])


def from_version_1(names: NamesOfVersion1, by_line: Values) -> Genotypes:
    """It has a row for each line, no places, and a dot for an allele that was not seen."""
    lines, ids, coding = names
    ids = ids or [""] * by_line.shape[1]
    alleles, ploidy = coding or ({}, 0)
    refs, alts = (
        [",".join(a for a in alleles.get(id, ("", ""))[side].split(",") if a not in (".", "*")) for id in ids]
        for side in (0, 1)
    )
    alts = [alt * (alt != ref) for ref, alt in zip(refs, alts, strict=True)]
    return Genotypes(
        Dosages(cast(Stored, by_line.T), len(by_line)), lines, Markers.of(ids, refs=refs, alts=alts), ploidy
    )
