"""Writing a file so that it is either complete or untouched."""

from __future__ import annotations

import contextlib
import errno
import importlib
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TypeAlias, cast

from rankseq.errors import InputError, UsageError
from rankseq.io.names import compression_of
from rankseq.io.sequences import Path, is_path

#: A path, "-" for standard output, or a binary file object.
Destination: TypeAlias = "Path | BinaryIO"

_DESCRIPTOR = re.compile(r"(/dev|/proc/\d+(/task/\d+)?)/fd/\d{1,9}")
#: As many as Linux follows.
_MOST_LINKS = 40


def check_compression(destination: Destination, *, stored: bool = False) -> str:
    compression = compression_of(destination)
    if compression and stored:
        raise UsageError("an index or a model is read in parts, so it cannot be compressed")
    if compression == "zst":
        raise UsageError("output is compressed as .gz, .bz2 or .xz, and not as .zst")
    return compression


def check_writable(destination: Destination, inputs: Iterable[object]) -> None:
    """Fails now, rather than after the work, if `destination` is one of the inputs or has no folder to go in."""
    check_compression(destination)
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
def open_plain(destination: Destination, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Writes under a temporary name, and renames after a checked close. Devices and pipes are written directly."""
    if not is_path(destination):
        yield destination  # type: ignore[misc]
        return
    if destination == "-":
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed", "standard output")
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    _refuse_to_overwrite(destination, inputs)
    if _descriptor_path(destination) or (os.path.exists(destination) and not os.path.isfile(destination)):
        with _errors_named(destination), _open_stream(destination) as file:
            yield file
        return
    final = os.path.realpath(destination)
    folder, name = os.path.split(final)
    temporary = os.path.join(folder, f".{name[:48]}.{os.urandom(4).hex()}.tmp")
    try:
        with _errors_named(destination, temporary):
            with open(temporary, "xb") as file:
                if os.path.exists(final):
                    os.chmod(temporary, stat.S_IMODE(os.stat(final).st_mode))
                yield file
            os.replace(temporary, final)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


@contextlib.contextmanager
def open_output(destination: Destination, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Like `open_plain`, but compressed if the name says so."""
    compression = check_compression(destination)
    with open_plain(destination, inputs) as file:
        packed: contextlib.AbstractContextManager[object] = contextlib.nullcontext(file)
        if compression in ("gz", "bgz"):
            import gzip

            # Without name and time, equal runs give equal files.
            packed = gzip.GzipFile("", "wb", 4, file, mtime=0)
        elif compression:
            packed = importlib.import_module("bz2" if compression == "bz2" else "lzma").open(file, "wb")
        with packed as stream:
            yield cast("BinaryIO", stream)


def open_stored(destination: Destination, inputs: Iterable[object] = ()) -> contextlib.AbstractContextManager[BinaryIO]:
    check_compression(destination, stored=True)
    return open_plain(destination, inputs)


@contextlib.contextmanager
def open_folder(folder: Path) -> Iterator[str]:
    """A place for files that belong together. They move into `folder` once all are complete."""
    import shutil
    import tempfile

    is_new = not os.path.isdir(folder)
    os.makedirs(folder, exist_ok=True)
    staging = tempfile.mkdtemp(".tmp", ".", folder)
    try:
        yield staging
        for name in os.listdir(staging):
            os.replace(os.path.join(staging, name), os.path.join(folder, name))
    except OSError as error:
        error.filename = os.fspath(folder)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if is_new and not os.listdir(folder):
            os.rmdir(folder)


@contextlib.contextmanager
def _errors_named(destination: Path, temporary: str | None = None) -> Iterator[None]:
    """Gives the user's name for the output to an error that has none, or the temporary one."""
    try:
        yield
    except OSError as error:
        if error.filename in (None, temporary):
            error.filename = os.fspath(destination)
        raise


def _descriptor_path(destination: Path) -> str | None:
    """The name such as `/proc/7/fd/1` that a chain of links passes through, if it does.

    The shell may have pointed that descriptor at a file, which a rename would take from under it.
    """
    path = os.fspath(destination)
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.join(folder, os.path.basename(path))
        if _DESCRIPTOR.fullmatch(path):
            return path
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), os.fspath(destination))


def _open_stream(destination: Path) -> BinaryIO:
    folder, number = os.path.split(_descriptor_path(destination) or "")
    if folder == os.path.realpath("/dev/fd"):
        # A copy shares the descriptor's offset, so what the shell writes next comes after our output.
        return open(os.dup(int(number)), "wb")
    return open(destination, "ab")
