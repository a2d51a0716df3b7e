"""Trees, as Biopython objects and as the core holds them. Nothing here recurses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rankseq import _core
from rankseq.io.nexus import read_nexus_tree
from rankseq.io.sequences import Path

if TYPE_CHECKING:
    from Bio.Phylo.BaseTree import Clade, Tree


def read_tree(path: Path) -> Tree:
    """Reads the one tree of a Newick or NEXUS file.

    Parameters
    ----------
    path : path

    Returns
    -------
    Bio.Phylo.BaseTree.Tree
        Tip names stay text, and numbers on inner nodes become confidences.

    Examples
    --------
    >>> with open("tree.nwk", "w") as file:
    ...     print("((007,b)95,c);", file=file)
    >>> clade = read_tree("tree.nwk").root[0]
    >>> clade.confidence, clade[0].name
    (95.0, '007')
    """
    return to_biopython(read_core_tree(path))


def read_core_tree(path: Path) -> _core.Tree:
    source = _core.Source(path)
    return read_nexus_tree(source) if source.format == "nexus" else _core.Tree.read(source)


def to_biopython(tree: _core.Tree) -> Tree:
    from Bio.Phylo import Newick

    nodes = tree.nodes()
    clades = [Newick.Clade(length, name or None) for name, length, _ in nodes]
    for clade, (name, _, parent) in zip(clades, nodes, strict=True):
        if clade.clades and name.replace(".", "", 1).isdecimal():
            clade.name, clade.confidence = None, float(name)
        if parent is not None:
            clades[parent].clades.append(clade)
    return Newick.Tree(clades[-1], rooted=len(clades[-1].clades) == 2)


def from_biopython(tree: Tree) -> _core.Tree:
    # A pre-order that takes the last child first is a post-order read backwards.
    order: list[tuple[Clade, int | None]] = []
    stack: list[tuple[Clade, int | None]] = [(tree.root, None)]
    while stack:
        order.append(stack.pop())
        stack.extend((child, len(order) - 1) for child in order[-1][0].clades)
    last = len(order) - 1
    return _core.Tree(
        [(clade.name or "", clade.branch_length, None if up is None else last - up) for clade, up in reversed(order)]
    )
