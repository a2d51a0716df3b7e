"""What a set of placed queries consists of, in words and tables that reports and files share."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rankseq import _core
from rankseq.io.taxonomy import Taxonomy, read_taxonomy
from rankseq.phylo.backbone import Backbone

if TYPE_CHECKING:
    from rankseq.io.table import TableLike

#: Each rank with its taxon, from the top down to the one that was named. It is empty for a query without a name.
Lineage: TypeAlias = tuple[tuple[str, str], ...]

UNASSIGNED = "unassigned"
# A picture shows this many taxa, at the deepest rank where they hold this share of what they do at the best rank.
_MOST_TAXA_SHOWN = 12
_SHARE_SHOWN = 0.7
_TAXA_IN_WORDS = 3
# A large tree has about this many labels.
_CLADE_LABELS = 40


class Clade(NamedTuple):
    name: str
    #: Its first and last tip, counted in the order of the tree.
    first: int
    last: int


def taxonomy_of(table: TableLike | None, backbone: Backbone) -> Taxonomy | None:
    if table is None:
        return None
    taxonomy = read_taxonomy(table, list(backbone.genomes))
    one_line = [[taxon and " ".join(taxon.split()) for taxon in lineage] for lineage in taxonomy.lineages]
    return Taxonomy(taxonomy.ranks, one_line)


def core_lineages(taxonomy: Taxonomy | None) -> _core.Lineages | None:
    return None if taxonomy is None else (taxonomy.ranks, taxonomy.lineages)


def count_lineages(counts: Iterable[tuple[tuple[int, int] | None, int]], taxonomy: Taxonomy) -> dict[Lineage, int]:
    """The core gives a taxon as a rank and a genome that belongs to it."""

    def lineage(rank: int, genome: int) -> Lineage:
        named = zip(taxonomy.ranks[: rank + 1], taxonomy.lineages[genome], strict=False)
        return tuple((name, taxon) for name, taxon in named if taxon)

    return {lineage(*key) if key else (): count for key, count in counts}


def lineage_columns(lineages: Iterable[Lineage]) -> dict[str, list[str]]:
    listed = list(lineages)
    return {
        "taxon": [lineage[-1][1] if lineage else UNASSIGNED for lineage in listed],
        "rank": [lineage[-1][0] if lineage else "" for lineage in listed],
        "lineage": ["; ".join(taxon for _, taxon in lineage) for lineage in listed],
    }


def at_rank(counts: Mapping[Lineage, int], rank: str) -> collections.Counter[str]:
    """The counts by taxon at one rank. Queries without a name there are `UNASSIGNED`."""
    summed = collections.Counter[str]()
    for lineage, count in counts.items():
        summed[dict(lineage).get(rank, UNASSIGNED)] += count
    return summed


def leading_taxa(counts: Mapping[Lineage, int], ranks: list[str]) -> tuple[str, list[tuple[str, int]]]:
    """The rank that says most about the queries in one picture, and its commonest taxa."""

    def commonest(rank: str) -> list[tuple[str, int]]:
        named = [item for item in at_rank(counts, rank).most_common() if item[0] != UNASSIGNED and item[1]]
        return named[:_MOST_TAXA_SHOWN]

    shown = {rank: sum(count for _, count in commonest(rank)) for rank in ranks}
    enough = _SHARE_SHOWN * max(shown.values())
    rank = next(rank for rank in reversed(ranks) if shown[rank] >= enough)
    return rank, commonest(rank)


def shares_in_words(leading: list[tuple[str, int]], total: int) -> str:
    """The first few of the taxa, each with its share."""
    return ", ".join(f"{count / total:.0%} {taxon}" for taxon, count in leading[:_TAXA_IN_WORDS])


def edge_names(tree: _core.Tree) -> list[str]:
    """For each edge, the tip or the group of tips that it leads to."""
    tips, spans = _tip_spans(tree)
    return [
        tips[first] if first == last else f"the group of {last - first + 1:,} from {tips[first]} to {tips[last]}"
        for first, last in spans[:-1]
    ]


def clade_labels(backbone: Backbone, taxonomy: Taxonomy | None) -> list[Clade]:
    """Runs of tips that can stand for a tree too large to name each: taxa if there is a taxonomy, else clades."""
    tree = backbone._core.tree()
    tips, spans = _tip_spans(tree)
    smallest = len(tips) / (2 * _CLADE_LABELS)
    if taxonomy is None:
        largest = 4 * smallest
        parents = (parent for _, _, parent in tree.nodes())
        maximal = [
            span
            for span, parent in zip(spans, parents, strict=True)
            if parent is not None and span[1] - span[0] < largest <= spans[parent][1] - spans[parent][0]
        ]
        clades = [Clade(f"{tips[first]} and {last - first:,} more", first, last) for first, last in maximal]
        return [clade for clade in clades if clade.last - clade.first + 1 >= smallest]
    lineages = dict(zip(backbone.genomes, taxonomy.lineages, strict=True))

    def runs(rank: int) -> list[Clade]:
        groups = itertools.groupby(range(len(tips)), lambda tip: lineages[tips[tip]][rank])
        listed = ((name, list(members)) for name, members in groups)
        return [Clade(name, members[0], members[-1]) for name, members in listed if name and len(members) >= smallest]

    # The best rank gives many labels and covers many tips.
    by_rank = map(runs, range(len(taxonomy.ranks)))
    return max(by_rank, key=lambda clades: len(clades) * sum(clade.last - clade.first + 1 for clade in clades) ** 2)


def _tip_spans(tree: _core.Tree) -> tuple[list[str], list[tuple[int, int]]]:
    """The names of the tips, and for each node the first and the last tip below it."""
    tips: list[str] = []
    firsts: dict[int, int] = {}
    spans = []
    for node, (name, _, parent) in enumerate(tree.nodes()):
        if node not in firsts:
            firsts[node] = len(tips)
            tips.append(name)
        spans.append((firsts[node], len(tips) - 1))
        if parent is not None:
            firsts.setdefault(parent, firsts[node])
    return tips, spans
