import click

from rankseq.cli import options
from rankseq.cli.console import tell, write_report


@click.command("cohort", epilog=options.example("rankseq cohort samples/* -o cohort.xlsx --sources sources.tsv"))
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@options.output
@click.option("--sources", metavar="FILE", help="Also write a table of samples by source, with each one's share.")
@click.option("--abundances", metavar="FILE", help="The same with abundances, which correct for genome size.")
@click.option("--multiqc", metavar="FILE", help="Also write the table for MultiQC. The name must end in _mqc.json.")
@options.report
def command(
    folders: tuple[str, ...],
    output: str,
    sources: str | None,
    abundances: str | None,
    multiqc: str | None,
    report: str | None,
) -> None:
    """Gather many samples' results in one table.

    Each DIR is named for its sample, and has any of align.json (from align --stats), scores.tsv (from score) and
    placement.tsv (from place --sample).
    """
    from rankseq.report.cohort import read_cohort

    options.check_paths(inputs=[], outputs=[output, sources, abundances, multiqc, report])
    cohort = read_cohort(folders)
    if abundances:
        cohort.write_sources(abundances, "abundance")
    if sources:
        cohort.write_sources(sources)
    cohort.write(output)
    if multiqc:
        cohort.write_multiqc(multiqc)
    write_report(cohort, report)
    tell(cohort.describe())
