import os
import re

import click

import rankseq.segment
from rankseq.cli import gene_options, options
from rankseq.cli.console import progress, tell, write_report


@click.command(
    "segment",
    epilog=options.example("rankseq segment assembly.fa -o segments --level tata=promoter:TATAWAW"),
)
@click.argument("dna")
@click.option("-o", "--output", required=True, metavar="DIR", help="Where to write.")
@gene_options.source
@gene_options.code
@gene_options.classes
@click.option("--level", "levels", metavar="NAME=KIND:REGEX", multiple=True, help="A kind of segment of your own.")
@click.option("--promoter", default=1000, show_default=True, help="The bases before a gene that count as one.")
@options.report
@options.threads
def command(
    dna: str,
    output: str,
    model: str | None,
    annotation: str | None,
    contigs: tuple[str, ...],
    code: int,
    patterns: str | None,
    hmm: str | None,
    levels: tuple[str, ...],
    promoter: int,
    report: str | None,
    threads: int | None,
) -> None:
    """Cut DNA into all its parts, and index them.

    DIR gets genes.gff3, proteins.faa, tags.tsv, codon_usage.tsv, orfs.gff3, and the index that `rankseq find` reads.
    """
    # The report may go into a folder that is yet to be made.
    is_pending = (
        report and not os.path.exists(output) and os.path.dirname(os.path.abspath(report)) == os.path.abspath(output)
    )
    options.check_paths(inputs=[dna, annotation, model, patterns, hmm], outputs=[] if is_pending else [report])
    if os.path.exists(output) and not os.path.isdir(output):
        raise click.UsageError(f"-o is a folder, and {output} is not")
    parsed = [re.fullmatch(r"([^=]+)=([^:]+):(.+)", level) for level in levels]
    if not all(parsed):
        raise click.UsageError("a level is NAME=KIND:REGEX, such as tata=promoter:TATAWAW")
    if len({level[1] for level in parsed if level}) < len(parsed):
        raise click.UsageError("two levels have the same name")
    with progress("bases") as update:
        segments = rankseq.segment.segment(
            dna,
            output,
            model=model,
            annotation=annotation,
            code=code,
            patterns=patterns,
            hmm=hmm,
            levels={level[1]: (level[2], level[3]) for level in parsed if level},
            promoter=promoter,
            contigs=contigs or None,
            threads=threads,
            progress=update,
        )
    write_report(segments, report)
    tell(segments.describe())
