"""Single 150-base reads: speed, accuracy, threads, start-up, memory and a skim."""

import numpy as np

from benchmarks import genomes
from benchmarks.aligners import SAM, available, command, compare
from benchmarks.harness import RANKSEQ, Table, made, measure
from benchmarks.simulate import wgsim

PEERS = ["minimap2", "SNAP", "strobealign", "bwa mem", "bowtie2"]


def main() -> None:
    for label, reference in [("E. coli", genomes.ecoli()), ("the human mitogenome", genomes.mitogenome())]:
        reads, _ = wgsim(reference, 300_000)
        compare(f"300,000 reads on {label}", {tool: command(tool, reference, reads) for tool in available(*PEERS)})
    skim()
    scaling()


def skim() -> None:
    foreign, _ = wgsim(genomes.chr2r(), 500_000)
    for label, reference in [("a plastome", genomes.plastome()), ("E. coli", genomes.ecoli())]:
        own, _ = wgsim(reference, 5000)
        reads = made(f"{reference}.skim.fq", f"cat {foreign} {own} > {reference}.skim.fq")
        commands = {tool: command(tool, reference, reads) for tool in available("minimap2")}
        compare(f"A skim of 505,000 reads on {label}, 99% of them from a fly", commands)


def scaling() -> None:
    reference = genomes.ecoli()
    reads, _ = wgsim(reference, 3_000_000)
    packed = made(f"{reads}.gz", f"gzip -k {reads}")
    table = Table("3,000,000 reads on E. coli", ["input", "output", "1 thread, s", "2 threads, s", "gain", "peak MB"])
    for label, file, kind in [("plain", reads, "sam"), ("gzip", packed, "sam"), ("gzip", packed, "bam")]:
        one, two = (
            measure(f"{RANKSEQ} align -t {threads} --format {kind} {reference} {file}", SAM, cores=threads, runs=3)
            for threads in (1, 2)
        )
        figures = (f"{figure:.2f}" for figure in (one.seconds, two.seconds, one.seconds / two.seconds))
        table.row([label, kind.upper(), *figures, f"{two.megabytes:.0f}"])
    few, _ = wgsim(genomes.mitogenome(), 100)
    times = [measure(command("rankseq", genomes.mitogenome(), few), SAM, runs=1).seconds for _ in range(21)]
    print(f"\nStart-up, 100 reads on the mitogenome, median of 21 runs: {1000 * np.median(times):.0f} ms")
