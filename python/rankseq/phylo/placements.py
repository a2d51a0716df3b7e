"""Placing queries on a reference tree."""

from __future__ import annotations

import contextlib
import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO

from rankseq import _core
from rankseq.draw.page import Page
from rankseq.errors import UsageError, warn_of
from rankseq.io.genomes import Genomes, open_genomes
from rankseq.io.output import Destination, open_output
from rankseq.io.reads import open_reads
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.sequences import Path, Sequences, is_path
from rankseq.io.table import open_streamed_table
from rankseq.io.taxonomy import least_identity, read_taxonomy
from rankseq.phylo.backbone import AnyTree, Backbone
from rankseq.phylo.trees import Tree
from rankseq.settings import thread_count
from rankseq.store import GenomeSet

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_NUMBER_COLUMNS = range(1, 8)


@dataclass(frozen=True, repr=False)
class Placements(Result):
    """The result of `place`. What was not sent to a file is held here."""

    backbone: Backbone
    queries: int
    placed: int
    #: For each edge, the weights that queries give it, times their counts.
    mass: list[float] = field(repr=False)
    #: The tree with each query at its best place, if that was asked for.
    grafted: Tree | None = field(repr=False)
    _held: dict[str, bytes] = field(repr=False)
    files: list[object]

    @property
    def jplace(self) -> dict[str, Any]:
        return dict(json.loads(self._take("jplace")))

    @property
    def unplaced(self) -> list[str]:
        """The names of the queries that do not belong."""
        return self._take("unplaced").decode().split("\n")[:-1]

    def to_columns(self) -> Columns:
        return columns_of_frame(self.to_frame())

    def to_frame(self) -> pandas.DataFrame:
        """A row for each placed query: its best edge, its central edge, and its taxon if there is a taxonomy."""
        import pandas

        text = dict.fromkeys(["query", "tip", "rank", "taxon"], str)
        return pandas.read_csv(io.BytesIO(self._take("table")), sep="\t", dtype=text, keep_default_na=False)

    def write(self, destination: Destination) -> None:
        """As jplace."""
        with open_output(destination, self.files) as file:
            file.write(self._take("jplace"))

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.trees import paint_tree

        paint_tree(figure, self.backbone.tree._core, mass={edge: mass for edge, mass in enumerate(self.mass) if mass})

    def describe(self) -> str:
        counts = f"{self.placed:,} of {self.queries:,} queries placed; {self.queries - self.placed:,} do not belong"
        return f"{self.backbone.describe()}\n{counts}"

    def _take(self, name: str) -> bytes:
        if name not in self._held:
            raise UsageError("the results were streamed to files; call place without destinations to hold them")
        return self._held[name]

    def page(self) -> Page:
        import pandas

        places = self._edge_names()
        table = pandas.DataFrame({"edge": range(len(places)), "leads to": places, "mass": self.mass})
        table = table.query("mass > 0").sort_values("mass", ascending=False, kind="stable")
        answer = f"{self.placed:,} of {self.queries:,} queries belong on this tree"
        if len(table):
            share = table.mass.iloc[0] / table.mass.sum()
            answer += f", and {share:.0%} of their weight is on the branch to {table['leads to'].iloc[0]}"
        caption = "Each circle is the queries that were placed on a branch."
        return Page("Placement", f"{answer}.", self.paint, caption, self.describe().splitlines(), {"Branches": table})

    def _edge_names(self) -> list[str]:
        """For each edge, the tip or the group of tips that it leads to."""
        below: dict[int, tuple[int, str, str]] = {}
        for at, (name, _, parent) in enumerate(self.backbone.tree._core.nodes()):
            count, first, last = below.setdefault(at, (1, name, name))
            if parent is not None:
                before, leftmost, _ = below.get(parent, (0, first, ""))
                below[parent] = before + count, leftmost, last
        return [
            first if count == 1 else f"the group of {count:,} from {first} to {last}"
            for count, first, last in map(below.__getitem__, range(len(self.mass)))
        ]


def place(
    tree: Backbone | AnyTree,
    references: GenomeSet | Genomes | None = None,
    queries: Genomes | None = None,
    mates: Sequences | None = None,
    *,
    output: Destination | None = None,
    table: Destination | None = None,
    unplaced: Destination | None = None,
    graft: bool = False,
    taxonomy: Path | None = None,
    sample: str | None = None,
    nearest: bool = False,
    interleaved: bool | None = None,
    command_line: str = "rankseq.phylo.place",
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Placements:
    """Places unaligned reads, genes or genomes, of either strand, on the edges of a tree.

    `tree` and `references` are as `Backbone` takes them, or `tree` is a `Backbone`. `queries` is a path or an
    iterable of sequences; a `str` on its own is a path, and a folder has a genome in each file. With a `sample`
    name, all reads are placed together as one query.

    Given any of `output` (jplace), `table` and `unplaced`, results are streamed there in constant memory.
    Otherwise they are held in the result.
    """
    if queries is None:
        raise TypeError("place needs queries")
    backbone = tree if isinstance(tree, Backbone) else Backbone(tree, references, nearest=nearest, threads=threads)
    outputs: dict[str, object] = {
        "graft": graft,
        "invocation": command_line,
        "ranks": taxonomy and _ranks(taxonomy, backbone),
    }
    inputs = [queries, mates, taxonomy, *backbone.files]
    opened: Any
    if is_path(queries) and os.path.isdir(queries):
        if mates is not None or sample is not None:
            raise UsageError("each file of a folder is one query, so it takes neither mates nor a sample name")
        opened, paths = open_genomes(queries)
        inputs += paths
    else:
        opened = (*open_reads(queries, mates), interleaved, sample and " ".join(sample.split()))  # type: ignore[arg-type]
    held = {name: io.BytesIO() for name in ("jplace", "table", "unplaced") if output is table is unplaced is None}
    with contextlib.ExitStack() as stack:
        files: dict[str, BinaryIO | None] = {
            "jplace": None if output is None else stack.enter_context(open_output(output, inputs)),
            "table": None
            if table is None
            else stack.enter_context(open_streamed_table(table, inputs, _NUMBER_COLUMNS)),
            "unplaced": None if unplaced is None else stack.enter_context(open_output(unplaced, inputs)),
        }
        found = backbone._core.place(opened, outputs | files | held, thread_count(threads), progress)
    warn_of(found["notes"])
    grafted = found["grafted"] and Tree(found["grafted"], files=inputs)
    return Placements(
        backbone,
        found["queries"],
        found["placed"],
        found["mass"],
        grafted,
        {name: file.getvalue() for name, file in held.items()},
        list(filter(is_path, inputs)),
    )


def _ranks(path: Path, backbone: Backbone) -> _core.RankFields:
    taxonomy = read_taxonomy(path, list(backbone.genomes))
    taxa = sorted({taxon for lineage in taxonomy.lineages for taxon in lineage if taxon})
    numbers: dict[str | None, int] = {taxon: number for number, taxon in enumerate(taxa)}
    longest = [1 - least_identity(rank) if least_identity(rank) else float("inf") for rank in taxonomy.ranks]
    by_rank = [[numbers.get(taxon) for taxon in column] for column in zip(*taxonomy.lineages, strict=True)]
    return (
        list(zip(taxonomy.ranks, longest, strict=True)),
        [" ".join(taxon.split()) for taxon in taxa],
        by_rank,
    )
