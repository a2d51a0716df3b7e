"""Exact mode beside LAST, on close reads and on far ones. Each set ends with as many shuffled reads as a rate has."""

from benchmarks import genomes
from benchmarks.diverged import compare


def main() -> None:
    for label, rates in [("close", [0.01, 0.02, 0.05]), ("far", [0.10, 0.20, 0.25, 0.30])]:
        runs = [("rankseq", "--mode exact"), ("LAST", "-D20000")]
        compare(f"Exact mode on the human mitogenome, {label} reads", genomes.mitogenome(), rates, 0.6, runs)
