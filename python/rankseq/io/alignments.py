"""Alignments in PHYLIP, Clustal, Stockholm and NEXUS."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import TypeAlias

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.nexus import nexus_matrices

#: Each sequence's name, and its letters with their gaps.
AlignedRows: TypeAlias = list[tuple[str, str]]

#: The columns that a name takes in strict PHYLIP.
_NAME_WIDTH = 10
_CLUSTAL_PROGRAMS = ("CLUSTAL", "CLUSTALW", "PROBCONS", "MUSCLE", "MSAPROBS", "Kalign", "Biopython")


def read_alignment(source: _core.Source, title: str) -> AlignedRows:
    """The one alignment in a file. A blank in a name becomes an underscore, as in the trees that are made from it."""
    text = io.StringIO(source.read().decode(errors="replace").strip(), newline=None).read()
    parsers = {"phylip": _phylip, "clustal": _clustal, "stockholm": _stockholm, "nexus": nexus_matrices}
    try:
        alignments = parsers[source.format](text)
    except InputError as error:
        raise InputError(f"this {title} file cannot be read: {error.cause}", source.name) from error
    if len(alignments) != 1:
        raise InputError(f"this {title} file holds {len(alignments):,} alignments, and one is needed", source.name)
    return [("_".join(name.split()), letters) for name, letters in alignments[0]]


def _clustal(text: str) -> list[AlignedRows]:
    header, _, blocks = text.partition("\n")
    # Programs differ in how they pad the line of stars and count the letters, and we need neither.
    blocks = re.sub(r"(?m)^[ \t][ \t*:.]*$|[ \t]+\d+[ \t]*$", "", blocks)
    # After a header that nothing follows, Biopython would wait for ever.
    last_line = blocks.rstrip().rpartition("\n")[2]
    if not last_line or last_line.split()[0] in _CLUSTAL_PROGRAMS:
        raise InputError("no sequence follows its header. Is it complete?")
    return _through_biopython(f"{header}\n{blocks}", "clustal")


def _stockholm(text: str) -> list[AlignedRows]:
    if not text.endswith("//"):
        raise InputError("it has no closing '//'. Is it complete?")
    return _through_biopython(re.sub(r"(?m)^#=.*\n", "", text).replace("\t", " "), "stockholm")


def _through_biopython(text: str, format: str) -> list[AlignedRows]:
    from Bio import AlignIO

    try:
        alignments = list(AlignIO.parse(io.StringIO(text + "\n"), format))
    except (ValueError, AssertionError, LookupError) as error:
        cause = str(error) if isinstance(error, ValueError) else ""
        raise InputError(" ".join(cause.split())[:200] or "its rows do not line up. Is it complete?") from error
    return [[(row.id, str(row.seq).replace("_", "-")) for row in rows] for rows in alignments]


def _phylip(text: str) -> list[AlignedRows]:
    """Nothing in PHYLIP says which of its four layouts it has, so this takes the one that gives the declared size.

    Biopython has to be told the layout, and lacks the one that PAML writes.
    """
    header, *lines = filter(str.strip, text.split("\n"))
    count, columns = map(int, header.split()[:2])
    layouts = (
        layout(lines, count, columns, split) for layout in (_interleaved, _sequential) for split in (_relaxed, _strict)
    )
    fitting = [
        rows for rows in layouts if len(rows) == count and all(name and len(row) == columns for name, row in rows)
    ]
    if not fitting:
        raise InputError(f"it does not hold {count:,} sequences of {columns:,} columns, as its first line says")
    if any([row for _, row in rows] != [row for _, row in fitting[0]] for rows in fitting):
        raise InputError("it could be interleaved or sequential. Save it as FASTA")
    return [_without_match_dots(fitting[0])]


def _relaxed(line: str) -> tuple[str, str]:
    name, *letters = line.split()
    return name, "".join(letters)


def _strict(line: str) -> tuple[str, str]:
    return line[:_NAME_WIDTH].strip(), "".join(line[_NAME_WIDTH:].split())


def _interleaved(lines: list[str], count: int, _columns: int, split: Callable[[str], tuple[str, str]]) -> AlignedRows:
    first_block = list(map(split, lines[:count]))
    if len({len(start) for _, start in first_block}) > 1:
        return []
    return [
        (name, start + "".join("".join(lines[count + at :: count]).split()))
        for at, (name, start) in enumerate(first_block)
    ]


def _sequential(lines: list[str], _count: int, columns: int, split: Callable[[str], tuple[str, str]]) -> AlignedRows:
    rows = []
    remaining = iter(lines)
    for line in remaining:
        name, start = split(line)
        parts = [start]
        length = len(start)
        while length < columns and (more := "".join(next(remaining, "").split())):
            parts.append(more)
            length += len(more)
        rows.append((name, "".join(parts)))
    return rows


def _without_match_dots(rows: AlignedRows) -> AlignedRows:
    """PAML and MEGA write a dot for the first row's letter. Where they do, no row spells that letter out."""
    (_, first), *others = rows
    if "." in first or not any("." in row for _, row in others):
        return rows
    if any(own == letter and own.isalpha() for _, row in others for own, letter in zip(row, first, strict=True)):
        return rows
    return [
        (name, "".join(letter if own == "." else own for own, letter in zip(row, first, strict=True)))
        for name, row in rows
    ]
