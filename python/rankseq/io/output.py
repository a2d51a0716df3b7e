"""Writing a file so that it is either complete or untouched."""

from __future__ import annotations

import contextlib
import errno
import importlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, TypeAlias

from rankseq.errors import InputError, UsageError
from rankseq.io.names import compression_of
from rankseq.io.sequences import Path, is_path

#: A path, "-" for standard output, or a binary file object.
Destination: TypeAlias = "Path | BinaryIO"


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
def open_output(destination: Destination, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Like `open_plain`, but compressed if the name says so."""
    compression = check_compression(destination)
    with open_plain(destination, inputs) as file:
        if compression in ("gz", "bgz"):
            import gzip

            # Without name and time, equal runs give equal files.
            packed: Any = gzip.GzipFile("", "wb", 4, file, mtime=0)
        elif compression:
            packed = importlib.import_module("bz2" if compression == "bz2" else "lzma").open(file, "wb")
        else:
            packed = contextlib.nullcontext(file)
        with packed as stream:
            yield stream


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


def _is_descriptor(path: Path) -> bool:
    # The shell may have pointed /dev/stdout at a file, which a rename would take from under it.
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
