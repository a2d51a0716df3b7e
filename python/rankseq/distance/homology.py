"""Proteins compared by the evidence that they are related."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from rankseq import _core
from rankseq.io.strings import Strings, read_strings
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from rankseq.arrays import Floats, Indices
    from rankseq.distance.metrics import Found

# So many bits beyond chance leave no doubt.
_SURE_BITS = 20


def homology(
    queries: Strings, collection: Strings, expected: float = 0.01, threads: int | None = None
) -> csr_array[Any]:
    """Queries by items: the bits of each pair that a query would match by chance at most `expected` times in all."""
    least_bits = math.log2(max(len(collection), 1) / expected)
    rows, columns, bits = _core.homologues(queries.texts, collection.texts, least_bits, thread_count(threads))
    return csr_array((bits, (rows, columns)), shape=(len(queries), len(collection)))


@dataclass(frozen=True)
class Homologues:
    """One search among some proteins, which then answers for any parts of them."""

    proteins: list[str]
    threads: int | None

    @cached_property
    def _found(self) -> csr_array[Any]:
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
class Kinship:
    """Distances among one set: 1 for proteins that show no homology, and towards 0 the more they show."""

    bits: csr_array[Any]

    def condensed(self, items: Indices) -> Floats:
        bits = self.bits[items][:, items].toarray()
        distances: Floats = _SURE_BITS / (_SURE_BITS + squareform(numpy.maximum(bits, bits.T), checks=False))
        return distances

    def nearest(self, count: int, within: float) -> Found:
        """Every related pair within the distance, in no order."""
        pairs = self.bits.tocoo()
        distances = _SURE_BITS / (_SURE_BITS + pairs.data)
        close = distances <= within
        return pairs.row[close].tolist(), pairs.col[close].tolist(), distances[close].tolist()
