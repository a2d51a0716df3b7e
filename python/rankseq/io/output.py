"""Writing a file so that it is either complete or untouched."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TypeAlias

from rankseq.errors import InputError
from rankseq.io.sequences import Path, is_path

#: A path, "-" for standard output, or a binary file object.
Destination: TypeAlias = "Path | BinaryIO"


def suffix_of(destination: Destination) -> str:
    """The lower-case format suffix of a path, without the dot and before any `.gz`."""
    name = os.fspath(destination).lower().removesuffix(".gz") if is_path(destination) else ""
    return os.path.splitext(name)[1][1:]


def names_a_table(destination: Destination) -> bool:
    return suffix_of(destination) in ("tsv", "csv", "xlsx")


def check_drawing(path: Path) -> str:
    """The format of a drawing."""
    if suffix_of(path) not in ("svg", "pdf", "png"):
        raise ValueError(f"a drawing is .svg, .pdf or .png, which {os.fspath(path)} is not")
    return suffix_of(path)


def check_writable(destination: Destination, inputs: Iterable[object]) -> None:
    """Fails now, rather than after the work, if `destination` is one of the inputs or has no folder to go in."""
    _refuse_to_overwrite(destination, inputs)
    if is_path(destination) and not os.path.isdir(os.path.dirname(os.fspath(destination).rstrip("/")) or "."):
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", os.fspath(destination))


def _refuse_to_overwrite(destination: Destination, inputs: Iterable[object]) -> None:
    """Raises if `destination` is one of `inputs`, under any name. Inputs that are not paths are ignored."""
    if not is_path(destination) or destination == "-" or not os.path.isfile(destination):
        return
    for path in inputs:
        if is_path(path):
            with contextlib.suppress(OSError):
                if os.path.samestat(os.stat(0 if path == "-" else path), os.stat(destination)):
                    raise InputError("the output is also an input. Choose another name", os.fspath(destination))


@contextlib.contextmanager
def open_output(destination: Destination, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Writes under a temporary name, and renames after a checked close. Devices and pipes are written directly."""
    if not is_path(destination):
        yield destination  # type: ignore[misc]
        return
    if destination == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    _refuse_to_overwrite(destination, inputs)
    if os.path.exists(destination) and (not os.path.isfile(destination) or _is_descriptor(destination)):
        with open(destination, "ab") as file:
            yield file
        return
    final = os.path.realpath(destination)
    folder, name = os.path.split(final)
    temporary = os.path.join(folder, f".{name[:48]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(final):
                os.chmod(temporary, stat.S_IMODE(os.stat(final).st_mode))
            yield file
        os.replace(temporary, final)
    except OSError as error:
        if error.filename in (None, temporary):
            error.filename = os.fspath(destination)
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


@contextlib.contextmanager
def open_compressed(destination: Destination, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Like `open_output`, but through gzip if the name ends in .gz."""
    with open_output(destination, inputs) as file:
        if not (is_path(destination) and os.fspath(destination).lower().endswith(".gz")):
            yield file
            return
        import gzip

        with gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
            yield packed  # type: ignore[misc]


def _is_descriptor(path: Path) -> bool:
    # The shell may have pointed /dev/stdout at a file, which a rename would take from under it.
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
