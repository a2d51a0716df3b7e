"""What may stand for a reference or a set of genomes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.genome_folders import FASTA_SUFFIX, genome_name, genomes_in
from rankseq.io.sequences import (
    Alphabet,
    Path,
    Sequences,
    is_one_sequence,
    is_parsed_in_python,
    is_path,
    open_sequences,
)

#: A file or sequences in memory (a genome in each record), or a folder or list of paths (one in each file).
Genomes: TypeAlias = "Sequences | Iterable[Path]"


def open_genomes(
    genomes: Genomes, source: _core.Source | None = None, alphabet: Alphabet = "dna"
) -> tuple[_core.Source | _core.GenomeInput, list[Path]]:
    """What the core builds a reference from, or a source that is a stored file; and the files that are read."""
    if is_path(genomes):
        paths: list[Path] = [*genomes_in(genomes)] if os.path.isdir(genomes) else [genomes]
        if paths == [genomes]:
            source = source or _core.Source(genomes)
            return source if source.format == "stored" else open_sequences(source, "the reference", alphabet), paths
    elif isinstance(genomes, Mapping) or is_one_sequence(genomes):
        return open_sequences(genomes, "the reference", alphabet), []
    else:
        items = list(genomes)  # type: ignore[arg-type]
        paths = [item for item in items if is_path(item)]
        if len(paths) < len(items) or not items:
            return open_sequences(items, "the reference", alphabet), []  # type: ignore[arg-type]
        paths = [file for path in paths for file in (genomes_in(path) if os.path.isdir(path) else [path])]
    files: dict[str, Path] = {}
    for path in paths:
        name = genome_name(path)
        if name in files:
            raise InputError(f"it would be genome {name!r}, like {files[name]}. Rename one", os.fspath(path))
        files[name] = path
    return [(name, _opened_if_parsed_here(path, name)) for name, path in files.items()], paths


def _opened_if_parsed_here(path: Path, name: str) -> _core.Reader | Path:
    """FASTA and pipes are left for the core to open, one at a time."""
    if FASTA_SUFFIX.search(os.fspath(path)) or not os.path.isfile(path):
        return path
    source = _core.Source(path)
    return open_sequences(source, name) if is_parsed_in_python(source) else path
