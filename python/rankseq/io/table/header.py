"""The one header finder: tells the names of the columns from titles, preambles, units and data."""

from __future__ import annotations

import itertools
import re
import statistics
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field

from rankseq.errors import InputError, warn_of
from rankseq.io.table.cells import CellReader, Row
from rankseq.io.table.words import DESIGN_COLUMN, ID_COLUMN, LINE_COLUMN, MISSING_NUMBERS, YEARS, as_number

#: So many rows show a table's shape. They decide nothing about its values.
_SAMPLED_ROWS = 50
#: And so many columns.
_SAMPLED_COLUMNS = 200

#: The first cell of a genotyping report, and that of the line after which its table starts.
_REPORTS = {"[header]": "[data]", "kbiosciences": "data", "lgc genomics": "data", "lgc-genomics": "data"}
_GRID_CORNER = "dna \\ assay"
_TASSEL_TAGS = ("<phenotype>", "<trait>", "<covariate>", "<numeric>", "<marker>")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^#]*[/%°].*|[kmcdµ]?[gml]|t|d|das|dap|days?|ppm|bp|count|score|units?|\d+ ?(?:-|to) ?\d+"
)


@dataclass
class Header:
    names: list[str]
    #: Those that were read while looking for it.
    first_rows: list[Row]
    #: False if the file has none, and the columns are named by their numbers.
    is_given: bool = True
    #: What the format defines as missing.
    missing: tuple[str, ...] = ()
    #: Columns that the file says are no traits.
    factors: frozenset[str] = frozenset()
    #: The environment of each column after the first, where the file has a row of them.
    environments: list[str] = field(default_factory=list)
    #: The first cell of the report that the table is part of, in lower case.
    report: str = ""


def find_header(
    reader: CellReader, known: Container[str], is_header: Callable[[list[str]], bool] | None, has_header: bool
) -> Header:
    """The arguments are those of `TableReader`."""
    rows = (row for row in reader if not is_comment(row, reader.separator))
    head = list(itertools.islice(rows, _SAMPLED_ROWS))
    if not head:
        raise InputError("it is empty", reader.label)
    opening = head[0].cells[0].lower()
    if opening in _TASSEL_TAGS:
        return _tassel_header(head, reader.label)
    report = next((name for name in _REPORTS if opening.startswith(name)), "")
    if report:
        head = _after_preamble(itertools.chain(head, rows), _REPORTS[report], reader.label)
    recognised = (at for at, row in enumerate(head) if is_header and is_header(row.cells))
    start = next(recognised, None)
    first, *body = head[_first_full_row(head) if start is None else start :]
    if start is None and body and _groups_columns(first.cells, body[0].cells):
        first, *body = body
    names = first.cells
    if _lacks_corner(names, body, reader.separator):
        return Header(["", *names], body, report=report)
    if start is None and not has_header and body and _is_data(names, body, known):
        warn_of([f"{reader.label}: it has no header, so its columns are called column1, column2 and so on"])
        width = max(len(row.cells) for row in (first, *body))
        return Header([f"column{at + 1}" for at in range(width)], [first, *body], is_given=False)
    if len(body) > 1 and _is_units(body[0].cells, names, body[1:]):
        warn_of([f"{reader.label}: left out line {body[0].line}, which holds the columns' units or types"])
        body = body[1:]
    return Header(names, body, report=report)


def is_comment(row: Row, separator: str) -> bool:
    """A header such as `#OTU ID` has further cells."""
    return row.cells[0].startswith("#") and (
        separator == " " or row.cells[0].startswith("##") or not any(row.cells[1:])
    )


def _tassel_header(head: list[Row], label: str) -> Header:
    """TASSEL 5 has `<Phenotype>`, a row of types and a header. Before, the header began with `<Trait>`."""
    tags = [row.cells[0].lower() for row in head]
    missing = ("-999",)
    if tags[0] == "<phenotype>" and len(head) > 1:
        types, names = head[1].cells, head[min(2, len(head) - 1)].cells
        factors = frozenset(name for name, kind in zip(names, types, strict=False) if kind.lower() != "data")
        return Header(names, head[3:], missing=missing, factors=factors)
    start = next((at for at, tag in enumerate(tags) if tag in ("<trait>", "<marker>")), None)
    if start is None:
        raise InputError("this TASSEL file has no line that begins with <Trait> or <Marker>", label)
    names, body = ["taxa", *head[start].cells[1:]], head[start + 1 :]
    environments: list[str] = []
    if body and body[0].cells[0].lower().startswith("<header"):
        environments = [cell for cell in body.pop(0).cells if cell and not re.search("^<|>$", cell)]
        if len(environments) != len(list(filter(None, names))) - 1:
            raise InputError("its <Header> line must have an environment for each trait", label)
    return Header(names, body, missing=missing, environments=environments)


def _after_preamble(rows: Iterator[Row], last: str, label: str) -> list[Row]:
    for row in rows:
        opening = row.cells[0].lower()
        if opening == _GRID_CORNER:
            return [row, *itertools.islice(rows, _SAMPLED_ROWS)]
        if opening == last and not any(row.cells[1:]) and (head := list(itertools.islice(rows, _SAMPLED_ROWS))):
            return head
    raise InputError(f"this genotyping report has no section {last.title()}", label)


def _first_full_row(head: Sequence[Row]) -> int:
    """Titles are shorter than the rows below. A header may have an empty corner, or none."""
    extents = [next(len(row.cells) - at for at, cell in enumerate(reversed(row.cells)) if cell) for row in head]
    filled = [len(row.cells) - row.cells.count("") for row in head]
    usual = statistics.median_high(extents)
    least = min(2, statistics.median_high(filled))
    fits = (
        at
        for at, extent in enumerate(extents)
        if extent >= usual - 1 and max(filled[at], extent * (usual == 2)) >= least
    )
    return next(fits, 0)


def _groups_columns(cells: list[str], below: list[str]) -> bool:
    """Whether a row has gaps where the next has names, as the merged cells above a header do."""
    has_gaps = any(name and not cell for cell, name in list(zip(cells, below, strict=False))[1:])
    return has_gaps and all(as_number(name) is None and name.lower() not in MISSING_NUMBERS - {""} for name in below)


def _lacks_corner(names: list[str], body: Sequence[Row], separator: str) -> bool:
    """R writes no cell above the names of the rows."""
    are_longer = all(len(row.cells) == len(names) + 1 for row in body)
    # In CSV, an unquoted decimal comma looks the same, unless the rows have the names of the columns.
    is_sure = separator in ("\t", " ") or all(row.cells[0] in names for row in body)
    return is_sure and are_longer and any(row.cells[-1] for row in body)


def _numeric_columns(body: Sequence[Row], width: int) -> dict[int, list[float]]:
    columns = {}
    for at in range(min(width, _SAMPLED_COLUMNS)):
        cells = [row.cells[at] for row in body if at < len(row.cells) and row.cells[at].lower() not in MISSING_NUMBERS]
        numbers = [number for cell in cells if (number := as_number(cell)) is not None]
        if 2 * len(numbers) > len(cells):
            columns[at] = numbers
    return columns


def _is_data(first: list[str], body: Sequence[Row], known: Container[str]) -> bool:
    """Whether the first row is like those below it."""
    corner = first[0].lower()
    if (
        not corner
        or corner[0] == "#"
        or any(word.fullmatch(corner) for word in (ID_COLUMN, LINE_COLUMN, DESIGN_COLUMN))
    ):
        return first[0] in known and len(first) == 1
    if first[0] in known or any(re.match(r"[a-z]__|.*;.*;.*;", cell) for cell in first[1:3]):
        return True
    numeric = _numeric_columns(body, len(first))
    filled = {at: as_number(first[at]) for at in numeric if first[at].lower() not in MISSING_NUMBERS}
    numbers = {at: number for at, number in filled.items() if number is not None}
    if len(numbers) < len(filled):
        return False
    # Names such as L001 and AT1G01010 differ only in their digits.
    shape = re.sub(r"\d+", "0", first[0])
    if (
        "0" in shape
        and 0 not in numeric
        and 2 * sum(re.sub(r"\d+", "0", row.cells[0]) == shape for row in body) > len(body)
    ):
        return True
    if numbers:
        return not _could_name_columns(list(numbers.values())) and all(
            _is_near(number, numeric[at]) for at, number in numbers.items()
        )
    return len(first) == 2 and any(row.cells[1:] == first[1:] and row.cells != first for row in body)


def _could_name_columns(numbers: list[float]) -> bool:
    """As years do, and days or wavelengths that rise in even steps."""
    steps = {round(later - earlier, 6) for earlier, later in itertools.pairwise(numbers)}
    return all(number in YEARS for number in numbers) or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)


def _is_near(number: float, others: list[float]) -> bool:
    reach = max(max(others) - min(others), abs(max(others)) / 2, 2)
    return min(others) - reach <= number <= max(others) + reach


def _is_units(cells: list[str], names: list[str], body: Sequence[Row]) -> bool:
    corner = cells[0].lower()
    if corner == "#q2:types":
        return True
    above_numbers = [cells[at].lower() for at in _numeric_columns(body, len(cells))]
    units = [cell for cell in above_numbers if cell not in MISSING_NUMBERS]
    if not corner and all(cell.lower() in MISSING_NUMBERS for cell in cells):
        return True
    if not units or any(as_number(cell) is not None for cell in units):
        return False
    # A line whose plot failed may have a word in every column too, but it has a name.
    is_nameless = corner in ("", "-", names[0].lower()) or _UNIT.fullmatch(corner)
    return bool(is_nameless) or all(map(_UNIT.fullmatch, units))
