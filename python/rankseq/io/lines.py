"""A file's bytes or lines, streamed through the core, whatever its compression."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rankseq import _core
from rankseq.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

LONGEST_LINE = 256 << 20
_CHUNK_BYTES = 1 << 20
_NOT_TEXT = {"stored": "a stored rankseq file", "bcf": "BCF", "bed": "PLINK's binary genotypes"}


class _RawSource(io.RawIOBase):
    def __init__(self, source: _core.Source) -> None:
        self.source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer).cast("B")
        chunk = self.source.read_some(min(len(view), _CHUNK_BYTES))
        view[: len(chunk)] = chunk
        return len(chunk)


def open_bytes(source: _core.Source) -> io.BufferedReader:
    return io.BufferedReader(_RawSource(source), _CHUNK_BYTES)


def iter_lines(source: _core.Source) -> Iterator[str]:
    """Each line but the last ends in a newline, whatever the file's line ends."""
    if source.format in _NOT_TEXT:
        raise InputError(f"this is {_NOT_TEXT[source.format]}, not text", source.name)
    try:
        text = io.TextIOWrapper(open_bytes(source), "utf-8")
        text._CHUNK_SIZE = _CHUNK_BYTES  # type: ignore[attr-defined]
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise InputError(f"the line is longer than {LONGEST_LINE >> 20} MiB", source.name, f"line {number}")
            yield line
    except UnicodeDecodeError as error:
        raise InputError("the text is not UTF-8. Save it as that", source.name) from error
