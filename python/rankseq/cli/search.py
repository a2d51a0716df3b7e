import click

from rankseq import retrieve
from rankseq.cli import options, string_options
from rankseq.cli.console import progress, tell, write_report
from rankseq.cli.string_options import InputOptions
from rankseq.io.results import Result


@click.command(
    "search",
    epilog=options.example(
        "rankseq search varieties.txt typed.txt -k 3",
        "rankseq search genes.fa new.fa --metric cosine --threshold 0.2",
        "rankseq search leaves.tsv --where 'width in 0-3 AND NOT margin = toothed'",
    ),
)
@click.argument("collection")
@click.argument("queries", required=False)
@options.output
@click.option("-k", type=click.IntRange(1), help="Matches for each query.  [default: 10, or all within the threshold]")
@click.option("--threshold", type=float, metavar="DISTANCE", help="The farthest that a match may be.")
@click.option("--approximate", is_flag=True, help="Measure only the candidates that an embedding proposes.")
@click.option("--where", metavar="QUERY", help="List the rows of a table that AND, OR and NOT select, best first.")
@string_options.input_options(default_metric="levenshtein")
@options.report
@options.seed
@options.threads
def command(
    collection: str,
    queries: str | None,
    output: str,
    k: int | None,
    threshold: float | None,
    approximate: bool,
    where: str | None,
    inputs: InputOptions,
    report: str | None,
    seed: int,
    threads: int | None,
) -> None:
    """Find the nearest strings, exactly.

    COLLECTION and QUERIES are FASTA, or have one string a line. The table has the columns query, match, distance
    and rank. Ties come in the order of COLLECTION.
    """
    options.check_paths(inputs=[collection, queries], outputs=[output, report])
    result: Result
    if where is not None and queries is None:
        options.refuse_given("does not go with --where", "threshold", "approximate", "metric", "n", "m", "both_strands")
        result = retrieve.select(inputs.table(collection), where, k=k)
    elif where is None and queries is not None:
        metric = inputs.chosen_metric()
        with progress("queries") as update:
            result = retrieve.search(
                inputs.collection(collection),
                inputs.queries(queries),
                metric,
                k=k,
                threshold=threshold,
                approximate=approximate,
                seed=seed,
                threads=threads,
                progress=update,
            )
    else:
        raise click.UsageError("give either QUERIES or --where")
    result.write(output)
    write_report(result, report)
    tell(result.describe())
