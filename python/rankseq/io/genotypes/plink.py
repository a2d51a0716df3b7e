"""PLINK 1's bed and ped, with the files beside them that name their lines and markers."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.genotypes.decode import annotated, decode, known_alleles
from rankseq.io.genotypes.dosages import Dosages
from rankseq.io.genotypes.grid import CallGrid, finished
from rankseq.io.genotypes.layouts import distinct_individuals
from rankseq.io.genotypes.model import Genotypes
from rankseq.io.lines import iter_lines, open_bytes
from rankseq.io.names import COMPRESSIONS, compression_of
from rankseq.io.sequences import Path

#: Family, individual, father, mother, sex and phenotype.
_PEDIGREE_FIELDS = 6
_MARKER_MAJOR = b"\x6c\x1b\x01"
_EXCLUDED = "marker(s) left out whose negative position excludes them"


def beside(path: Path, suffix: str) -> str:
    """The file of the same set with another suffix, compressed or not."""
    stem = os.path.splitext(os.path.splitext(path)[0] if compression_of(path) else path)[0]
    for name in (f"{stem}.{suffix}", *(f"{stem}.{suffix}.{compression}" for compression in COMPRESSIONS)):
        if os.path.exists(name):
            return name
    raise InputError(f"PLINK's genotypes need {stem}.{suffix} beside them", os.fspath(path))


def _fields(source: _core.Source, widths: Sequence[int], most_splits: int = -1) -> Iterator[list[str]]:
    for number, line in enumerate(iter_lines(source), 1):
        if (fields := line.split(None, most_splits)) and not line.startswith("#"):
            if len(fields) not in widths:
                raise InputError(
                    f"it has {len(fields):,} field(s), and needs {widths[-1]}", source.name, f"line {number}"
                )
            widths = [len(fields)]
            yield fields


def _columns(path: str, widths: Sequence[int]) -> list[list[str]]:
    columns = [list(column) for column in zip(*_fields(_core.Source(path), widths), strict=True)]
    if not columns:
        raise InputError("it is empty", path)
    return columns


def _read_map(columns: list[list[str]]) -> tuple[list[str], dict[str, list[str]]]:
    """Chromosome, ID, centimorgans if it has them, and position."""
    contigs, ids, *centimorgans, positions = columns
    ids = [
        f"{contig}_{position}" if id == "." else id
        for contig, id, position in zip(contigs, ids, positions, strict=True)
    ]
    return ids, {"contig": contigs, "position": positions} | dict(zip(["cM"], centimorgans, strict=False))


def _without_excluded(genotypes: Genotypes, positions: list[str]) -> Genotypes:
    kept = numpy.flatnonzero([not position.startswith("-") for position in positions])
    if len(kept) == len(positions):
        return genotypes
    return replace(genotypes.of_markers(kept), omissions={**genotypes.omissions, _EXCLUDED: len(positions) - len(kept)})


def read_bed(source: _core.Source, path: Path) -> Genotypes:
    """The first allele of the bim is counted. Calls stay at two bits each."""
    bim, fam = beside(path, "bim"), beside(path, "fam")
    *places, counted, others = _columns(bim, [5, 6])
    lines = distinct_individuals(*_columns(fam, [_PEDIGREE_FIELDS])[:2])
    ids, annotations = _read_map(places)
    packed = numpy.empty((len(ids), -(-len(lines) // 4)), numpy.uint8)
    file = open_bytes(source)
    if file.read(len(_MARKER_MAJOR)) != _MARKER_MAJOR:
        raise InputError(
            "it has a row for each line, as before PLINK 1.0. Convert it with `plink --make-bed`", source.name
        )
    if file.readinto(packed.data) != packed.size or file.read(1):
        cause = f"its size does not fit the {len(ids):,} markers of {bim} and the {len(lines):,} lines of {fam}"
        raise InputError(cause, source.name)
    refs = known_alleles(others)
    alts = known_alleles(counted)
    for at, (ref, alt) in enumerate(zip(refs, alts, strict=True)):
        if ref and ref == alt:
            # Both alleles are written alike, so every call that is not 01, for missing, becomes 11.
            is_missing = packed[at] & ~(packed[at] >> 1) & 0x55
            packed[at] = ~(is_missing << 1)
    genotypes = Genotypes(
        Dosages(packed, len(lines)), lines, annotated(ids, annotations, refs, alts), 2, files=(bim, fam)
    )
    return _without_excluded(genotypes, annotations["position"])


def read_ped(source: _core.Source, path: Path, missing: Sequence[str]) -> Genotypes:
    """The allele that is later in the alphabet is counted."""
    map_file = beside(path, "map")
    ids, annotations = _read_map(_columns(map_file, [3, 4]))
    families, individuals = [], []
    cells = _core.CodedCells()
    for family, individual, *_, calls in _fields(source, [_PEDIGREE_FIELDS + 1], _PEDIGREE_FIELDS):
        alleles = calls.split()
        if len(alleles) == len(ids):
            # Both alleles of a call are one field.
            alleles = list("".join(alleles))
        if len(alleles) != 2 * len(ids):
            cause = f"it has {len(alleles):,} alleles, and {map_file} has {len(ids):,} markers"
            raise InputError(cause, source.name, f"line {individual}")
        families.append(family)
        individuals.append(individual)
        cells.add_row("\t".join(map("/".join, zip(alleles[::2], alleles[1::2], strict=True))))
    codes, words = finished(cells, individuals, len(ids))
    words = ["" if "0" in word.split("/") else word for word in words]
    if {"3", "4"} & set("".join(words)) and set("".join(words)) <= set("1234/"):
        # As `--allele1234` writes them.
        words = [word.translate(str.maketrans("1234", "ACGT")) for word in words]
    included = numpy.flatnonzero([not position.startswith("-") for position in annotations["position"]])
    grid = CallGrid(codes.T, words, ids, distinct_individuals(families, individuals), source.name, annotations)
    grid = grid.of_markers(included).noting(_EXCLUDED, len(ids) - len(included))
    return replace(decode(grid, missing), files=(map_file,))
