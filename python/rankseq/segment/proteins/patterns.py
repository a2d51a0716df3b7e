"""Protein classes as patterns: PROSITE's syntax or regular expressions, and the files that hold them."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from rankseq import _core
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.io.names import data_file
from rankseq.io.sequences import Path, is_path
from rankseq.io.table import CellReader, TableReader

CATALOGUE = data_file("plant_classes.tsv")

_ELEMENT = re.compile(r"(<?)([A-Z]|\[<?[A-Z]+>?\]|\{[A-Z]+\})(?:\((\d+(?:,\d+)?)\))?(>?)")
_ELEMENT_TEXT = r"<?(?:[A-Z]|\[[^\]]*\]|\{[^}]*\})(?:\([^)]*\))?>?"
# A range, such as [A-Z], is the only place where a regular expression needs a dash.
_PROSITE_MARKS = re.compile(r"-(?![^\[]*\])|\(\d+(,\d+)?\)|[<>](?![^(]*\))|\{[A-Za-z]")


class Pattern(NamedTuple):
    """A pattern for a class of protein. Several may have one name, and any of them then gives that class.

    Parameters
    ----------
    name : str
    pattern : str
        In PROSITE's syntax, such as `C-x(2,4)-[DE]-{P}`, or a regular expression, such as `C.{2,4}[DE][^P]`.

    Examples
    --------
    >>> Pattern("any", "<M-x(2,4)-{P}-[G>].").regex
    '^M.{2,4}[^P](?:[G]|$)'
    """

    name: str
    pattern: str

    @property
    def regex(self) -> str:
        """The pattern as a regular expression."""
        text = "".join(self.pattern.split())
        if not _PROSITE_MARKS.search(text[:1000]):
            return _with_wildcards(text)
        pieces = text.upper().removesuffix(".").split("-")
        # Papers often leave the dashes out.
        elements = (re.findall(rf"{_ELEMENT_TEXT}|.+", piece) or [piece] for piece in pieces)
        return "".join(map(_element_regex, itertools.chain.from_iterable(elements)))


def _with_wildcards(expression: str) -> str:
    """In a motif such as GxGxxG, x is any residue. XXX alone finds those that are unknown."""
    if set(expression) == {"X"}:
        return expression
    return re.sub(r"\\.|\[[^\]]*\]|\(\?\w+|([xX])", lambda found: "." if found[1] else found[0], expression)


def _element_regex(element: str) -> str:
    if not (found := _ELEMENT.fullmatch(element)):
        raise UsageError(f"{element!r} is not an element of a PROSITE pattern")
    start, letters, count, end = found.groups()
    letters = "." if letters == "X" else letters.replace("{", "[^").replace("}", "]")
    if (inner := letters.replace("<", "").replace(">", "")) != letters:
        letters = f"(?:{inner}|{'^' if '<' in letters else '$'})"
    return "^" * len(start) + letters + (f"{{{count}}}" if count else "") + "$" * len(end)


class CompiledPatterns(NamedTuple):
    patterns: list[Pattern]
    searcher: _core.Patterns


PatternsLike: TypeAlias = "Path | Mapping[str, str] | Iterable[Pattern]"


def read_patterns(path: Path = CATALOGUE) -> list[Pattern]:
    """Reads a file of patterns.

    Parameters
    ----------
    path : path
        PROSITE's `prosite.dat`, or a table with the columns `name` and `pattern`. By default, the built-in classes.

    Returns
    -------
    list of Pattern

    Examples
    --------
    >>> "WRKY" in {each.name for each in read_patterns()}
    True
    """
    cells = CellReader(path)
    if any(line.startswith(("ID   ", "CC   ")) for line in cells.head):
        return list(_from_prosite((line for _, line in cells.lines()), cells.label))
    return _from_table(TableReader(cells, is_header=lambda names: {"name", "pattern"} <= set(map(str.lower, names))))


def _from_prosite(lines: Iterable[str], file: str) -> Iterator[Pattern]:
    name = pattern = ""
    profiles = 0
    for line in lines:
        if line.startswith("ID   "):
            name = line[5:].partition(";")[0].strip()
            pattern = ""
        elif line.startswith("PA   "):
            pattern += line[5:].strip()
        elif line.startswith("//") and name:
            if pattern:
                yield Pattern(name, pattern)
            else:
                profiles += 1
            name = ""
    if name:
        raise InputError("the entry has no closing '//'. Is the download complete?", file, f"entry {name}")
    warn_of([f"{file}: left out {profiles:,} profiles, which are not patterns"] if profiles else [])


def _from_table(table: TableReader) -> list[Pattern]:
    header = [name.lower() for name in table.columns]
    if len(header) == 2 and "pattern" not in header and table.header.first_rows:
        # Patterns are too unlike each other to show that the first row is one, but a header would say so.
        first = [] if not table.header.is_given else [Pattern(*table.columns)]
        if not first or re.search(r"[-\[{(.]|^[A-Zx]+$", first[0].pattern):
            return [*first, *(Pattern(*cells) for _, cells in table.rows())]
    if not {"name", "pattern"} <= set(header) or not table.header.first_rows:
        raise InputError("expected prosite.dat, or a table with the columns name and pattern", table.label)
    patterns = []
    for line, cells in (row for row in table.rows() if not row.cells[0].startswith("#")):
        patterns.append(Pattern(cells[header.index("name")], cells[header.index("pattern")]))
        if not all(patterns[-1]):
            raise InputError("it needs one name and one pattern", table.label, f"line {line}")
    return patterns


def compile_patterns(patterns: PatternsLike) -> CompiledPatterns:
    file = os.fspath(patterns) if is_path(patterns) else ""
    if is_path(patterns):
        patterns = read_patterns(patterns)
    listed = [Pattern(*fields) for fields in (patterns.items() if isinstance(patterns, Mapping) else patterns)]  # type: ignore[union-attr]
    expressions = []
    for pattern in listed:
        try:
            expressions.append(pattern.regex)
        except UsageError as error:
            raise InputError(str(error), file, f"pattern {pattern.name}") from error
    return CompiledPatterns(listed, _core.Patterns(expressions, file, [pattern.name for pattern in listed]))
