import click

from rankseq.cli import options
from rankseq.cli.console import progress, tell, write_report
from rankseq.score import ScoreMode, score_genomes


@click.command(
    "score",
    epilog=options.example("rankseq score plastomes.fa skim_1.fq.gz skim_2.fq.gz --taxonomy taxa.tsv"),
)
@click.argument("genomes")
@click.argument("reads")
@click.argument("mates", required=False)
@options.output
@click.option(
    "--mode",
    type=click.Choice(["auto", "fast", "sensitive", "exact"]),
    default="auto",
    show_default=True,
    help="auto is fast or sensitive, as the reads need. exact compares every window.",
)
@options.taxonomy
@click.option("--assignments", metavar="FILE", help="Also write each read's best genomes.")
@options.interleaved
@options.seed
@options.report
@options.threads
def command(
    genomes: str,
    reads: str,
    mates: str | None,
    output: str,
    mode: ScoreMode,
    taxonomy: str | None,
    assignments: str | None,
    interleaved: bool | None,
    seed: int,
    report: str | None,
    threads: int | None,
) -> None:
    """Find the genomes that reads come from, and their shares.

    GENOMES is a FASTA file with a genome in each record, a folder with one in each file, or a saved index. The
    table lists the sources first, then the other genomes by score, as TSV, or as a workbook for -o FILE.xlsx.
    """
    options.check_paths(inputs=[genomes, reads, mates, taxonomy], outputs=[output, assignments, report])
    with progress("reads") as update:
        scores = score_genomes(
            genomes,
            reads,
            mates,
            mode=mode,
            taxonomy=taxonomy,
            assignments=assignments,
            interleaved=interleaved,
            seed=seed,
            threads=threads,
            progress=update,
        )
    scores.write(output)
    write_report(scores, report)
    tell(scores.describe())
