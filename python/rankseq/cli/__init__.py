"""The `rankseq` command: finds the subcommand, and turns every failure into a message and an exit status."""

import importlib
import os
import signal
import sys
import warnings
from typing import NoReturn

import click

from rankseq import InputError, InputWarning, UsageError, __version__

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
        signal.signal(signal.SIGTERM, _terminate)
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = lambda message, *_, **__: click.echo(f"note: {message}", err=True)
        try:
            super().invoke(ctx)
        except InputError as error:
            _exit(1, str(error))
        except UsageError as error:
            _exit(2, str(error))
        except BrokenPipeError:
            _exit(128 + signal.SIGPIPE)
        except OSError as error:
            _exit(1, f"{error.filename or 'standard output'}: {error.strerror or error}")
        except MemoryError:
            _exit(1, "there is not enough memory for this job")
        except KeyboardInterrupt as interrupt:
            _exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT))


def _terminate(number: int, _frame: object) -> NoReturn:
    # Unwinding removes temporary files when a scheduler cancels the job.
    raise KeyboardInterrupt(number)


def _exit(status: int, message: str | None = None) -> NoReturn:
    if message:
        click.echo(f"error: {message}", err=True)
    sys.stderr.flush()
    # A normal exit would wait to flush standard output, which may be closed or stalled.
    os._exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "-V", "--version", prog_name="rankseq")
def main() -> None:
    """Align, identify and relate DNA sequences by Local Rank Distance."""
