"""Long reads, simulated and real."""

from pathlib import Path

import numpy as np
import pysam

from benchmarks import genomes
from benchmarks.aligners import SAM, available, command
from benchmarks.harness import COST_COLUMNS, DATA, WORK, Table, cost_cells, made, measure
from benchmarks.real_reads import reference_of
from benchmarks.simulate import Changes, sample_reads, write_fastq

READS = 3000
REAL = [("moth_mito_hifi", "reads.fa.gz", "map-hifi"), ("human_mito_nanopore", "reads.fq.gz", "map-ont")]


def records() -> list[pysam.AlignedSegment]:
    with pysam.AlignmentFile(str(WORK / SAM)) as file:
        return [record for record in file if not record.is_unmapped]


def bases_right(origins: dict[str, np.ndarray]) -> float:
    """The share of the bases with an origin that are aligned within 10 bases of it."""
    right = 0
    for record in records():
        truth = origins[str(record.query_name)]
        operations, lengths = np.array(record.cigartuples).T
        columns = np.repeat(operations, lengths)
        positions = record.reference_start + np.cumsum((columns == 0) | (columns == 2)) - 1
        placed = np.where(columns == 0, positions, -100)[columns != 2]
        right += np.count_nonzero((abs(placed - truth) <= 10) & (truth >= 0))
    return right / sum(np.count_nonzero(truth >= 0) for truth in origins.values())


def simulated() -> None:
    table = Table(f"{READS:,} reads of about 10 kb", ["genome", "errors", "tool", *COST_COLUMNS, "% of bases right"])
    for reference in (genomes.ecoli(), genomes.chr2r()):
        for rate, preset in [(0.001, "map-hifi"), (0.02, "map-ont"), (0.10, "map-ont")]:
            rng = np.random.default_rng(3)
            lengths = (500 + rng.gamma(3, 3200, READS)).astype(int)
            reads = list(
                sample_reads(rng, genomes.load(reference), lengths, Changes(rate, indels=0.55, mean_indel=1.3))
            )
            write_fastq(WORK / "long.fq", ((name, codes) for name, codes, _ in reads))
            costs = []
            for tool in available("minimap2"):
                costs.append(
                    measure(
                        command(tool, reference, "long.fq", "" if tool == "rankseq" else f"-x {preset}"),
                        SAM,
                        runs=2,
                    )
                )
                right = bases_right({name: origins for name, _, origins in reads})
                table.row(
                    [
                        Path(reference).stem,
                        f"{rate:.1%}",
                        tool,
                        *cost_cells(costs[-1], costs[0]),
                        f"{100 * right:.2f}",
                    ]
                )


def real() -> None:
    table = Table("Real long reads", ["reads", "copies", "tool", *COST_COLUMNS, "reads mapped", "bases that match"])
    for (name, file, preset), copies in ((entry, copies) for entry in REAL for copies in (1, 20)):
        reads = made(
            f"{name}.x{copies}",
            f"for _ in $(seq {copies}); do zcat '{DATA}/reads/{name}/{file}'; done > {name}.x{copies}",
        )
        costs = []
        for tool in available("minimap2"):
            costs.append(
                measure(command(tool, reference_of(name), reads, "" if tool == "rankseq" else f"-x {preset}"), SAM)
            )
            found = records()
            matches = sum(sum(record.get_cigar_stats()[0][:3]) - int(record.get_tag("NM")) for record in found)
            mapped = sum(not record.is_supplementary for record in found)
            table.row(
                [
                    name.partition("_")[0],
                    copies,
                    tool,
                    *cost_cells(costs[-1], costs[0]),
                    f"{mapped:,}",
                    f"{matches:,}",
                ]
            )


def main() -> None:
    simulated()
    real()
