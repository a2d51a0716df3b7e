"""What a command tells the user on standard error."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rankseq.io.results import Result


def tell(message: str) -> None:
    """A job does not fail because nobody can hear it."""
    try:
        click.echo(message, err=True)
    except OSError:
        # What stays in the buffer would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def command_line() -> str:
    return os.fsencode(shlex.join(["rankseq", *sys.argv[1:]])).decode(errors="replace")


@contextlib.contextmanager
def progress(unit: str) -> Iterator[Callable[[int], None] | None]:
    """A counter, on terminals only. It appears at the first update, so short jobs never pay for tqdm."""
    if not sys.stderr.isatty():
        yield None
        return
    with contextlib.ExitStack() as stack:
        bar = None

        def update(done: int) -> None:
            nonlocal bar
            if bar is None:
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(unit=f" {unit}", unit_scale=True, leave=False))
            bar.update(done - bar.n)

        yield update


def write_report(result: Result, path: str | None, inputs: Iterable[object] = ()) -> None:
    if path:
        from rankseq import report

        report.write_report(result, path, command=command_line(), inputs=inputs)
