"""Proteins compared by the evidence that they are related."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from rankseq import _core
from rankseq.arrays import Floats, Indices
from rankseq.io.strings import Strings, read_strings
from rankseq.settings import thread_count

# The bits of homology at which the distance is a half. Chance gives them to one pair in a million.
_SURE_BITS = 20


def homology(
    queries: Strings, collection: Strings, expected: float = 0.01, threads: int | None = None
) -> csr_array[numpy.float64]:
    """The bit score of each pair, queries by items. A query has `expected` hits by chance, as with BLAST's E-value."""
    least_bits = math.log2(max(len(collection), 1) / expected)
    rows, columns, bits = _core.homologues(queries.texts, collection.texts, least_bits, thread_count(threads))
    return csr_array((bits, (rows, columns)), shape=(len(queries), len(collection)))


@dataclass(frozen=True)
class Homologues:
    """One all-against-all search, from which the scores between any subsets of the proteins are read."""

    proteins: list[str]
    threads: int | None

    @cached_property
    def _found(self) -> csr_array[numpy.float64]:
        strings = read_strings(self.proteins)
        return homology(strings, strings, len(strings), self.threads)

    def bits(self, queries: list[str], collection: list[str]) -> Floats:
        """As `homology` gives them where one match by chance is expected."""
        row_of = {protein: row for row, protein in enumerate(self.proteins)}
        rows, columns = ([row_of[protein] for protein in part] for part in (queries, collection))
        bits: Floats = self._found[rows][:, columns].toarray()
        bits[bits < math.log2(len(collection))] = 0
        return bits


@dataclass(frozen=True)
class HomologyDistances:
    """Distances among one set: 1 for proteins that show no homology, and towards 0 the more they show."""

    bits: csr_array[numpy.float64]

    def condensed(self, items: Indices) -> Floats:
        bits = self.bits[items][:, items].toarray()
        distances: Floats = _SURE_BITS / (_SURE_BITS + squareform(numpy.maximum(bits, bits.T), checks=False))
        return distances

    def components(self, within: float) -> Indices:
        pairs = self.bits.tocoo()
        close = _SURE_BITS / (_SURE_BITS + pairs.data) <= within
        return numpy.array(_core.components(self.bits.shape[0], pairs.row[close].tolist(), pairs.col[close].tolist()))
