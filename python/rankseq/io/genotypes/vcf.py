"""VCF and BCF, which the core reads."""

from __future__ import annotations

import math

import numpy

from rankseq import _core
from rankseq.io.genotypes.dosages import Dosages
from rankseq.io.genotypes.markers import Markers
from rankseq.io.genotypes.model import Genotypes
from rankseq.settings import thread_count

_OMISSIONS = {
    "failed_records": "record(s) left out for their FILTER",
    "spanning_deletions": "record(s) left out whose only ALT is *",
    "records_without_calls": "record(s) left out that have neither GT nor DS",
    "failed_calls": "call(s) missing for their FT",
    "uncounted_calls": "call(s) of * or an unlisted allele taken as missing",
    "calls_of_lower_ploidy": "call(s) of a lower ploidy scaled to this one",
}
#: Dosages are rounded, so they may pass the ploidy by this much.
_ROUNDING = 0.05


def read_vcf(source: _core.Source, threads: int | None) -> Genotypes:
    read = _core.read_vcf(source, thread_count(threads))
    contigs, positions, lines = read.contigs, read.positions, read.samples
    ids = [
        id or f"{contig}_{position}" for id, contig, position in zip(read.ids, contigs, positions.tolist(), strict=True)
    ]
    markers = Markers.of(ids, contigs=contigs, positions=positions, refs=read.references, alts=read.alternatives)
    values = read.dosages.reshape(len(ids), len(lines))
    # Dosages alone show only the least ploidy that they fit.
    ploidy = read.ploidy or 2 * max(math.ceil((numpy.fmax.reduce(values, axis=None, initial=0) - _ROUNDING) / 2), 1)
    omissions = {_OMISSIONS[kind]: count for kind, count in read.omissions}
    return Genotypes(Dosages(values, len(lines)), lines, markers, ploidy, omissions)
