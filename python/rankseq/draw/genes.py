"""Maps of genes."""

from __future__ import annotations

import numpy
import pandas
from matplotlib.figure import Figure

from rankseq.draw import BLUE, INK, MARK, PALE, label

# Beyond these, a page would be too long, and the density of genes is drawn instead.
_MOST_DRAWN = 120
_MOST_CONTIGS = 24
_GENES_A_ROW = 12
_BINS = 120
_BOXES = {"exon": (PALE, 5), "CDS": (BLUE, 9), "domain": (MARK, 9)}


def paint_genes(figure: Figure, segments: pandas.DataFrame) -> None:
    """Each gene with its exons and its classes or, if they are too many for that, their density."""
    genes = segments[segments.kind == "gene"]
    if genes.empty:
        figure.set_size_inches(9, 1)
        figure.text(0.5, 0.5, "There are no genes to draw.", ha="center")
    elif len(genes) > _MOST_DRAWN or genes.contig.nunique() > _MOST_CONTIGS:
        _paint_density(figure, genes, genes[genes.gene.isin(segments.gene[segments.kind == "domain"])])
    else:
        _paint_structures(figure, genes, segments)


def _paint_structures(figure: Figure, genes: pandas.DataFrame, segments: pandas.DataFrame) -> None:
    contigs = (on_contig for _, on_contig in genes.groupby("contig", sort=False, observed=True))
    rows = [each.iloc[at : at + _GENES_A_ROW] for each in contigs for at in range(0, len(each), _GENES_A_ROW)]
    figure.set_size_inches(10, 1.7 * len(rows) + 0.3)
    for axes, row in zip(figure.subplots(len(rows), squeeze=False)[:, 0], rows, strict=True):
        for number, (gene, start, end, strand) in enumerate(row[["gene", "start", "end", "strand"]].to_numpy()):
            parts = segments[segments.gene == gene]
            lane = -(number % 3)
            axes.hlines(lane, start, end, INK, linewidth=0.7)
            axes.plot(end if strand == "+" else start, lane, ">" if strand == "+" else "<", color=INK, markersize=3)
            for kind, (colour, thickness) in _BOXES.items():
                boxes = parts[parts.kind == kind]
                # A domain is drawn over the coding parts only, and not across its introns.
                coding = (
                    parts[parts.kind == "CDS"]
                    if kind == "domain"
                    else pandas.DataFrame({"start": [start], "end": [end]})
                )
                starts, ends = (
                    numpy.maximum.outer(boxes.start.to_numpy(), coding.start.to_numpy()),
                    numpy.minimum.outer(boxes.end.to_numpy(), coding.end.to_numpy()),
                )
                shown = starts <= ends
                axes.hlines([lane] * shown.sum(), starts[shown], ends[shown], colour, linewidth=thickness)
            classes = ", ".join(parts.name[parts.kind == "domain"].unique())
            axes.text((start + end) / 2, lane + 0.3, label(f"{gene} {classes}", 40), ha="center", size=6.5)
        axes.set(ylim=(-2.5, 0.8), yticks=[], xlabel=label(row.contig.iloc[0]))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.spines["left"].set_visible(False)


def _paint_density(figure: Figure, genes: pandas.DataFrame, classed: pandas.DataFrame) -> None:
    counts = genes.groupby("contig", sort=False, observed=True).size()
    shown = counts.index[counts.index.isin(counts.nlargest(_MOST_CONTIGS).index)]
    edges = numpy.linspace(genes.start.min(), genes.end.max(), _BINS + 1) / 1e6
    figure.set_size_inches(9, 0.55 * len(shown) + 1.3)
    panels = figure.subplots(len(shown), squeeze=False, sharex=True, sharey=True)[:, 0]
    for axes, contig in zip(panels, shown, strict=True):
        for table, colour, name in ((genes, BLUE, "genes"), (classed, MARK, "with a class")):
            axes.hist(table.start[table.contig == contig] / 1e6, edges, color=colour, histtype="stepfilled", label=name)
        axes.set_ylabel(label(contig, 20), rotation=0, ha="right", va="center")
    rest = f", on the {len(shown)} richest of {len(counts):,} contigs" if len(shown) < len(counts) else ""
    panels[0].set_title(f"Genes in each {1000 * (edges[1] - edges[0]):,.0f} kb{rest}", loc="left")
    panels[-1].set_xlabel("Mb")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
