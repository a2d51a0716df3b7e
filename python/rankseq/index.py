"""Genomes in memory, and their p-mer index."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rankseq import _core
from rankseq.errors import warn_of
from rankseq.io.genomes import Genomes, open_genomes
from rankseq.io.output import Destination, open_stored
from rankseq.io.sequences import Path
from rankseq.settings import thread_count


class GenomeSet:
    """Packed genomes, and the files that they were read from, which no output may replace."""

    def __init__(self, packed: _core.Reference, paths: Iterable[Path]) -> None:
        self._packed = packed
        self.files = _absolute(paths)

    @property
    def contigs(self) -> dict[str, int]:
        """The length of each contig, by name."""
        return dict(self._packed.contigs())

    @property
    def genomes(self) -> dict[str, int]:
        """The length of each genome, by name."""
        return dict(self._packed.genomes())

    def describe(self) -> str:
        """The numbers of genomes, contigs and bases."""
        return _describe(self.genomes, len(self.contigs))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.describe()}>"


class Index(GenomeSet):
    """A reference with the hash table of its seeds, built in memory or read from a saved file.

    Parameters
    ----------
    reference : path, list of paths, SeqRecords, or mapping from names to sequences
        A path names a FASTA, GenBank or EMBL file with a genome in each record, a saved index, or a folder. In a folder
        or a list, each file is a genome. A `str` is a path, unless it is a value of the mapping.
    threads : int, optional
        By default, all that the process may use.

    Examples
    --------
    >>> Index({"plasmid": "ACGTTGCATGCCGATTACAGGCTTAACG"}).contigs
    {'plasmid': 28}
    """

    def __init__(self, reference: Genomes, *, threads: int | None = None) -> None:
        opened, paths = open_genomes(reference)
        if isinstance(opened, _core.Source):
            self._core = _core.Index.open(paths[0], thread_count(threads))
        else:
            self._core, notes = _core.Index.build(opened, thread_count(threads))
            warn_of(notes)
        super().__init__(self._core.reference(), paths)

    @property
    def seed_length(self) -> int:
        """The length of the indexed p-mers, which grows with the reference."""
        return self._core.seed_length()

    def save(self, destination: Destination) -> None:
        """Writes the index, so that later runs need not build it.

        Parameters
        ----------
        destination : path or binary file
            By convention, its name ends in .rsi.

        Examples
        --------
        >>> Index({"plasmid": "ACGTTGCATGCCGATTACAGGCTTAACG"}).save("plasmid.rsi")
        >>> Index("plasmid.rsi")
        <Index of 1 genome(s), 1 contig(s), 28 bases>
        """
        with open_stored(destination, self.files) as file:
            self._core.save(file)


class GenomeDatabase:
    """Any number of genomes to score reads against. Only their sketches stay in memory, at 40 kB a megabase.

    Parameters
    ----------
    genomes : Index, or anything that `Index` takes
        Of a saved index only the sketches are read now, and the bases of a genome when reads point to it.
        The bases of other large inputs are kept in a temporary file.
    threads : int, optional
        By default, all.

    Examples
    --------
    >>> GenomeDatabase({"plasmid": "ACGTTGCATGCCGATTACAGGCTTAACG"})
    <GenomeDatabase of 1 genome(s), 1 contig(s), 28 bases>
    """

    def __init__(self, genomes: Index | Genomes, *, threads: int | None = None) -> None:
        self._threads = thread_count(threads)
        if isinstance(genomes, Index):
            self._core = _core.Database.from_index(genomes._core, self._threads)
            self.files = genomes.files
            return
        opened, paths = open_genomes(genomes)
        if isinstance(opened, _core.Source):
            self._core = _core.Database.open(paths[0], self._threads)
        else:
            self._core, notes = _core.Database.read(opened, self._threads)
            warn_of(notes)
        self.files = _absolute(paths)

    @property
    def genomes(self) -> dict[str, int]:
        """The length of each genome, by name."""
        return dict(self._core.genomes())

    def save(self, destination: Destination, *, seeds: bool | None = None) -> int | None:
        """Saves an index, and returns the length of its seeds, or None if it has none.

        Only aligning needs the table of seeds, which takes 2.5 bytes a base. By default it is left out for a
        database: 100 or more genomes of microbes or organelles, with 1 Gb or more in all.
        """
        with open_stored(destination, self.files) as file:
            return self._core.save(file, seeds, self._threads)

    def describe(self) -> str:
        """The numbers of genomes, contigs and bases."""
        return _describe(self.genomes, self._core.contig_count())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.describe()}>"


def _absolute(paths: Iterable[Path]) -> list[Path]:
    return [path if path == "-" else os.path.abspath(path) for path in paths]


def _describe(genomes: dict[str, int], contigs: int) -> str:
    return f"{len(genomes):,} genome(s), {contigs:,} contig(s), {sum(genomes.values()):,} bases"


def as_index(reference: Index | Genomes, threads: int | None) -> Index:
    """Builds or opens an index, unless it is given one."""
    return reference if isinstance(reference, Index) else Index(reference, threads=threads)


def as_genome_set(genomes: GenomeSet | Genomes, threads: int | None, source: _core.Source | None = None) -> GenomeSet:
    """Reads genomes without indexing them. `source` is the file at the path `genomes`, if it is open already."""
    if isinstance(genomes, GenomeSet):
        return genomes
    return genome_set_of(*open_genomes(genomes, source), threads)


def genome_set_of(opened: _core.Source | _core.GenomeInput, paths: list[Path], threads: int | None) -> GenomeSet:
    """The genomes that `open_genomes` has opened."""
    if isinstance(opened, _core.Source):
        return Index(paths[0], threads=threads)
    packed, notes = _core.Reference.read(opened)
    warn_of(notes)
    return GenomeSet(packed, paths)
