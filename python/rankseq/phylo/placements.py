"""Placing queries on a reference tree."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from rankseq import _core, draw
from rankseq.draw.page import Page
from rankseq.errors import UsageError, warn_of
from rankseq.index import GenomeSet
from rankseq.io.genomes import Genomes, open_genomes
from rankseq.io.names import names_a_table
from rankseq.io.output import Destination, open_output
from rankseq.io.reads import open_reads
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path, Sequences, is_path
from rankseq.io.table import open_streamed_table
from rankseq.io.taxonomy import Taxonomy
from rankseq.phylo import composition
from rankseq.phylo.backbone import AnyTree, Backbone, as_backbone
from rankseq.phylo.composition import Lineage
from rankseq.phylo.trees import Tree
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rankseq.io.table import TableLike

# From `count` to `edpl`, and `probability`.
_NUMBER_COLUMNS = (*range(1, 8), 11)


@dataclass(frozen=True)
class _Held:
    jplace: bytes
    table: Columns
    unplaced: list[str]


@dataclass(frozen=True, repr=False)
class Placements(Result):
    """The result of `place`. What was not sent to a file is held here.

    Attributes
    ----------
    backbone : Backbone
    queries, placed : int
        How many queries there were, and how many belong on the tree.
    mass : list of float
        For each edge, the queries that lie on it. Each is shared among its places by their probabilities.
    taxa : dict
        With a taxonomy, the number of queries by lineage, which is a tuple of (rank, taxon) from the top down.
    grafted : Tree or None
        The tree with each query at its best place, if that was asked for.

    Examples
    --------
    >>> from rankseq.phylo import build_tree
    >>> genes = {"a": "ACGTTGCATGCCGATTACAGGCTTAACGGATCCA" * 2, "b": "ACGTTGCATGCCGATTACAGGCTTAACGGATGGA" * 2}
    >>> place(build_tree(genes), genes, queries={"stranger": "A" * 60}).unplaced
    ['stranger']
    """

    backbone: Backbone
    queries: int
    placed: int
    mass: list[float]
    taxa: dict[Lineage, int]
    grafted: Tree | None
    _taxonomy: Taxonomy | None
    _held: _Held | None
    files: list[object]

    @property
    def jplace(self) -> dict[str, object]:
        """The jplace document, as `json.load` would give it."""
        return dict(json.loads(self._results.jplace))

    @property
    def unplaced(self) -> list[str]:
        """The names of the queries that do not belong."""
        return self._results.unplaced

    def to_columns(self) -> Columns:
        """A row for each placed query: its best edge, its central edge, and its taxon if there is a taxonomy."""
        return self._results.table

    def write(self, destination: Destination) -> None:
        """As jplace or, by the suffix (`.tsv`, `.csv`, `.xlsx`), as the table."""
        if names_a_table(destination):
            super().write(destination)
            return
        with open_output(destination, self.files) as file:
            file.write(self._results.jplace)

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.trees import paint_placed_mass

        clades = composition.clade_labels(self.backbone, self._taxonomy)
        paint_placed_mass(figure, self.backbone._core.tree(), self.mass, clades)

    def draw(self, path: Path) -> None:
        """The tree with the placed mass on its edges, as SVG, PDF or PNG by the suffix."""
        draw.save(self.paint, path, self.files)

    def describe(self) -> str:
        counts = f"{self.placed:,} of {self.queries:,} queries placed; {self.queries - self.placed:,} do not belong"
        return f"{self.backbone.describe()}\n{counts}"

    @property
    def _results(self) -> _Held:
        if self._held is None:
            raise UsageError("the results were streamed to files; call place without destinations to hold them")
        return self._held

    def page(self) -> Page:
        import pandas

        from rankseq.draw.communities import paint_taxa

        tree = self.backbone._core.tree()
        branches = pandas.DataFrame(
            {"edge": range(len(self.mass)), "leads to": composition.edge_names(tree), "mass": self.mass}
        )
        branches = branches.query("mass > 0").sort_values("mass", ascending=False, kind="stable")
        total = sum(self.taxa.values())
        taxa = pandas.DataFrame(composition.lineage_columns(self.taxa)).assign(queries=list(self.taxa.values()))
        rank, leading = composition.leading_taxa(self.taxa, self._taxonomy.ranks) if self._taxonomy else ("", [])
        answer = f"{self.placed:,} of {self.queries:,} queries belong on this tree"
        if leading:
            answer += f": {composition.shares_in_words(leading, total)}"
        elif len(branches):
            share = branches.mass.iloc[0] / branches.mass.sum()
            answer += f", and {share:.0%} of their mass is on the branch to {branches['leads to'].iloc[0]}"
        shares = {taxon: count / total for taxon, count in leading}
        clades = composition.clade_labels(self.backbone, self._taxonomy)
        paint = functools.partial(paint_taxa, rank=rank, shares=shares, tree=tree, mass=self.mass, clades=clades)
        caption = "Each circle is the queries that were placed on a branch."
        tables = {"Taxa": taxa.sort_values("queries", ascending=False, kind="stable"), "Branches": branches}
        return Page("Placement", f"{answer}.", paint, caption, self.describe().splitlines(), tables)


def place(
    tree: Backbone | AnyTree,
    references: GenomeSet | Genomes | None = None,
    queries: Genomes | None = None,
    mates: Sequences | None = None,
    *,
    output: Destination | None = None,
    table: Destination | None = None,
    unplaced: Destination | None = None,
    alignment: Destination | None = None,
    graft: bool = False,
    taxonomy: TableLike | None = None,
    sample: str | None = None,
    nearest: bool = False,
    interleaved: bool | None = None,
    command_line: str = "rankseq.phylo.place",
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Placements:
    """Places unaligned reads, genes or genomes, of either strand, on the edges of a tree.

    Parameters
    ----------
    tree, references
        As `Backbone` takes them, or `tree` is a `Backbone`.
    queries : path or sequences
        A `str` on its own is a path. A folder has a genome in each file.
    mates : path or sequences, optional
        Each is placed together with its read.
    output, table, unplaced : path or binary file, optional
        For the jplace, the table and the names of the queries that do not belong. Given any of them, results are
        streamed in constant memory. Otherwise they are held in the result.
    alignment : path or binary file, optional
        For the references and the placed queries, as aligned FASTA.
    graft : bool
        Also make the tree with the queries on it.
    taxonomy : path or DataFrame, optional
        A table of the tips' taxa, by which the queries are named.
    sample : str, optional
        Place all reads together as one query of this name.
    nearest : bool
        Only name the tip of least LRD.
    interleaved : bool, optional
        Whether `queries` holds pairs. By default the names tell.
    command_line : str
        For the jplace's metadata.
    threads : int, optional
        By default, all cores.
    progress : callable, optional
        Called now and then with the number of reads done.

    Returns
    -------
    Placements

    Examples
    --------
    >>> import io, random
    >>> from Bio import Phylo
    >>> gene = "".join(random.Random(1).choices("ACGT", k=300))
    >>> genes = {"a": gene, "b": gene.replace("AC", "AT"), "c": gene.replace("GG", "GA")}
    >>> tree = Phylo.read(io.StringIO("(a,b,c);"), "newick")
    >>> place(tree, genes, {"read": genes["b"][100:250]}).to_frame()[["query", "tip"]]
      query tip
    0  read   b
    """
    if queries is None:
        raise TypeError("place needs queries")
    backbone = as_backbone(tree, references, nearest, threads)
    taxa = composition.taxonomy_of(taxonomy, backbone)
    opened, paths = _open_queries(queries, mates, interleaved, sample)
    inputs: list[object] = [path for path in (queries, mates, taxonomy, *paths, *backbone.files) if is_path(path)]
    hold = output is None and table is None and unplaced is None
    jplace = io.BytesIO()
    outputs: dict[str, object] = {
        "jplace": jplace if hold else None,
        "table": None,
        "unplaced": None,
        "alignment": None,
        "hold": hold,
        "graft": graft,
        "invocation": command_line,
    }
    with contextlib.ExitStack() as stack:
        for name, destination in {"jplace": output, "unplaced": unplaced, "alignment": alignment}.items():
            if destination is not None:
                outputs[name] = stack.enter_context(open_output(destination, inputs))
        if table is not None:
            outputs["table"] = stack.enter_context(open_streamed_table(table, inputs, _NUMBER_COLUMNS))
        found = backbone._core.place(opened, composition.core_lineages(taxa), outputs, thread_count(threads), progress)
    warn_of(found["notes"])
    grafted = None if found["grafted"] is None else Tree(found["grafted"], files=inputs)
    held = _Held(jplace.getvalue(), found["table"], found["unplaced"]) if hold else None
    counts = composition.count_lineages(found["by_taxon"], taxa) if taxa else {}
    return Placements(backbone, found["queries"], found["placed"], found["mass"], counts, grafted, taxa, held, inputs)


def _open_queries(
    queries: Genomes, mates: Sequences | None, interleaved: bool | None, sample: str | None
) -> tuple[_core.Queries, list[Path]]:
    """What the core reads the queries from, and the files in it if it is a folder."""
    if is_path(queries) and os.path.isdir(queries):
        if mates is not None or sample is not None or interleaved:
            raise UsageError("each file of a folder is one query, so it takes neither mates nor a sample name")
        opened, paths = open_genomes(queries)
        return cast("_core.GenomeInput", opened), paths
    if sample is not None and not sample.strip():
        raise UsageError("the sample's name is empty")
    return (*open_reads(cast("Sequences", queries), mates), interleaved, sample and " ".join(sample.split())), []
