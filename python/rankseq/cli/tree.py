import click

from rankseq.cli import options
from rankseq.cli.console import progress, tell, write_report
from rankseq.phylo.trees import Method, build_tree


@click.command(
    "tree",
    epilog=options.example("rankseq tree plastomes.fa --outgroup Joinvillea -o grasses.nwk --draw grasses.pdf"),
)
@click.argument("genomes", nargs=-1, required=True)
@options.output
@click.option(
    "--method",
    type=click.Choice(["ml", "bme", "nj", "upgma"]),
    help="ml is maximum likelihood. bme is neighbour joining, refined by balanced minimum evolution."
    "  [default: ml for small genomes while it takes seconds, else bme]",
)
@click.option("--alignment", metavar="FILE", help="Also write the alignment, as FASTA. The method is then ml.")
@click.option("--outgroup", multiple=True, metavar="NAME", help="Root on the edge to this genome. May be repeated.")
@click.option("--midpoint", is_flag=True, help="Root halfway between the farthest genomes.")
@click.option(
    "-b",
    "--bootstrap",
    type=int,
    metavar="N",
    help="Replicates for support values.  [default: 100; from distances, up to 200 genomes]",
)
@options.draw("the tree and a heat map")
@options.p_and_m
@options.seed
@options.report
@options.threads
def command(
    genomes: tuple[str, ...],
    output: str,
    method: Method | None,
    alignment: str | None,
    outgroup: tuple[str, ...],
    midpoint: bool,
    bootstrap: int | None,
    draw: str | None,
    p: int | None,
    m: int | None,
    seed: int,
    report: str | None,
    threads: int | None,
) -> None:
    """Build a tree of genomes, as Newick.

    GENOMES is a FASTA file with a genome in each record, a folder or several files with one in each, a saved
    index, an alignment, or a distance matrix as TSV or PHYLIP. In a folder, the FASTQ files of a sample's reads are a
    genome too.
    """
    if alignment and method not in (None, "ml"):
        raise click.UsageError("--alignment needs --method ml")
    options.check_paths(inputs=list(genomes), outputs=[output, alignment, draw, report])
    with progress("pairs") as update:
        tree = build_tree(
            options.one_or_many(genomes),
            method="ml" if alignment else method,
            outgroup=outgroup,
            midpoint=midpoint,
            bootstrap=bootstrap,
            p=p,
            m=m,
            seed=seed,
            threads=threads,
            progress=update,
        )
    tree.write(output)
    if alignment:
        tree.write_alignment(alignment)
    write_report(tree, report)
    if draw:
        tree.draw(draw)
    tell("\n".join(tree.describe_method()))
