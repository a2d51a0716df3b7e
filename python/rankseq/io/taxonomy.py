"""A table that gives each genome its taxon at each rank."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from rankseq.errors import InputError, few, warn_of
from rankseq.io.sequences import Path
from rankseq.io.table.cells import read_rows

#: From the top down. Other columns are ignored.
RANKS = (
    *(
        "domain",
        "superkingdom",
        "kingdom",
        "phylum",
        "division",
        "subphylum",
        "class",
        "subclass",
        "superorder",
    ),
    *("order", "suborder", "infraorder", "superfamily", "family", "clade", "subfamily", "tribe", "subtribe"),
    *("genus", "subgenus", "section", "species", "subspecies", "variety", "cultivar", "strain"),
)
_ID_COLUMNS = ("id", "genome", "name", "tip")
_NO_TAXON = ("", "-", "NA", "N/A", ".")


@dataclass(frozen=True)
class Taxonomy:
    ranks: list[str]
    #: For each genome that was asked for, its taxon at each rank, or None.
    lineages: list[list[str | None]]


def least_identity(rank: str) -> float:
    """A query always fits some genome best, however far it is, so the lowest ranks also need this identity."""
    level = RANKS.index(rank)
    return 0.98 if level >= RANKS.index("species") else 0.96 if level >= RANKS.index("genus") else 0


def read_taxonomy(path: Path, genomes: Sequence[str]) -> Taxonomy:
    """The header names ranks. Genomes are in the column `id`, or else in the first."""
    file, (rows, _) = os.fspath(path), read_rows(path)
    headers = (at for at, (_, row) in enumerate(rows) if any(cell.lower() in RANKS for cell in row))
    if (start := next(headers, None)) is None:
        raise InputError("no column is named for a rank, such as family, genus or species", file)
    header = [cell.lower() for cell in rows[start][1]]
    ranks = [rank for rank in RANKS if rank in header]
    if repeated := [rank for rank in ranks if header.count(rank) > 1]:
        raise InputError(f"two columns are named {repeated[0]}", file)
    id_column = next(
        (header.index(name) for name in _ID_COLUMNS if name in header), header.index(next(filter(None, header)))
    )
    lineages: dict[str, list[str | None]] = {}
    for number, row in rows[start + 1 :]:
        if any(row[len(header) :]):
            raise InputError("it has more cells than the header", file, f"line {number}")
        cells = row + [""] * len(header)
        lineage = [None if (taxon := cells[header.index(rank)]) in _NO_TAXON else taxon for rank in ranks]
        if lineages.setdefault(cells[id_column], lineage) != lineage:
            raise InputError(f"{cells[id_column]} is listed twice, with different taxa", file, f"line {number}")
    missing = [genome for genome in genomes if genome not in lineages]
    if len(missing) == len(genomes):
        raise InputError(f"it lists none of the genomes, such as {missing[0]}", file)
    if missing:
        warn_of([f"{file}: no row for {len(missing):,} genome(s): {few(missing)}"])
    # A clade may lie at any level, so it goes where its number of taxa puts it.
    order = list(range(len(ranks)))
    if "clade" in ranks:
        counts = [len({lineage[rank] for lineage in lineages.values()} - {None}) for rank in order]
        clade = order.pop(ranks.index("clade"))
        order.insert(sum(counts[rank] < counts[clade] for rank in order), clade)
    unknown: list[str | None] = [None] * len(ranks)
    return Taxonomy(
        [ranks[rank] for rank in order],
        [[lineages.get(genome, unknown)[rank] for rank in order] for genome in genomes],
    )
