from __future__ import annotations

from dataclasses import replace
from typing import Literal

import click

from rankseq.cli import options, table_options
from rankseq.cli.console import tell, write_report
from rankseq.errors import few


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
@click.option("--curated", metavar="FILE", help="An OBO file to compare with. It also names labels that are its IDs.")
@options.draw("the hierarchy")
@table_options.sheet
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
    report: str | None,
    seed: int,
) -> None:
    """Arrange effects in a hierarchy.

    B descends from A when it has all of A's features. TABLE has a header, and a cell may hold a list, split by
    semicolons. Without features or genes, the words of the labels serve. The output is OBO, or by the suffix a table
    that says why each edge is there.
    """
    options.check_paths(inputs=[table, tags, curated], outputs=[output, draw, report])
    if (features and genes) or (tags and classes) or ((tags or classes) and not genes):
        raise click.UsageError("give --features, or --genes with --tags or --classes or neither")

    from rankseq.breeding.ontology import build_ontology, read_obo
    from rankseq.io.labels import lists_by
    from rankseq.io.table import read_table

    frame, reference = read_table(table, sheet), read_obo(curated) if curated else None
    given = lists_by(frame, label, genes or features, genes="column" if genes else None)
    if reference:
        names = {term.id: term.labels[0] for term in reference.terms}
        given = {names.get(key, key): items for key, items in given.items()}
    known = lists_by(frame, genes, classes, genes="key") if classes else None
    if tags:
        known = lists_by(read_table(tags), "gene", "class", genes="key")
    ontology = build_ontology(
        None if genes else given,
        genes=given if genes else None,
        classes=known,
        evidence=evidence,
        tolerance=tolerance,
        seed=seed,
    )
    ontology = replace(ontology, files=[table, tags, curated])
    ontology.write(output)
    if draw:
        ontology.draw(draw)
    write_report(ontology, report)
    if merged := [f"{term.synonyms[0]!r} is {term.labels[0]!r}" for term in ontology.terms if term.synonyms]:
        tell(f"note: merged the spellings of {len(merged):,} label(s): {few(merged)}")
    if ontology.typos:
        tell(f"note: kept apart, but perhaps typos: {few([f'{a!r} and {b!r}' for a, b in ontology.typos], 20)}")
    tell(ontology.describe())
    if reference:
        tell(ontology.compare(reference).describe())
