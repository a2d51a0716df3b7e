"""What may stand for a reference or a set of genomes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.names import COMPRESSIONS
from rankseq.io.sequences import Alphabet, Path, Sequences, is_one_sequence, is_path, open_sequences

#: A file or sequences in memory (a genome in each record), or a folder or list of paths (one in each file).
Genomes: TypeAlias = "Sequences | Iterable[Path]"

_COMPRESSION = rf"(\.({'|'.join(COMPRESSIONS)}))?$"
_FASTA = re.compile(r"\.(fa|fas|fasta|fna|fsa|ffn|fq|fastq|seq)" + _COMPRESSION, re.IGNORECASE)
_FLAT_FILE = re.compile(r"\.(gb|gbk|gbff|genbank|embl)" + _COMPRESSION, re.IGNORECASE)


def open_genomes(
    genomes: Genomes, source: _core.Source | None = None, alphabet: Alphabet = "dna"
) -> tuple[_core.Source | _core.GenomeInput, list[Path]]:
    """What the core builds a reference from, or a source that is a stored file; and the files that are read."""
    if is_path(genomes):
        paths = _genomes_in(genomes) if os.path.isdir(genomes) else [genomes]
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
    files: dict[str, Path] = {}
    for path in paths:
        name = genome_name(path)
        if name in files:
            raise InputError(f"it would be genome {name!r}, like {files[name]}. Rename one", os.fspath(path))
        files[name] = path
    opened = [
        (name, open_sequences(path, name) if _FLAT_FILE.search(str(path)) else path) for name, path in files.items()
    ]
    return opened, paths


def genome_name(path: Path) -> str:
    """A file's name without its format and compression suffixes.

    >>> genome_name("genomes/B73.v5.fa.gz")
    'B73.v5'
    """
    file = os.fsencode(os.path.basename(path)).decode(errors="replace")
    suffix = _FASTA.search(file) or _FLAT_FILE.search(file) or re.search(_COMPRESSION, file)
    return re.sub(r"[\x00-\x1f]", " ", file[: suffix.start() if suffix else None])


def _genomes_in(folder: Path) -> list[Path]:
    names = [name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    paths: list[Path] = [os.path.join(folder, name) for name in names if _FASTA.search(name) or _FLAT_FILE.search(name)]
    if not paths:
        raise InputError("the folder has no sequence files (.fa, .fasta, .fna, .gb, .embl, ...)", os.fspath(folder))
    return paths
