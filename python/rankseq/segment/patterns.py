"""Protein classes as patterns: PROSITE's syntax or regular expressions, and the files that hold them."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from rankseq import _core
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.io.names import is_workbook
from rankseq.io.sequences import Path, is_path
from rankseq.io.table.cells import find_separator, iter_lines, read_rows, split_lines

CATALOGUE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "plant_classes.tsv")

_ELEMENT = re.compile(r"(<?)([A-Z]|\[<?[A-Z]+>?\]|\{[A-Z]+\})(?:\((\d+(?:,\d+)?)\))?(>?)")
# A range, such as [A-Z], is the only place where a regular expression needs a dash.
_PROSITE_MARKS = re.compile(r"-(?![^\[]*\])|\(\d+(,\d+)?\)|[<>](?![^(]*\))|\{[A-Za-z]")


class Pattern(NamedTuple):
    """Several patterns may have one name, and any of them then gives that class."""

    name: str
    #: In PROSITE's syntax, such as `C-x(2,4)-[DE]-{P}`, or a regular expression, such as `C.{2,4}[DE][^P]`.
    pattern: str

    @property
    def regex(self) -> str:
        """
        >>> Pattern("any", "<M-x(2,4)-{P}-[G>].").regex
        '^M.{2,4}[^P](?:[G]|$)'
        """
        text = "".join(self.pattern.split())
        if not _PROSITE_MARKS.search(text[:1000]):
            return text
        return "".join(map(_element_regex, text.upper().removesuffix(".").split("-")))


def _element_regex(element: str) -> str:
    if not (found := _ELEMENT.fullmatch(element)):
        raise UsageError(f"{element!r} is not an element of a PROSITE pattern")
    start, letters, count, end = found.groups()
    letters = "." if letters == "X" else letters.replace("{", "[^").replace("}", "]")
    if (inner := letters.replace("<", "").replace(">", "")) != letters:
        letters = f"(?:{inner}|{'^' if '<' in letters else '$'})"
    return "^" * len(start) + letters + (f"{{{count}}}" if count else "") + "$" * len(end)


Compiled: TypeAlias = tuple[list[Pattern], _core.Patterns]
PatternsLike: TypeAlias = "Path | Mapping[str, str] | Iterable[Pattern]"


def read_patterns(path: Path = CATALOGUE) -> list[Pattern]:
    """PROSITE's `prosite.dat`, or a table with the columns `name` and `pattern`. By default, the built-in classes."""
    if is_workbook(path):
        return _from_table(read_rows(path)[0], os.fspath(path))
    source = _core.Source(path)
    lines = list(iter_lines(source))
    if any(line.startswith("ID   ") for line in lines):
        return list(_from_prosite(lines, source.name))
    separator, again = find_separator(iter(lines))
    return _from_table(list(split_lines(again, separator, source.name)), source.name)


def _from_prosite(lines: list[str], file: str) -> Iterator[Pattern]:
    name, pattern, profiles = "", "", 0
    for line in lines:
        if line.startswith("ID   "):
            name, pattern = line[5:].partition(";")[0].strip(), ""
        elif line.startswith("PA   "):
            pattern += line[5:].strip()
        elif line.startswith("//") and name:
            yield from [Pattern(name, pattern)] if pattern else []
            name, profiles = "", profiles + (not pattern)
    if name:
        raise InputError("the entry has no closing '//'. Is the download complete?", file, f"entry {name}")
    warn_of([f"{file}: left out {profiles:,} profiles, which are not patterns"] if profiles else [])


def _from_table(rows: list[tuple[int, list[str]]], file: str) -> list[Pattern]:
    rows = list(itertools.dropwhile(lambda row: not {"name", "pattern"} <= {cell.lower() for cell in row[1]}, rows))
    if len(rows) < 2:
        raise InputError("expected prosite.dat, or a table with the columns name and pattern", file)
    header, patterns = [cell.lower() for cell in rows[0][1]], []
    for line, cells in (row for row in rows[1:] if not row[1][0].startswith("#") and row[1] != rows[0][1]):
        fields = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]) or not (fields.get("name") and fields.get("pattern")):
            raise InputError("it needs one name and one pattern. In CSV, is a comma unquoted?", file, f"line {line}")
        patterns.append(Pattern(fields["name"], fields["pattern"]))
    return patterns


def compile_patterns(patterns: PatternsLike) -> Compiled:
    file = os.fspath(patterns) if is_path(patterns) else None
    if is_path(patterns):
        patterns = read_patterns(patterns)
    listed = [Pattern(*fields) for fields in (patterns.items() if isinstance(patterns, Mapping) else patterns)]  # type: ignore[union-attr]
    expressions = []
    try:
        for pattern in listed:
            expressions.append(pattern.regex)
        return listed, _core.Patterns(expressions)
    except ValueError as error:
        number, cause = error.args if len(error.args) == 2 else (len(expressions), str(error))
        raise InputError(cause, file, f"pattern {listed[number].name}") from error
