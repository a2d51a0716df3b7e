"""A reference tree with its sequences, prepared for placement."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from rankseq import _core
from rankseq.errors import UsageError, few, warn_of
from rankseq.index import GenomeSet, genome_set_of
from rankseq.io.genomes import Genomes, open_genomes
from rankseq.io.output import Destination, open_output, open_stored
from rankseq.io.sequences import Path, is_path
from rankseq.io.trees import from_biopython, read_core_tree
from rankseq.phylo.trees import Tree
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from Bio.Phylo import BaseTree

#: The path of a Newick file, or a tree.
AnyTree: TypeAlias = "Path | Tree | BaseTree.Tree"

# Fitted lengths stop at 3 substitutions per site, where nothing is left of a relationship.
_UNRELATED_LENGTH = 2.9
_METHODS = {
    "given alignment": "the references are aligned; placing by likelihood",
    "own alignment": "the references are unaligned; placing by likelihood on an alignment made for them",
    "distances": "the references are unaligned and large; placing by least squares on LRD distances",
    "nearest": "placing on the tip of least LRD",
}


class Backbone(GenomeSet):
    """Prepares a tree and its sequences for `place`: aligns them if need be, and fits the model and the lengths.

    Parameters
    ----------
    tree : path, Tree or Bio.Phylo tree
        Without `references`, the path of a saved backbone.
    references : path, Index or sequences, optional
        An alignment, or anything that `Index` takes. A `str` is a path.
    nearest : bool
        Prepare only for the simplest answer, the tip of least LRD.
    threads : int, optional
        By default, all cores.

    Examples
    --------
    >>> import io
    >>> from Bio import Phylo
    >>> tree = Phylo.read(io.StringIO("(a,b,c);"), "newick")
    >>> Backbone(tree, {"a": "ACGTTGCA", "b": "ACGTTGCC", "c": "ACG-TGCA"}).basis
    'given alignment'
    """

    def __init__(
        self,
        tree: AnyTree,
        references: GenomeSet | Genomes | None = None,
        *,
        nearest: bool = False,
        threads: int | None = None,
    ) -> None:
        paths = [tree] if is_path(tree) else []
        if references is None:
            if nearest and is_path(tree):
                raise UsageError("nearest needs the tree and its references, since a saved backbone has its method")
            if not is_path(tree):
                raise UsageError("give the tree and its references, or the path of a saved backbone as it is")
            self._core = _core.Backbone.open(tree, thread_count(threads))
        else:
            parsed = _as_core_tree(tree)
            opened, files = _open_references(references, threads)
            paths += files
            self._core, notes = _core.Backbone.prepare(parsed, opened, nearest, thread_count(threads))
            warn_of([*notes, *_notes_on_far_tips(self._core)])
        super().__init__(self._core.reference(), paths)

    @property
    def tree(self) -> Tree:
        """With the fitted branch lengths."""
        return Tree(self._core.tree(), files=self.files)

    @property
    def basis(self) -> str:
        """What placement rests on: "given alignment", "own alignment", "distances" or "nearest"."""
        return self._core.basis()

    def __reduce__(self) -> tuple[Callable[[bytes, list[Path]], Backbone], tuple[bytes, list[Path]]]:
        saved = io.BytesIO()
        self._core.save(saved)
        return _unpickle, (saved.getvalue(), [*self.files])

    def save(self, destination: Destination) -> None:
        """Writes a file, by custom `*.rsp`, that stands for the tree and the references."""
        with open_stored(destination, self.files) as file:
            self._core.save(file)

    def write_alignment(self, destination: Destination) -> None:
        """Writes the references as aligned FASTA."""
        with open_output(destination, self.files) as file:
            self._core.write_alignment(file)

    def describe(self) -> str:
        model = self._core.model()
        fitted = " ({:,} columns, GTR with gamma shape {:.2f}, log-likelihood {:.0f})".format(*model) if model else ""
        return f"{super().describe()}; {_METHODS[self.basis]}{fitted}"


def _notes_on_far_tips(backbone: _core.Backbone) -> list[str]:
    nodes = backbone.tree().nodes() if backbone.model() else []
    inner = {parent for _, _, parent in nodes}
    far = [name for at, (name, length, _) in enumerate(nodes) if (length or 0) > _UNRELATED_LENGTH and at not in inner]
    advice = "Are they reversed, misaligned or of another gene?"
    return [f"{len(far):,} reference(s) look unrelated to the others: {few(far)}. {advice}"] if far else []


def _unpickle(saved: bytes, files: list[Path]) -> Backbone:
    import tempfile

    # A stored file is memory-mapped, and the map outlives the file's name.
    with tempfile.NamedTemporaryFile() as file:
        file.write(saved)
        file.flush()
        backbone = Backbone(file.name)
    GenomeSet.__init__(backbone, backbone._packed, files)
    return backbone


def as_backbone(
    tree: Backbone | AnyTree, references: GenomeSet | Genomes | None, nearest: bool, threads: int | None
) -> Backbone:
    if not isinstance(tree, Backbone):
        return Backbone(tree, references, nearest=nearest, threads=threads)
    if references is not None:
        raise UsageError("a Backbone has its references already. Give the queries by keyword, as queries=...")
    if nearest and tree.basis != "nearest":
        raise UsageError("this Backbone was not prepared for the nearest tip. Make it with nearest=True")
    return tree


def _as_core_tree(tree: AnyTree) -> _core.Tree:
    if isinstance(tree, str | os.PathLike):
        return read_core_tree(tree)
    return tree._core if isinstance(tree, Tree) else from_biopython(tree)


def _open_references(
    references: GenomeSet | Genomes, threads: int | None
) -> tuple[_core.Reader | _core.Reference, list[Path]]:
    """Only records of one file can be an alignment."""
    if not isinstance(references, GenomeSet):
        opened, paths = open_genomes(references, alphabet="aligned")
        if isinstance(opened, _core.Reader):
            return opened, paths
        references = genome_set_of(opened, paths, threads)
    return references._packed, [*references.files]
