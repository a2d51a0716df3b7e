from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Unpack

import click

import rankseq.breeding
from rankseq.cli import options, table_options
from rankseq.cli.console import tell, write_report

if TYPE_CHECKING:
    from rankseq.breeding.training import TrainingOptions

_FOLDS = 5
_TRAIN = "rankseq effects train markers.vcf plots.csv --trait yield --environment site,year -o yield.rsm"
_PREDICT = "rankseq effects predict yield.rsm candidates.vcf --best high"
_EVALUATE = "rankseq effects evaluate proteins.faa genes.tsv --labels traits --ontology to.obo"


@click.group("effects", epilog=options.example(_TRAIN, _PREDICT, _EVALUATE))
def command() -> None:
    """Learn effects from sequences or markers.

    From FASTA it learns labels, such as drought tolerance. From genotypes it learns a measured trait, such as yield.
    """


_training_options = options.together(
    click.argument("inputs"),
    click.argument("table"),
    click.option("--trait", metavar="COLUMN", help="For genotypes: what to predict.  [default: the only trait]"),
    table_options.columns("--environment", help="For genotypes: each record's environment, such as site,year."),
    click.option("--kernel", type=click.Choice(["auto", "gblup", "rkhs"]), help="For genotypes.  [default: auto]"),
    click.option("--labels", metavar="COLUMN", help="For sequences: their labels, split by semicolons."),
    click.option("--ontology", metavar="FILE", help="For sequences: an OBO file that the labels must agree with."),
    click.option("--patterns", metavar="FILE", help="For proteins: the classes to use.  [default: built in]"),
    click.option(
        "--representation",
        "representations",
        type=click.Choice(["neighbours", "kmers", "classes", "embedding", "word2vec"]),
        multiple=True,
        help="For sequences: how to compare them.  [default: the first three]",
    ),
    table_options.id_and_block,
    table_options.missing,
    options.report,
    options.seed,
    options.threads,
)


def _check_paths(inputs: str, table: str, given: TrainingOptions, outputs: list[str | None]) -> None:
    others = [str(path) for path in (given["ontology"], given["patterns"]) if path]
    options.check_paths(inputs=[inputs, table, *others], outputs=outputs)


@command.command("train", epilog=options.example(_TRAIN, "rankseq effects train proteins.faa genes.tsv -o labels.rsm"))
@options.stored("-o", "--output", required=True, help="Where to save the model.")
@_training_options
def train(inputs: str, table: str, output: str, report: str | None, **given: Unpack[TrainingOptions]) -> None:
    """Learn a model, and save it.

    INPUTS is FASTA, or genotypes as a table, VCF, BCF, HapMap or PLINK. TABLE has their effects, and is joined by
    name. The report shows how well the model does in cross-validation.
    """
    _check_paths(inputs, table, given, [output, report])
    training = rankseq.breeding.train_effects(inputs, table, folds=_FOLDS if report else None, **given)
    training.write(output)
    write_report(training, report)
    tell(training.describe())


@command.command("evaluate", epilog=options.example(_EVALUATE))
@options.output
@click.option("--folds", default=_FOLDS, show_default=True, help="For cross-validation.")
@_training_options
def evaluate(
    inputs: str, table: str, output: str, report: str | None, folds: int, **given: Unpack[TrainingOptions]
) -> None:
    """Cross-validate, beside the trivial baseline.

    INPUTS and TABLE are as for train. Lines are left out with all their records. Sequences are left out at random,
    and with their homologues.
    """
    _check_paths(inputs, table, given, [output, report])
    evaluation = rankseq.breeding.cross_validate_effects(inputs, table, folds=folds, **given)
    evaluation.write(output)
    write_report(evaluation, report)
    tell(evaluation.describe())


@command.command("predict", epilog=options.example(_PREDICT, "rankseq effects predict labels.rsm new.faa"))
@click.argument("model")
@click.argument("inputs")
@options.output
@click.option("--best", type=click.Choice(["high", "low"]), help="For a trait: what comes first.  [default: high]")
@click.option("--environment", metavar="NAME", help="For a trait: one that the model knows.  [default: their mean]")
@click.option("--least", type=float, help="For labels: the least probability that is listed.  [default: 0.2]")
@table_options.missing
@options.report
@options.threads
def predict(
    model: str,
    inputs: str,
    output: str,
    best: Literal["high", "low"] | None,
    environment: str | None,
    least: float | None,
    missing: tuple[str, ...],
    report: str | None,
    threads: int | None,
) -> None:
    """Rank new lines, or label new sequences.

    Lines come best first, with standard errors. Labels come with the homologues and classes that support them.
    """
    options.check_paths(inputs=[model, inputs], outputs=[output, report])
    predictions = rankseq.breeding.predict_effects(
        model, inputs, best=best, environment=environment, least=least, missing=missing, threads=threads
    )
    predictions.write(output)
    write_report(predictions, report)
    tell(predictions.describe())
