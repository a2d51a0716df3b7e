"""Trees from genomes or from distances."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

from rankseq import _core
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.index import GenomeSet
from rankseq.io.genomes import Genomes
from rankseq.io.names import is_workbook
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path, is_path
from rankseq.io.trees import to_biopython
from rankseq.phylo.collection import check_parameters, read_collection
from rankseq.phylo.distances import DistanceMatrix
from rankseq.settings import check_seed, thread_count

if TYPE_CHECKING:
    import pandas
    from Bio.Phylo import BaseTree
    from matplotlib.figure import Figure

    from rankseq.arrays import Numbers, Reals

Method: TypeAlias = Literal["ml", "bme", "nj", "upgma"]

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
    method : str
        The one that was asked for, or chosen.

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
    method: Method = "bme"
    #: What the tree was made from, in words, where the distances do not tell.
    basis: str = ""
    _alignment: bytes = field(default=b"", repr=False)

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

    def write_alignment(self, destination: Destination) -> None:
        """Writes the alignment of a tree by maximum likelihood, as FASTA."""
        if not self._alignment:
            raise UsageError(f"a {self.method} tree has no alignment; an ml tree has")
        with open_output(destination, self.files) as file:
            file.write(self._alignment)

    def describe_method(self) -> list[str]:
        """What was compared and how, a line at a time."""
        measured = self.distances.describe().splitlines() if self.distances and self.distances.subject else []
        support = f"with support from {self.replicates:,} replicates" if self.replicates else "without support values"
        return [*measured, f"{self.method} tree{self.basis}, {support}"]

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
            caption += f" A number is the percentage of {self.replicates:,} resamplings that support that split."
        return Page("Tree", sentence(self.describe()), self.paint, caption, self.describe_method())


def build_tree(
    data: GenomeSet | Genomes | DistanceMatrix | pandas.DataFrame | Numbers,
    names: Iterable[str] | None = None,
    *,
    method: Method | None = None,
    outgroup: str | Iterable[str] = (),
    midpoint: bool = False,
    bootstrap: int | None = None,
    p: int | None = None,
    m: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Tree:
    """A tree of genomes, of their alignment, or of a distance matrix.

    Parameters
    ----------
    data : genomes or distances
        Anything that `Index` takes, a `DistanceMatrix`, a DataFrame, a square array, or a matrix file. A `str` is a
        path. If a matrix has nothing above 1, that value is the cap, and is taken as missing.
    names : iterable of str, optional
        For the rows of an array or a DataFrame.
    method : {"ml", "bme", "nj", "upgma"}, optional
        Maximum likelihood, neighbour joining refined by balanced minimum evolution, plain neighbour joining, or UPGMA.
        By default "ml" for genes, organelles and viruses while it takes seconds, and otherwise "bme".
    outgroup : str or iterable of str
        Root on the edge to these genomes. Without this or `midpoint`, only a UPGMA tree is rooted.
    midpoint : bool
        Root halfway between the two farthest genomes.
    bootstrap : int, optional
        How often to resample blocks of the genomes for support values: by default 100, or never for the
        distances of more than 200 genomes.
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
        "replicates": bootstrap,
    }
    if names is not None and (isinstance(data, DistanceMatrix) or not hasattr(data, "__array__")):
        raise UsageError("names are for an array or a DataFrame; these genomes or distances have their own")
    source = _core.Source(data) if is_path(data) and not os.path.isdir(data) and not is_workbook(data) else None
    if (source and source.format == "text") or hasattr(data, "__array__") or is_workbook(data):
        if bootstrap:
            raise UsageError("support values need the genomes, not only their distances")
        if p is not None or m is not None:
            raise UsageError("p and m are for measuring genomes, and these are distances already")
        given = source or cast("DistanceMatrix | Path | pandas.DataFrame | Numbers", data)
        return _from_distances(given, names, options, [data], method or "bme")
    check_parameters(p, m)
    genomes = read_collection(data, threads, source=source, method=method)
    if unknown := set(outgroup) - set(genomes.names):
        raise InputError(f"there is no genome {min(unknown)!r}", "the outgroup")
    chosen = genomes.choose_parameters(p, m)
    built = _core.tree_from_genomes(genomes.core, chosen, options, thread_count(threads), progress)
    is_given = built["method"] == "ml" and genomes.core.has_alignment()
    if not is_given and (note := genomes.core.gap_note()):
        warn_of([note])
    basis = f" of {'the given' if is_given else 'an'} alignment of {built['columns']:,} columns" * bool(
        built["columns"]
    )
    distances = DistanceMatrix(built["matrix"], *chosen, subject=genomes.describe(), files=genomes.files)
    return Tree(
        built["tree"], distances, built["replicates"], genomes.files, built["method"], basis, built["alignment"]
    )


def _from_distances(
    data: DistanceMatrix | _core.Source | Path | pandas.DataFrame | Numbers,
    names: Iterable[str] | None,
    options: Mapping[str, object],
    files: Sequence[object],
    method: Method,
) -> Tree:
    distances: DistanceMatrix | None
    if isinstance(data, DistanceMatrix):
        if not data._core.is_symmetric():
            raise InputError("a tree needs the distances of all against all")
        tree, missing, _ = _core.tree_from_distances(data._core, options, not data.raw, False)
        distances = data
        files = data.files
    else:
        given: tuple[list[str], _core.MatrixParser | Reals]
        if isinstance(data, _core.Source) or is_path(data):
            from rankseq.phylo.matrix_file import read_matrix

            given = read_matrix(data)
        else:
            given = _named_array(cast("pandas.DataFrame | Numbers", data), names)
            files = []
        tree, missing, matrix = _core.tree_from_distances(
            given, options, True, 8 * len(given[0]) ** 2 < _MOST_BYTES_KEPT
        )
        distances = DistanceMatrix(matrix) if matrix else None
    basis = f" that takes the {missing:,} pair(s) at {_core.DISTANCE_CAP:g} as missing" if missing else ""
    return Tree(tree, distances, 0, files, method, basis)


def _named_array(data: pandas.DataFrame | Numbers, names: Iterable[str] | None) -> tuple[list[str], Reals]:
    import numpy

    if hasattr(data, "columns"):
        frame = cast("pandas.DataFrame", data)
        rows = list(map(str, frame.index))
        if set(rows) != set(map(str, frame.columns)):
            raise InputError("its rows and columns must have the same names", "the matrix")
        names = rows if names is None else names
        data = frame.rename(columns=str)[rows]
    given = numpy.asarray(data)
    values: Reals = numpy.ascontiguousarray(given, numpy.float32 if given.dtype == numpy.float32 else numpy.float64)
    if values.ndim != 2:
        raise InputError("it must have two dimensions", "the matrix")
    return [str(name) for name in (range(len(values)) if names is None else names)], values
