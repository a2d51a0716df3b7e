"""The model that predicts labels from sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeAlias

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Booleans, Floats, Values
from rankseq.breeding.effects import stacking
from rankseq.breeding.effects.labels import (
    LabelledSequences,
    LabelsLike,
    check_labels,
    is_matrix,
    join_labels,
    match_labels,
    propagate_up,
    read_sequences,
    training_set,
)
from rankseq.breeding.effects.representations import DEFAULT_REPRESENTATIONS, REPRESENTATIONS, Representations
from rankseq.breeding.ontology.hierarchy import Ontology
from rankseq.errors import InputError, UsageError, require_fitted
from rankseq.io.output import Destination
from rankseq.io.sequences import Path, is_dna
from rankseq.io.stored import StoredKind
from rankseq.io.strings import Strings, StringsLike
from rankseq.segment.proteins.patterns import CATALOGUE, Pattern, PatternsLike, compile_patterns
from rankseq.settings import RandomStateLike, seed_of

#: The bit scores of some queries with some training sequences.
BitScorer: TypeAlias = Callable[[list[str], list[str]], Floats]

STORED = StoredKind(b"EFFECTML", 1, "a rankseq model of effects")
#: By default, `explain` lists the labels with at least this probability.
MIN_LISTED_PROBABILITY = 0.2

#: Sequences are predicted in batches, since each needs a row of every kernel.
_BATCH_SIZE = 1000
#: A shorter protein can look like DNA.
_MIN_LETTERS_FOR_ALPHABET = 60
#: `explain` lists this many homologues, and the classes whose members have a label this many times as often as usual.
_LISTED_HOMOLOGUES = 3
_MIN_ENRICHMENT = 1.5
#: `describe` names the representations with a larger weight.
_MIN_NAMED_WEIGHT = 0.05


class EffectModel:
    """The model behind `EffectClassifier`, without scikit-learn, so that commands start quickly."""

    def __init__(
        self,
        ontology: Ontology | Path | None = None,
        representations: Sequence[str] = DEFAULT_REPRESENTATIONS,
        patterns: PatternsLike | None = None,
        random_state: RandomStateLike = 0,
        threads: int | None = None,
    ) -> None:
        self.ontology = ontology
        self.representations = representations
        self.patterns = patterns
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: StringsLike, y: LabelsLike) -> Self:
        """Learns the labels of the sequences.

        Parameters
        ----------
        X : path, mapping or sequence of str
            Proteins or DNA. A `str` on its own is the path of FASTA.
        y : sequence, mapping or matrix
            Each sequence's label or labels, or a column of 0 and 1 for each label. If `X` and `y` both have names,
            they are joined by name.

        Returns
        -------
        self
        """
        return self.fit_labelled(training_set(X, y, self.ontology))

    def fit_labelled(self, data: LabelledSequences, scorer: BitScorer | None = None) -> Self:
        """As `fit`. Cross-validation passes a `scorer`, so that its folds share one search for homologues."""
        names = [self.representations] if isinstance(self.representations, str) else list(self.representations)
        if not names or not set(names) <= set(REPRESENTATIONS):
            raise UsageError(f"the representations must be some of {', '.join(REPRESENTATIONS)}")
        sequences = data.strings.to_list()
        if self.patterns is not None and is_dna(sequences):
            raise UsageError("patterns describe proteins, and these sequences are DNA")
        patterns = compile_patterns(CATALOGUE if self.patterns is None else self.patterns)[0]
        names = list(dict.fromkeys(names))
        self.representations_ = Representations.fit(
            sequences, patterns, names, seed_of(self.random_state), self.threads
        )
        self.classes_ = numpy.array(list(data.labels.columns))
        self.training_labels_: Booleans = data.labels.to_numpy(bool)
        self.ancestors_ = data.ancestors
        self.is_single_label_ = data.is_single_label
        has_names = data.strings.names() != sequences
        self.training_names_ = data.strings.names() if has_names else [str(at + 1) for at in range(len(sequences))]

        bit_scores = self._bit_scores(sequences, scorer)
        family_of = stacking.families(bit_scores)
        centred = self.training_labels_ - self._frequencies
        without_self = bit_scores * ~numpy.eye(len(sequences), dtype=bool)
        without_family = bit_scores * (family_of != family_of[:, None])
        left_out = numpy.vstack([without_self, without_family])
        shifts = [stacking.homologue_votes(left_out, centred) * ("neighbours" in names)]
        self.duals_: dict[str, Floats] = {}
        for name in names:
            kernel = self.representations_.kernel(name, sequences, bit_scores, self.threads)
            self.duals_[name], shift = stacking.kernel_ridge(kernel, centred, family_of)
            shifts.append(shift)
        terms = stacking.split_by_homology(shifts, left_out)
        self.coefficients_ = stacking.fit_weights(terms, numpy.vstack([centred, centred]))
        return self

    def _bit_scores(self, sequences: list[str], scorer: BitScorer | None = None) -> Floats:
        if scorer:
            return scorer(sequences, self.representations_.sequences)
        return self.representations_.bit_scores(sequences, self.threads)

    @property
    def _frequencies(self) -> Floats:
        """With half a pseudocount, so that none is 0 or 1."""
        frequencies: Floats = (self.training_labels_.sum(axis=0) + 0.5) / (len(self.training_labels_) + 1)
        return frequencies

    @property
    def weights_(self) -> pandas.DataFrame:
        """Each representation's weight, for sequences with homologues among the training sequences and without."""
        rows = ["neighbours", *self.duals_]
        table = pandas.DataFrame(self.coefficients_.reshape(-1, 2), rows, ["with homologues", "without"])
        return table.groupby(level=0).sum().loc[list(self.duals_)]

    def _read(self, X: StringsLike) -> Strings:
        require_fitted(self, "classes_")
        strings = read_sequences(X).fold()
        expects_dna = self.representations_.is_dna
        if strings.texts.letter_count() > _MIN_LETTERS_FOR_ALPHABET and is_dna(strings.to_list()) != expects_dna:
            raise InputError(
                f"the model is of {'DNA' if expects_dna else 'proteins'}, and these are not", strings.label
            )
        return strings

    def predict_batches(self, sequences: list[str], scorer: BitScorer | None = None) -> Iterator[tuple[Floats, Floats]]:
        """For each batch, the probabilities of the labels and the bit scores with the training sequences."""
        centred = self.training_labels_ - self._frequencies
        for start in range(0, len(sequences), _BATCH_SIZE):
            batch = sequences[start : start + _BATCH_SIZE]
            bit_scores = self._bit_scores(batch, scorer)
            shifts = [stacking.homologue_votes(bit_scores, centred)]
            for name, duals in self.duals_.items():
                shifts.append(self.representations_.kernel(name, batch, bit_scores, self.threads) @ duals)
            total = numpy.tensordot(self.coefficients_, stacking.split_by_homology(shifts, bit_scores), 1)
            probabilities = propagate_up(stacking.to_probabilities(self._frequencies, total), self.ancestors_)
            if self.is_single_label_:
                probabilities /= probabilities.sum(axis=1, keepdims=True)
            yield probabilities, bit_scores

    def predict_proba(self, X: StringsLike) -> Floats:
        """The probabilities, with a row for each sequence and a column for each of `classes_`."""
        batches = [probabilities for probabilities, _ in self.predict_batches(self._read(X).to_list())]
        return numpy.vstack(batches) if batches else numpy.zeros((0, len(self.classes_)))

    def predict(self, X: StringsLike) -> Values:
        """1 for each label that is likelier than not. If `y` had one label for each sequence, the likeliest label."""
        probabilities = self.predict_proba(X)
        if self.is_single_label_:
            likeliest: Values = self.classes_[probabilities.argmax(axis=1)]
            return likeliest
        return (probabilities >= 0.5).astype(int)

    def score(self, X: StringsLike, y: LabelsLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the sequences whose labels are all predicted rightly.

        `X` and `y` are joined as in `fit`. `sample_weight` has a weight for each sequence of `X`.
        """
        y = check_labels(y)
        data = join_labels(X, y)
        predicted = self.predict(data.strings)
        called = predicted[:, None] == self.classes_ if self.is_single_label_ else predicted.astype(bool)
        given = data.labels.to_numpy(bool)
        if is_matrix(y) and not isinstance(y, pandas.DataFrame):
            if given.shape != called.shape:
                raise InputError(f"y has {given.shape[1]:,} columns, and the model has {len(self.classes_):,} labels")
            same_label = numpy.eye(len(self.classes_), dtype=bool)
        else:
            same_label = match_labels(list(data.labels.columns), self.classes_.tolist())
        has_unknown_label = given[:, ~same_label.any(axis=1)].any(axis=1)
        right = (called == propagate_up(given @ same_label, self.ancestors_)).all(axis=1) & ~has_unknown_label
        weights = None if sample_weight is None else numpy.asarray(sample_weight, float)[data.positions]
        return float(numpy.average(right, weights=weights))

    def explain(self, X: StringsLike, least: float = MIN_LISTED_PROBABILITY) -> pandas.DataFrame:
        """The likely labels of each sequence, with the evidence.

        Parameters
        ----------
        X : path, mapping or sequence of str
            As for `fit`.
        least : float
            Labels with at least this probability are listed. A sequence's likeliest label always is.

        Returns
        -------
        DataFrame
            `sequence`, `label` and `probability`; the label's `frequency` in training; `neighbours`, the closest
            homologues that have it; and `classes`, the sequence's protein classes that are enriched for it.
        """
        if not 0 <= least <= 1:
            raise UsageError(f"the least probability must be from 0 to 1, not {least}")
        strings = self._read(X)
        sequences = strings.to_list()
        frequencies = self._frequencies
        enriched = self._enriched_labels()
        classes = self.representations_.protein_classes(sequences, self.threads)
        predictions = (row for batch in self.predict_batches(sequences) for row in zip(*batch, strict=True))
        rows = []
        for name, own_classes, (probabilities, bit_scores) in zip(strings.names(), classes, predictions, strict=True):
            homologues = (-bit_scores).argsort(kind="stable")[: (bit_scores > 0).sum()]
            for column in (-probabilities).argsort(kind="stable")[: max((probabilities >= least).sum(), 1)]:
                with_label = homologues[self.training_labels_[homologues, column]][:_LISTED_HOMOLOGUES]
                neighbours = " ".join(self.training_names_[at] for at in with_label)
                evidence = " ".join(each for each in sorted(own_classes & enriched.keys()) if enriched[each][column])
                label = self.classes_[column].item()
                rows.append((name, label, probabilities[column], frequencies[column], neighbours, evidence))
        return pandas.DataFrame(
            rows, columns=["sequence", "label", "probability", "frequency", "neighbours", "classes"]
        )

    def _enriched_labels(self) -> dict[str, Booleans]:
        """For each protein class, which labels its training sequences have much more often than usual."""
        classes = self.representations_.protein_classes(self.representations_.sequences, self.threads)
        bar = _MIN_ENRICHMENT * self._frequencies
        return {
            name: self.training_labels_[[name in own for own in classes]].mean(axis=0) > bar
            for name in set().union(*classes)
        }

    def describe(self) -> str:
        """The summary that `rankseq effects train` prints."""
        require_fitted(self, "classes_")
        useful = self.weights_.index[self.weights_.max(axis=1) > _MIN_NAMED_WEIGHT]
        source = ", ".join(useful) or "their frequencies alone"
        return f"{len(self.classes_):,} labels of {len(self.training_names_):,} sequences, learned from {source}"

    def save(self, destination: Destination) -> None:
        """Writes the model, with its training sequences, as `.rsm`."""
        require_fitted(self, "classes_")
        settings = {
            "used_": list(self.duals_),
            "ancestors_": self.ancestors_,
            "single_": self.is_single_label_,
            "names_": self.training_names_,
            "space": {name: value for name, value in vars(self.representations_).items() if name != "arrays"},
            "classes": self.classes_.tolist(),
        }
        arrays = {
            **{f"duals {name}": duals for name, duals in self.duals_.items()},
            **self.representations_.arrays,
            "truth": self.training_labels_,
            "coefficients": self.coefficients_,
        }
        STORED.save(destination, settings, arrays)

    @classmethod
    def load(cls, path: Path, *, threads: int | None = None) -> Self:
        """Reads a model that `save` or `rankseq effects train` wrote."""
        settings, arrays = STORED.load(path)
        learned = settings["space"]
        patterns = [Pattern(*fields) for fields in learned["patterns"]]
        model = cls(
            representations=settings["used_"], patterns=None if learned["is_dna"] else patterns, threads=threads
        )
        model.classes_ = numpy.array(settings["classes"])
        model.ancestors_ = settings["ancestors_"]
        model.is_single_label_ = settings["single_"]
        model.training_names_ = settings["names_"]
        model.training_labels_ = arrays.pop("truth")
        model.coefficients_ = arrays.pop("coefficients")
        model.duals_ = {name: arrays.pop(f"duals {name}") for name in settings["used_"]}
        model.representations_ = Representations(**learned | {"patterns": patterns, "arrays": arrays})
        return model
