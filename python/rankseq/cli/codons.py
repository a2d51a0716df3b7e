import click

from rankseq.cli import gene_options, options
from rankseq.cli.console import progress, tell
from rankseq.segment.genes.codons import FRAMES, codon_usage, write_codons


@click.command(
    "codons",
    epilog=options.example(
        "rankseq codons gene.fa --frame -2",
        "rankseq codons contigs.fa --frame all -o six_frames.faa",
        "rankseq codons cds.fna --usage --code 11",
    ),
)
@click.argument("dna")
@options.output
@click.option(
    "--frame",
    "frames",
    type=click.Choice([*map(str, FRAMES), "all"]),
    multiple=True,
    help="It may be given more than once.  [default: 1]",
)
@gene_options.code
@click.option("--translate", is_flag=True, help="Write proteins as FASTA, as -o FILE.faa does.")
@click.option("--usage", is_flag=True, help="Write how often each codon occurs.")
@options.threads
def command(
    dna: str, output: str, frames: tuple[str, ...], code: int, translate: bool, usage: bool, threads: int | None
) -> None:
    """List, translate or count codons.

    The table has a row for each codon, with its place and its amino acid. Frame -1 starts at the first base of the
    reverse complement.
    """
    options.check_paths(inputs=[dna], outputs=[output])
    if translate and usage:
        raise click.UsageError("give --translate or --usage, not both")
    chosen = FRAMES if "all" in frames else [int(frame) for frame in frames] or [1]
    if usage:
        counted = codon_usage(dna, chosen, code)
        counted.write(output)
        tell(counted.describe())
        return
    with progress("bases") as update:
        total = write_codons(dna, output, chosen, code, translated=translate or None, progress=update)
    tell(f"{total:,} codons in {len(chosen)} frame(s)")
