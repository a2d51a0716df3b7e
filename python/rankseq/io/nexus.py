"""The tree in a NEXUS file, as MrBayes, BEAST, PAUP* and FigTree write it.

Only the commands around the tree are read here, and the tree itself goes to the core's Newick reader. Biopython's
reader recurses, so it fails on deep trees, and it cannot tell a missing branch length from 0.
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


def _commands(text: str, file: str) -> Iterator[str]:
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


def _end_of_comment(text: str, start: int, file: str) -> int:
    depth = 1
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.end()
    raise InputError("a comment's bracket in this NEXUS file is never closed", file)
