"""Options that mean the same in every command."""

import functools
import os
from collections.abc import Callable

import click
from click.core import ParameterSource

from rankseq.io.names import check_drawing
from rankseq.io.output import check_compression, check_writable
from rankseq.settings import MOST_THREADS, check_seed

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def _limit_blas(_context: click.Context, _option: click.Parameter, count: int | None) -> int | None:
    # NumPy and SciPy read these when they load, which is later.
    if count:
        os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), str(count)))
    return count


threads = click.option(
    "-t",
    "--threads",
    type=click.IntRange(1, MOST_THREADS),
    metavar="N",
    callback=_limit_blas,
    help="Threads to use.  [default: all that the process may]",
)
output = click.option("-o", "--output", default="-", metavar="FILE", help="Where to write.  [default: standard output]")
interleaved = click.option(
    "--interleaved/--single",
    default=None,
    help="Whether READS alone holds pairs.  [default: if its names come in twos]",
)
report = click.option("--report", metavar="FILE.html", help="Also write a page with the answer and a picture.")
seed = click.option(
    "--seed",
    default=0,
    show_default=True,
    callback=lambda _context, _option, seed: check_seed(seed),
    help="For whatever is drawn at random.",
)
taxonomy = click.option("--taxonomy", metavar="FILE", help="A table of id, family, genus and so on, to name taxa by.")


def draw(what: str) -> Decorator:
    def check(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        return path if path and check_drawing(path) else None

    return click.option("--draw", metavar="FILE", callback=check, help=f"Also draw {what}, as .svg, .pdf or .png.")


def stored(*names: str, help: str, required: bool = False) -> Decorator:
    """Where to save an index or a model."""

    def check(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        check_compression(path or "", stored=True)
        return path

    return click.option(*names, metavar="FILE", required=required, callback=check, help=help)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


p_and_m = together(
    click.option("-p", type=int, help="The p-mer length.  [default: chosen from GENOMES, and reported]"),
    click.option("-m", type=int, help="How far a twin may lie.  [default: likewise]"),
)


def one_or_many(paths: tuple[str, ...]) -> str | list[str]:
    """One path is a file of records, a folder or an index. Several are a genome each."""
    return paths[0] if len(paths) == 1 else list(paths)


def check_paths(inputs: list[str | None], outputs: list[str | None]) -> None:
    """Fails before the work if two inputs share standard input, or an output cannot go where it is meant to."""
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    written = [os.path.realpath(path) for path in outputs if path and path != os.devnull]
    if len(set(written)) < len(written):
        raise click.UsageError("two outputs would go to the same place")
    for output in filter(None, outputs):
        check_writable(output, inputs)


def refuse_given(cause: str, *names: str) -> None:
    """Fails if the user gave one of these parameters, which would have no effect. `cause` follows its name."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"{'/'.join(option.opts + option.secondary_opts)} {cause}")


def example(*commands: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)
