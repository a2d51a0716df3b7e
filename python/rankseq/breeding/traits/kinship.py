"""The genomic relationships between lines, and the kernels that are made from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Floats32, Indices, Reals
from rankseq.errors import InputError
from rankseq.io.genotypes import Genotypes
from rankseq.io.genotypes.dosages import spans
from rankseq.variants.conversion import Conversion

#: A limit of docs/formats.md. The matrix of so many lines takes 1.6 GB.
MAX_LINES = 20_000
#: The median distance is taken among at most this many lines.
_MAX_MEDIAN_LINES = 1500
#: Unrelated lines are about 2 apart, so lines this close differ only by rounding.
_MAX_DUPLICATE_DISTANCE = 1e-4
#: Keeps a divisor above 0.
_TINY = 1e-9


@dataclass(frozen=True)
class Kinship:
    """The genomic relationships of some lines with the training lines."""

    #: Lines by training lines: products of centred dosages, scaled so that the training diagonal has the mean 1.
    matrix: Reals
    #: The relationship of each line, and of each training line, with itself.
    diagonal: Reals
    training_diagonal: Reals

    def take(self, rows: Indices, columns: Indices) -> Kinship:
        return Kinship(self.matrix[numpy.ix_(rows, columns)], self.diagonal[rows], self.training_diagonal[columns])

    def squared_distances(self) -> Reals:
        distances: Reals = self.diagonal[:, None] + self.training_diagonal - 2 * self.matrix
        return distances.clip(0, out=distances)

    def kernel(self, bandwidth: float | None) -> tuple[Reals, Reals]:
        """The Gaussian kernel, or without a bandwidth the linear one, and each line's kernel with itself."""
        if bandwidth is None:
            return self.matrix, self.diagonal
        return numpy.exp(self.squared_distances() / numpy.float32(-bandwidth)), numpy.ones_like(self.diagonal)

    def median_squared_distance(self) -> float:
        """Between the training lines. It is 1 if most of them are identical."""
        sample = numpy.arange(0, len(self.diagonal), len(self.diagonal) // _MAX_MEDIAN_LINES + 1)
        distances = self.take(sample, sample).squared_distances()
        return float(numpy.median(distances[numpy.triu_indices(len(sample), 1)])) or 1.0

    def duplicates(self) -> Indices:
        """For each line, the first training line with the same genotype, or -1."""
        same = self.squared_distances() < _MAX_DUPLICATE_DISTANCE
        return numpy.where(same.any(axis=1), same.argmax(axis=1), -1)


def variance_between_lines(kernel: Reals) -> float:
    """The expected variance between lines whose values have this covariance."""
    variance: float = kernel.diagonal().mean() - kernel.mean()
    return variance


@dataclass(frozen=True)
class Panel:
    """The genotypes of the training lines, with each marker's mean dosage."""

    genotypes: Genotypes
    means: Floats32

    @classmethod
    def of(cls, genotypes: Genotypes) -> Panel:
        if len(genotypes) > MAX_LINES:
            raise InputError(f"it has {len(genotypes):,} lines, and the limit is {MAX_LINES:,}", genotypes.label)
        return cls(genotypes, genotypes.dosages.means())

    def kinship(self) -> Kinship:
        """Of the training lines with each other."""
        dosages = self.genotypes.dosages
        matrix = numpy.zeros((len(self.genotypes),) * 2, numpy.float32)
        for span in dosages.spans():
            centred = _centre(dosages.floats(span), self.means[span])
            matrix += centred @ centred.T
        if not matrix.trace() > 0:
            raise InputError("no marker differs between the lines", self.genotypes.label)
        matrix /= matrix.diagonal().mean()
        return Kinship(matrix, matrix.diagonal().copy(), matrix.diagonal().copy())

    def kinship_with(self, new: Genotypes) -> Kinship:
        """From the markers that both have, scaled up to stand for all."""
        conversion = Conversion.of(self.genotypes, self.means, new)
        matrix = numpy.zeros((len(new), len(self.genotypes)), numpy.float32)
        diagonal = numpy.zeros(len(new), numpy.float32)
        training_diagonal = numpy.zeros(len(self.genotypes), numpy.float32)
        for span in spans(len(conversion.ours), max(matrix.shape)):
            means = self.means[conversion.ours[span]]
            rows = _centre(conversion.floats(span), means)
            columns = _centre(self.genotypes.dosages.floats(conversion.ours[span]), means)
            matrix += rows @ columns.T
            diagonal += numpy.einsum("ij,ij->i", rows, rows)
            training_diagonal += numpy.einsum("ij,ij->i", columns, columns)
        scale = max(training_diagonal.mean(), _TINY)
        return Kinship(matrix / scale, diagonal / scale, training_diagonal / scale)


def _centre(dosages: Floats32, means: Floats32) -> Floats32:
    """In place. A missing call counts as the mean."""
    dosages -= means
    numpy.copyto(dosages, 0, where=numpy.isnan(dosages))
    return dosages
