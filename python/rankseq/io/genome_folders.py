"""Which files in a folder are genomes, and what each is called."""

from __future__ import annotations

import os
import re

from rankseq import _core
from rankseq.errors import InputError, few, warn_of
from rankseq.io.names import COMPRESSIONS
from rankseq.io.sequences import Path

_COMPRESSION = rf"(\.({'|'.join(COMPRESSIONS)}))?$"
FASTA_SUFFIX = re.compile(r"\.(fa|fas|fasta|fna|fsa|fsa_nt|mfa|ffn|fq|fastq|seq)" + _COMPRESSION, re.IGNORECASE)
_FLAT_FILE_SUFFIX = re.compile(r"\.(gb|gbk|gbf|gbff|genbank|embl)" + _COMPRESSION, re.IGNORECASE)
#: NCBI gives each assembly a folder that is named for its accession.
_ASSEMBLY_FOLDER = re.compile(r"GC[AF]_\d+(\.\d+)?(_.*)?")
#: Beside a genome it puts its genes and transcripts, which are FASTA too.
_NOT_A_GENOME = re.compile(r"(.*_)?(cds|rna)_from_genomic|(GC[AF]_.*_)?rna|cds|gene")
#: Where the assemblies' folders lie in an unpacked download of NCBI Datasets, seen from its two upper levels.
_DATASETS_FOLDERS = ("ncbi_dataset/data", "data")
#: How many skipped files a note names.
_MOST_NAMED = 20


def genome_name(path: Path) -> str:
    """A file's name without its format and compression suffixes.

    >>> genome_name("genomes/B73.v5.fa.gz"), genome_name("data/GCF_902167145.1/genomic.gbff")
    ('B73.v5', 'GCF_902167145.1')
    """
    folder, file = os.path.split(os.fsencode(os.path.abspath(path)).decode(errors="replace"))
    suffix = FASTA_SUFFIX.search(file) or _FLAT_FILE_SUFFIX.search(file) or re.search(_COMPRESSION, file)
    name = re.sub(r"[\x00-\x1f]", " ", file[: suffix.start() if suffix else None])
    return os.path.basename(folder) if name == "genomic" and _is_assembly(folder) else name


def genomes_in(folder: Path) -> list[str]:
    """The paths of a folder's genomes. A note names what is skipped."""
    folder = _assemblies_folder(os.fspath(folder))
    entries = _entries(folder)
    files = _sequence_files(entries)
    if _is_assembly(folder):
        files = _assembly_genome(folder, files)
    elif any(map(_is_ncbi_genome, files)):
        files = list(filter(_is_genome, files))
    skipped = sorted(set(entries) - set(files))
    for assembly in filter(os.path.isdir, filter(_is_assembly, entries)):
        if genome := _assembly_genome(assembly, _sequence_files(_entries(assembly))):
            files += genome
            skipped.remove(assembly)
            skipped += sorted(set(_entries(assembly)) - set(genome))
    if not files:
        subfolders = [os.path.basename(path) for path in entries if os.path.isdir(path)]
        advice = f". To use those in its subfolders ({few(subfolders)}), give their paths" if subfolders else ""
        raise InputError(f"the folder has no sequence files (.fa, .fasta, .fna, .gb, .embl, ...){advice}", folder)
    _note_skipped(folder, skipped)
    return sorted(files)


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}", folder) from error


def _sequence_files(paths: list[str]) -> list[str]:
    named = (path for path in paths if FASTA_SUFFIX.search(path) or _FLAT_FILE_SUFFIX.search(path))
    return [path for path in named if not os.path.isdir(path)]


def _is_assembly(path: str) -> bool:
    return bool(_ASSEMBLY_FOLDER.fullmatch(os.path.basename(os.path.abspath(path))))


def _is_genome(path: str) -> bool:
    return not _NOT_A_GENOME.fullmatch(genome_name(path))


def _is_ncbi_genome(path: str) -> bool:
    return genome_name(path).endswith("_genomic") and _is_genome(path)


def _assemblies_folder(folder: str) -> str:
    for inner in (os.path.join(folder, name) for name in _DATASETS_FOLDERS):
        if os.path.isdir(inner) and any(map(_is_assembly, _entries(inner))) and not _sequence_files(_entries(folder)):
            return inner
    return folder


def _assembly_genome(folder: str, files: list[str]) -> list[str]:
    """The one file of an assembly's genome, as FASTA if there is a choice; or none."""
    genomes = [path for path in files if _is_genome(path)]
    genomes = [path for path in genomes if FASTA_SUFFIX.search(path)] or genomes
    genomes = [path for path in genomes if _is_ncbi_genome(path)] or genomes
    if len(genomes) > 1:
        names = few([os.path.basename(path) for path in genomes])
        raise InputError(f"this assembly is in several files ({names}). Join them into one", folder)
    return genomes


def _holds_sequences(path: str) -> bool:
    try:
        return os.path.isfile(path) and _core.Source(path).format not in ("text", "stored")
    except InputError:
        return False


def _note_skipped(folder: str, paths: list[str]) -> None:
    """What may be a genome comes first, so that a long list of indexes and checksums cannot hide it."""
    if paths:
        ordered = sorted(paths, key=lambda path: not (os.path.isdir(path) or _holds_sequences(path)))
        names = few([os.path.relpath(path, folder) for path in ordered], _MOST_NAMED)
        warn_of([f"{folder}: skipped {len(paths):,} file(s) that are not named as genomes are: {names}"])
