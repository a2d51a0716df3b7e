from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import click

import rankseq.breeding
from rankseq import _core
from rankseq.cli import options, table_options
from rankseq.cli.console import tell, write_report
from rankseq.errors import InputError, few
from rankseq.io.names import is_workbook
from rankseq.io.results import Result

if TYPE_CHECKING:
    from rankseq.breeding.effects.model import EffectModel
    from rankseq.io.strings import Strings
    from rankseq.io.table import Table

_TRAIN = "rankseq effects train markers.vcf plots.csv --trait yield --environment site,year -o yield.rsm"
_PREDICT = "rankseq effects predict yield.rsm candidates.vcf --best high"
_EVALUATE = "rankseq effects evaluate proteins.faa genes.tsv --labels traits --ontology to.obo"


@click.group("effects", epilog=options.example(_TRAIN, _PREDICT, _EVALUATE))
def command() -> None:
    """Learn effects from sequences or markers.

    From FASTA it learns labels, such as drought tolerance. From genotypes it learns a measured trait, such as yield.
    """


_learning = options.together(
    click.argument("inputs"),
    click.argument("table"),
    click.option("--trait", metavar="COLUMN", help="For genotypes: what to predict.  [default: the only trait]"),
    table_options.columns("--environment", help="Those of each record, to be fitted in one model."),
    click.option("--kernel", type=click.Choice(["auto", "gblup", "rkhs"]), default="auto", show_default=True),
    click.option("--labels", metavar="COLUMN", help="For sequences: their labels, split by semicolons."),
    click.option("--ontology", metavar="FILE", help="An OBO file that the predictions must agree with."),
    click.option("--patterns", metavar="FILE", help="The protein classes to use.  [default: built in]"),
    click.option(
        "--representation",
        type=click.Choice(["neighbours", "kmers", "classes", "embedding", "word2vec"]),
        multiple=True,
        help="[default: the first three]",
    ),
    table_options.id_and_block,
    options.report,
    options.seed,
    options.threads,
)


@dataclass(frozen=True)
class _Lesson:
    """What `train` and `evaluate` are both told."""

    inputs: str
    table: str
    trait: str | None
    environment: list[str] | None
    kernel: Literal["auto", "gblup", "rkhs"]
    labels: str | None
    ontology: str | None
    patterns: str | None
    representation: tuple[str, ...]
    id: str | None
    block: list[str] | None
    sheet: str | None
    seed: int
    threads: int | None

    @property
    def files(self) -> list[str | None]:
        return [self.inputs, self.table, self.ontology, self.patterns]

    @cached_property
    def is_of_sequences(self) -> bool:
        for_sequences, for_markers = (
            self.labels or self.ontology or self.patterns or self.representation,
            self.trait or self.environment or self.block,
        )
        if for_sequences and for_markers:
            raise click.UsageError("these options are partly for sequences and partly for genotypes")
        if for_sequences or for_markers or is_workbook(self.inputs):
            return bool(for_sequences)
        if self.inputs == "-" or (os.path.exists(self.inputs) and not os.path.isfile(self.inputs)):
            # A look would use a pipe up, so the table must tell.
            return not any(map(self.frame.holds_numbers, self.frame.columns[1:]))
        return _core.Source(self.inputs).format != "text"

    @cached_property
    def frame(self) -> Table:
        from rankseq.io.table import read_table

        return read_table(self.table, self.sheet)

    def sequences(self) -> tuple[Strings, dict[str, list[str]], EffectModel]:
        from rankseq.breeding.effects.model import EffectModel
        from rankseq.breeding.effects.representations import REPRESENTATIONS
        from rankseq.io.labels import lists_by
        from rankseq.io.proteins import read_by_gene

        labels = lists_by(self.frame, self.id, self.labels, genes="key")
        chosen = self.representation or REPRESENTATIONS[:3]
        classifier = EffectModel(self.ontology, chosen, self.patterns, self.seed, self.threads)
        return read_by_gene(self.inputs, labels), labels, classifier

    def records(self) -> tuple[Any, Any, Any, Any]:
        from rankseq.io.genotypes import as_genotypes
        from rankseq.io.phenotypes import read_phenotypes

        table = read_phenotypes(
            self.frame, id=self.id, environment=self.environment, block=self.block, traits=self.trait
        )
        traits = list(table.select_dtypes(float))
        if len(traits) > 1:
            raise InputError(f"name one of its traits with --trait: {few(traits, 12)}", self.table)
        return as_genotypes(self.inputs), table[traits[0]], table.get("environment"), table.get("block")

    def evaluate(self, data: Any, folds: int) -> Result:
        if self.is_of_sequences:
            return rankseq.breeding.evaluate_effects(*data, folds=folds, seed=self.seed)
        return rankseq.breeding.evaluate_trait(*data, kernel=self.kernel, folds=folds, seed=self.seed)


@command.command("train", epilog=options.example(_TRAIN, "rankseq effects train proteins.faa genes.tsv -o labels.rsm"))
@options.stored("-o", "--output", required=True, help="Where to save the model.")
@_learning
def train(output: str, report: str | None, **given: Any) -> None:
    """Learn a model, and save it.

    INPUTS is FASTA, or genotypes as a table, VCF or HapMap. TABLE has their effects, and is joined by name. The
    report shows how well it does in cross-validation.
    """
    lesson = _Lesson(**given)
    options.check_paths(inputs=lesson.files, outputs=[output, report])
    data: Any = lesson.sequences() if lesson.is_of_sequences else lesson.records()
    if lesson.is_of_sequences:
        model = data[2].fit(*data[:2])
    else:
        from rankseq.breeding.traits.model import TraitModel

        model = TraitModel(lesson.kernel, lesson.seed).fit(*data)
    model.save(output)
    if report:
        write_report(lesson.evaluate(data, folds=5), report)
    tell(model.describe())


@command.command("evaluate", epilog=options.example(_EVALUATE))
@options.output
@click.option("--folds", default=5, show_default=True, help="For cross-validation.")
@_learning
def evaluate(output: str, report: str | None, folds: int, **given: Any) -> None:
    """Cross-validate, beside the trivial baseline.

    INPUTS and TABLE are as for train. Lines are left out whole. Sequences are left out at random, and with their
    homologues.
    """
    lesson = _Lesson(**given)
    options.check_paths(inputs=lesson.files, outputs=[output, report])
    result = lesson.evaluate(lesson.sequences() if lesson.is_of_sequences else lesson.records(), folds)
    write_report(result, report)
    result.write(output)
    tell(result.describe())


@command.command("predict", epilog=options.example(_PREDICT, "rankseq effects predict labels.rsm new.faa"))
@click.argument("model")
@click.argument("inputs")
@options.output
@click.option("--best", type=click.Choice(["high", "low"]), default="high", show_default=True, help="For a trait.")
@click.option("--environment", metavar="NAME", help="One that the model knows.  [default: the mean of all]")
@click.option("--least", default=0.2, show_default=True, help="For labels, the least probability that is listed.")
@options.report
@options.threads
def predict(
    model: str,
    inputs: str,
    output: str,
    best: Literal["high", "low"],
    environment: str | None,
    least: float,
    report: str | None,
    threads: int | None,
) -> None:
    """Rank new lines, or label new sequences.

    Lines come best first, with standard errors. Labels come with the neighbours and classes that speak for them.
    """
    from rankseq.breeding.traits.model import STORED, TraitModel
    from rankseq.breeding.traits.ranking import Ranking

    options.check_paths(inputs=[model, inputs], outputs=[output, report])
    result: Result
    if STORED.is_kind_of(model):
        predictor = TraitModel.load(model)
        result = Ranking(predictor.rank(inputs, best, environment), predictor.trait_, best, [model, inputs])
    else:
        from rankseq.breeding.effects.model import EffectModel
        from rankseq.breeding.effects.predictions import EffectPredictions

        result = EffectPredictions(EffectModel.load(model, threads=threads).explain(inputs, least), [model, inputs])
    result.write(output)
    write_report(result, report)
    tell(result.describe())
