"""Reads the genomes that are to be compared: assemblies, sets of reads, or an alignment."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

from rankseq import _core
from rankseq.errors import InputError, UsageError, few, warn_of
from rankseq.index import GenomeSet, Index
from rankseq.io.genomes import Genomes, open_genomes
from rankseq.io.names import COMPRESSIONS
from rankseq.io.samples import group_read_files
from rankseq.io.sequences import Path, is_path, open_sequences
from rankseq.settings import thread_count

_FASTQ_SUFFIX = re.compile(rf"\.(fq|fastq)(\.({'|'.join(COMPRESSIONS)}))?$", re.IGNORECASE)
# Set against other genomes, a lone FASTQ file is one sample if it starts with this many records or letters.
_READS_OF_A_SAMPLE = 1000
_LETTERS_OF_A_SAMPLE = 500_000


@dataclass(frozen=True)
class Collection:
    """Genomes as the core keeps them for comparing, and the files that they were read from."""

    core: _core.Collection
    files: Sequence[Path]

    @property
    def names(self) -> list[str]:
        return [name for name, *_ in self.core.genomes()]

    def describe(self) -> str:
        genomes = self.core.genomes()
        contigs = sum(records for _, records, _, reads in genomes if not reads)
        bases = sum(length for _, _, length, _ in genomes)
        text = f"{len(genomes):,} genome(s), {contigs:,} contig(s), {bases:,} bases"
        if samples := [
            f"{name} at {reads[0]:.2g}-fold with {reads[1]:.2%} errors" for name, _, _, reads in genomes if reads
        ]:
            text += f", with {len(samples):,} set(s) of reads ({few(samples)})"
        return text

    def choose_parameters(self, p: int | None, m: int | None) -> tuple[int, int]:
        return _core.choose_parameters(self.core.share_of_at(), p, m)


def check_parameters(p: int | None, m: int | None) -> None:
    if not all(value is None or 0 <= value < 2**32 for value in (p, m)):
        raise UsageError("p and m must be positive and below 2^32")


def read_collection(
    genomes: GenomeSet | Genomes,
    threads: int | None,
    *,
    source: _core.Source | None = None,
    method: str | None = "bme",
    max_distance: float | None = None,
) -> Collection:
    """`source` is the file at the path `genomes`, if it is open already. Gaps are kept if `method` may use them."""
    threads = thread_count(threads)
    if isinstance(genomes, GenomeSet):
        return Collection(_core.Collection.from_reference(genomes._packed, threads), genomes.files)
    opened, paths = open_genomes(genomes, source, "aligned" if method in (None, "ml") else "dna")
    if isinstance(opened, _core.Source):
        return read_collection(Index(paths[0], threads=threads), threads)
    if isinstance(opened, _core.Reader):
        core = _core.Collection.from_records(opened, method, threads)
    else:
        core = _core.Collection.from_files(_with_samples_joined(opened), max_distance, threads)
    warn_of(core.notes())
    return Collection(core, [path if path == "-" else os.path.abspath(path) for path in paths])


def _with_samples_joined(
    named: Sequence[tuple[str, _core.Reader | Path]],
) -> list[tuple[str, Sequence[_core.Reader | Path]]]:
    """The mates and lanes of a sample become one genome, in the place of the first. Only FASTQ is joined."""
    reads = [os.fspath(file) for _, file in named if _is_fastq(file)]
    sample_of = {file: sample for sample in group_read_files(reads) for file in sample.files}
    genomes: dict[str, Sequence[_core.Reader | Path]] = {}
    for name, file in named:
        sample = sample_of.get(os.fspath(file)) if is_path(file) else None
        if sample is None and _is_fastq(file):
            continue
        files = sample.files if sample else [file]
        genome = sample.name if sample else name
        if genomes.setdefault(genome, files) != files:
            raise InputError(f"it would be genome {genome!r}, like {genomes[genome][0]}. Rename one", str(file))
    return list(genomes.items())


def _is_fastq(file: object) -> TypeGuard[Path]:
    return is_path(file) and bool(_FASTQ_SUFFIX.search(os.fspath(file)))


def as_sample_if_reads(genomes: GenomeSet | Genomes) -> GenomeSet | Genomes:
    """A lone file has a genome in each record, which is not what anyone means by a sequencing run."""
    if not (_is_fastq(genomes) and os.path.isfile(genomes)):
        return genomes
    first = open_sequences(genomes, "the reads").next_batch()
    is_sample = len(first) >= _READS_OF_A_SAMPLE or sum(len(letters) for _, letters, _ in first) >= _LETTERS_OF_A_SAMPLE
    return [genomes] if is_sample else genomes


@dataclass(frozen=True)
class GenomeGrid:
    """Which genomes are set against which."""

    request: _core.DistanceRequest
    subject: str
    files: Sequence[Path]

    @classmethod
    def read(
        cls,
        genomes: GenomeSet | Genomes,
        queries: GenomeSet | Genomes | None,
        part: tuple[int, int] | None,
        p_and_m: tuple[int | None, int | None],
        threads: int | None,
        max_distance: float | None = None,
    ) -> GenomeGrid:
        if part and (queries is not None or not 1 <= part[0] <= part[1] < 2**31):
            raise UsageError("a part is from 1 to the number of parts, and is of all against all")
        check_parameters(*p_and_m)
        inputs = [genomes] if queries is None else [as_sample_if_reads(queries), as_sample_if_reads(genomes)]
        *rows, columns = sets = [read_collection(each, threads, max_distance=max_distance) for each in inputs]
        request = (
            columns.core,
            rows[0].core if rows else None,
            part and (part[0] - 1, part[1]),
            columns.choose_parameters(*p_and_m),
        )
        return cls(
            request, " against ".join(each.describe() for each in sets), [file for each in sets for file in each.files]
        )

    @property
    def p_and_m(self) -> tuple[int, int]:
        return self.request[3]
