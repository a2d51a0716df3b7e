import click

from rankseq.cli import options, string_options
from rankseq.cli.console import progress, tell
from rankseq.cli.string_options import Reading
from rankseq.io.table import write_frame
from rankseq.retrieve import search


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
@string_options.reading(default="levenshtein")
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
    reading: Reading,
    seed: int,
    threads: int | None,
) -> None:
    """Find the nearest strings, exactly.

    COLLECTION and QUERIES are FASTA, or have one string a line. The table has the columns query, match, distance
    and rank. Ties come in the order of COLLECTION.
    """
    options.check_paths(inputs=[collection, queries], outputs=[output])
    if where is not None and queries is None:
        selected = reading.table(collection).select(where)[:k]
        write_frame(output, selected.reset_index(allow_duplicates=True))
        tell(f"{len(selected):,} rows selected")
        return
    if where is not None or queries is None:
        raise click.UsageError("give either QUERIES or --where")
    with progress("queries") as update:
        matches = search(
            reading.objects(collection),
            reading.objects(queries),
            reading.chosen_metric,
            k=k,
            threshold=threshold,
            approximate=approximate,
            seed=seed,
            threads=threads,
            progress=update,
        )
    matches.write(output)
    tell(matches.describe())
