"""Which cells of a table are calls: HapMap, PLINK's raw and traw, GAPIT, GWASpoly, KASP, Illumina and plain tables."""

from __future__ import annotations

import array
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy

from rankseq import _core
from rankseq.errors import InputError, few
from rankseq.io.genotypes.grid import CallGrid, finished
from rankseq.io.table.cells import Row
from rankseq.io.table.header import Header
from rankseq.io.table.names import refuse_summary_row
from rankseq.io.table.reader import find_id_column
from rankseq.io.table.words import DESIGN_COLUMN, LINE_COLUMN

# These match a header in lower case.
_MARKER = re.compile(
    r"(?:markers?|snps?|locus|loci|probe(?:set)?|variant|assay)(?:[ _.]?(?:id|name))?|rs[#.]?|rs[ _]?id"
)
_ROLES = {
    "contig": re.compile(r"#?(?:chr|chrom|chromosome|contig|scaffold|sequence|lg|linkage[ _.]?group)"),
    "position": re.compile(r"(?:(?:physical|sequence)[ _.]?)?(?:pos|position|bp)(?:[ _.]?\(?bp\)?)?"),
    "cM": re.compile(r"(?:(?:pos|position)[ _.]?)?\(?cm\)?|\(c\)m|x\.c\.m|genetic[ _.]?(?:pos|position|distance)"),
    "ref": re.compile(r"ref(?:erence)?(?:[ _.]?allele)?"),
    "alt": re.compile(r"alt(?:ernat(?:iv)?e)?(?:[ _.]?allele)?"),
    "counted": re.compile(r"counted"),
    "alleles": re.compile(r"alleles?"),
    "strand": re.compile(r"strand"),
}
_MAP_ROLES = ("contig", "position", "cM")
_HAPMAP_COLUMNS = 11
_OF_MARKER = re.compile(
    r"assembly[#.]?|center|protlsid|assaylsid|panel(?:lsid)?|qccode|maf|pic|freq\w*|call[ _.]?rate|missing\w*|qual|"
    r"filter|info|format|index|id|name|allele[ _.]?[12ab]|a[12]"
)
_OF_LINE = re.compile(
    r"pat|mat|sex|phenotype|(?:master|daughter)?[ _.]?(?:plate|well)(?:[ _.]?id)?|pop(?:ulation)?|pedigree|sire|dam"
)
#: Names that arrays and pipelines give their markers, and nobody a line.
_MARKER_NAME = re.compile(r".*snp.*|marker.*|rs\d+|ax-\d+|(?:chr|s)\w{1,4}[_:]\d{4,}")
_CALL = re.compile(r"(?:snp[ _.]?)?call|genotype|gtype|gt|dosage")
#: Illumina's strands, the one that other files share first.
_ILLUMINA_STRANDS = ("plus", "forward", "top", "ab", "design")
_CONTROLS = ("ntc", "empty", "blank")
_RAW_MARKER = re.compile(r"(.+)_([^_()]+)(?:\(/(.+)\))?")


class WideTable(Protocol):
    """A `TableReader`, or a DataFrame that stands in for one."""

    label: str
    columns: list[str]
    header: Header

    def rows(self) -> Iterator[Row]: ...
    def wide_rows(self, leading: int) -> Iterator[tuple[int, list[str], str]]: ...


def has_other_columns(names: Sequence[str]) -> bool:
    """Whether a header, the corner first, has any name that is neither a marker's nor a line's."""
    words = (_MARKER, _ROLES["contig"], _OF_LINE, LINE_COLUMN, DESIGN_COLUMN)
    other = re.compile("|".join(word.pattern for word in words))
    return bool(_MARKER.fullmatch(names[0].lower())) or any(other.fullmatch(name.lower()) for name in names[1:])


def read_grid(table: WideTable) -> tuple[CallGrid, bool]:
    """The calls, and whether the table says which way round it lies."""
    lower = [name.lower() for name in table.columns]
    if lower[0] == "*" or {"alleleid", "cloneid"} & set(lower[:3]):
        cause = "this is a DArT report, whose numbers may not be copies of an allele. Export it as VCF or for PLINK"
        raise InputError(cause, table.label)
    if lower[1:3] == ["", ""]:
        # R/qtl's rotated layout, which leaves the map empty beside phenotypes.
        grid = _read_by_marker(table, lower, {"contig": 1, "cM": 2})
        return grid.of_markers(numpy.flatnonzero(grid.annotations["contig"])), True
    if calls := _columns_of_long_table(lower):
        return _read_long(table, *calls), True
    roles = {role: at for role, name in _ROLES.items() for at in range(len(lower)) if name.fullmatch(lower[at])}
    first = lower[1] if not lower[0] and len(lower) > 1 and _MARKER.fullmatch(lower[1]) else lower[0]
    has_map = "contig" in roles and ("position" in roles or "cM" in roles)
    if has_map or _MARKER.fullmatch(first) or table.header.report == "[header]":
        return _read_by_marker(table, lower, roles), True
    return _read_by_line(table, lower)


def _read_rows(table: WideTable, described: Sequence[int]) -> tuple[dict[int, list[str]], list[int], _core.CodedCells]:
    """The cells of the `described` columns, the numbers of the others, and their cells."""
    leading = max(described, default=-1) + 1
    among = [at for at in range(leading) if at not in described]
    has_tail = leading < len(table.columns)
    columns: dict[int, list[str]] = {at: [] for at in described}
    calls = _core.CodedCells()
    for _, cells, tail in table.wide_rows(leading):
        for at, column in columns.items():
            column.append(cells[at])
        if among or has_tail:
            calls.add_row("\t".join([*(cells[at].replace("\t", " ") for at in among), *[tail] * has_tail]))
    return columns, [*among, *range(leading, len(table.columns))], calls


def _refuse_unnamed(table: WideTable, columns: dict[int, list[str]], with_roles: Iterable[int] = ()) -> None:
    for at in columns.keys() - {0, *with_roles}:
        if not table.columns[at] and any(columns[at]):
            raise InputError(f"column {at + 1} has values but no header", table.label)


def _read_by_marker(table: WideTable, lower: list[str], roles: dict[str, int]) -> CallGrid:
    is_hapmap = [name.rstrip("#.") for name in lower[:2]] == ["rs", "alleles"] and "strand" in roles
    # A line may be called ALT or INFO too, so such a column describes the markers only if it comes before the lines.
    anywhere = {at for at, name in enumerate(lower) if not name or _MARKER.fullmatch(name)}
    anywhere |= {roles[role] for role in _MAP_ROLES if role in roles}
    leading = itertools.takewhile(
        lambda at: at in anywhere or at in roles.values() or _OF_MARKER.fullmatch(lower[at]), range(1, len(lower))
    )
    described = anywhere.union(range(_HAPMAP_COLUMNS)[: len(lower)] if is_hapmap else leading)
    if not any(_MARKER.fullmatch(name) for name in lower[1:]) or _OF_MARKER.fullmatch(lower[0]) or 0 in roles.values():
        described.add(0)
    roles = {role: at for role, at in roles.items() if at in described}
    ids = [at for at in sorted(described) if _MARKER.fullmatch(lower[at]) or lower[at] in ("id", "name")]
    columns, others, calls = _read_rows(table, sorted(described))
    _refuse_unnamed(table, columns, roles.values())
    annotations = {role: columns[at] for role, at in roles.items()}
    if not ids and 0 in roles.values() and "contig" in roles and {"position", "cM"} & set(roles):
        places = annotations.get("position", annotations.get("cM", []))
        markers = [f"{contig}_{place}" for contig, place in zip(annotations["contig"], places, strict=True)]
    else:
        markers = columns[ids[0] if ids else 0]
    lines = [table.columns[at] for at in others]
    is_traw = "counted" in annotations
    if is_traw:
        annotations |= {"ref": annotations.get("alt", [""] * len(markers)), "alt": annotations.pop("counted")}
        lines = _without_families(lines)
    if not all(markers):
        raise InputError("its name is empty", table.label, f"marker {markers.index('') + 1:,}")
    refuse_summary_row(markers, table.label)
    return CallGrid(
        *finished(calls, markers, len(others)), markers, lines, table.label, annotations, ploidy=2 * is_traw
    )


def _without_families(names: list[str]) -> list[str]:
    """PLINK's traw joins family and individual with an underscore, which both may contain."""

    def individual(name: str) -> str:
        half = len(name) // 2
        return name[:half] if name == f"{name[:half]}_{name[:half]}" else name.partition("_")[2] or name

    individuals = list(map(individual, names))
    return individuals if len(set(individuals)) == len(names) else names


def _read_by_line(table: WideTable, lower: list[str]) -> tuple[CallGrid, bool]:
    described = [
        at
        for at, name in enumerate(lower)
        if not name or LINE_COLUMN.fullmatch(name) or DESIGN_COLUMN.fullmatch(name) or _OF_LINE.fullmatch(name)
    ]
    plain = [table.columns[at] for at in described if LINE_COLUMN.fullmatch(lower[at])]
    # A GID that follows the lines' names is a database's number for them.
    if not plain or (0 not in described and plain[0].lower() == "gid"):
        id = 0
    else:
        id = table.columns.index(find_id_column([table.columns[0], plain[0]], table.label, LINE_COLUMN))
    columns, others, calls = _read_rows(table, sorted({id, *described}))
    _refuse_unnamed(table, columns)
    lines = columns[id]
    markers = [table.columns[at] if table.header.is_given else "" for at in others]
    codes, words = finished(calls, lines, len(others))
    grid = CallGrid(codes.T, words, markers, lines, table.label)
    if lower[:2] == ["fid", "iid"]:
        return _as_plink_raw(replace(grid, lines=distinct_individuals(columns[0], lines))), True
    grid = _without_map_rows(grid)
    if grid.annotations and lower[id] and not plain and "" in lines:
        raise InputError("R/qtl's table needs a column called id, with the lines' names", table.label)
    if not lower[id] and _are_marker_names(grid.lines) and not _are_marker_names(grid.markers):
        return grid.transposed(), True
    if "" in grid.lines:
        raise InputError("its name is empty", table.label, f"row {lines.index('') + 1:,} below the header")
    refuse_summary_row(grid.lines, table.label)
    if left_out := [table.columns[at] for at in described if at != id and lower[at]]:
        grid = grid.noting(f"column(s) left out that describe the lines ({few(left_out)})", len(left_out))
    return grid, bool(lower[id]) or bool(grid.annotations)


def _are_marker_names(names: list[str]) -> bool:
    return 2 * sum(bool(_MARKER_NAME.fullmatch(name.lower())) for name in names) > len(names)


def distinct_individuals(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """In PLINK, an individual's ID need be distinct only within its family."""
    if len(set(individuals)) == len(individuals):
        return list(individuals)
    return [f"{family}_{individual}" for family, individual in zip(families, individuals, strict=True)]


def _as_plink_raw(grid: CallGrid) -> CallGrid:
    """A column is `ID_COUNTED` or `ID_COUNTED(/OTHER)`. `--recode AD` adds one for dominance."""
    grid = grid.of_markers(numpy.flatnonzero([not name.endswith("_HET") for name in grid.markers]))
    fields = [found.groups("") if (found := _RAW_MARKER.fullmatch(name)) else (name, "", "") for name in grid.markers]
    annotations = {"alt": [counted for _, counted, _ in fields], "ref": [other for *_, other in fields]}
    return replace(grid, markers=[id for id, *_ in fields], annotations=annotations, ploidy=2)


def _without_map_rows(grid: CallGrid) -> CallGrid:
    """R/qtl has the chromosomes and the centimorgans in nameless rows, and leaves them empty under phenotypes."""
    rows: dict[str, int] = {}
    for at, name in enumerate(grid.lines[:3]):
        if name:
            rows |= {role: at for role in _MAP_ROLES if _ROLES[role].fullmatch(name.lower())}
        elif (
            at == len(rows)
            and at < 2
            and 2 * sum(bool(grid.words[code]) for code in grid.codes[:, at]) > len(grid.markers)
        ):
            rows[("contig", "cM")[at]] = at
    kept = [at for at, name in enumerate(grid.lines) if at not in rows.values() and name.lower() not in _CONTROLS]
    if len(kept) == len(grid.lines):
        return grid
    annotations = {role: [grid.words[code] for code in grid.codes[:, at].tolist()] for role, at in rows.items()}
    grid = replace(grid.of_lines(numpy.array(kept, numpy.int64)), annotations=annotations)
    return grid.of_markers(numpy.flatnonzero(annotations["contig"])) if "contig" in annotations else grid


def _columns_of_long_table(lower: list[str]) -> tuple[int, int, list[int]] | None:
    """Those of the line, the marker and the call or its two alleles, in a table with a row for each call."""

    def first(pattern: re.Pattern[str], among: Iterable[int] = range(len(lower))) -> int | None:
        return next((at for at in among if pattern.fullmatch(lower[at])), None)

    pairs = [[f"allele{number} - {strand}" for number in (1, 2)] for strand in _ILLUMINA_STRANDS]
    alleles = next(([lower.index(name) for name in pair] for pair in pairs if set(pair) <= set(lower)), None)
    # Illumina's column SNP lists the alleles, and SNP Name has the names.
    marker = lower.index("snp name") if "snp name" in lower else first(_MARKER)
    call = first(_CALL, reversed(range(len(lower))))
    line = first(LINE_COLUMN, (at for at in range(len(lower)) if at != call))
    if line is None or marker is None or (alleles is None and call is None):
        return None
    return line, marker, alleles or [call or 0]


def _read_long(table: WideTable, line: int, marker: int, call: list[int]) -> CallGrid:
    lines: dict[str, int] = {}
    markers: dict[str, int] = {}
    words = {"": 0}
    fields = array.array("I")
    for _, cells in table.rows():
        if cells[line] and cells[marker] and cells[line].lower() not in _CONTROLS:
            word = "".join([cells[at] for at in call])
            fields.append(markers.setdefault(cells[marker], len(markers)))
            fields.append(lines.setdefault(cells[line], len(lines)))
            fields.append(words.setdefault(word, len(words)))
    rows, columns, codes = numpy.array(fields, numpy.uint32).reshape(-1, 3).T
    grid = numpy.zeros((len(markers), len(lines)), numpy.uint32)
    grid[rows, columns] = codes
    # A line that was run twice has a call only where the runs agree, in whichever order they give the alleles.
    meanings = numpy.unique(["".join(sorted(word)) for word in words], return_inverse=True)[1]
    differs = meanings[grid[rows, columns]] != meanings[codes]
    grid[rows[differs], columns[differs]] = 0
    omissions = {"call(s) missing because their repeats differ": int(differs.sum())}
    return CallGrid(grid, list(words), list(markers), list(lines), table.label, omissions=omissions)
