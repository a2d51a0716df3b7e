"""Proteins compared by the evidence that they are related."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from rankseq import _core
from rankseq.io.strings import Strings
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
