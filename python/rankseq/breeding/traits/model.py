"""The model that predicts a measured trait from markers."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, Self, TypeAlias, get_args, overload

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Floats, Indices, Reals
from rankseq.breeding.traits.joint import JointFit, fit_joint
from rankseq.breeding.traits.kinship import Kinship, Panel, variance_between_lines
from rankseq.breeding.traits.records import (
    MIN_LINES,
    Records,
    genotypes_for,
    match_records,
    note_confounding,
    row_names,
    trait_name,
)
from rankseq.breeding.traits.single import SingleFit, fit_single
from rankseq.errors import InputError, UsageError, few, require_fitted
from rankseq.io.genotypes import Genotypes, GenotypesLike, as_genotypes
from rankseq.io.output import Destination
from rankseq.io.sequences import Path
from rankseq.io.stored import StoredKind
from rankseq.io.table.names import folded
from rankseq.settings import RandomStateLike, seed_of
from rankseq.variants import stored

KernelName: TypeAlias = Literal["auto", "gblup", "rkhs", "precomputed"]

STORED = StoredKind(b"TRAITMDL", 2, "a rankseq model of a trait")
#: The Gaussian kernel is nearly linear, and loses little where GBLUP is right. So GBLUP is chosen only if its log
#: likelihood is higher by this much.
_GBLUP_HANDICAP = 1.0
#: Heritability is estimated from at most this many lines, unless GBLUP has been fitted anyway.
_MAX_HERITABILITY_LINES = 2000
#: Two rows of a precomputed kernel that differ by less are of one line.
_SAME_KERNEL_ROW = 1e-6
#: A new line's kernel with itself is taken to pass its largest with a training line by at least this.
_MIN_SELF_MARGIN = 1e-2


class TraitModel:
    """The model behind `TraitPredictor`, without scikit-learn, so that commands start quickly."""

    def __init__(self, kernel: KernelName = "auto", random_state: RandomStateLike = 0) -> None:
        self.kernel = kernel
        self.random_state = random_state

    def fit(
        self, X: GenotypesLike, y: ArrayLike, environments: ArrayLike | None = None, blocks: ArrayLike | None = None
    ) -> Self:
        """Estimates the variances and the lines' genetic values.

        Parameters
        ----------
        X : path, Genotypes, DataFrame or array
            Lines by markers, or the path of genotypes.
        y : Series, DataFrame or array
            The records, with NaN where one is missing. If `X` and `y` both have names, they are joined by name, and a
            line may have any number of records. Several columns are fitted as separate traits, at little extra cost.
        environments, blocks : array-like, optional
            Those of each record. The environments may be the `labels` of `find_actuators`.

        Returns
        -------
        self
        """
        if self.kernel not in get_args(KernelName):
            raise UsageError(f"the kernel is auto, gblup, rkhs or precomputed, not {self.kernel!r}")
        X = self._validate(X, fitted=False)
        if self.kernel == "precomputed":
            matrix = _as_floats(X)
            if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not numpy.isfinite(matrix.sum()):
                raise UsageError("a precomputed kernel must be a square matrix without NaN or inf")
            records = Records.join(row_names(X), len(matrix), y, environments, blocks)
            self.panel_: Panel | None = None
            kinship = Kinship(matrix, matrix.diagonal(), matrix.diagonal())
        else:
            genotypes = genotypes_for(X, y)
            records = Records.join(genotypes.lines, len(genotypes), y, environments, blocks)
            training_lines, positions = _distinct_lines(genotypes, records.lines)
            records = replace(records, lines=positions)
            self.panel_ = Panel.of(genotypes.of_lines(training_lines))
            kinship = self.panel_.kinship()
        self.fit_kinship(kinship, records)
        self.trait_ = trait_name(y) or "trait"
        self.is_1d_ = numpy.asarray(y).ndim == 1
        return self

    def _validate(self, X: GenotypesLike, fitted: bool) -> GenotypesLike:
        """`TraitPredictor` adds scikit-learn's checks of arrays here."""
        return X

    def fit_kinship(self, kinship: Kinship, records: Records) -> Self:
        """The part of `fit` that needs no genotypes, so that the folds of a cross-validation can share one kinship."""
        seed = seed_of(self.random_state)
        line_count = len(kinship.matrix)
        has_replicates = len(set(records.lines.tolist())) < len(records.lines)
        if records.environments is None and records.blocks is None and not has_replicates:
            by_line = numpy.full((line_count, records.values.shape[1]), numpy.nan)
            by_line[records.lines] = records.values
            fits = {name: fit_single(kinship.kernel(_bandwidth(name, kinship))[0], by_line) for name in self._choices}
            self._use_kernel(_likeliest(fits), kinship)
            self.environments_: list[str] = []
            self.solution_: SingleFit | JointFit = fits[self.kernel_]
            self.heritabilities_ = _heritabilities(
                kinship.matrix, by_line, fits.get("gblup") or fits.get("precomputed")
            )
            return self

        if records.values.shape[1] > 1:
            raise UsageError("with environments, blocks or replicates, fit one trait at a time")
        self.environments_, environments, blocks = records.design()
        values = records.values[:, 0]
        if self.kernel == "auto":
            by_line = _mean_scores(values, records.lines, environments, line_count)
            fits = {name: fit_single(kinship.kernel(_bandwidth(name, kinship))[0], by_line) for name in self._choices}
            self._use_kernel(_likeliest(fits), kinship)
        else:
            self._use_kernel(self.kernel, kinship)
        if blocks is not None:
            note_confounding(kinship.matrix, records.lines, environments, blocks)
        self.solution_, block_effects = fit_joint(
            self.training_kernel_, records.lines, environments, blocks, values, seed
        )
        means = pandas.Series(values - block_effects).groupby([records.lines, environments]).mean().unstack()
        self.heritabilities_ = _heritabilities(kinship.matrix, means.reindex(range(line_count)).to_numpy(), None)
        return self

    @property
    def _choices(self) -> tuple[str, ...]:
        return ("gblup", "rkhs") if self.kernel == "auto" else (self.kernel,)

    def _use_kernel(self, name: str, kinship: Kinship) -> None:
        self.kernel_ = name
        self.bandwidth_ = _bandwidth(name, kinship)
        self.training_kernel_ = kinship.kernel(self.bandwidth_)[0]

    @property
    def n_features_in_(self) -> int:
        """The number of markers, or for a precomputed kernel, of training lines."""
        return len(self.panel_.means if self.panel_ else self.training_kernel_)

    @property
    def variances_(self) -> pandas.DataFrame:
        """The variance components, with a row for each environment or for each column of `y`."""
        solution = self.solution_
        scale = variance_between_lines(self.training_kernel_)
        if isinstance(solution, SingleFit):
            return pandas.DataFrame({"markers": solution.genetic * scale, "residual": solution.residual})
        components = {
            "markers": solution.genetic.diagonal() * scale,
            "residual": solution.unexplained.diagonal() + solution.residual,
            "blocks": solution.block,
        }
        return pandas.DataFrame(components, self.environments_)

    @property
    def heritability_(self) -> float | pandas.Series[float]:
        """The genomic heritability: one number, or one for each environment or for each column of `y`."""
        if len(self.heritabilities_) == 1:
            return self.heritabilities_[0]
        return pandas.Series(self.heritabilities_, self.environments_ or None, name="heritability")

    @overload
    def predict(
        self, X: GenotypesLike, environments: ArrayLike | None = None, return_std: Literal[False] = False
    ) -> Floats: ...

    @overload
    def predict(
        self, X: GenotypesLike, environments: ArrayLike | None = None, *, return_std: Literal[True]
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: GenotypesLike, environments: ArrayLike | None = None, return_std: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Predicts the trait of each line.

        Parameters
        ----------
        X : path, Genotypes, DataFrame or array
            As for `fit`. A precomputed kernel has a column for each training line.
        environments : str or array-like, optional
            One of the model's environments, or one for each line. By default, the mean of all.
        return_std : bool
            Whether to return the standard errors too.

        Returns
        -------
        ndarray, or a pair of them
            A value for each line, or a row if `y` had columns.
        """
        kinship = self._kinship_with(X)[0]
        columns = 0 if self.is_1d_ else slice(None)
        predicted = self.predict_kinship(kinship, environments)[:, columns]
        return (predicted, self._standard_errors(kinship, environments)[:, columns]) if return_std else predicted

    def read_candidates(self, X: GenotypesLike) -> Genotypes:
        """The genotypes with their lines as rows. The model's markers show if a table was given transposed."""
        return as_genotypes(X).upright(markers=set(self.panel_.genotypes.markers.ids) if self.panel_ else ())

    def _kinship_with(self, X: GenotypesLike) -> tuple[Kinship, list[str] | None]:
        """Also the names of the lines."""
        require_fitted(self, "solution_")
        X = self._validate(X, fitted=True)
        if self.panel_:
            genotypes = self.read_candidates(X)
            return self.panel_.kinship_with(genotypes), genotypes.lines
        cross = _as_floats(X)
        training = self.training_kernel_
        if cross.shape[1:] != training.shape[1:]:
            raise UsageError(f"the kernel must have a column for each of the {len(training):,} training lines")
        # A line's kernel with itself is not given. It is that of an identical training line, or else the usual one.
        nearest = (cross / training.diagonal() ** 0.5).argmax(axis=1)
        is_duplicate = abs(cross - training[nearest]).max(axis=1) < _SAME_KERNEL_ROW
        usual = numpy.maximum(training.diagonal().mean(), cross.max(axis=1) + _MIN_SELF_MARGIN)
        diagonal = numpy.where(is_duplicate, training.diagonal()[nearest], usual)
        return Kinship(cross, diagonal, training.diagonal()), row_names(X)

    def predict_kinship(self, kinship: Kinship, environments: ArrayLike | None) -> Floats:
        """Lines by traits, for lines whose kinship with the training lines is known."""
        cross = kinship.kernel(self.bandwidth_)[0]
        weights = self._environment_weights(environments, len(cross))
        if isinstance(self.solution_, SingleFit):
            return self.solution_.predict(cross)
        return self.solution_.predict(cross, kinship.duplicates(), weights)[:, None]

    def _standard_errors(self, kinship: Kinship, environments: ArrayLike | None) -> Floats:
        cross, diagonal = kinship.kernel(self.bandwidth_)
        if isinstance(self.solution_, SingleFit):
            return self.solution_.standard_errors(self.training_kernel_, cross, diagonal)
        weights = self._environment_weights(environments, len(cross))
        errors = self.solution_.standard_errors(self.training_kernel_, cross, diagonal, kinship.duplicates(), weights)
        return errors[:, None]

    def _environment_weights(self, environments: ArrayLike | None, line_count: int) -> Floats:
        """Lines by the model's environments."""
        known = self.environments_
        if environments is None:
            return numpy.full((line_count, len(known)), 1 / max(len(known), 1))
        given = numpy.asarray(environments).astype(str)
        if given.shape not in ((), (1,), (line_count,)):
            raise UsageError(f"give one environment, or one for each of the {line_count:,} lines")
        spellings = {folded(name): name for name in known}
        names = numpy.broadcast_to(given, line_count).tolist()
        wanted = [name if name in known else spellings.get(folded(name), name) for name in names]
        if unknown := sorted(set(wanted).difference(known)):
            raise InputError(f"the model has no environment {few(unknown)}. It has: {few(known, 12) or 'none'}")
        return numpy.eye(len(known))[[known.index(name) for name in wanted]]

    def score(self, X: GenotypesLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R squared over the records that have a value and markers, averaged over the columns of `y`.

        `X` and `y` are joined as in `fit`. `sample_weight` has a weight for each record.
        """
        from sklearn.metrics import r2_score

        kinship, names = self._kinship_with(X)
        lines, values = match_records(names, len(kinship.matrix), y)
        predicted = self.predict_kinship(kinship, None)[lines]
        if predicted.shape != values.shape:
            raise UsageError(f"y has {values.shape[1]} column(s), and the model {predicted.shape[1]}")
        weights = numpy.ones(len(lines)) if sample_weight is None else numpy.asarray(sample_weight, float)
        scores = []
        for trait, observed in enumerate(values.T):
            used = (lines >= 0) & ~numpy.isnan(observed)
            scores.append(r2_score(observed[used], predicted[used, trait], sample_weight=weights[used]))
        return float(numpy.mean(scores))

    def rank(
        self, X: GenotypesLike, best: Literal["high", "low"] = "high", environment: str | None = None
    ) -> pandas.DataFrame:
        """Ranks candidates by their predicted trait.

        Parameters
        ----------
        X : path, Genotypes, DataFrame or array
            As for `predict`.
        best : {"high", "low"}
            Which end comes first.
        environment : str, optional
            One of the model's environments. By default, the mean of all.

        Returns
        -------
        DataFrame
            Indexed by `id`, with the columns `predicted`, `standard_error` and `rank`.
        """
        if best not in ("high", "low"):
            raise UsageError(f"the best is 'high' or 'low', not {best!r}")
        kinship, names = self._kinship_with(X)
        if not self.is_1d_:
            raise UsageError("a ranking is of one trait, and the model was fitted to a table of them")
        columns = {
            "predicted": self.predict_kinship(kinship, environment)[:, 0],
            "standard_error": self._standard_errors(kinship, environment)[:, 0],
        }
        table = pandas.DataFrame(columns, names).rename_axis("id")
        table = table.sort_values("predicted", ascending=best == "low", kind="stable")
        return table.assign(rank=range(1, len(table) + 1))

    def describe(self) -> str:
        """The summary that `rankseq effects train` prints."""
        require_fitted(self, "solution_")
        environments = f" in {len(self.environments_)} environments" if len(self.environments_) > 1 else ""
        markers = f", from {len(self.panel_.means):,} markers" if self.panel_ else ""
        data = f"{self.trait_} of {len(self.training_kernel_):,} lines{environments}{markers}"
        return f"{data}, by {self.kernel_}; heritability {pandas.Series(self.heritabilities_).mean():.2f}"

    def save(self, destination: Destination) -> None:
        """Writes the model as `.rsm`, with the training lines' genotypes and the allele that each marker counts."""
        require_fitted(self, "solution_")
        seed = None if isinstance(self.random_state, numpy.random.RandomState) else self.random_state
        settings = {key: getattr(self, name) for key, name in _STORED_ATTRIBUTES.items()}
        settings["parameters"] = {"kernel": self.kernel, "random_state": seed}
        arrays = vars(self.solution_) | {"kernel": self.training_kernel_}
        if self.panel_:
            settings["genotypes"], genotype_arrays = stored.to_stored(self.panel_.genotypes)
            arrays |= genotype_arrays | {"marker_means": self.panel_.means}
        STORED.save(destination, settings, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a model that `save` or `rankseq effects train` wrote."""
        settings, arrays = STORED.load(path)
        model = cls(**settings["parameters"])
        for key, name in _STORED_ATTRIBUTES.items():
            setattr(model, name, settings[key])
        model.training_kernel_ = arrays.pop("kernel")
        model.panel_ = None
        if "genotypes" in settings:
            model.panel_ = Panel(stored.from_stored(settings["genotypes"], arrays), arrays.pop("marker_means"))
        elif "panel" in settings:
            genotypes = stored.from_version_1(settings["panel"], arrays.pop("dosages"))
            model.panel_ = Panel(genotypes, arrays.pop("marker_means"))
        model.solution_ = JointFit(**arrays) if model.environments_ else SingleFit(**arrays)
        return model


#: By their keys in a stored model.
_STORED_ATTRIBUTES = {
    "trait_": "trait_",
    "flat_": "is_1d_",
    "kernel_": "kernel_",
    "bandwidth_": "bandwidth_",
    "environments_": "environments_",
    "shares_": "heritabilities_",
}


def _as_floats(kernel: GenotypesLike) -> Reals:
    """Without a copy if it holds floats of either precision."""
    matrix = numpy.asarray(kernel)
    return matrix if matrix.dtype.kind == "f" else matrix.astype(float)


def _bandwidth(kernel: str, kinship: Kinship) -> float | None:
    return kinship.median_squared_distance() if kernel == "rkhs" else None


def _likeliest(fits: dict[str, SingleFit]) -> str:
    return max(fits, key=lambda name: fits[name].log_likelihood.sum() - _GBLUP_HANDICAP * (name == "gblup"))


def _distinct_lines(genotypes: Genotypes, rows: Indices) -> tuple[Indices, Indices]:
    """The rows of the genotypes that have records, each line once, and each record's position among those."""
    # A line without a name is known by its markers. Numbers that pandas left in the index may be no names.
    names = genotypes.lines or []
    is_named = names and (genotypes.files or not all(map(str.isdecimal, names)))
    keys = (names[row] if is_named else hash(genotypes.dosages.values[:, row].tobytes()) for row in rows)
    first_rows: dict[object, int] = {}
    firsts = [first_rows.setdefault(key, row) for key, row in zip(keys, rows, strict=True)]
    return numpy.unique(firsts, return_inverse=True)


def _mean_scores(values: Floats, lines: Indices, environments: Indices, line_count: int) -> Floats:
    """A column with each line's mean standard score within environments."""
    records = pandas.Series(values)
    within = records.groupby(environments)
    scores = ((records - within.transform("mean")) / within.transform("std")).fillna(0)
    return numpy.asarray(scores.groupby(lines).mean().reindex(range(line_count)), numpy.float64)[:, None]


def _heritabilities(kinship: Reals, by_line: Floats, gblup: SingleFit | None) -> list[float]:
    """For each column, or NaN if it has too few lines. By GBLUP, since a Gaussian kernel takes noise for genetics."""
    enough = numpy.ones(by_line.shape[1], bool)
    if gblup is None:
        step = len(kinship) // _MAX_HERITABILITY_LINES + 1
        kinship = kinship[::step, ::step]
        enough = (~numpy.isnan(by_line[::step])).sum(axis=0) >= MIN_LINES
        gblup = fit_single(kinship, by_line[::step, enough])
    genetic = gblup.genetic * variance_between_lines(kinship)
    heritabilities = numpy.full(len(enough), numpy.nan)
    heritabilities[enough] = genetic / (genetic + gblup.residual)
    return [float(value) for value in heritabilities]
