import click

from rankseq import GenomeDatabase
from rankseq.cli import options
from rankseq.cli.console import tell


@click.command("index", epilog=options.example("rankseq index barley.fa.gz -o barley.rsi"))
@click.argument("reference", metavar="REF...", nargs=-1, required=True)
@options.stored("-o", "--output", required=True, help="The index to write, by custom *.rsi.")
@click.option(
    "--seeds/--no-seeds",
    default=None,
    help="Whether to save the seeds, which align needs and score does not. By default they are left out for a "
    "database: 100 or more small genomes with 1 Gb in all.",
)
@options.threads
def command(reference: tuple[str, ...], output: str, seeds: bool | None, threads: int | None) -> None:
    """Save the index of a reference.

    REF is a FASTA, GenBank or EMBL file, or a folder or several files with a genome in each. Every command takes
    those directly too; a saved index opens at once and is shared between processes, which pays for large genomes.
    """
    options.check_paths(inputs=list(reference), outputs=[output])
    genomes = GenomeDatabase(options.one_or_many(reference), threads=threads)
    seed_length = genomes.save(output, seeds=seeds)
    saved = f"with seeds of {seed_length}" if seed_length else "without seeds, which align will have to build"
    tell(f"indexed {genomes.describe()}, {saved}")
