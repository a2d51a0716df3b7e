"""Read sets: one file, or two of mates."""

from __future__ import annotations

import os

from rankseq import _core
from rankseq.errors import InputError
from rankseq.io.sequences import Path, Sequences, is_path, open_sequences


def open_reads(reads: Sequences, mates: Sequences | None) -> tuple[_core.Reader, _core.Reader | None]:
    if is_path(reads) and is_path(mates) and os.path.realpath(reads) == os.path.realpath(mates):
        raise InputError("it is given as both the reads and their mates", os.fspath(reads))
    return open_sequences(reads, "the reads"), None if mates is None else open_sequences(mates, "the mates")


def estimate_bases(path: Path) -> int | None:
    """Roughly how many bases a file of reads holds; None for a pipe."""
    if not os.path.isfile(path):
        return None
    return os.path.getsize(path) * (4 if _core.Source(path).compressed else 1) // 2
