"""The tree or the alignment in a NEXUS file, as MrBayes, BEAST, PAUP* and FigTree write it.

The tree itself goes to the core's Newick reader. Biopython's NEXUS reader recurses, so it fails on deep trees; it
cannot tell a missing branch length from 0; and it never returns from some damaged matrices.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rankseq import _core
from rankseq.errors import InputError

_QUOTED = r"'(?:[^']|'')*+'"
_TOKEN = re.compile(rf"{_QUOTED}|[^'\[\];]+|.", re.DOTALL)
_BRACKET = re.compile(r"[\[\]]")
_WORD = re.compile(rf"""{_QUOTED}|"[^"]*"|[^\s,]+""")
_SETTING = re.compile(r"""(\w+)(?:\s*=\s*("[^"]*"|\S+))?""")
_SET_OF_STATES = re.compile(r"\{\w+\}|\(\w+\)")
_TREE = re.compile(rf"u?tree\b\s*(\*?)(?:{_QUOTED}|[^='])*+=(.*)", re.DOTALL | re.IGNORECASE)


def read_nexus_tree(source: _core.Source) -> _core.Tree:
    """The file's one tree, or the one that a star marks as its default."""
    try:
        text = source.read().decode().lstrip()
    except UnicodeDecodeError as error:
        raise InputError("the text is not UTF-8", source.name) from error
    taxa: list[str] = []
    translation: dict[str, str] = {}
    trees: list[str] = []
    starred: list[str] = []
    for command in _commands(text[len("#NEXUS") :], source.name):
        if tree := _TREE.match(command):
            (starred if tree[1] else trees).append(tree[2])
        elif command[:9].lower() == "taxlabels":
            taxa = _words(command)[1:]
        elif command[:9].lower() == "translate":
            words = _words(command)[1:]
            if len(words) % 2:
                raise InputError("each entry of the NEXUS TRANSLATE table must be a key and a name", source.name)
            translation = dict(zip(words[::2], words[1::2], strict=True))
    nodes = _sole_tree(starred or trees, source.name).nodes()
    # Without a table, a number that is no taxon's name counts along the list of taxa.
    numbered = {str(number): name for number, name in enumerate(taxa, 1)}
    numbered = {number: numbered[number] for number in numbered.keys() - taxa}
    names = numbered | translation
    tips = [names.get(name, name) for at, (name, _, _) in enumerate(nodes) if _is_tip(nodes, at)]
    if len(set(tips)) < len(tips):
        raise InputError("the NEXUS TRANSLATE table gives two tips the same name", source.name)
    renamed = iter(tips)
    return _core.Tree(
        [(next(renamed) if _is_tip(nodes, at) else name, length, up) for at, (name, length, up) in enumerate(nodes)]
    )


def nexus_matrices(text: str) -> list[list[tuple[str, str]]]:
    """The name and the letters of each row of each DATA or CHARACTERS block."""
    matrices = []
    block = ""
    settings: dict[str, str] = {}
    for command in _commands(text[len("#NEXUS") :], None):
        keyword, rest = _first_word(command)
        if keyword.lower() == "begin":
            block = rest.strip().lower()
        elif block in ("taxa", "data", "characters") and keyword.lower() in ("dimensions", "format"):
            settings |= {key.lower(): value.strip("'\"") for key, value in _SETTING.findall(rest)}
        elif block in ("data", "characters") and keyword.lower() == "matrix":
            matrices.append(_matrix(rest, settings))
    return matrices


def _matrix(text: str, settings: dict[str, str]) -> list[tuple[str, str]]:
    if "transpose" in settings or not re.fullmatch(r"[0-9]{1,10}", settings.get("nchar", "")):
        raise InputError("it needs NCHAR, and a row for each taxon")
    columns = int(settings["nchar"])
    is_interleaved = settings.get("interleave", "no").lower() != "no"
    rows: dict[str, list[str]] = {}
    name = ""
    for line in filter(str.strip, text.splitlines()):
        if is_interleaved or not rows or len(rows[name]) >= columns:
            name, line = _first_word(line)
        rows.setdefault(name, []).extend(_SET_OF_STATES.sub("?", "".join(line.split())))
    if settings.get("ntax", str(len(rows))) != str(len(rows)) or {len(row) for row in rows.values()} != {columns}:
        raise InputError("its matrix is not of the size that NTAX and NCHAR give, or it repeats a name")
    first = next(iter(rows.values()))
    gap = settings.get("gap", "-")
    match = settings.get("matchchar")

    def spelled_out(row: list[str]) -> str:
        letters = "".join(above if own == match else own for own, above in zip(row, first, strict=True))
        return letters.replace(gap or "-", "-")

    return [(name, spelled_out(row)) for name, row in rows.items()]


def _first_word(text: str) -> tuple[str, str]:
    word = _WORD.search(text)
    return (_words(word[0])[0], text[word.end() :]) if word else ("", "")


def _sole_tree(newicks: list[str], file: str) -> _core.Tree:
    if not newicks:
        raise InputError("this NEXUS file has no TREE command", file)
    trees = [
        _core.Tree.read(_core.Source.from_memory(f"{file}, its NEXUS tree", each.encode())) for each in newicks[:2]
    ]
    # Older MrBayes writes its consensus twice, with and without support values.
    if len(newicks) > 2 or _topology(trees[0]) != _topology(trees[-1]):
        raise InputError(f"this NEXUS file holds {len(newicks):,} trees. Give one, such as their consensus", file)
    return trees[0]


def _topology(tree: _core.Tree) -> list[tuple[str, int | None]]:
    nodes = tree.nodes()
    return [(name if _is_tip(nodes, at) else "", parent) for at, (name, _, parent) in enumerate(nodes)]


def _is_tip(nodes: list[_core.NodeFields], index: int) -> bool:
    # In post-order, a node's last child comes just before it.
    return index == 0 or nodes[index - 1][2] != index


def _words(command: str) -> list[str]:
    return [word[1:-1].replace("''", "'") if word[0] in "'\"" else word for word in _WORD.findall(command)]


def _commands(text: str, file: str | None) -> Iterator[str]:
    """Each without its comments, which may nest, and without its semicolon."""
    parts: list[str] = []
    position = 0
    while token := _TOKEN.match(text, position):
        position = token.end()
        if token[0] == "[":
            position = _end_of_comment(text, position, file)
        elif token[0] == ";":
            yield "".join(parts).strip()
            parts.clear()
        else:
            parts.append(token[0])
    if "".join(parts).strip().lower() not in ("", "end"):
        raise InputError("the last NEXUS command has no semicolon. Is the file complete?", file)


def _end_of_comment(text: str, start: int, file: str | None) -> int:
    depth = 1
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.end()
    raise InputError("a comment's bracket in this NEXUS file is never closed", file)
