import click

import rankseq.segment
from rankseq.cli import options
from rankseq.cli.console import tell


@click.command(
    "find",
    epilog=options.example(
        "rankseq find segments --kind gene --where 'kinase AND NOT LRR'",
        "rankseq find segments --kind promoter --regex TTGACY --region chr1:1-500000",
    ),
)
@click.argument("folder", metavar="DIR")
@options.output
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="KIND",
    help="gene, mRNA, exon, intron, CDS, codon, start_codon, stop_codon, promoter, protein, domain, orf, contig, or a "
    "level of your own.  [default: all, or gene with --where]",
)
@click.option("--region", metavar="CONTIG:START-END", help="Only segments that overlap it.")
@click.option("--where", metavar="QUERY", help="Only those of genes whose classes meet it, with AND, OR and NOT.")
@click.option("--gene", "genes", metavar="ID", multiple=True, help="Only those of this gene.")
@click.option("--regex", metavar="REGEX", help="List its matches within the segments. In DNA, IUPAC letters work.")
@click.option("--sequences", is_flag=True, help="Add a column of letters.")
@options.draw("their genes")
def command(
    folder: str,
    output: str,
    kinds: tuple[str, ...],
    region: str | None,
    where: str | None,
    genes: tuple[str, ...],
    regex: str | None,
    sequences: bool,
    draw: str | None,
) -> None:
    """Query the index that `rankseq segment` made.

    The output is a table, or by the suffix BED or FASTA. Places are 1-based and inclusive.
    """
    options.check_paths(inputs=[], outputs=[output, draw])
    kind = kinds or ("gene" if where is not None else None)
    found = rankseq.segment.Segments.open(folder).find(
        kind, region=region, where=where, genes=genes or None, regex=regex
    )
    found.write(output, sequences)
    if draw:
        found.draw(draw)
    tell(found.describe())
