"""A table that gives each genome its taxon at each rank."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rankseq.errors import InputError, few, warn_of
from rankseq.io.sequences import is_path
from rankseq.io.table.cells import Row
from rankseq.io.table.reader import TableReader, find_id_column
from rankseq.io.table.words import MISSING_NUMBERS

if TYPE_CHECKING:
    from rankseq.io.table import TableLike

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
_GENOME_COLUMN = re.compile(r"#?(?:id|genome|name|tip|accession|user_genome|(?:feature|otu|asv|seq)[ _.-]?id)")
_LINEAGE_COLUMN = re.compile(r"taxon|(?:\w+[ _])?taxonomy|lineage|consensus ?lineage|classification|taxopath")
#: As in `g__Oryza` of QIIME and GTDB, `g:Oryza` of SINTAX, and `D_5__Oryza` of SILVA's files for QIIME.
_PREFIXED = re.compile(r"(?:([a-z]{1,2})(?:__|:)|D_\d+__)(.*)")
_RANK_OF_PREFIX = {
    rank[0]: rank for rank in ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
}
_RANK_OF_PREFIX |= {"sk": "superkingdom", "t": "strain"}
#: What the levels of a lineage are if it does not say.
_USUAL_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
_NO_TAXON = re.compile(
    r"_*|.*\b(?:metagenome|sp\.?)|"
    r"(?:unclassified|unassigned|unidentified|uncultured|unknown|incertae sedis|ambiguous taxa)\b.*"
)


@dataclass(frozen=True)
class Taxonomy:
    ranks: list[str]
    #: For each genome that was asked for, its taxon at each rank, or None.
    lineages: list[list[str | None]]


def read_taxonomy(table: TableLike, genomes: Sequence[str]) -> Taxonomy:
    """A table or a DataFrame with a column for each rank, or one of lineages such as `k__Plantae; g__Oryza`."""
    known = set(genomes)
    file, header, rows = _read_rows(table, known)
    lower = [name.lower() for name in header]
    ranks = [rank for rank in RANKS if rank in lower]
    if repeated := [rank for rank in ranks if lower.count(rank) > 1]:
        raise InputError(f"two columns are named {repeated[0]}", file)

    def known_in(column: str) -> int:
        at = header.index(column)
        return sum(row.cells[at] in known for row in rows)

    id = header.index(find_id_column(header, file, _GENOME_COLUMN, known_in))
    others = [at for at in range(len(header)) if at != id]
    listed = [at for at in others if _LINEAGE_COLUMN.fullmatch(lower[at])] + others
    strings = next((at for at in listed if any(_levels(row.cells[at])[1:] for row in rows)), None)
    # A column such as strain may stand beside the lineages.
    if strings is not None and (not ranks or (len(ranks) < 3 and _LINEAGE_COLUMN.fullmatch(lower[strings]))):
        taxa = _taxa_of_lineages([row.cells[strings] for row in rows])
    elif ranks:
        taxa = [{rank: _taxon(row.cells[lower.index(rank)]) for rank in ranks} for row in rows]
    else:
        raise InputError("no column is named for a rank, such as family, genus or species, or holds lineages", file)
    ranks = [rank for rank in RANKS if any(rank in named for named in taxa)] or ranks
    lineages: dict[str, list[str | None]] = {}
    for (line, cells), named in zip(rows, taxa, strict=True):
        lineage = [named.get(rank) for rank in ranks]
        if lineages.setdefault(cells[id], lineage) != lineage:
            raise InputError(f"{cells[id]} is listed twice, with different taxa", file, f"line {line}")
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


def _read_rows(table: TableLike, genomes: set[str]) -> tuple[str, list[str], list[Row]]:
    if is_path(table):
        # Without pandas, which would take longer to import than most commands take to run.
        reader = TableReader(table, known=genomes, is_header=lambda cells: any(cell.lower() in RANKS for cell in cells))
        return reader.label, reader.columns, list(reader.rows())
    from rankseq.io.table import read_table

    held = read_table(table, label="the taxonomy", known=genomes)
    columns = (held.text(column, optional=True) for column in held.columns)
    return held.label, held.columns, [Row(at, list(cells)) for at, cells in enumerate(zip(*columns, strict=True), 1)]


def _taxon(cell: str) -> str | None:
    name = found[2].strip() if (found := _PREFIXED.fullmatch(cell)) else cell
    return (
        None if name.lower() in MISSING_NUMBERS or _NO_TAXON.fullmatch(name.lower().replace("_", " ").strip()) else name
    )


def _levels(lineage: str) -> list[str]:
    """mothur and SINTAX put a confidence after each name."""
    levels = re.split(r";|[,|](?=[a-z]{1,2}(?:__|:))", lineage.strip().removesuffix(";"))
    return [re.sub(r"\([\d.]+\)$", "", level.strip()) for level in levels]


def _taxa_of_lineages(lineages: list[str]) -> list[dict[str, str | None]]:
    split = [_levels(lineage) for lineage in lineages]
    split = [
        levels[1:] if levels[0].lower() in ("root", "r__root", "cellular organisms") else levels for levels in split
    ]
    have_prefixes = any(found and found[1] for levels in split for found in map(_PREFIXED.fullmatch, levels))
    ranks = [] if have_prefixes else _ranks_of_levels(split)
    taxa = []
    for levels in split:
        prefixes = [found[1] if (found := _PREFIXED.fullmatch(level)) else None for level in levels]
        named = {
            rank: _taxon(level)
            for level, prefix, usual in zip(levels, prefixes, [*ranks, *[None] * len(levels)], strict=False)
            if (rank := _RANK_OF_PREFIX.get(prefix) if prefix else usual)
        }
        genus, species = named.get("genus"), named.get("species")
        if genus and species and species[0].islower():
            # Greengenes gives only the epithet, which many genera share.
            named["species"] = f"{genus} {species}"
        taxa.append(named)
    return taxa


def _ranks_of_levels(lineages: list[list[str]]) -> list[str | None]:
    """For lineages without prefixes, as SILVA's and gappa's. Endings and binomials show which ranks they have."""
    depth = max(map(len, lineages))

    def is_mostly(level: int, pattern: str) -> bool:
        names = [name for levels in lineages if level < len(levels) and (name := _taxon(levels[level]))]
        return 2 * sum(bool(re.fullmatch(pattern, name)) for name in names) > len(names)

    endings = {"family": r"\w+(?:aceae|idae)", "order": r"\w+(?:ales|formes)", "species": r"[A-Z][a-z]+[ _][a-z]+.*"}
    shifts = (
        _USUAL_RANKS.index(rank) - level
        for rank, ending in endings.items()
        for level in reversed(range(depth))
        if is_mostly(level, ending)
    )
    shift = next(shifts, 0)
    return [_USUAL_RANKS[level + shift] if 0 <= level + shift < len(_USUAL_RANKS) else None for level in range(depth)]
