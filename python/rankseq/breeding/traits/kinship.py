"""How alike lines are by their markers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Array
from rankseq.errors import InputError, few, warn_of
from rankseq.io.calls import as_floats
from rankseq.io.genotypes import Genotypes

MOST_LINES = 20_000
_LEAST_OVERLAP = 0.5
_COMPLEMENTS = str.maketrans("ACGT", "TGCA")


@dataclass(frozen=True)
class Relations:
    """Some lines against the training lines."""

    #: Products of centred markers, scaled so that a training line's own is 1 on average.
    products: Array
    own: Array
    training_own: Array

    def squared_distances(self) -> Array:
        distances: Array = self.own[:, None] + self.training_own - 2 * self.products
        return distances.clip(0, out=distances)

    def kernel(self, bandwidth: float | None) -> tuple[Array, Array]:
        """Against the training lines, and each line's with itself. It is Gaussian, or without a bandwidth linear."""
        if bandwidth is None:
            return self.products, self.own
        return numpy.exp(self.squared_distances() / numpy.float32(-bandwidth)), numpy.ones_like(self.own)

    def median_distance(self) -> float:
        step = len(self.own) // 1500 + 1
        sample = Relations(self.products[::step, ::step], self.own[::step], self.own[::step]).squared_distances()
        return float(numpy.median(sample[numpy.triu_indices(len(sample), 1)])) or 1.0

    def twins(self) -> Array:
        """For each line, the first training line with the same markers, or -1."""
        same = self.squared_distances() < 1e-4
        return numpy.where(same.any(axis=1), same.argmax(axis=1), -1)


def _centred(dosages: Array, means: Array) -> Array:
    """A missing call counts as the mean."""
    floats = as_floats(dosages)
    floats -= means
    return numpy.nan_to_num(floats, copy=False)


@dataclass(frozen=True)
class Panel:
    """The training lines' markers."""

    genotypes: Genotypes
    means: Array

    @classmethod
    def of(cls, genotypes: Genotypes) -> Panel:
        if len(genotypes) > MOST_LINES:
            raise InputError(f"it has {len(genotypes):,} lines, and the limit is {MOST_LINES:,}", genotypes.label)
        means = []
        for span in genotypes.spans():
            floats = as_floats(genotypes.dosages[:, span])
            means.append(numpy.nansum(floats, axis=0) / numpy.isfinite(floats).sum(axis=0).clip(1))
        return cls(genotypes, numpy.concatenate(means).astype(numpy.float32))

    def among_themselves(self) -> Relations:
        products = numpy.zeros((len(self.genotypes),) * 2, numpy.float32)
        for span in self.genotypes.spans():
            centred = _centred(self.genotypes.dosages[:, span], self.means[span])
            products += centred @ centred.T
        if not products.trace() > 0:
            raise InputError("no marker differs between the lines", self.genotypes.label)
        products /= products.diagonal().mean()
        return Relations(products, products.diagonal().copy(), products.diagonal().copy())

    def relate(self, new: Genotypes) -> Relations:
        """Over the markers that both have. Those stand for all, so that distances keep their scale."""
        ours, theirs, flipped = self._match(new)
        products = numpy.zeros((len(new), len(self.genotypes)), numpy.float32)
        own, training_own = numpy.zeros(len(new), numpy.float32), numpy.zeros(len(self.genotypes), numpy.float32)
        ploidy = new.coding.ploidy if new.coding else 0
        for span in new.spans(len(self.genotypes)):
            means, signs = self.means[ours[span]], numpy.where(flipped[span], numpy.float32(-1), numpy.float32(1))
            rows = signs * _centred(
                new.dosages.take(theirs[span], axis=1), numpy.where(flipped[span], ploidy - means, means)
            )
            columns = _centred(self.genotypes.dosages.take(ours[span], axis=1), means)
            products += rows @ columns.T
            own, training_own = own + (rows**2).sum(axis=1), training_own + (columns**2).sum(axis=1)
        scale = max(training_own.mean(), 1e-9)
        return Relations(products / scale, own / scale, training_own / scale)

    def _match(self, new: Genotypes) -> tuple[Array, Array, Array]:
        """The columns that match, in the panel and in `new`, and which of them count the other allele there."""
        known, count = self.genotypes, len(self.means)
        if known.markers is None or new.markers is None:
            if new.dosages.shape[1] != count:
                raise InputError(f"it has {new.dosages.shape[1]:,} unnamed markers, and the model {count:,}", new.label)
            return numpy.arange(count), numpy.arange(count), numpy.zeros(count, bool)
        if known.coding and new.coding and known.coding.ploidy != new.coding.ploidy:
            raise InputError(f"its ploidy is {new.coding.ploidy}, and the model's {known.coding.ploidy}", new.label)
        column_of, matched, lacking = {marker: at for at, marker in enumerate(new.markers)}, [], []
        for at, marker in enumerate(known.markers):
            swapped = _is_swapped(*(each.coding and each.coding.alleles.get(marker) for each in (known, new)))
            if marker in column_of and swapped is not None:
                matched.append((at, column_of[marker], swapped))
            else:
                lacking.append(marker)
        if len(matched) < _LEAST_OVERLAP * count:
            found = f"only {len(matched):,} of the model's {count:,} markers are in it with the same alleles"
            raise InputError(f"{found}, and half are needed. It lacks {few(lacking, 3)}", new.label)
        warn_of(
            [f"{new.label}: {len(lacking):,} of the model's markers are missing: {few(lacking)}"] if lacking else []
        )
        ours, theirs, flipped = numpy.array(matched).T
        if not (known.coding and new.coding):
            self._refuse_mirrored(new, ours[:2000], theirs[:2000])
        return ours, theirs, flipped.astype(bool)

    def _refuse_mirrored(self, new: Genotypes, ours: Array, theirs: Array) -> None:
        """Plain numbers do not say which allele they count, but the frequencies show if it is the other one."""
        means, theirs = self.means[ours], Panel.of(Genotypes(new.dosages[:MOST_LINES, theirs], None, None)).means
        if len(ours) >= 50 and means.std() > 0.1 and theirs.std() > 0 and numpy.corrcoef(means, theirs)[0, 1] < -0.5:
            raise InputError("it seems to count the other allele of each marker than the model does", new.label)


def _is_swapped(ours: tuple[str, str] | None, theirs: tuple[str, str] | None) -> bool | None:
    """None if they are other alleles, on either strand. A dot is an allele that was not seen."""
    if not ours or not theirs:
        return False
    for other, counted in (theirs, tuple(allele.translate(_COMPLEMENTS) for allele in theirs)):
        for swapped, pair in ((False, (other, counted)), (True, (counted, other))):
            if all(a == b or {a, b} & {".", ""} for a, b in zip(ours, pair, strict=True)) and set(ours) & set(pair):
                return swapped
    return None
