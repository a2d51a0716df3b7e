from __future__ import annotations

from typing import Literal

import click

import rankseq.breeding
from rankseq.cli import options, table_options
from rankseq.cli.console import tell, write_report


@click.command(
    "ontology",
    epilog=options.example(
        "rankseq ontology labels.tsv -o effects.obo --draw effects.svg",
        "rankseq ontology genes.tsv --label traits --genes gene --tags tags.tsv --curated to.obo",
    ),
)
@click.argument("table")
@options.output
@click.option("--label", metavar="COLUMN", help="The labels.  [default: the first column that has no other role]")
@click.option("--features", metavar="COLUMN", help="Their features.  [default: the only other column, if any]")
@click.option("--genes", metavar="COLUMN", help="Or their genes.")
@click.option("--tags", metavar="FILE", help="The genes' classes, as `rankseq tag` writes them.")
@click.option("--classes", metavar="COLUMN", help="Or the column of TABLE that has each gene's classes.")
@click.option(
    "--evidence",
    type=click.Choice(["auto", "names", "shared-classes", "genes", "all-classes"]),
    default="auto",
    show_default=True,
    help="What a label's features are.",
)
@click.option(
    "--tolerance", default=0.0, show_default=True, help="The share of a parent's features that may be lacking."
)
@click.option("--curated", metavar="FILE", help="An OBO file to compare with. Labels may be its IDs.")
@options.draw("the hierarchy")
@table_options.sheet
@table_options.missing
@options.report
@options.seed
def command(
    table: str,
    output: str,
    label: str | None,
    features: str | None,
    genes: str | None,
    tags: str | None,
    classes: str | None,
    evidence: Literal["auto", "names", "shared-classes", "genes", "all-classes"],
    tolerance: float,
    curated: str | None,
    draw: str | None,
    sheet: str | None,
    missing: tuple[str, ...],
    report: str | None,
    seed: int,
) -> None:
    """Arrange effects in a hierarchy.

    B descends from A when it has all of A's features. TABLE has a header, and a cell may hold a list, split by
    semicolons. Without features or genes, the words of the labels are their features. The output is OBO, or by the
    suffix a table that says why each edge is there.
    """
    options.check_paths(inputs=[table, tags, curated], outputs=[output, draw, report])
    ontology = rankseq.breeding.ontology_from_table(
        table,
        label=label,
        features=features,
        genes=genes,
        tags=tags,
        classes=classes,
        evidence=evidence,
        tolerance=tolerance,
        curated=curated,
        sheet=sheet,
        missing=missing,
        seed=seed,
    )
    ontology.write(output)
    if draw:
        ontology.draw(draw)
    write_report(ontology, report)
    tell(ontology.describe())
