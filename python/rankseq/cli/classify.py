from __future__ import annotations

from typing import Literal

import click

from rankseq.cli import options, string_options
from rankseq.cli.console import tell, write_report
from rankseq.cli.string_options import InputOptions
from rankseq.retrieve.classification import Predictions, classify, cross_validate
from rankseq.retrieve.labels import Labels
from rankseq.retrieve.space import read_items


@click.command(
    "classify",
    epilog=options.example(
        "rankseq classify known.fa new.fa --labels taxa.tsv --column genus",
        "rankseq classify known.fa --labels taxa.tsv --column genus --folds 5",
        "rankseq classify --features leaves.tsv new.tsv --column species -k 3",
    ),
)
@click.argument("training")
@click.argument("queries", required=False)
@options.output
@click.option("--labels", metavar="FILE", help="A table of names and their labels.")
@click.option("--column", metavar="NAME", help="The column of labels: in that table, or else in TRAINING's own.")
@click.option("-k", default=1, show_default=True, type=click.IntRange(1), help="Neighbours that vote.")
@click.option("--weights", type=click.Choice(["distance", "uniform"]), default="distance", show_default=True)
@click.option("--folds", default=5, show_default=True, help="For cross-validation.")
@string_options.input_options(default_metric="cosine")
@options.report
@options.seed
@options.threads
def command(
    training: str,
    queries: str | None,
    output: str,
    labels: str | None,
    column: str | None,
    k: int,
    weights: Literal["distance", "uniform"],
    folds: int,
    inputs: InputOptions,
    report: str | None,
    seed: int,
    threads: int | None,
) -> None:
    """Label strings by their nearest neighbours.

    TRAINING and QUERIES are FASTA, or have one string a line. Without QUERIES, TRAINING is cross-validated. Of
    labels with equal votes, that of the nearer neighbour wins, and then that of the earlier one.
    """
    from rankseq.io.labels import read_labels

    options.check_paths(inputs=[training, queries, labels], outputs=[output, report])
    if queries is not None:
        options.refuse_given("is for cross-validation, which takes no QUERIES", "folds")
    metric = inputs.chosen_metric()
    known: Labels
    result: Predictions
    if labels:
        items = read_items(inputs.collection(training, column), "the training set")
        known = read_labels(labels, column, inputs.id, known=items.names(), missing=inputs.missing)
    elif inputs.features and column:
        items, known = inputs.table(training).split_off(column)
    else:
        raise click.UsageError("give --labels or, with --features, the --column of TRAINING that has the labels")
    if queries is None:
        result = cross_validate(items, known, metric, folds=folds, k=k, weights=weights, seed=seed, threads=threads)
    else:
        result = classify(items, known, inputs.queries(queries), metric, k=k, weights=weights, threads=threads)
    result.write(output)
    write_report(result, report)
    tell(result.describe())
