"""The `rankseq` command: finds the subcommand, and turns every failure into a message and an exit status."""

import importlib
import os
import signal
import sys
import warnings

import click

from rankseq import InputError, InputWarning, UsageError, __version__
from rankseq.cli.console import tell
from rankseq.cli.process import Terminated, occupy_closed_streams, unwind_on_signals

BAD_INPUT = 1
BAD_USAGE = 2
#: EX_SOFTWARE in sysexits.h.
OUR_BUG = 70

COMMANDS = [
    "align",
    "score",
    "dist",
    "tree",
    "place",
    "codons",
    "orfs",
    "genes",
    "tag",
    "segment",
    "find",
    "ontology",
    "actuators",
    "effects",
    "embed",
    "search",
    "classify",
    "cluster",
    "cohort",
    "index",
    "demo",
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Only the command that runs is imported.
        return importlib.import_module(f"rankseq.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        occupy_closed_streams()
        unwind_on_signals()
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = lambda message, *_, **__: tell(f"note: {message}")
        try:
            super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, SystemExit):
            raise
        except BaseException as error:
            status, message = _status_and_message(error)
            if message:
                tell(f"error: {message}")
            # A normal exit would wait to flush standard output, which may be closed or stalled.
            os._exit(status)


def _status_and_message(error: BaseException) -> tuple[int, str | None]:
    match error:
        case InputError():
            return BAD_INPUT, str(error)
        case UsageError():
            return BAD_USAGE, str(error)
        case UnicodeEncodeError() if error.object[error.start] in _undecodable_bytes():
            return BAD_USAGE, "an argument is not text in UTF-8"
        case BrokenPipeError():
            return 128 + signal.SIGPIPE, None
        case OSError():
            return BAD_INPUT, f"{error.filename or 'standard output'}: {error.strerror or error}"
        case MemoryError():
            return BAD_INPUT, "there is not enough memory for this job"
        case Terminated():
            return 128 + error.number, None
        case KeyboardInterrupt():
            return 128 + signal.SIGINT, None
    import traceback

    tell("".join(traceback.format_exception(error)))
    return OUR_BUG, f"this is a bug in rankseq {__version__}. Please report it, with the command and the lines above"


def _undecodable_bytes() -> set[str]:
    """Python holds the bytes of arguments that are not UTF-8 as lone surrogates."""
    return {letter for argument in sys.argv for letter in argument if "\udc80" <= letter <= "\udcff"}


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "-V", "--version", prog_name="rankseq")
def main() -> None:
    """Align, identify and relate DNA sequences by Local Rank Distance."""
