"""The options that say what the columns of a breeder's table are."""

import click

from rankseq.cli.options import Decorator, together


def _split(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for names in given for name in names.split(",")] or None


def columns(*names: str, help: str) -> Decorator:
    return click.option(*names, metavar="COLUMNS", multiple=True, callback=_split, help=help)


sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
id_and_block = together(
    click.option("--id", metavar="COLUMN", help="The column of names.  [default: the first]"),
    columns("--block", help="The field blocks."),
    sheet,
)
missing = click.option(
    "--missing",
    metavar="CODE",
    multiple=True,
    help="A code for a missing value, such as -999. NA says that no number is one.",
)
