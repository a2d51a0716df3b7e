"""Marker calls as VCF, HapMap and plain tables have them, turned into copies of one allele."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy
from Bio.Data.IUPACData import ambiguous_dna_values
from numpy.typing import NDArray

from rankseq.errors import InputError
from rankseq.io.table.cells import Row, split_lines
from rankseq.io.table.table import MISSING, fit_row, refuse_summary_row, split_header

#: Whole copies take a byte each, with this for a missing call. Others are floats, with NaN.
NO_CALL = -128
Dosages: TypeAlias = NDArray[Any]

_MARKER_HEADERS = ("marker", "markers", "snp", "snps", "snp_id", "rs", "rsid", "locus")
_NO_LETTERS = {"N", "NN", "N/N", "--", "-/-", "./.", "00", "??"} | {word.upper() for word in MISSING}
_DIGITS = numpy.full(256, NO_CALL + 1, numpy.int8)
_DIGITS[ord("0") : ord("9") + 1], _DIGITS[ord(".")] = range(10), NO_CALL


@dataclass
class Calls:
    """Rows as the file has them: a marker each, or else a sample each."""

    columns: list[str]
    by_marker: bool
    names: list[str] = field(default_factory=list)
    rows: list[Dosages] = field(default_factory=list)
    #: For each marker, the other allele and then the counted one, where the file says.
    alleles: list[tuple[str, str]] = field(default_factory=list)
    ploidy: int = 0


def as_floats(dosages: Dosages) -> NDArray[numpy.float32]:
    floats = dosages.astype(numpy.float32)
    if dosages.dtype == numpy.int8:
        floats[dosages == NO_CALL] = numpy.nan
    return floats


def compact(floats: NDArray[Any]) -> Dosages:
    """As bytes, if nothing is lost by that."""
    filled = numpy.nan_to_num(floats, nan=NO_CALL)
    whole = filled.clip(NO_CALL, 127).astype(numpy.int8)
    # What is too large becomes infinite, and is refused later.
    with numpy.errstate(over="ignore"):
        return whole if (whole == filled).all() else floats.astype(numpy.float32)


def read_vcf(lines: Iterator[str], file: str) -> Calls:
    """Counts the copies of any alternative allele, at any ploidy. A call that is partly missing is missing."""
    numbered = ((number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip() and line[:2] != "##")
    header = next(numbered, (0, ""))[1].split("\t")
    if header[0] != "#CHROM" or len(header) < 10:
        raise InputError("it has no #CHROM line with samples, split by tabs", file)
    calls, known = Calls(header[9:], by_marker=True), dict[str, int]()
    for number, line in numbered:
        fields = line.split("\t", 9)
        if len(fields) < 10 or fields[9].count("\t") + 1 != len(calls.columns):
            cause = f"it has {max(line.count(chr(9)) - 8, 0):,} calls for {len(calls.columns):,} samples"
            raise InputError(cause, file, f"line {number}")
        if fields[8].partition(":")[0] != "GT":
            raise InputError("its FORMAT does not begin with GT", file, f"line {number}")
        text = numpy.frombuffer(fields[9].encode(), numpy.uint8)
        # The common case, diploid calls and nothing else, is every fourth byte.
        if (
            len(text) == 4 * len(calls.columns) - 1
            and (text[1::4] == text[1]).all()
            and text[1] in b"/|"
            and (digits := _DIGITS[text[::2]]).max() <= 1
            and NO_CALL + 1 not in digits
        ):
            row, calls.ploidy = (
                numpy.where(numpy.minimum(digits[::2], digits[1::2]) < 0, NO_CALL, digits[::2] + digits[1::2]),
                max(calls.ploidy, 2),
            )
        else:
            genotypes = [call.partition(":")[0] for call in fields[9].split("\t")]
            for genotype in set(genotypes).difference(known):
                if not re.fullmatch(r"[/|]?(?:\d+|\.)(?:[/|](?:\d+|\.)){0,63}", genotype):
                    raise InputError(f"{genotype!r} is not a genotype", file, f"line {number}")
                alleles = re.findall(r"\d+|\.", genotype)
                known[genotype] = NO_CALL if "." in alleles else sum(allele != "0" for allele in alleles)
                calls.ploidy = max(calls.ploidy, 0 if "." in alleles else len(alleles))
            row = numpy.array([known[genotype] for genotype in genotypes])
        calls.names.append(f"{fields[0]}_{fields[1]}" if fields[2] == "." else fields[2])
        calls.rows.append(row.astype(numpy.int8))
        calls.alleles.append((fields[3].upper(), fields[4].upper()))
    return calls


def _letters(call: str) -> str:
    """The alleles of a call such as AG, A/G or R, or none."""
    if (call := call.upper()) in _NO_LETTERS:
        return ""
    bases = ambiguous_dna_values.get(call, {"0": "+-"}.get(call, call)).replace("/", "").replace("|", "")
    return bases * 2 if len(bases) == 1 else bases


def _count_letters(cells: list[str], alleles: list[str] | None, calls: Calls) -> Dosages:
    """Without `alleles`, the last in the alphabet is counted. Raises a ValueError for a third one."""
    letters = {cell: _letters(cell) for cell in set(cells)}
    if alleles and "-" in alleles:
        letters |= {"-": "--", "--": "--"}
    seen = sorted(set("".join(letters.values())))
    alleles = alleles or seen[:2]
    if strays := [allele for allele in seen if allele not in alleles]:
        raise ValueError(f"a call has the allele {strays[0]}, but the marker's are {'/'.join(alleles)}")
    other = alleles[0] if alleles else ""
    calls.alleles.append((other, ",".join(alleles[1:]) or "."))
    calls.ploidy = max([calls.ploidy, *map(len, letters.values())])
    copies = {cell: len(found) - found.count(other) if found else NO_CALL for cell, found in letters.items()}
    return numpy.array([copies[cell] for cell in cells], numpy.int8)


def _read_hapmap(header: list[str], rows: Iterable[Row], separator: str, file: str) -> Calls:
    """Counts the second allele that a marker lists."""
    calls = Calls(header[11:], by_marker=True)
    for line, cells in rows:
        if cells[: len(header)] == header:
            continue
        if len(cells) > len(header):
            cells = fit_row(cells, len(header), separator, file, line)
        if len(cells) != len(header):
            raise InputError(f"it has {len(cells):,} cells, and the header {len(header):,}", file, f"line {line}")
        listed = None if cells[1].upper() in _NO_LETTERS else cells[1].upper().split("/")
        try:
            calls.rows.append(_count_letters(cells[11:], listed, calls))
        except ValueError as error:
            raise InputError(str(error), file, f"marker {cells[0]} (line {line})") from error
        calls.names.append(cells[0])
    return calls


def quick_rows(lines: Iterator[str], separator: str, file: str) -> Iterator[tuple[int, Any]]:
    """Like `split_lines`, but a line of single digits comes as its name and its dosages, at a hundredth of the cost."""
    for number, line in enumerate(lines, 1):
        name, _, rest = line.rstrip("\n").partition(separator)
        text = numpy.frombuffer(rest.replace("NA", ".").encode(), numpy.uint8)
        if (
            number > 60
            and len(text) % 2
            and '"' not in name
            and (text[1::2] == ord(separator)).all()
            and NO_CALL + 1 not in (digits := _DIGITS[text[::2]])
        ):
            yield number, (name.strip(), digits)
        else:
            yield from split_lines([line], separator, file, number)


def parse_table(rows: Iterator[tuple[int, Any]], separator: str, file: str) -> Calls:
    """HapMap, or a row for each sample or, if the corner says `marker` or the like, for each marker."""
    head = list(itertools.islice(rows, 50))
    header, first = split_header([row for row in head if isinstance(row[1], list)], separator, file)
    width = max(at for at, name in enumerate(header, 1) if name)
    if [name.lower().rstrip("#") for name in header[:2]] == ["rs", "alleles"]:
        return _read_hapmap(header[:width], itertools.chain(first, rows), separator, file)
    named = next((at for at, name in enumerate(header[:width]) if name.lower() in ("id", "line", "sample")), 0)
    markers = header[:named] + header[named + 1 : width]
    calls, lettered = Calls(markers, by_marker=header[named].lower() in _MARKER_HEADERS), list[list[str]]()
    for line, cells in itertools.chain(first, (row for row in head if isinstance(row[1], tuple)), rows):
        if isinstance(cells, tuple) and len(cells[1]) != width - 1:
            raise InputError(f"it has {len(cells[1]) + 1:,} cells, and the header {width:,}", file, f"line {line}")
        if isinstance(cells, list) and cells == header:
            continue
        if isinstance(cells, tuple) and named:
            cells = [cells[0], *("" if copies == NO_CALL else str(copies) for copies in cells[1].tolist())]
        values = fit_row(cells, width, separator, file, line) if isinstance(cells, list) else [cells[0]]
        name = values.pop(named)
        if not name:
            raise InputError("its name is empty", file, f"line {line}")
        calls.names.append(name)
        if isinstance(cells, tuple):
            calls.rows.append(cells[1])
        elif lettered or (not calls.rows and _are_letters(values)):
            lettered.append(values)
        else:
            calls.rows.append(_count_numbers(values, calls.columns, file, line))
    refuse_summary_row(calls.names, file)
    if lettered:
        count_lettered(calls, lettered, file)
    return calls


def count_lettered(calls: Calls, rows: list[list[str]], file: str) -> None:
    if not calls.by_marker:
        rows, calls.names, calls.columns = list(map(list, zip(*rows, strict=True))), calls.columns, calls.names
        calls.by_marker = True
    for name, cells in zip(calls.names, rows, strict=True):
        try:
            calls.rows.append(_count_letters(cells, None, calls))
        except ValueError as error:
            raise InputError(str(error), file, f"marker {name}") from error


def _are_letters(cells: list[str]) -> bool:
    called = [cell for cell in cells[:1000] if cell.upper() not in _NO_LETTERS]
    return 2 * sum(bool(re.fullmatch(r"[ACGTRYSWKMB/|]{1,11}", cell)) for cell in called) > len(called)


def _count_numbers(cells: list[str], columns: list[str], file: str, line: int) -> Dosages:
    numbers = {}
    for cell in set(cells):
        if cell.lower() not in MISSING and not re.fullmatch(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?", cell):
            raise InputError(
                f"{cell!r} in the column {columns[cells.index(cell)]} is not a count of alleles", file, f"line {line}"
            )
        numbers[cell] = numpy.nan if cell.lower() in MISSING else float(cell.replace(",", "."))
    return compact(numpy.array([numbers[cell] for cell in cells]))
