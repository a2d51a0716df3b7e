"""From sequences to labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.breeding.effects import stacking
from rankseq.breeding.effects.labels import labelled
from rankseq.breeding.effects.representations import REPRESENTATIONS, Space
from rankseq.breeding.ontology import Ontology
from rankseq.errors import InputError, UsageError, require_fitted
from rankseq.io.output import Destination
from rankseq.io.sequences import Path, is_dna
from rankseq.io.stored import StoredKind
from rankseq.io.strings import Strings, StringsLike, read_strings
from rankseq.segment.patterns import CATALOGUE, Pattern, PatternsLike, compile_patterns

STORED = StoredKind(b"EFFECTML", 1, "a rankseq model of effects")
_AT_ONCE = 1000


class EffectModel:
    """All that `EffectClassifier` does. That has the parameters."""

    def __init__(
        self,
        ontology: Ontology | Path | None = None,
        representations: Sequence[str] = REPRESENTATIONS[:3],
        patterns: PatternsLike | None = None,
        random_state: int = 0,
        threads: int | None = None,
    ) -> None:
        self.ontology = ontology
        self.representations = representations
        self.patterns = patterns
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: StringsLike, y: Any) -> Self:
        """`X` is sequences, or the path of FASTA. `y` has each one's labels, or a column of 0 and 1 for each label.

        If both have names, they are joined by those.
        """
        self.used_ = [self.representations] if isinstance(self.representations, str) else list(self.representations)
        if not self.used_ or not set(self.used_) <= set(REPRESENTATIONS):
            raise UsageError(f"the representations must be some of {', '.join(REPRESENTATIONS)}")
        strings, table, self.ancestors_ = labelled(X, y, self.ontology)
        rows = y.values() if isinstance(y, Mapping) else y
        self.single_ = (
            not self.ontology
            and getattr(y, "ndim", 1) == 1
            and all(isinstance(own, str | int | numpy.integer) for own in rows)
        )
        self.classes_, self.truth_ = numpy.array(list(table.columns)), table.to_numpy(bool)
        self.names_ = (
            strings.names() if strings.names() != strings.to_list() else [str(at + 1) for at in range(len(strings))]
        )
        patterns = compile_patterns(CATALOGUE if self.patterns is None else self.patterns)[0]
        self.space_ = Space.learn(strings.to_list(), patterns, self.used_, self.random_state, self.threads)
        bits = self._bits(self.space_.sequences)
        groups, centred = stacking.families(bits), self.truth_ - self._frequencies
        left_out = [bits * ~numpy.eye(len(bits), dtype=bool), bits * (groups != groups[:, None])]
        self.duals_, shifts = dict[str, Array](), [numpy.vstack([stacking.votes(each, centred) for each in left_out])]
        for name in self.used_:
            kernel = self.space_.kernel(name, self.space_.sequences, bits, self.threads)
            self.duals_[name], own = stacking.ridge(kernel, centred, groups)
            shifts.append(own.reshape(-1, own.shape[2]))
        shifts[0] *= "neighbours" in self.used_
        self.coefficients_ = stacking.fit_weights(
            stacking.terms(shifts, numpy.vstack(left_out)), numpy.vstack([centred] * 2)
        )
        return self

    def _bits(self, sequences: list[str]) -> Array:
        return self.space_.bits(sequences, self.threads)

    @property
    def _frequencies(self) -> Array:
        return (self.truth_.sum(axis=0) + 0.5) / (len(self.truth_) + 1)

    @property
    def weights_(self) -> pandas.DataFrame:
        pairs = self.coefficients_.reshape(-1, 2)
        table = pandas.DataFrame(pairs, ["neighbours", *self.used_], ["with homologues", "without"])
        return table.groupby(level=0).sum().loc[self.used_]

    def _read(self, X: StringsLike) -> Strings:
        require_fitted(self, "classes_")
        strings = read_strings(X, "the sequences").fold()
        if (
            strings.texts.letter_count() > 60
            and is_dna(strings.take(range(min(len(strings), 200))).to_list()) != self.space_.is_dna
        ):
            raise InputError(
                f"the model is of {'DNA' if self.space_.is_dna else 'proteins'}, and these are not", strings.label
            )
        return strings

    def _judge(self, sequences: list[str]) -> tuple[Array, Array]:
        """The probabilities, and the bits with each training sequence."""
        bits = self._bits(sequences)
        shifts = [stacking.votes(bits, self.truth_ - self._frequencies)]
        shifts += [self.space_.kernel(name, sequences, bits, self.threads) @ self.duals_[name] for name in self.used_]
        chances = stacking.chances(
            self._frequencies, numpy.tensordot(self.coefficients_, stacking.terms(shifts, bits), 1)
        )
        consistent = chances.copy()
        for label, ancestors in enumerate(self.ancestors_):
            consistent[:, ancestors] = numpy.maximum(consistent[:, ancestors], chances[:, [label]])
        return consistent / consistent.sum(axis=1, keepdims=True) if self.single_ else consistent, bits

    def predict_proba(self, X: StringsLike) -> Array:
        """A column for each of `classes_`."""
        sequences = self._read(X).to_list()
        parts = [self._judge(sequences[at : at + _AT_ONCE])[0] for at in range(0, len(sequences), _AT_ONCE)]
        return numpy.vstack([numpy.zeros((0, len(self.classes_))), *parts])

    def predict(self, X: StringsLike) -> Array:
        """1 for each label that is likelier than not. If `y` had just one label for each sequence, the likeliest."""
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)] if self.single_ else (chances >= 0.5).astype(int)

    def explain(self, X: StringsLike, least: float = 0.2) -> pandas.DataFrame:
        """For each sequence, its likeliest label and all of at least this probability, with what speaks for each: the
        closest homologues that have the label, and its own classes that make the label likelier."""
        strings, rows = self._read(X), []
        frequencies = self._frequencies
        names, sequences = strings.names(), strings.to_list()
        holders = self.space_.classes(self.space_.sequences, self.threads)
        rates = {name: self.truth_[[name in own for own in holders]].mean(axis=0) for name in set().union(*holders)}
        for start in range(0, len(names), _AT_ONCE):
            part = sequences[start : start + _AT_ONCE]
            for name, chances, bits, classes in zip(
                names[start:], *self._judge(part), self.space_.classes(part, self.threads), strict=False
            ):
                closest = (-bits).argsort(kind="stable")[: (bits > 0).sum()]
                for label in (-chances).argsort(kind="stable")[: max((chances >= least).sum(), 1)]:
                    neighbours = " ".join(self.names_[at] for at in closest[self.truth_[closest, label]][:3])
                    telling = " ".join(
                        each for each in sorted(classes & rates.keys()) if rates[each][label] > 1.5 * frequencies[label]
                    )
                    rows.append(
                        (
                            name,
                            self.classes_[label].item(),
                            chances[label],
                            frequencies[label],
                            neighbours,
                            telling,
                        )
                    )
        return pandas.DataFrame(
            rows, columns=["sequence", "label", "probability", "frequency", "neighbours", "classes"]
        )

    def describe(self) -> str:
        helpful = self.weights_.index[self.weights_.max(axis=1) > 0.05]
        return (
            f"{len(self.classes_):,} labels of {len(self.names_):,} sequences, learned from "
            f"{', '.join(helpful) or 'their frequencies alone'}"
        )

    def save(self, destination: Destination) -> None:
        require_fitted(self, "classes_")
        space = {name: value for name, value in vars(self.space_).items() if name != "arrays"}
        settings = {name: getattr(self, name) for name in _SETTINGS} | {
            "space": space,
            "classes": self.classes_.tolist(),
        }
        arrays = {f"duals {name}": duals for name, duals in self.duals_.items()} | self.space_.arrays
        STORED.save(destination, settings, arrays | {"truth": self.truth_, "coefficients": self.coefficients_})

    @classmethod
    def load(cls, path: Path, *, threads: int | None = None) -> Self:
        settings, arrays = STORED.load(path)
        patterns = [Pattern(*fields) for fields in settings["space"]["patterns"]]
        model = cls(representations=settings["used_"], patterns=patterns, threads=threads)
        model.__dict__.update({name: settings[name] for name in _SETTINGS}, classes_=numpy.array(settings["classes"]))
        model.truth_, model.coefficients_ = arrays.pop("truth"), arrays.pop("coefficients")
        model.duals_ = {name: arrays.pop(f"duals {name}") for name in model.used_}
        model.space_ = Space(**settings["space"] | {"patterns": patterns, "arrays": arrays})
        return model


_SETTINGS = ("used_", "ancestors_", "single_", "names_")
