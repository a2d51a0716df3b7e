import click

from rankseq import Index
from rankseq.cli import options
from rankseq.cli.console import tell


@click.command("index", epilog=options.example("rankseq index barley.fa.gz -o barley.rsi"))
@click.argument("reference", metavar="REF...", nargs=-1, required=True)
@options.stored("-o", "--output", required=True, help="The index to write, by custom *.rsi.")
@options.threads
def command(reference: tuple[str, ...], output: str, threads: int | None) -> None:
    """Save the index of a reference.

    REF is a FASTA, GenBank or EMBL file, or a folder or several files with a genome in each. Every command takes
    those directly too; a saved index opens at once and is shared between processes, which pays for large genomes.
    """
    options.check_paths(inputs=list(reference), outputs=[output])
    index = Index(options.one_or_many(reference), threads=threads)
    index.save(output)
    tell(f"indexed {index.describe()}, with seeds of {index.seed_length}")
