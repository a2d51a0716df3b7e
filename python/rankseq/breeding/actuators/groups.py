"""Which rows are of one line: by its name, or because its sequence or its markers are nearly identical."""

from __future__ import annotations

import math

import numpy
import pandas
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rankseq.arrays import Indices
from rankseq.breeding.actuators.parameters import GroupingParameters
from rankseq.breeding.traits.kinship import Panel
from rankseq.distance import Metric
from rankseq.io.genotypes import Genotypes
from rankseq.io.strings import StringsLike, read_strings
from rankseq.io.table import check_distinct, join_by_name


def group_lines(
    ids: pandas.Series[str],
    sequences: StringsLike | None,
    genotypes: Genotypes | None,
    threads: int | None,
    parameters: GroupingParameters,
) -> Indices:
    """For each row, the number of its line."""
    codes, names = pandas.factorize(ids)
    groups = numpy.arange(len(names))
    if sequences is not None:
        known, pairs = _similar_sequences(sequences, threads, parameters)
        groups = _merge(groups, join_by_name(names, known, "a sequence", "the table"), pairs, len(known))
    if genotypes is not None:
        known, pairs = _similar_genotypes(genotypes.upright(lines=set(names)), parameters)
        groups = _merge(groups, join_by_name(names, known, "markers", "the table"), pairs, len(known))
    return groups[codes]


def _merge(groups: Indices, records: Indices, pairs: Indices, record_count: int) -> Indices:
    """Merges groups by single linkage. `records` has each name's record or -1, and `pairs` the similar records."""
    # The graph's nodes are the groups, followed by the records.
    offset = len(groups)
    found = numpy.flatnonzero(records >= 0)
    edges = numpy.hstack([[groups[found], offset + records[found]], offset + pairs])
    graph = coo_array((numpy.ones(edges.shape[1], bool), tuple(edges)), shape=(offset + record_count,) * 2)
    return pandas.factorize(connected_components(graph, directed=False)[1][groups])[0]


def _similar_genotypes(genotypes: Genotypes, parameters: GroupingParameters) -> tuple[list[str], Indices]:
    """The lines' names, and the similar pairs as two rows."""
    kinship = Panel.of(genotypes).kinship()
    # Missing calls are filled with the mean, so lines with few calls all look alike. Scaling by the two lines' own
    # distances from the mean keeps them apart.
    similar = kinship.squared_distances() < parameters.max_marker_distance * (
        kinship.diagonal[:, None] + kinship.diagonal
    )
    return genotypes.lines or [], numpy.array(similar.nonzero())


def _similar_sequences(
    sequences: StringsLike, threads: int | None, parameters: GroupingParameters
) -> tuple[list[str], Indices]:
    """The sequences' names, and the similar pairs as two rows. Shared p-mers propose the pairs, and LRD decides."""
    strings = read_strings(sequences, "the sequences").fold()
    names = strings.names()
    check_distinct(names, "sequences", strings.label)
    codes, distinct = pandas.factorize(numpy.array(strings.to_list(), object))
    first_copies = numpy.unique(codes, return_index=True)[1]
    lengths = numpy.array([len(sequence) for sequence in distinct])
    strings = strings.take(first_copies.tolist())

    count = min(parameters.neighbours, len(distinct))
    presence = Metric("presence").suited_to(strings)
    proposed = presence.compare(strings, strings, threads).nearest(count, math.inf)[1]
    candidates = numpy.reshape(numpy.array(proposed, numpy.int64), (-1, count))
    p = presence.n or 1
    m = max(int(lengths.mean()) // 2, parameters.min_lrd_window)
    nearest = Metric("lrd", p, m).compare(strings, strings, threads).nearest(count, math.inf, candidates)
    left, right, distances = map(numpy.array, nearest)

    # A p-mer is conserved with probability identity^p, and costs m if it is not.
    similar = distances <= m * (lengths[left] + lengths[right] - 2 * p + 2) * (1 - parameters.min_identity**p)
    similar &= numpy.minimum(lengths[left], lengths[right]) >= p
    copies = numpy.array([first_copies[codes], numpy.arange(len(names))])
    return names, numpy.hstack([[first_copies[left[similar]], first_copies[right[similar]]], copies])
