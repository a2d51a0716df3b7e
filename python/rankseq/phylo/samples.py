"""Placing the reads of many samples: what each consists of, and how far apart they are."""

from __future__ import annotations

import collections
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rankseq.draw.page import Page
from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.index import GenomeSet
from rankseq.io.biom import write_biom
from rankseq.io.genomes import Genomes
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination
from rankseq.io.results import Columns, Result
from rankseq.io.samples import Samples, find_samples
from rankseq.io.sequences import is_path
from rankseq.io.taxonomy import Taxonomy
from rankseq.phylo import composition
from rankseq.phylo.backbone import AnyTree, Backbone, as_backbone
from rankseq.phylo.composition import UNASSIGNED, Lineage
from rankseq.phylo.distances import DistanceMatrix
from rankseq.settings import thread_count

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

    from rankseq.io.table import TableLike

_EDGE = "edge"


@dataclass(frozen=True, repr=False)
class PlacedSamples(Result):
    """The result of `place_samples`. Its table has a row for each taxon, and a column of counts for each sample.

    Attributes
    ----------
    backbone : Backbone
    counts : dict
        For each sample, its reads by lineage. A lineage is a tuple of (rank, taxon), from the top down. Without a
        taxonomy, the one rank is "edge", and a read counts for its central edge.
    unplaced : dict of str to int
        For each sample, the reads that do not belong.
    distances : DistanceMatrix
        Kantorovich-Rubinstein distances, in substitutions per site, between the samples that have a placed read.
    mass : list of float
        For each edge, the reads of all samples, each shared among its places.

    Examples
    --------
    >>> import pathlib, random
    >>> gene = "".join(random.Random(1).choices("ACGT", k=300))
    >>> genes = {"a": gene, "b": gene.replace("AC", "AT"), "c": gene.replace("GG", "GA")}
    >>> _ = pathlib.Path("tree.nwk").write_text("(a:1,b:2,c:4);")
    >>> pathlib.Path("reads").mkdir()
    >>> _ = [pathlib.Path(f"reads/from_{tip}.fa").write_text(f">read\\n{genes[tip]}\\n") for tip in "ac"]
    >>> place_samples("tree.nwk", genes, "reads", nearest=True).distances.to_frame()
            from_a  from_c
    from_a     0.0     5.0
    from_c     5.0     0.0
    """

    backbone: Backbone
    counts: dict[str, dict[Lineage, int]]
    unplaced: dict[str, int]
    distances: DistanceMatrix
    mass: list[float]
    _taxonomy: Taxonomy | None
    files: list[object]

    def to_columns(self) -> Columns:
        """The commonest first. A read counts once, for the deepest taxon that it was given."""
        lineages = self._lineages()
        return {**self._labels(lineages), **self._counts_of(lineages)}

    def write(self, destination: Destination) -> None:
        """Writes the table as TSV or, by the suffix, as BIOM, CSV or a workbook."""
        if suffix_of(destination) == "biom":
            self.write_biom(destination)
        else:
            super().write(destination)

    def write_biom(self, destination: Destination) -> None:
        """Writes the table as BIOM 1.0, with each lineage as the metadata `taxonomy`."""
        lineages = self._lineages()
        names = [";".join(f"{rank}:{taxon}" for rank, taxon in lineage) or UNASSIGNED for lineage in lineages]
        taxonomies = None
        if self._taxonomy:
            ranks = self._taxonomy.ranks
            taxonomies = [[dict(lineage).get(rank, "") for rank in ranks] for lineage in lineages]
        write_biom(destination, names, taxonomies, self._counts_of(lineages), self.files)

    def ordination(self) -> pandas.DataFrame:
        """The samples on the first two principal coordinates of `distances`.

        Returns
        -------
        DataFrame
            A row for each sample. `attrs["explained"]` has each coordinate's share of the variation.
        """
        import numpy
        import pandas

        count = len(self.distances.rows)
        centring = numpy.eye(count) - 1 / max(count, 1)
        values, vectors = numpy.linalg.eigh(-0.5 * centring @ self.distances.values**2 @ centring)
        values = values[::-1].clip(0)
        points = numpy.zeros((count, 2))
        points[:, :count] = (vectors[:, ::-1] * numpy.sqrt(values))[:, :2]
        # The sign of an eigenvector is arbitrary.
        points *= numpy.where(points[:1] > 0, -1, 1) if count else 1
        frame = pandas.DataFrame(points, self.distances.rows, ["PCo1", "PCo2"])
        frame.attrs["explained"] = [*(values / (values.sum() or 1)).tolist(), 0.0, 0.0][:2]
        return frame

    def describe(self) -> str:
        placed = self._totals().total()
        reads = placed + sum(self.unplaced.values())
        return f"{self.backbone.describe()}\n{len(self.counts):,} sample(s); {placed:,} of {reads:,} reads placed"

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.communities import paint_samples

        rank, leading = self._leading()
        by_sample = {name: composition.at_rank(own, rank) for name, own in self.counts.items()}
        clades = composition.clade_labels(self.backbone, self._taxonomy)
        taxa = [taxon for taxon, _ in leading]
        paint_samples(figure, by_sample, rank, taxa, self.ordination(), self.backbone._core.tree(), self.mass, clades)

    def page(self) -> Page:
        import pandas

        placed = {name: sum(own.values()) for name, own in self.counts.items()}
        total = sum(placed.values())
        answer = f"{len(placed):,} samples have {total:,} reads that belong on this tree"
        if self._taxonomy and (leading := self._leading()[1]):
            answer += f": {composition.shares_in_words(leading, total)}"
        caption = (
            "First, what each sample consists of. Then the samples by their weighted UniFrac distances: the closer "
            "two points, the more alike the samples. Last, where on the tree all reads lie."
        )
        samples = pandas.DataFrame(
            {"sample": list(placed), "placed": placed.values(), "do not belong": self.unplaced.values()}
        )
        lineages = self._lineages()
        totals = self._totals()
        overall = pandas.DataFrame(self._labels(lineages)).assign(
            reads=[totals[lineage] for lineage in lineages],
            samples=[sum(lineage in own for own in self.counts.values()) for lineage in lineages],
        )
        tables = {"Taxa" if self._taxonomy else "Branches": overall, "Samples": samples}
        return Page("Samples", f"{answer}.", self.paint, caption, self.describe().splitlines(), tables)

    def _totals(self) -> collections.Counter[Lineage]:
        totals = collections.Counter[Lineage]()
        for own in self.counts.values():
            totals.update(own)
        return totals

    def _lineages(self) -> list[Lineage]:
        totals = self._totals()
        return sorted(totals, key=lambda lineage: (-totals[lineage], lineage))

    def _leading(self) -> tuple[str, list[tuple[str, int]]]:
        return composition.leading_taxa(self._totals(), self._taxonomy.ranks if self._taxonomy else [_EDGE])

    def _labels(self, lineages: list[Lineage]) -> Columns:
        if self._taxonomy:
            return composition.lineage_columns(lineages)
        edges = [int(lineage[0][1]) for lineage in lineages]
        names = composition.edge_names(self.backbone._core.tree())
        return {_EDGE: edges, "leads_to": [names[edge] for edge in edges]}

    def _counts_of(self, lineages: list[Lineage]) -> dict[str, list[int]]:
        return {name: [own.get(lineage, 0) for lineage in lineages] for name, own in self.counts.items()}


def place_samples(
    tree: Backbone | AnyTree,
    references: GenomeSet | Genomes | None = None,
    samples: Samples | None = None,
    *,
    taxonomy: TableLike | None = None,
    nearest: bool = False,
    interleaved: bool | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> PlacedSamples:
    """Places each read of many samples, and counts them by taxon.

    Parameters
    ----------
    tree, references
        As `Backbone` takes them, or `tree` is a `Backbone`.
    samples : path or DataFrame
        A folder of read files, or a sample sheet with the columns `sample`, `reads` and perhaps `mates`.
    taxonomy : path or DataFrame, optional
        The tips' taxa. Without it, reads are counted by edge.
    nearest : bool
        Put each read on the tip of least LRD.
    interleaved : bool, optional
        Whether the files without mates hold pairs. By default the names tell.
    threads : int, optional
        By default, all cores.
    progress : callable, optional
        Called now and then with the number of reads done.

    Returns
    -------
    PlacedSamples

    Examples
    --------
    >>> import pandas, pathlib, random
    >>> gene = "".join(random.Random(1).choices("ACGT", k=300))
    >>> genes = {"a": gene, "b": gene.replace("AC", "AT"), "c": gene.replace("GG", "GA")}
    >>> _ = pathlib.Path("tree.nwk").write_text("(a,b,c);")
    >>> _ = pathlib.Path("soil.fa").write_text(f">1;size=9\\n{genes['b']}\\n>2\\n{genes['c']}\\n")
    >>> sheet = pandas.DataFrame({"sample": ["soil"], "reads": ["soil.fa"]})
    >>> taxa = pandas.DataFrame({"id": ["a", "b", "c"], "genus": ["Avena", "Bromus", "Carex"]})
    >>> place_samples("tree.nwk", genes, sheet, taxonomy=taxa).to_frame()
        taxon   rank lineage  soil
    0  Bromus  genus  Bromus     9
    1   Carex  genus   Carex     1
    """
    if samples is None:
        raise TypeError("place_samples needs samples")
    listed = find_samples(samples)
    labels = (_EDGE, "leads_to") if taxonomy is None else composition.lineage_columns([])
    if clashes := [sample.name for sample in listed if sample.name in labels]:
        raise InputError(f"a sample cannot be named {clashes[0]}, since the table has such a column", "the samples")
    if interleaved is not None and any(lane.mates for sample in listed for lane in sample.lanes):
        raise UsageError("interleaved is for files that come without a file of mates")
    backbone = as_backbone(tree, references, nearest, threads)
    taxa = composition.taxonomy_of(taxonomy, backbone)
    lanes = [(sample.name, [(lane.reads, lane.mates) for lane in sample.lanes]) for sample in listed]
    found = backbone._core.place_samples(
        lanes, composition.core_lineages(taxa), interleaved, thread_count(threads), progress
    )
    by_name = {sample.name: own for sample, own in zip(listed, found["samples"], strict=True)}
    warn_of([note for own in by_name.values() for note in own["notes"]])
    compared = set(found["distances"].rows())
    if empty := [name for name in by_name if name not in compared]:
        warn_of([f"{len(empty):,} sample(s) have no read that belongs, and so no distances: {few(empty)}"])
    counts: dict[str, dict[Lineage, int]] = {
        name: composition.count_lineages(own["by_taxon"], taxa)
        if taxa
        else {((_EDGE, str(edge)),): count for edge, count in own["by_central_edge"]}
        for name, own in by_name.items()
    }
    paths = (samples, taxonomy, *backbone.files, *(file for sample in listed for file in sample.files))
    inputs: list[object] = [path for path in paths if is_path(path)]
    subject = f"Kantorovich-Rubinstein distances between {len(compared):,} sample(s)"
    distances = DistanceMatrix(found["distances"], subject=subject, files=inputs)
    unplaced = {name: own["unplaced_count"] for name, own in by_name.items()}
    return PlacedSamples(backbone, counts, unplaced, distances, found["mass"], taxa, inputs)
