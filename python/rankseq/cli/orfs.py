import click

from rankseq.cli import gene_options, options
from rankseq.cli.console import progress, tell
from rankseq.segment.genes.sources import find_orfs
from rankseq.segment.genes.transcripts import GeneFormat


@click.command(
    "orfs",
    epilog=options.example(
        "rankseq orfs contigs.fa -o orfs.gff3", "rankseq orfs plastome.fa --circular --code 11 --starts all -o orfs.faa"
    ),
)
@click.argument("dna")
@options.output
@gene_options.format
@click.option("--min-length", default=300, show_default=True, type=click.IntRange(0), help="In bases, with the stop.")
@click.option("--starts", default="ATG", show_default=True, help="Codons, split by commas, or all that the code has.")
@click.option("--nested", is_flag=True, help="From every start, and not only the first.")
@click.option("--partial", is_flag=True, help="Also those that an N or the end of a record cuts off.")
@click.option("--circular", is_flag=True, help="Let them run through the origin.")
@gene_options.code
@options.threads
def command(
    dna: str,
    output: str,
    format: GeneFormat | None,
    min_length: int,
    starts: str,
    nested: bool,
    partial: bool,
    circular: bool,
    code: int,
    threads: int | None,
) -> None:
    """Find open reading frames on both strands.

    Each runs from a start to the next stop, which it includes, and none has an N. The output is GFF3, or by the
    suffix GTF, BED, DNA (.fna) or proteins (.faa).
    """
    options.check_paths(inputs=[dna], outputs=[output])
    with progress("bases") as update:
        orfs = find_orfs(
            dna,
            min_length=min_length,
            starts=None if starts.lower() == "all" else starts.split(","),
            nested=nested,
            partial=partial,
            circular=circular,
            code=code,
            output=output,
            format=format,
            threads=threads,
            progress=update,
        )
    tell(orfs.describe())
