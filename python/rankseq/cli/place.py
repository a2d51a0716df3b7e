import os

import click

from rankseq import _core
from rankseq.cli import options
from rankseq.cli.console import command_line, progress, tell, write_report
from rankseq.io.names import names_a_table, suffix_of
from rankseq.phylo import Backbone, place, place_samples


@click.command(
    "place",
    epilog=options.example(
        "rankseq place tree.nwk refs.aln.fa reads.fq.gz -o reads.jplace --table reads.tsv",
        "rankseq place tree.nwk plastomes/ --save grasses.rsp",
        "rankseq place grasses.rsp skim_1.fq.gz skim_2.fq.gz --sample B73 --graft with_B73.nwk",
        "rankseq place 16S.rsp --samples reads/ --taxonomy taxa.tsv -o counts.tsv --distances unifrac.tsv",
    ),
)
@click.argument("files", metavar="TREE REFS QUERIES [MATES]", nargs=-1, required=True)
@options.output
@click.option("--table", metavar="FILE", help="Also write each query's best and central edge, and its taxon.")
@options.taxonomy
@click.option("--unplaced", metavar="FILE", help="List the queries that do not belong.")
@click.option("--graft", metavar="FILE", help="Write the tree with the queries on it, as Newick.")
@click.option("--alignment", metavar="FILE", help="Write the references and the queries as aligned FASTA.")
@options.draw("the tree with the placed mass")
@click.option("--sample", metavar="NAME", help="Place all reads or contigs together, under this name.")
@click.option(
    "--samples", metavar="PATH", help="A folder or sheet of samples, for QUERIES. Gives their counts by taxon."
)
@click.option("--distances", metavar="FILE", help="Write the weighted UniFrac distances between the samples.")
@click.option("--biom", metavar="FILE", help="Also write the samples' counts as BIOM.")
@click.option("--nearest", is_flag=True, help="Just name the tip of least LRD.")
@options.stored("--save", help="Save the prepared TREE and REFS, by custom *.rsp. Needs no QUERIES.")
@options.interleaved
@options.report
@options.threads
def command(
    files: tuple[str, ...],
    output: str,
    table: str | None,
    taxonomy: str | None,
    unplaced: str | None,
    graft: str | None,
    alignment: str | None,
    draw: str | None,
    sample: str | None,
    samples: str | None,
    distances: str | None,
    biom: str | None,
    nearest: bool,
    save: str | None,
    interleaved: bool | None,
    report: str | None,
    threads: int | None,
) -> None:
    """Place reads, genes or genomes on a tree, as jplace.

    TREE is Newick. REFS holds its tips' sequences, aligned or not. One file from --save may stand for both.
    QUERIES are unaligned and of either strand; a folder has a genome in each file. With -o FILE.tsv or .xlsx, the
    table is written in place of jplace.
    """
    destinations = [output, table, unplaced, graft, alignment, draw, distances, biom, save, report]
    options.check_paths(inputs=[*files, taxonomy, samples], outputs=destinations)
    is_saved = os.path.isfile(files[0]) and _core.Source(files[0]).format == "stored"
    reference, queries = files[: 2 - is_saved], files[2 - is_saved :]
    if len(reference) < 2 - is_saved or len(queries) > 2 or not (queries or samples or save or alignment):
        raise click.UsageError("give TREE REFS QUERIES, or a saved reference and QUERIES")
    _refuse_unused(queries, samples, output)
    backbone = Backbone(*reference, nearest=nearest, threads=threads)
    if save:
        backbone.save(save)
    if samples:
        with progress("reads") as update:
            counted = place_samples(
                backbone, None, samples, taxonomy=taxonomy, interleaved=interleaved, threads=threads, progress=update
            )
        counted.write(output)
        if biom:
            counted.write_biom(biom)
        if distances:
            counted.distances.write(distances)
        if draw:
            counted.draw(draw)
        write_report(counted, report)
        tell(counted.describe())
        return
    if not queries:
        if alignment:
            backbone.write_alignment(alignment)
        tell(backbone.describe())
        return
    is_table = table is None and names_a_table(output)
    with progress("reads") as update:
        placements = place(
            backbone,
            None,
            *queries,
            output=None if is_table else output,
            table=output if is_table else table,
            unplaced=unplaced,
            alignment=alignment,
            graft=graft is not None,
            taxonomy=taxonomy,
            sample=sample,
            interleaved=interleaved,
            command_line=command_line(),
            threads=threads,
            progress=update,
        )
    if graft and placements.grafted:
        placements.grafted.write(graft)
    if draw:
        placements.draw(draw)
    write_report(placements, report, placements.backbone.files)
    tell(placements.describe())


def _refuse_unused(queries: tuple[str, ...], samples: str | None, output: str) -> None:
    if samples:
        if queries:
            raise click.UsageError("give QUERIES or --samples, not both")
        options.refuse_given("is for QUERIES, not for --samples", "table", "unplaced", "graft", "alignment", "sample")
        if suffix_of(output) == "jplace":
            raise click.UsageError("--samples gives a table of counts. For jplace, place one sample's reads as QUERIES")
        return
    options.refuse_given("needs --samples", "distances", "biom")
    if suffix_of(output) == "biom":
        raise click.UsageError("a BIOM table needs --samples")
    if not queries:
        unused = ("output", "table", "taxonomy", "unplaced", "graft", "draw", "sample", "interleaved", "report")
        options.refuse_given("needs QUERIES", *unused)
