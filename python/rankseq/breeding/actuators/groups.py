"""Which inputs are the same, or nearly so."""

from __future__ import annotations

import math

import numpy
import pandas
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rankseq.arrays import Array
from rankseq.breeding.traits.kinship import Panel
from rankseq.distance import Metric
from rankseq.io.genotypes import GenotypesLike, as_genotypes
from rankseq.io.strings import StringsLike, read_strings
from rankseq.io.table import check_distinct, join_by_name

#: Sequences are one input from this identity up, and lines within this share of the usual distance between lines.
_LEAST_IDENTITY, _NEAR_MARKERS = 0.96, 0.05
_CANDIDATES = 30


def group_inputs(
    ids: pandas.Series[str], sequences: StringsLike | None, markers: GenotypesLike | None, threads: int | None
) -> Array:
    """Each row's group. Rows of one name are always together."""
    codes, names = pandas.factorize(ids)
    groups = numpy.arange(len(names))
    for what, given, link in (("a sequence", sequences, _by_sequence), ("markers", markers, _by_markers)):
        if given is not None:
            known, pairs = link(given, threads)  # type: ignore[arg-type]
            places = join_by_name(names, known, what, "the table")
            # A graph of the groups so far, and after them the known inputs.
            found = numpy.flatnonzero(places >= 0)
            ends = numpy.hstack([[groups[found], len(names) + places[found]], len(names) + pairs])
            graph = coo_array((numpy.ones(ends.shape[1], bool), tuple(ends)), shape=(len(names) + len(known),) * 2)
            groups = pandas.factorize(connected_components(graph, directed=False)[1][groups])[0]
    return groups[codes]


def _by_markers(markers: GenotypesLike, _threads: int | None) -> tuple[list[str], Array]:
    genotypes = as_genotypes(markers)
    relations = Panel.of(genotypes).among_themselves()
    # Beside the lines' own spread, a line of mostly missing calls is near the mean, and so near others like it.
    near = relations.squared_distances() < _NEAR_MARKERS * (relations.own[:, None] + relations.own)
    return genotypes.lines or [], numpy.array(near.nonzero())


def _by_sequence(sequences: StringsLike, threads: int | None) -> tuple[list[str], Array]:
    """An index of p-mers proposes each sequence's nearest, and LRD decides."""
    strings = read_strings(sequences, "the sequences").fold()
    check_distinct(names := strings.names(), "sequences", strings.label)
    copies, distinct = pandas.factorize(numpy.array(strings.to_list(), object))
    firsts, lengths = numpy.unique(copies, return_index=True)[1], numpy.array([len(each) for each in distinct])
    strings, count = strings.take(firsts.tolist()), min(_CANDIDATES, len(firsts))
    words = Metric("presence").suited_to(strings)
    proposed = words.compare(strings, strings, threads).nearest(count, math.inf)[1]
    p, m = words.n or 1, max(int(lengths.mean()) // 2, 10)
    candidates = numpy.reshape(numpy.array(proposed, numpy.int64), (-1, count))
    rows, items, distances = map(
        numpy.array, Metric("lrd", p, m).compare(strings, strings, threads).nearest(count, math.inf, candidates)
    )
    # A p-mer survives with the chance identity^p, and costs m if it does not.
    near = distances <= m * (lengths[rows] + lengths[items] - 2 * p + 2) * (1 - _LEAST_IDENTITY**p)
    near &= numpy.minimum(lengths[rows], lengths[items]) >= p
    return names, numpy.hstack([[firsts[rows[near]], firsts[items[near]]], [firsts[copies], range(len(names))]])
