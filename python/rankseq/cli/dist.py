from typing import Literal

import click
from click.core import ParameterSource

from rankseq.cli import options
from rankseq.cli.console import progress, tell, write_report
from rankseq.phylo.distances import DistanceMatrix, distance_matrix
from rankseq.phylo.pairs import check_max_distance, distance_pairs


@click.command(
    "dist",
    epilog=options.example(
        "rankseq dist genomes/ -o distances.tsv",
        "rankseq dist references.fa --queries new.fa",
        "rankseq dist genomes/ --pairs close.tsv --max-distance 0.05",
    ),
)
@click.argument("genomes", nargs=-1, required=True)
@click.option("-q", "--queries", metavar="GENOMES", help="Give a row for each of these, against GENOMES.")
@options.output
@click.option("--format", type=click.Choice(["tsv", "phylip"]), help="[default: by the suffix of -o, else tsv]")
@click.option(
    "--pairs",
    metavar="FILE",
    help="Write each pair's distance, ANI and aligned fraction. There is then no matrix without -o.",
)
@click.option("--max-distance", type=float, metavar="D", help="Only the pairs that are at most this far apart.")
@click.option("--raw", is_flag=True, help="The integers of the definition, on the genomes as they are.")
@click.option(
    "--part", type=(int, int), metavar="I N", help="Only the I-th of N runs of rows or pairs. `cat` joins the parts."
)
@options.p_and_m
@options.report
@options.threads
def command(
    genomes: tuple[str, ...],
    queries: str | None,
    output: str,
    format: Literal["tsv", "phylip"] | None,
    pairs: str | None,
    max_distance: float | None,
    raw: bool,
    part: tuple[int, int] | None,
    p: int | None,
    m: int | None,
    report: str | None,
    threads: int | None,
) -> None:
    """Measure the distances between genomes.

    GENOMES is a FASTA file with a genome in each record, a folder or several files with one in each, or a saved
    index. In a folder, the FASTQ files of a sample's reads are a genome too. Distances are in substitutions per
    site, whatever a genome's strand, start, contigs or missing parts.
    """
    has_matrix = not pairs or click.get_current_context().get_parameter_source("output") is not ParameterSource.DEFAULT
    if pairs:
        options.refuse_given("has no ANI or aligned fraction, so it cannot go with --pairs", "raw")
    else:
        options.refuse_given("needs --pairs", "max_distance")
    if not has_matrix:
        options.refuse_given("is that of the matrix, which needs -o beside --pairs", "format")
    options.check_paths(inputs=[*genomes, queries], outputs=[output if has_matrix else None, pairs, report])
    check_max_distance(max_distance)
    given = options.one_or_many(genomes)
    with progress("pairs") as update:
        result = (
            distance_matrix(given, queries, p=p, m=m, raw=raw, part=part, threads=threads, progress=update)
            if has_matrix
            else distance_pairs(
                given, queries, max_distance=max_distance, p=p, m=m, part=part, threads=threads, progress=update
            )
        )
    if isinstance(result, DistanceMatrix):
        result.write(output, format)
    if pairs:
        (result.to_pairs(max_distance) if isinstance(result, DistanceMatrix) else result).write(pairs)
    write_report(result, report)
    tell(result.describe())
