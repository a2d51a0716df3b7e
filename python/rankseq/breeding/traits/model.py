"""From markers to a measured trait."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, Self

import numpy
import pandas
from numpy.typing import ArrayLike

from rankseq.arrays import Array
from rankseq.breeding.traits.joint import JointFit, fit_joint
from rankseq.breeding.traits.kinship import Panel, Relations
from rankseq.breeding.traits.records import FEWEST_LINES, Records, genotypes_for, note_confounding
from rankseq.breeding.traits.single import SingleFit, fit_single
from rankseq.errors import InputError, UsageError, few, require_fitted
from rankseq.io.genotypes import Genotypes, GenotypesLike, as_genotypes
from rankseq.io.output import Destination
from rankseq.io.sequences import Path
from rankseq.io.stored import StoredKind
from rankseq.io.table import names_in
from rankseq.io.table.names import folded
from rankseq.variants import stored

Kernel = Literal["auto", "gblup", "rkhs", "precomputed"]
STORED = StoredKind(b"TRAITMDL", 2, "a rankseq model of a trait")
#: The Gaussian kernel is nearly linear, and loses little where GBLUP is right. So GBLUP must be this much likelier.
_GBLUP_LEAD = 1.0


class TraitModel:
    """All that `TraitPredictor` does. That has the parameters."""

    def __init__(self, kernel: Kernel = "auto", random_state: int = 0) -> None:
        self.kernel = kernel
        self.random_state = random_state

    def fit(
        self, X: GenotypesLike, y: ArrayLike, environments: ArrayLike | None = None, blocks: ArrayLike | None = None
    ) -> Self:
        """`X` is lines by markers, or the path of genotypes. `y` is the trait, and NaN is missing.

        If both are indexed by name they are joined by it, and a line may have any number of records. `environments`,
        which may be the clusters of `find_actuators`, and `blocks` are those of each record. Several columns of `y`
        are fitted apart, which is quicker than one at a time.
        """
        if self.kernel not in ("auto", "gblup", "rkhs", "precomputed"):
            raise UsageError(f"the kernel is auto, gblup, rkhs or precomputed, not {self.kernel!r}")
        self.trait_, self.flat_ = str(getattr(y, "name", None) or "trait"), numpy.ndim(y) == 1
        if self.kernel == "precomputed":
            kernel = numpy.asarray(X)
            if kernel.ndim != 2 or kernel.shape[0] != kernel.shape[1] or not numpy.isfinite(kernel.sum()):
                raise UsageError("a precomputed kernel is a square of finite numbers")
            names = names_in(X.index) if isinstance(X, pandas.DataFrame) else None
            self.panel_ = None
            return self._fit(
                Relations(kernel, kernel.diagonal(), kernel.diagonal()),
                Records.join(names, len(kernel), y, environments, blocks),
            )
        genotypes = genotypes_for(X, y)
        records = Records.join(genotypes.lines, len(genotypes), y, environments, blocks)
        used, rows = _distinct_rows(genotypes, records.rows)
        self.panel_ = Panel.of(genotypes.of_lines(used))
        return self._fit(self.panel_.among_themselves(), replace(records, rows=rows))

    def _fit(self, relations: Relations, records: Records) -> Self:
        is_plain = (
            records.environments is None
            and records.blocks is None
            and len(set(records.rows.tolist())) == len(records.rows)
        )
        if is_plain:
            by_line = numpy.full((len(relations.own), records.values.shape[1]), numpy.nan)
            by_line[records.rows] = records.values
        elif records.values.shape[1] == 1:
            by_line = _line_means(records, len(relations.own))
        else:
            raise UsageError("with environments, blocks or replicates, fit one trait at a time")
        choices = {"auto": ("gblup", "rkhs")}.get(self.kernel, (self.kernel,))
        bandwidths = {name: relations.median_distance() if name == "rkhs" else None for name in choices}
        fits = {
            name: fit_single(relations.kernel(bandwidths[name])[0], by_line)
            for name in choices
            if is_plain or choices[1:]
        }
        lead = {name: fit.log_likelihood.sum() - _GBLUP_LEAD * (name == "gblup") for name, fit in fits.items()}
        self.kernel_ = max(choices, key=lambda name: lead.get(name, 0))
        self.bandwidth_, self.environments_ = bandwidths[self.kernel_], list[str]()
        self.training_kernel_ = relations.kernel(self.bandwidth_)[0]
        self.fit_: SingleFit | JointFit
        if is_plain:
            self.fit_ = fits[self.kernel_]
            self.shares_ = _heritabilities(relations.products, by_line, fits.get("gblup") or fits.get("precomputed"))
            return self
        self.environments_, environments, blocks = records.levels()
        if blocks is not None:
            note_confounding(relations.products, records.rows, environments, blocks)
        values = records.values[:, 0]
        self.fit_, in_block = fit_joint(
            self.training_kernel_, records.rows, environments, blocks, values, self.random_state
        )
        means = pandas.Series(values - in_block).groupby([records.rows, environments]).mean().unstack()
        self.shares_ = _heritabilities(relations.products, means.reindex(range(len(relations.own))).to_numpy(), None)
        return self

    @property
    def variances_(self) -> pandas.DataFrame:
        fit, spread = self.fit_, self.training_kernel_.diagonal().mean() - self.training_kernel_.mean()
        if isinstance(fit, SingleFit):
            return pandas.DataFrame({"markers": fit.genetic * spread, "residual": fit.residual})
        parts = {
            "markers": fit.genetic.diagonal() * spread,
            "residual": fit.unexplained.diagonal() + fit.residual,
            "blocks": fit.block,
        }
        return pandas.DataFrame(parts, self.environments_)

    @property
    def heritability_(self) -> float | pandas.Series[float]:
        if len(self.shares_) == 1:
            return self.shares_[0]
        return pandas.Series(self.shares_, self.environments_ or None, name="heritability")

    def predict(self, X: GenotypesLike, environments: ArrayLike | str | None = None, return_std: bool = False) -> Any:
        """For each line, in its environment or else on average over all. With `return_std`, also the standard
        errors."""
        require_fitted(self, "fit_")
        if self.panel_:
            return self._predict(self.panel_.relate(self._candidates(X)), environments, return_std)
        cross, known = numpy.asarray(X), self.training_kernel_
        if cross.shape[1:] != known.shape[1:]:
            raise UsageError(f"the kernel must have a column for each of the {len(known):,} training lines")
        # A new line's kernel with itself is not given, so it is taken to be the usual one, unless it is a twin's.
        nearest = (cross / known.diagonal() ** 0.5).argmax(axis=1)
        is_twin = abs(cross - known[nearest]).max(axis=1) < 1e-6
        own = numpy.where(
            is_twin, known.diagonal()[nearest], numpy.maximum(known.diagonal().mean(), cross.max(axis=1) + 1e-2)
        )
        return self._predict(Relations(cross, own, known.diagonal()), environments, return_std)

    def _candidates(self, X: GenotypesLike) -> Genotypes:
        return as_genotypes(X).upright(markers=set(self.panel_.genotypes.markers.ids) if self.panel_ else ())

    def _predict(self, relations: Relations, environments: ArrayLike | str | None, return_std: bool = False) -> Any:
        (cross, own), fit = relations.kernel(self.bandwidth_), self.fit_
        mix = self._mix(environments, len(cross))
        if isinstance(fit, SingleFit):
            found = [fit.predict(cross), *([fit.errors(self.training_kernel_, cross, own)] if return_std else [])]
            found = [each[:, 0] if self.flat_ else each for each in found]
        else:
            twins = relations.twins()
            found = [
                fit.predict(cross, twins, mix),
                *([fit.errors(self.training_kernel_, cross, own, twins, mix)] if return_std else []),
            ]
        return tuple(found) if return_std else found[0]

    def _mix(self, environments: ArrayLike | str | None, count: int) -> Array:
        if environments is None:
            return numpy.full((count, len(self.environments_)), 1 / max(len(self.environments_), 1))
        spelling = {folded(name): name for name in self.environments_}
        given = numpy.broadcast_to(numpy.asarray(environments).astype(str), count).tolist()
        wanted = numpy.array(
            [name if name in self.environments_ else spelling.get(folded(name), name) for name in given]
        )
        if unknown := sorted(set(wanted.tolist()).difference(self.environments_)):
            raise InputError(
                f"the model has no environment {few(unknown)}. It has: {few(self.environments_, 12) or 'none'}"
            )
        return numpy.equal(wanted[:, None], self.environments_).astype(float)

    def rank(
        self, X: GenotypesLike, best: Literal["high", "low"] = "high", environment: str | None = None
    ) -> pandas.DataFrame:
        """The candidates, best first, each with its predicted value and that value's standard error."""
        if best not in ("high", "low") or not getattr(self, "flat_", True):
            raise UsageError("a ranking is of one trait, and its best is 'high' or 'low'")
        candidates: Any = X if self.kernel == "precomputed" else self._candidates(X)
        predicted, errors = self.predict(candidates, environment, return_std=True)
        names = pandas.Index(
            getattr(candidates, "lines", None) or getattr(X, "index", range(len(predicted))), name="id"
        )
        table = pandas.DataFrame({"predicted": predicted, "standard_error": errors}, names)
        table = table.sort_values("predicted", ascending=best == "low", kind="stable")
        return table.assign(rank=range(1, len(table) + 1))

    def describe(self) -> str:
        places = f" in {len(self.environments_)} environments" if self.environments_[1:] else ""
        markers = f", from {len(self.panel_.means):,} markers" if self.panel_ else ""
        heritability = pandas.Series(self.shares_).mean()
        return (
            f"{self.trait_} of {len(self.training_kernel_):,} lines{places}{markers}, by {self.kernel_}; heritability "
            f"{heritability:.2f}"
        )

    def save(self, destination: Destination) -> None:
        """With the training lines' markers, and the allele that each counts."""
        require_fitted(self, "fit_")
        settings = {name: getattr(self, name) for name in _SETTINGS} | {
            "parameters": {"kernel": self.kernel, "random_state": self.random_state}
        }
        arrays = vars(self.fit_) | {"kernel": self.training_kernel_}
        if self.panel_:
            settings["genotypes"], genotype_arrays = stored.to_stored(self.panel_.genotypes)
            arrays |= genotype_arrays | {"marker_means": self.panel_.means}
        STORED.save(destination, settings, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        settings, arrays = STORED.load(path)
        model = cls(**settings["parameters"])
        model.__dict__.update(
            {name: settings[name] for name in _SETTINGS}, panel_=None, training_kernel_=arrays.pop("kernel")
        )
        if "genotypes" in settings:
            model.panel_ = Panel(stored.from_stored(settings["genotypes"], arrays), arrays.pop("marker_means"))
        elif "panel" in settings:
            model.panel_ = Panel(
                stored.from_version_1(settings["panel"], arrays.pop("dosages")), arrays.pop("marker_means")
            )
        model.fit_ = JointFit(**arrays) if model.environments_ else SingleFit(**arrays)
        return model


_SETTINGS = ("trait_", "flat_", "kernel_", "bandwidth_", "environments_", "shares_")


def _distinct_rows(genotypes: Genotypes, rows: Array) -> tuple[Array, Array]:
    """The rows that have records, each line once, and each record's place among those."""
    first: dict[object, int] = {}
    # A line without a name is known by its markers. Numbers that pandas left in the index may be no names.
    is_named = genotypes.lines and (genotypes.files or not all(map(str.isdecimal, genotypes.lines)))
    keys = (
        genotypes.lines[row] if is_named and genotypes.lines else hash(genotypes.dosages.values[:, row].tobytes())
        for row in rows
    )
    return numpy.unique([first.setdefault(key, row) for key, row in zip(keys, rows, strict=True)], return_inverse=True)


def _line_means(records: Records, count: int) -> Array:
    """Of the standard scores within environments."""
    values = pandas.Series(records.values[:, 0])
    within = values.groupby(records.levels()[1])
    scores = ((values - within.transform("mean")) / within.transform("std")).fillna(0)
    return scores.groupby(records.rows).mean().reindex(range(count)).to_numpy()[:, None]


def _heritabilities(products: Array, by_line: Array, additive: SingleFit | None) -> list[float]:
    """By GBLUP, since a Gaussian kernel takes some noise for genetics. A sample of the lines is enough for it."""
    if additive is None:
        step = len(products) // 2000 + 1
        products, by_line = products[::step, ::step], by_line[::step]
        if not (enough := (~numpy.isnan(by_line)).sum(axis=0) >= FEWEST_LINES).all():
            found = iter(_heritabilities(products, by_line[:, enough], None))
            return [next(found) if has else numpy.nan for has in enough]
        additive = fit_single(products, by_line)
    genetic = additive.genetic * (products.diagonal().mean() - products.mean())
    return [float(share) for share in genetic / (genetic + additive.residual)]
