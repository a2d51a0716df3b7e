import click

from rankseq.cli import gene_options, options
from rankseq.cli.console import tell
from rankseq.segment.proteins.tags import tag

_DEFAULT_MIN_SIZE = 3


@click.command(
    "tag",
    epilog=options.example(
        "rankseq tag proteins.faa --patterns prosite.dat",
        "rankseq tag known.faa --learn -o families.tsv && rankseq tag new.faa --patterns families.tsv",
    ),
)
@click.argument("proteins")
@options.output
@gene_options.classes
@click.option("--learn", is_flag=True, help="Find the families among PROTEINS, and write a pattern for each.")
@click.option(
    "--min-size", default=_DEFAULT_MIN_SIZE, show_default=True, help="The fewest proteins of a learned family."
)
@click.option(
    "--gene-pattern", metavar="REGEX", help="Its first group is the gene's ID in a header.  [default: gene=ID]"
)
@options.threads
def command(
    proteins: str,
    output: str,
    patterns: str | None,
    hmm: str | None,
    learn: bool,
    min_size: int,
    gene_pattern: str | None,
    threads: int | None,
) -> None:
    """Find the classes of proteins.

    The table has a row for each match: protein, gene, class, start, end, how many such matches chance would give
    that protein, and the letters. The built-in classes are those that matter most in plants.
    """
    options.check_paths(inputs=[proteins, patterns, hmm], outputs=[output])
    if learn:
        from rankseq.segment.proteins.families import learn_families

        if patterns or hmm or gene_pattern:
            raise click.UsageError("--learn makes patterns, so it takes no --patterns, --hmm or --gene-pattern")
        families = learn_families(proteins, min_size=min_size, threads=threads)
        families.write(output)
        tell(families.describe())
        return
    if min_size != _DEFAULT_MIN_SIZE:
        raise click.UsageError("--min-size is for --learn")
    tags = tag(proteins, patterns, hmm=hmm, gene_pattern=gene_pattern, threads=threads)
    tags.write(output)
    tell(tags.describe())
