"""From files to a model, its cross-validation and its predictions: for sequences and for genotypes alike."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from rankseq import _core
from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError, few
from rankseq.io.names import is_workbook, label_of
from rankseq.io.output import Destination, check_writable
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.sequences import Path, is_path
from rankseq.io.table import MissingCodes, TableLike, read_table

# Each kind of model is imported where it is used, so that a command loads only one of them.
if TYPE_CHECKING:
    from rankseq.breeding.effects import EffectEvaluation, EffectPredictions
    from rankseq.breeding.effects.model import EffectModel
    from rankseq.breeding.ontology import Ontology
    from rankseq.breeding.traits import Ranking, TraitEvaluation
    from rankseq.breeding.traits.model import TraitModel


class TrainingOptions(TypedDict, total=False):
    """The keywords that `train_effects` and `cross_validate_effects` share. The first documents them."""

    trait: str | None
    environment: str | Sequence[str] | None
    block: str | Sequence[str] | None
    kernel: Literal["auto", "gblup", "rkhs"] | None
    labels: str | None
    ontology: Ontology | Path | None
    patterns: Path | None
    representations: Sequence[str] | None
    id: str | None
    sheet: str | None
    missing: MissingCodes
    seed: int
    threads: int | None


_FOR_GENOTYPES = ("trait", "environment", "block", "kernel")
_FOR_SEQUENCES = ("labels", "ontology", "patterns", "representations")
_SEQUENCE_FORMATS = ("sequences", "genbank", "embl")


@dataclass(frozen=True, repr=False)
class Training(Result):
    """The result of `train_effects`. Its table has a trait's variances, or the weights of the representations.

    Attributes
    ----------
    model : TraitModel or EffectModel
        It has the methods of a fitted `TraitPredictor` or `EffectClassifier`, but is not a scikit-learn estimator.
    evaluation : TraitEvaluation, EffectEvaluation or None
        The cross-validation, if there was one. The report shows it.
    genotype_summary : str
        For genotypes, what was read.

    Examples
    --------
    >>> from rankseq.breeding import simulate_programme
    >>> _ = simulate_programme("crop")
    >>> training = train_effects("crop/markers.tsv", "crop/plots.tsv", trait="yield", environment="trial")
    >>> training.to_frame().columns.tolist()
    ['environment', 'markers', 'residual', 'blocks']
    """

    model: TraitModel | EffectModel
    evaluation: TraitEvaluation | EffectEvaluation | None
    genotype_summary: str = ""
    files: Sequence[object] = ()

    def describe(self) -> str:
        return f"{self.model.describe()}\n{self.genotype_summary}".strip()

    def to_columns(self) -> Columns:
        if hasattr(self.model, "weights_"):
            return columns_of_frame(self.model.weights_.rename_axis("representation").reset_index())
        return columns_of_frame(self.model.variances_.rename_axis("environment").reset_index())

    def write(self, destination: Destination) -> None:
        """Saves the model, for `predict_effects`."""
        check_writable(destination, self.files)
        self.model.save(destination)

    def page(self) -> Page:
        tables = {"The fitted model": self.to_frame()}
        if self.evaluation is None:
            return Page(
                "Model", sentence(self.model.describe()), details=self.genotype_summary.splitlines(), tables=tables
            )
        page = self.evaluation.page()
        return replace(page, details=[self.model.describe(), *page.details], tables={**page.tables, **tables})


def train_effects(
    inputs: Path, table: TableLike, *, folds: int | None = None, **options: Unpack[TrainingOptions]
) -> Training:
    """Learns a measured trait from genotypes, or labels from sequences.

    An option for the one kind of input is refused with the other.

    Parameters
    ----------
    inputs : path
        Genotypes, or sequences as FASTA.
    table : path or DataFrame
        The lines' records, or the sequences' labels. It is joined with `inputs` by name.
    folds : int, optional
        With it, the model is also cross-validated in this many folds.
    trait : str, optional
        For genotypes: the column to predict. By default, the only trait.
    environment, block : str or list of str, optional
        For genotypes: the columns that name each record's environment and its field block.
    kernel : {"auto", "gblup", "rkhs"}, optional
        For genotypes, as for `TraitPredictor`.
    labels : str, optional
        For sequences: the column of labels, split by semicolons. By default, the only other column.
    ontology, patterns, representations : optional
        For sequences, as for `EffectClassifier`.
    id : str, optional
        The column of names. By default, the first.
    sheet : str, optional
        The sheet, if `table` is a workbook.
    missing : str, number or list, optional
        Codes for a missing value, such as -999, in the table or among the genotypes.
    seed : int
        For the folds, and for the models that draw at random.
    threads : int, optional
        The most threads that read genotypes or compare sequences. By default, all that the process may use.

    Returns
    -------
    Training
        The model and its cross-validation. Its `write` saves the model.

    Examples
    --------
    >>> from rankseq.breeding import simulate_programme
    >>> _ = simulate_programme("crop")
    >>> training = train_effects("crop/markers.tsv", "crop/plots.tsv", trait="yield", environment="trial")
    >>> training.describe().partition(",")[0]
    'yield of 180 lines in 12 environments'
    """
    task = _read_task(inputs, table, options)
    evaluation = None if folds is None else task.evaluate(folds)
    return Training(task.fit(), evaluation, task.genotype_summary, [table, *task.files])


def cross_validate_effects(
    inputs: Path, table: TableLike, *, folds: int = 5, **options: Unpack[TrainingOptions]
) -> TraitEvaluation | EffectEvaluation:
    """Measures how well `train_effects` predicts lines or sequences that it has not seen.

    Parameters
    ----------
    inputs, table, **options
        As for `train_effects`.
    folds : int
        Lines are left out with all their records. Sequences are left out at random, and with their homologues.

    Returns
    -------
    TraitEvaluation or EffectEvaluation
        As `evaluate_trait` gives for genotypes, and `evaluate_effects` for sequences.

    Examples
    --------
    >>> from rankseq.breeding import simulate_programme
    >>> _ = simulate_programme("crop")
    >>> result = cross_validate_effects("crop/markers.tsv", "crop/plots.tsv", trait="yield", environment="trial")
    >>> result.r > 0.6
    True
    """
    task = _read_task(inputs, table, options)
    return replace(task.evaluate(folds), files=[table, *task.files])


def predict_effects(
    model: Path,
    inputs: Path,
    *,
    best: Literal["high", "low"] | None = None,
    environment: str | None = None,
    least: float | None = None,
    missing: MissingCodes = None,
    threads: int | None = None,
) -> Ranking | EffectPredictions:
    """Ranks new lines, or labels new sequences, with a saved model.

    Parameters
    ----------
    model : path
        A `.rsm` file, as `train_effects` or the `save` of an estimator writes it.
    inputs : path
        The candidates' genotypes, or the new sequences.
    best : {"high", "low"}, optional
        For a trait: which end comes first. By default, the high one.
    environment : str, optional
        For a trait: one of the model's environments. By default, the mean of all.
    least : float, optional
        For labels: the least probability that is listed. By default, 0.2.
    missing : str, number or list, optional
        For a trait: codes for a missing call, such as 9.
    threads : int, optional
        The most threads that read genotypes or compare sequences. By default, all that the process may use.

    Returns
    -------
    Ranking or EffectPredictions
        The lines with their predicted values and standard errors, or the sequences with their likely labels.

    Examples
    --------
    >>> from rankseq.breeding import simulate_programme
    >>> _ = simulate_programme("crop")
    >>> train_effects("crop/markers.tsv", "crop/plots.tsv", trait="yield", environment="trial").write("yield.rsm")
    >>> predict_effects("yield.rsm", "crop/candidates.tsv").to_frame().columns.tolist()
    ['id', 'predicted', 'standard_error', 'rank']
    """
    from rankseq.breeding.traits.model import STORED, TraitModel
    from rankseq.breeding.traits.ranking import Ranking
    from rankseq.io.genotypes import as_genotypes

    if STORED.is_kind_of(model):
        if least is not None:
            raise UsageError(f"least is for labels, and {label_of(model)} predicts a measured trait")
        predictor = TraitModel.load(model)
        genotypes = predictor.read_candidates(as_genotypes(inputs, missing=missing, threads=threads))
        best = best or "high"
        ranked = predictor.rank(genotypes, best, environment)
        return Ranking(ranked, predictor.trait_, best, genotypes.describe(), [model, *genotypes.files])

    from rankseq.breeding.effects.model import MIN_LISTED_PROBABILITY, EffectModel
    from rankseq.breeding.effects.predictions import EffectPredictions

    classifier = EffectModel.load(model, threads=threads)
    for name, value in (("best", best), ("environment", environment), ("missing", missing)):
        if value not in (None, ()):
            raise UsageError(f"{name} is for a trait, and {label_of(model)} predicts labels")
    table = classifier.explain(inputs, MIN_LISTED_PROBABILITY if least is None else least)
    return EffectPredictions(table, [model, inputs])


class _TraitTask:
    """Genotypes and the records of one trait."""

    def __init__(self, inputs: Path, table: TableLike, options: TrainingOptions) -> None:
        from rankseq.io.genotypes import as_genotypes
        from rankseq.io.phenotypes import read_phenotypes

        genotypes = as_genotypes(inputs, missing=options.get("missing"), threads=options.get("threads"))
        records = read_phenotypes(
            table,
            id=options.get("id"),
            environment=options.get("environment"),
            block=options.get("block"),
            traits=options.get("trait"),
            sheet=options.get("sheet"),
            missing=options.get("missing"),
            lines=set(genotypes.lines or ()),
        )
        traits = list(records.select_dtypes(float))
        if len(traits) > 1:
            label = label_of(table) if is_path(table) else getattr(table, "label", "the phenotypes")
            raise InputError(f"name one of its traits with --trait: {few(traits, 12)}", label)
        genotypes = genotypes.upright(lines=set(records.index))
        self.data = (genotypes, records[traits[0]], records.get("environment"), records.get("block"))
        self.kernel = options.get("kernel") or "auto"
        self.seed = options.get("seed", 0)
        self.genotype_summary = genotypes.describe()
        self.files = list(genotypes.files)

    def fit(self) -> TraitModel:
        from rankseq.breeding.traits.model import TraitModel

        return TraitModel(self.kernel, self.seed).fit(*self.data)

    def evaluate(self, folds: int) -> TraitEvaluation:
        from rankseq.breeding.traits.evaluation import evaluate_trait

        return evaluate_trait(*self.data, kernel=self.kernel, folds=folds, seed=self.seed)


class _LabelTask:
    """Sequences and their labels."""

    def __init__(self, inputs: Path, table: TableLike, options: TrainingOptions) -> None:
        from rankseq.breeding.effects.labels import training_set
        from rankseq.breeding.effects.model import EffectModel
        from rankseq.breeding.effects.representations import DEFAULT_REPRESENTATIONS
        from rankseq.io.labels import lists_by
        from rankseq.io.proteins import iter_proteins, key_by_gene

        sequences = list(iter_proteins(inputs, dna_too=True))
        names = {name for sequence in sequences for name in (sequence.name, sequence.gene)}
        rows = read_table(table, options.get("sheet"), "the labels", missing=options.get("missing"), known=names)
        labels = lists_by(rows, options.get("id"), options.get("labels"), genes="key", known=names)
        strings = key_by_gene(sequences, inputs, labels)
        self.data = training_set(strings, labels, options.get("ontology"), are_checked=True)
        self.genotype_summary = ""
        self.files = [inputs, options.get("ontology"), options.get("patterns")]
        self.seed = options.get("seed", 0)
        self.model = EffectModel(
            options.get("ontology"),
            options.get("representations") or DEFAULT_REPRESENTATIONS,
            options.get("patterns"),
            self.seed,
            options.get("threads"),
        )

    def fit(self) -> EffectModel:
        return self.model.fit_labelled(self.data)

    def evaluate(self, folds: int) -> EffectEvaluation:
        from rankseq.breeding.effects.evaluation import evaluate_labelled

        return evaluate_labelled(self.data, self.model, folds, self.seed)


def _read_task(inputs: Path, table: TableLike, options: TrainingOptions) -> _TraitTask | _LabelTask:
    if unknown := sorted(options.keys() - TrainingOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    for_genotypes = [name for name in _FOR_GENOTYPES if options.get(name)]
    for_sequences = [name for name in _FOR_SEQUENCES if options.get(name)]
    if for_genotypes and for_sequences:
        raise UsageError(f"{for_genotypes[0]} is for genotypes and {for_sequences[0]} is for sequences. Give only one")
    is_file = os.path.isfile(inputs) and inputs != "-"
    holds_sequences = is_file and not is_workbook(inputs) and _core.Source(inputs).format in _SEQUENCE_FORMATS
    if for_genotypes and holds_sequences:
        raise UsageError(f"{for_genotypes[0]} is for genotypes, and {label_of(inputs)} holds sequences")
    is_pipe = not is_file and (inputs == "-" or os.path.exists(inputs))
    if is_pipe and not for_genotypes and not for_sequences:
        # A look at a pipe would use it up, so the table decides.
        table = read_table(table, options.get("sheet"), missing=options.get("missing"))
        holds_sequences = not any(map(table.holds_numbers, table.columns[1:]))
    return (_LabelTask if for_sequences or holds_sequences else _TraitTask)(inputs, table, options)
