import click

import rankseq.breeding
from rankseq.cli import options, table_options
from rankseq.cli.console import tell, write_report
from rankseq.io.table import write_frame


@click.command(
    "actuators",
    epilog=options.example(
        "rankseq actuators plots.csv --traits yield,silking,height --assignments rows.tsv",
        "rankseq actuators plots.xlsx --trial site,year --factors weather.csv",
    ),
)
@click.argument("table")
@options.output
@table_options.columns("--traits", help="Numbers, or labels split by semicolons.  [default: all numbers]")
@table_options.columns("--trial", "--environment", help="The columns that name the trial, such as site,year.")
@table_options.id_and_block
@table_options.missing
@click.option("--sequences", metavar="FILE", help="Lines with nearly identical sequences count as one.")
@click.option("--markers", metavar="FILE", help="Lines with nearly identical genotypes count as one.")
@click.option("--factors", metavar="FILE", help="What is known of each trial, such as its weather.")
@table_options.columns("--factor", help="Or the columns of TABLE that hold such factors.")
@click.option("--assignments", metavar="FILE", help="Also write each row's cluster and exposures.")
@click.option("--matches", metavar="FILE", help="Also write every test against a factor.")
@options.seed
@options.report
@options.threads
def command(
    table: str,
    output: str,
    traits: list[str] | None,
    trial: list[str] | None,
    id: str | None,
    block: list[str] | None,
    sheet: str | None,
    missing: tuple[str, ...],
    sequences: str | None,
    markers: str | None,
    factors: str | None,
    factor: list[str] | None,
    assignments: str | None,
    matches: str | None,
    seed: int,
    report: str | None,
    threads: int | None,
) -> None:
    """Find what makes the same line behave differently.

    TABLE has a row for each observation of a line or a sequence. The output has a row for each cluster and each axis,
    with its signature and the known factor that it matches, and no rows if nothing is found.
    """
    options.check_paths(inputs=[table, sequences, markers, factors], outputs=[output, assignments, matches, report])
    if factors and factor:
        raise click.UsageError("give --factors or --factor, not both")
    if matches and not (factors or factor):
        raise click.UsageError("--matches needs --factors or --factor")
    found = rankseq.breeding.find_actuators(
        table,
        id,
        traits,
        sequences,
        markers,
        trial,
        block,
        factors or factor,
        sheet=sheet,
        missing=missing,
        seed=seed,
        threads=threads,
    )
    found.write(output)
    for path, frame in ((assignments, found.assignments), (matches, found.matches)):
        if path:
            write_frame(path, frame, found.files)
    write_report(found, report)
    tell(found.describe())
