"""Trees from genomes or from distances."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from rankseq import _core
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError
from rankseq.index import GenomeSet, as_genome_set
from rankseq.io.genomes import Genomes
from rankseq.io.names import is_workbook
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import is_path
from rankseq.io.trees import to_biopython
from rankseq.phylo.distances import DistanceMatrix, choose_parameters
from rankseq.settings import check_seed, thread_count

if TYPE_CHECKING:
    import pandas
    from Bio.Phylo import BaseTree
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from rankseq.arrays import Numbers

Method: TypeAlias = Literal["bme", "nj", "upgma"]

# Support values come by default up to this many genomes, where they cost next to nothing.
_MOST_WITH_DEFAULT_SUPPORT = 200
_DEFAULT_REPLICATES = 100
_MOST_REPLICATES = 10_000
# By custom, a split with this percentage of support is taken as reliable.
_GOOD_SUPPORT = 70
# A matrix that is read is kept for the heat map up to this size; a tree alone needs only a triangle.
_MOST_BYTES_KEPT = 50_000_000


@dataclass(frozen=True, repr=False)
class Tree(Result):
    """The result of `build_tree`. Inner labels are support values in percent.

    Attributes
    ----------
    newick : str
    distances : DistanceMatrix or None
        None if they were given as a large array or file.
    replicates : int
        How many resamplings the support values rest on.

    Examples
    --------
    >>> import numpy
    >>> build_tree(numpy.array([[0, 2, 6], [2, 0, 6], [6, 6, 0]]), "abc").describe()
    'a tree of 3 genomes'
    """

    _core: _core.Tree = field(repr=False)
    distances: DistanceMatrix | None = None
    replicates: int = 0
    files: Sequence[object] = field(default=(), repr=False)

    @property
    def newick(self) -> str:
        return self._core.newick()

    def __str__(self) -> str:
        return self.newick

    def to_biopython(self) -> BaseTree.Tree:
        return to_biopython(self._core)

    def write(self, destination: Destination) -> None:
        with open_output(destination, self.files) as file:
            file.write(self.newick.encode() + b"\n")

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.trees import paint_tree

        paint_tree(figure, self._core, matrix=(self.distances.rows, self.distances.values) if self.distances else None)

    def to_columns(self) -> Columns:
        """A row for each node, children before their parents. The name of an inner node is its support."""
        nodes = self._core.nodes()
        return {"node": range(len(nodes)), **columns_of_rows(("name", "length", "parent"), nodes)}

    def describe(self) -> str:
        nodes = self._core.nodes()
        inner = {parent for _, _, parent in nodes}
        text = f"a tree of {len(nodes) - len(inner) + 1:,} genomes"
        labels = (name for at, (name, _, _) in enumerate(nodes) if at in inner)
        if supports := [float(name) for name in labels if name.replace(".", "", 1).isdecimal()]:
            sure = sum(support >= _GOOD_SUPPORT for support in supports)
            text += f", in which {sure:,} of {len(supports):,} splits have a support of {_GOOD_SUPPORT}% or more"
        return text

    def page(self) -> Page:
        caption = "The length of a path is the distance between its genomes."
        if self.replicates:
            caption += f" A number is the percentage of {self.replicates:,} resamplings that have that split."
        return Page("Tree", sentence(self.describe()), self.paint, caption)


def build_tree(
    data: GenomeSet | Genomes | DistanceMatrix | pandas.DataFrame | Numbers,
    names: Iterable[str] | None = None,
    *,
    method: Method = "bme",
    outgroup: str | Iterable[str] = (),
    midpoint: bool = False,
    bootstrap: int | None = None,
    p: int | None = None,
    m: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Tree:
    """A tree of genomes, by their calibrated LRD distances, or of a distance matrix.

    Parameters
    ----------
    data : genomes or distances
        Anything that `Index` takes, a `DistanceMatrix`, a DataFrame, a square array, or a matrix file. A `str` is a
        path.
    names : iterable of str, optional
        For the rows of an array or a DataFrame.
    method : {"bme", "nj", "upgma"}
        Neighbour joining refined by balanced minimum evolution, plain neighbour joining, or UPGMA.
    outgroup : str or iterable of str
        Root on the edge to these genomes. Without this or `midpoint`, only a UPGMA tree is rooted.
    midpoint : bool
        Root halfway between the two farthest genomes.
    bootstrap : int, optional
        How often to resample blocks of the genomes for support values: by default 100, or never for more than 200
        genomes.
    p, m : int, optional
        As for `distance_matrix`. Only for genomes.
    seed : int
        Of the resampling.
    threads : int, optional
        By default, all cores.
    progress : callable, optional
        Called now and then with the number of pairs done.

    Returns
    -------
    Tree

    Examples
    --------
    >>> import numpy
    >>> build_tree(numpy.array([[0, 2, 6], [2, 0, 6], [6, 6, 0]]), "abc", method="upgma").newick
    '(c:3,(b:1,a:1):2);'
    """
    if bootstrap is not None and not 0 <= bootstrap <= _MOST_REPLICATES:
        raise UsageError(f"the number of bootstrap replicates must be from 0 to {_MOST_REPLICATES:,}")
    outgroup = [outgroup] if isinstance(outgroup, str) else list(outgroup)
    options = {
        "method": method,
        "outgroup": outgroup,
        "midpoint": midpoint,
        "seed": check_seed(seed),
        "replicates": 0,
    }
    if names is not None and (isinstance(data, DistanceMatrix) or not hasattr(data, "__array__")):
        raise UsageError("names are for an array or a DataFrame; these genomes or distances have their own")
    source = _core.Source(data) if is_path(data) and not os.path.isdir(data) and not is_workbook(data) else None
    if (source and source.format == "text") or hasattr(data, "__array__") or is_workbook(data):
        if bootstrap:
            raise UsageError("support values need the genomes, not only their distances")
        if p is not None or m is not None:
            raise UsageError("p and m are for measuring genomes, and these are distances already")
        return _from_distances(source or data, names, options, [data])
    genomes = as_genome_set(data, threads, source)
    if unknown := set(outgroup) - set(genomes.genomes):
        raise InputError(f"there is no genome {min(unknown)!r}", "the outgroup")
    if bootstrap is None:
        bootstrap = _DEFAULT_REPLICATES if len(genomes.genomes) <= _MOST_WITH_DEFAULT_SUPPORT else 0
    chosen = choose_parameters(genomes, p, m)
    tree, matrix = _core.tree_from_genomes(
        genomes._packed, chosen, options | {"replicates": bootstrap}, thread_count(threads), progress
    )
    distances = DistanceMatrix(matrix, *chosen, subject=genomes.describe(), files=genomes.files)
    return Tree(tree, distances, bootstrap, genomes.files)


def _from_distances(data: Any, names: Iterable[str] | None, options: Mapping[str, object], files: list[Any]) -> Tree:
    if isinstance(data, DistanceMatrix):
        if not data._core.is_symmetric():
            raise InputError("a tree needs the distances of all against all")
        return Tree(_core.tree_from_distances(data._core, options, False)[0], data, files=data.files)
    if isinstance(data, _core.Source) or is_path(data):
        from rankseq.phylo.matrix_file import read_matrix

        data = read_matrix(data)
    else:
        data, files = _named_array(data, names), []
    tree, matrix = _core.tree_from_distances(data, options, 8 * len(data[0]) ** 2 < _MOST_BYTES_KEPT)
    return Tree(tree, DistanceMatrix(matrix) if matrix else None, files=files)


def _named_array(data: Any, names: Iterable[str] | None) -> tuple[list[str], NDArray[Any]]:
    import numpy

    if hasattr(data, "columns"):
        if set(map(str, data.index)) != set(map(str, data.columns)):
            raise InputError("its rows and columns must have the same names", "the matrix")
        names, data = (
            data.index if names is None else names,
            data.rename(columns=str)[list(map(str, data.index))],
        )
    values = numpy.asarray(data)
    values = numpy.ascontiguousarray(values, numpy.float32 if values.dtype == numpy.float32 else numpy.float64)
    if values.ndim != 2:
        raise InputError("it must have two dimensions", "the matrix")
    return [str(name) for name in (range(len(values)) if names is None else names)], values
