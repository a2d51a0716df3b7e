"""More than 2^32 bases. Nine tenths are runs of N, which take their place in the index like any other base."""

from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.aligners import command, compare
from benchmarks.harness import RANKSEQ, made, measure
from benchmarks.simulate import Changes, sample_reads, write_fastq

CHROMOSOMES, LENGTH = 6, 800_000_000


def simulate(path: Path) -> None:
    rng, reads = np.random.default_rng(15), []
    with path.open("wb") as file:
        for name in (f"chr{number + 1}" for number in range(CHROMOSOMES)):
            gap, known = LENGTH - LENGTH // 10, rng.integers(4, size=LENGTH // 10, dtype=np.uint8)
            file.writelines([b">%s\n" % name.encode(), b"N" * gap, genomes.letters(known), b"\n"])
            for _, codes, origins in sample_reads(rng, {name: known}, [150] * 5000, Changes(0.01)):
                first, last = origins[origins >= 0][[0, -1]] + gap + 1
                reads.append((f"{name}_{first}_{last}_0_0_0", codes))
    write_fastq(path.with_suffix(".fq"), reads)


def main() -> None:
    cost = measure(f"{RANKSEQ} index -t 2 {made('huge.fa', simulate)} -o huge.rsi", cores=2, runs=1)
    title = f"30,000 reads on 4.8 Gb, indexed in {cost.seconds:.0f} s and {cost.megabytes:,.0f} MB on two threads"
    compare(title, {"rankseq": command("rankseq", "huge.rsi", "huge.fq")})
