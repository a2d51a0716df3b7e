"""Pairs on a simulated crop genome: 500 Mb, 60% of it in repeat families."""

from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.aligners import available, command, compare
from benchmarks.harness import COST_COLUMNS, RANKSEQ, Table, cost_cells, made, measure
from benchmarks.simulate import Changes, mutate, wgsim

CHROMOSOMES, CHROMOSOME_LENGTH, FAMILIES = 10, 50_000_000, 300


def simulate_genome(path: Path) -> None:
    """Families are 0.3 to 8 kb long and have Zipf-distributed sizes. Copies are 2% to 15% from their consensus."""
    rng = np.random.default_rng(2)
    consensus = [rng.integers(4, size=rng.integers(300, 8000), dtype=np.uint8) for _ in range(FAMILIES)]
    ages, weights = rng.uniform(0.02, 0.15, FAMILIES), 1 / np.arange(1, FAMILIES + 1)

    def chromosome() -> genomes.Codes:
        parts, length = [], 0
        while length < CHROMOSOME_LENGTH:
            family = rng.choice(FAMILIES, p=weights / weights.sum())
            copy, _ = mutate(rng, consensus[family], Changes(ages[family], indels=0.03, transitions=0.6))
            unique = rng.integers(4, size=int(rng.exponential(len(copy) * 2 / 3)), dtype=np.uint8)
            parts += [copy if rng.random() < 0.5 else genomes.reverse_complement(copy), unique]
            length += len(copy) + len(unique)
        return np.concatenate(parts)[:CHROMOSOME_LENGTH]

    genomes.write_fasta(path, ((f"chr{number + 1}", chromosome()) for number in range(CHROMOSOMES)))


def main() -> None:
    reference = made("crop.fa", simulate_genome)
    builds = {
        "rankseq": (f"{RANKSEQ} index -t 1 {reference} -o crop.rsi", "crop.rsi"),
        "minimap2": (f"minimap2 -t 1 -x sr -d crop.mmi {reference}", "crop.mmi"),
    }
    tools, costs = available("minimap2"), []
    table = Table("Indexing the 500 Mb genome", ["tool", *COST_COLUMNS])
    for tool in tools:
        costs.append(measure(builds[tool][0], runs=1))
        table.row([tool, *cost_cells(costs[-1], costs[0])])
    reads = " ".join(wgsim(reference, 200_000))
    compare(
        "200,000 pairs on it, from the saved indexes",
        {tool: command(tool, builds[tool][1], reads) for tool in tools},
    )
