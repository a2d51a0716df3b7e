"""Options that mean the same in every command."""

import os
from collections.abc import Callable

import click

from rankseq.settings import MOST_THREADS

threads = click.option(
    "-t",
    "--threads",
    type=click.IntRange(1, MOST_THREADS),
    metavar="N",
    help="Threads to use.  [default: all that the process may]",
)
output = click.option("-o", "--output", default="-", metavar="FILE", help="Where to write.  [default: standard output]")
interleaved = click.option(
    "--interleaved/--single",
    default=None,
    help="Whether READS alone holds pairs.  [default: if its names come in twos]",
)
seed = click.option("--seed", default=0, show_default=True, help="For whatever is drawn at random.")
taxonomy = click.option("--taxonomy", metavar="FILE", help="A table of id, family, genus and so on, to name taxa by.")


def p_and_m(command: Callable[..., None]) -> Callable[..., None]:
    p = click.option("-p", type=int, help="The p-mer length.  [default: chosen from GENOMES, and reported]")
    m = click.option("-m", type=int, help="How far a twin may lie.  [default: likewise]")
    return p(m(command))


def one_or_many(paths: tuple[str, ...]) -> str | list[str]:
    """One path is a file of records, a folder or an index. Several are a genome each."""
    return paths[0] if len(paths) == 1 else list(paths)


def check_distinct(inputs: list[str | None], outputs: list[str | None]) -> None:
    """Two inputs cannot share standard input, and two outputs cannot share anything."""
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    written = [os.path.realpath(path) for path in outputs if path and path != os.devnull]
    if len(set(written)) < len(written):
        raise click.UsageError("two outputs would go to the same place")


def example(*commands: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)
