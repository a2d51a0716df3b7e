import contextlib
import time

import click

from rankseq import Aligner, _core
from rankseq.align import AlignmentFormat, AlignMode
from rankseq.cli import options
from rankseq.cli.console import command_line, progress, tell, write_report
from rankseq.io.names import suffix_of
from rankseq.io.output import open_output


@click.command(
    "align",
    epilog=options.example(
        "rankseq align genome.fa reads_1.fq.gz reads_2.fq.gz | samtools sort -o sample.bam",
        "rankseq align --mode sensitive --circular plastome.fa wild_relative.fq.gz -o wild.bam",
    ),
)
@click.argument("reference", metavar="REF")
@click.argument("reads")
@click.argument("mates", required=False)
@options.output
@click.option("--format", type=click.Choice(["sam", "bam", "paf"]), help="[default: by the suffix of -o, else sam]")
@click.option(
    "--mode",
    type=click.Choice(["fast", "sensitive", "exact"]),
    default="fast",
    show_default=True,
    help="fast: the same species. sensitive: up to about 30% divergence. exact: the window of least LRD.",
)
@options.interleaved
@click.option("--circular", is_flag=True, help="All contigs are circles.")
@click.option("--circular-contig", multiple=True, metavar="NAME", help="This contig is a circle. May be repeated.")
@click.option("-R", "--read-group", metavar="LINE", help=r"Such as '@RG\tID:lane1\tSM:B73'.")
@click.option("--mapped-only", is_flag=True, help="Leave out reads, or whole pairs, that do not map.")
@click.option(
    "--max-divergence",
    type=click.FloatRange(0, 1),
    default=1.0,
    metavar="FRACTION",
    help="Drop alignments with more edits per column, such as 0.05.",
)
@click.option("-p", type=int, default=3, show_default=True, help="The p-mer length of the LRD.")
@click.option("-m", type=int, default=4, show_default=True, help="The most that one p-mer costs.")
@click.option("--max-lrd", type=int, help="In exact mode, map reads up to this LRD.  [default: those beyond chance]")
@click.option("--force", is_flag=True, help="In exact mode, start even if it may take hours.")
@click.option("--stats", metavar="FILE", help="Write the summary as JSON.")
@click.option("--trace", metavar="READ", help="Align only the read of this name, and tell why it goes where it does.")
@options.report
@options.threads
def command(
    reference: str,
    reads: str,
    mates: str | None,
    output: str,
    format: AlignmentFormat | None,
    mode: AlignMode,
    interleaved: bool | None,
    circular: bool,
    circular_contig: tuple[str, ...],
    read_group: str | None,
    mapped_only: bool,
    max_divergence: float,
    p: int,
    m: int,
    max_lrd: int | None,
    force: bool,
    stats: str | None,
    trace: str | None,
    report: str | None,
    threads: int | None,
) -> None:
    """Align reads or contigs to a reference.

    REF is FASTA, GenBank, EMBL or a saved index. READS and MATES are FASTQ or FASTA, compressed or not, or - for
    standard input. Long reads need no option.
    """
    started = time.perf_counter()
    options.check_paths(inputs=[reference, reads, mates], outputs=[output, stats, report])
    if circular and circular_contig:
        raise click.UsageError("--circular makes every contig circular: give it or --circular-contig, not both")
    if trace is not None and (format or read_group or mapped_only or force or stats):
        raise click.UsageError(
            "--trace writes no alignments: leave out --format, -R, --mapped-only, --force and --stats"
        )
    if trace is not None and suffix_of(output) in ("sam", "bam", "paf", "cram"):
        raise click.UsageError(f"--trace writes text, not alignments: leave out -o {output}, or name a .txt file")
    aligner = Aligner(
        reference,
        mode,
        circular=circular or circular_contig,
        p=p,
        m=m,
        max_lrd=max_lrd,
        max_divergence=max_divergence,
        threads=threads,
    )
    if trace is not None:
        steps = aligner.trace_file(trace, reads, mates, interleaved=interleaved)
        steps.write(output)
        return write_report(steps, report)
    with contextlib.ExitStack() as stack:
        # Opened first, so that a bad path fails before the work and not after it.
        stats_file = stack.enter_context(open_output(stats, [reads, mates, *aligner.index.files])) if stats else None
        summary = aligner.align_file(
            reads,
            mates,
            output,
            format=format,
            interleaved=interleaved,
            read_group=read_group,
            mapped_only=mapped_only,
            force=force,
            coverage=report is not None,
            command_line=command_line(),
            progress=stack.enter_context(progress("reads")),
        )
        if stats_file:
            stats_file.write(summary.to_json().encode())
    write_report(summary, report, aligner.index.files)
    tell(summary.describe())
    tell(f"{mode} mode, {aligner.threads} thread(s), {_core.simd_level()}: {time.perf_counter() - started:.2f} s")
