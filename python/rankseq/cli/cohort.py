import click

from rankseq.cli import options
from rankseq.cli.console import tell


@click.command("cohort", epilog=options.example("rankseq cohort samples/* -o cohort.xlsx --multiqc rankseq_mqc.json"))
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@options.output
@click.option("--multiqc", metavar="FILE", help="Also write the table for MultiQC. The name must end in _mqc.json.")
def command(folders: tuple[str, ...], output: str, multiqc: str | None) -> None:
    """Gather many samples' results in one table.

    Each DIR is named for its sample, and has any of align.json (from align --stats), scores.tsv (from score) and
    placement.tsv (from place --sample).
    """
    from rankseq.report.cohort import read_cohort

    options.check_paths(inputs=[], outputs=[output, multiqc])
    cohort = read_cohort(folders)
    cohort.write(output)
    if multiqc:
        cohort.write_multiqc(multiqc)
    tell(cohort.describe())
