from typing import Literal

import click

from rankseq import retrieve
from rankseq.cli import options, string_options
from rankseq.cli.console import tell, write_report
from rankseq.cli.string_options import InputOptions


@click.command(
    "cluster",
    epilog=options.example(
        "rankseq cluster varieties.txt --threshold 2", "rankseq cluster proteins.faa --metric cosine --count 40"
    ),
)
@click.argument("collection")
@options.output
@click.option("--threshold", "--distance", type=float, metavar="DISTANCE", help="Join clusters that lie this close.")
@click.option("-k", "--count", type=click.IntRange(1), help="Or join them until so many are left.")
@click.option(
    "--linkage", type=click.Choice(["average", "complete", "single", "ward"]), default="average", show_default=True
)
@string_options.input_options(default_metric="levenshtein")
@options.report
@options.threads
def command(
    collection: str,
    output: str,
    threshold: float | None,
    count: int | None,
    linkage: Literal["average", "complete", "single", "ward"],
    inputs: InputOptions,
    report: str | None,
    threads: int | None,
) -> None:
    """Group strings by hierarchical clustering.

    COLLECTION is FASTA, or has one string a line. The table gives each its cluster, and that cluster's size.
    """
    options.check_paths(inputs=[collection], outputs=[output, report])
    metric = inputs.chosen_metric()
    items = inputs.collection(collection)
    clusters = retrieve.cluster(items, metric, threshold=threshold, count=count, linkage=linkage, threads=threads)
    clusters.write(output)
    write_report(clusters, report)
    tell(clusters.describe())
