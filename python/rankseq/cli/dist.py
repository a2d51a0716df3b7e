from typing import Literal

import click

from rankseq.cli import options
from rankseq.cli.console import progress, tell, write_report
from rankseq.phylo import distance_matrix


@click.command(
    "dist",
    epilog=options.example("rankseq dist genomes/ -o distances.tsv", "rankseq dist references.fa --queries new.fa"),
)
@click.argument("genomes", nargs=-1, required=True)
@click.option("-q", "--queries", metavar="GENOMES", help="Give a row for each of these, against GENOMES.")
@options.output
@click.option("--format", type=click.Choice(["tsv", "phylip"]), help="[default: by the suffix of -o, else tsv]")
@click.option("--raw", is_flag=True, help="The integers of the definition, on the genomes as they are.")
@click.option("--part", type=(int, int), metavar="I N", help="Only the I-th of N runs of rows. `cat` joins the parts.")
@options.p_and_m
@options.report
@options.threads
def command(
    genomes: tuple[str, ...],
    queries: str | None,
    output: str,
    format: Literal["tsv", "phylip"] | None,
    raw: bool,
    part: tuple[int, int] | None,
    p: int | None,
    m: int | None,
    report: str | None,
    threads: int | None,
) -> None:
    """Measure the distances between genomes.

    GENOMES is a FASTA file with a genome in each record, a folder or several files with one in each, or a saved
    index. Distances are in substitutions per site, whatever a genome's strand, start, contigs or missing parts.
    """
    options.check_paths(inputs=[*genomes, queries], outputs=[output, report])
    with progress("pairs") as update:
        matrix = distance_matrix(
            options.one_or_many(genomes), queries, p=p, m=m, raw=raw, part=part, threads=threads, progress=update
        )
    matrix.write(output, format)
    write_report(matrix, report)
    tell(matrix.describe())
