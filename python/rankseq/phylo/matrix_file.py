"""A distance matrix from a file: a square table, or PHYLIP."""

from __future__ import annotations

import re

from rankseq import _core
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.io.sequences import Path
from rankseq.io.table import CellReader, TableReader, check_distinct
from rankseq.io.table.words import as_number

#: Tools report no average nucleotide identity below this, in percent.
_LOWEST_IDENTITY = 70
_GENOME_FILE = re.compile(r".*\.(?:fa|fna|fasta)(?:\.gz)?", re.IGNORECASE)


def read_matrix(file: Path | _core.Source) -> tuple[list[str], _core.MatrixParser]:
    """The names, and the distances."""
    cells = CellReader(file)
    first = next((line.strip() for line in cells.head if line.strip() and not line.startswith("# ")), "")
    names, matrix = (
        _read_phylip(cells, int(first)) if first.isdecimal() else _read_square(TableReader(cells, has_header=True))
    )
    check_distinct(names, "rows", cells.label)
    if _are_percent_identities(names, matrix, cells.label):
        warn_of([f"{cells.label}: these are identities in percent, so the distances are 1 - identity / 100"])
        matrix.are_percent_identities = True
    return names, matrix


def _add(matrix: _core.MatrixParser, row: int, column: int, cells: str, label: str, line: int) -> int:
    try:
        return matrix.add(row, column, cells)
    except UsageError as error:
        raise InputError(str(error), label, f"line {line}") from error


def _read_square(table: TableReader) -> tuple[list[str], _core.MatrixParser]:
    if len(table.columns) < 2 or not table.header.first_rows:
        raise InputError("expected FASTA, or a distance matrix as a table or PHYLIP", table.label, "line 1")
    opening = table.header.first_rows[0].cells[0]
    has_row_names = not table.columns[0] or opening in table.columns[1:] or as_number(opening) is None
    names = table.columns[has_row_names:]
    check_distinct(names, "columns", table.label)
    matrix = _core.MatrixParser(len(names))
    unread = {name: row for row, name in enumerate(names)}
    for line, (first,), others in table.wide_rows(1):
        name = first if has_row_names else next(iter(unread), first)
        if name not in unread:
            raise InputError(f"expected another of the header's names, but found {name}", table.label, f"line {line}")
        count = _add(matrix, unread.pop(name), 0, others if has_row_names else f"{first}\t{others}", table.label, line)
        if count != len(names):
            raise InputError(
                f"expected a name and {len(names):,} distances, but found {name} and {count:,}",
                table.label,
                f"line {line}",
            )
    if unread:
        raise InputError(f"the matrix ends before the row of {next(iter(unread))}", table.label)
    return names, matrix


def _read_phylip(cells: CellReader, taxa: int) -> tuple[list[str], _core.MatrixParser]:
    """Square or lower triangular. PHYLIP's own programs wrap long rows."""
    matrix = _core.MatrixParser(min(taxa, 1 << 32))
    lines = ((number, line) for number, line in cells.lines() if line.strip() and not line.startswith("# "))
    next(lines)
    names: list[str] = []
    is_square = False
    count = expected = 0
    for number, line in lines:
        if count == expected:
            if len(names) == taxa:
                raise InputError(
                    f"there are more than the {taxa:,} rows that the first line announces",
                    cells.label,
                    f"line {number}",
                )
            name, *rest = line.split(None, 1)
            line = "".join(rest)
            is_square = is_square if names else bool(rest)
            expected = taxa if is_square else len(names)
            count = 0
            names.append(name)
        count = _add(matrix, len(names) - 1, count, line, cells.label, number)
        if count > expected:
            raise InputError(
                f"expected a name without blanks and {expected:,} distances", cells.label, f"line {number}"
            )
    if len(names) < taxa or count < expected:
        raise InputError("the matrix ends before its last row", cells.label)
    return names, matrix


def _are_percent_identities(names: list[str], matrix: _core.MatrixParser, label: str) -> bool:
    """Refuses other similarities. Without a diagonal, only the values and the names can tell."""
    low, high = matrix.range
    could_be_percent = _LOWEST_IDENTITY <= low <= high <= 100
    if matrix.diagonal == 100 and could_be_percent:
        return True
    if matrix.diagonal is not None:
        if abs(matrix.diagonal) > 1e-6:
            raise InputError(f"the diagonal is {matrix.diagonal:g}, not 0. Are these similarities?", label)
        return False
    # fastANI and skani name their rows by the genomes' files, and skani writes 0 for a pair without an identity.
    are_of_files = all(map(_GENOME_FILE.fullmatch, names)) and matrix.has_decimals
    if are_of_files and could_be_percent:
        return True
    could_be_shares = len(names) > 2 and _LOWEST_IDENTITY / 100 <= low <= high <= 1 and low < 1
    if (
        could_be_shares
        or (could_be_percent and matrix.has_decimals)
        or (are_of_files and _LOWEST_IDENTITY <= high <= 100)
    ):
        cause = f"its values, {low:g} to {high:g}, look like identities. If they are distances, give the square matrix"
        raise InputError(f"{cause}, whose diagonal shows it", label)
    return False
