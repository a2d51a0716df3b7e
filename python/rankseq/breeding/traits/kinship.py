"""How alike lines are by their markers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Array, Floats32
from rankseq.errors import InputError
from rankseq.io.genotypes import Genotypes
from rankseq.io.genotypes.dosages import spans
from rankseq.variants.conversion import Conversion

MOST_LINES = 20_000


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


def _centred(dosages: Floats32, means: Floats32) -> Floats32:
    """In place. A missing call counts as the mean."""
    dosages -= means
    numpy.copyto(dosages, 0, where=dosages != dosages)
    return dosages


@dataclass(frozen=True)
class Panel:
    """The training lines' markers."""

    genotypes: Genotypes
    means: Floats32

    @classmethod
    def of(cls, genotypes: Genotypes) -> Panel:
        if len(genotypes) > MOST_LINES:
            raise InputError(f"it has {len(genotypes):,} lines, and the limit is {MOST_LINES:,}", genotypes.label)
        return cls(genotypes, genotypes.dosages.means())

    def among_themselves(self) -> Relations:
        dosages = self.genotypes.dosages
        products = numpy.zeros((len(self.genotypes),) * 2, numpy.float32)
        for span in dosages.spans():
            centred = _centred(dosages.floats(span), self.means[span])
            products += centred @ centred.T
        if not products.trace() > 0:
            raise InputError("no marker differs between the lines", self.genotypes.label)
        products /= products.diagonal().mean()
        return Relations(products, products.diagonal().copy(), products.diagonal().copy())

    def relate(self, new: Genotypes) -> Relations:
        """Over the markers that both have. Those stand for all, so that distances keep their scale."""
        conversion = Conversion.of(self.genotypes, self.means, new)
        products = numpy.zeros((len(new), len(self.genotypes)), numpy.float32)
        own = numpy.zeros(len(new), numpy.float32)
        training_own = numpy.zeros(len(self.genotypes), numpy.float32)
        for span in spans(len(conversion.ours), max(products.shape)):
            means = self.means[conversion.ours[span]]
            rows = _centred(conversion.floats(span), means)
            columns = _centred(self.genotypes.dosages.floats(conversion.ours[span]), means)
            products += rows @ columns.T
            own += numpy.einsum("ij,ij->i", rows, rows)
            training_own += numpy.einsum("ij,ij->i", columns, columns)
        scale = max(training_own.mean(), 1e-9)
        return Relations(products / scale, own / scale, training_own / scale)
