"""Sets of related genomes, simulated along random trees."""

from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.harness import made
from benchmarks.simulate import Changes, Rng, mutate


def radiate(rng: Rng, ancestor: genomes.Codes, count: int, step: float, indels: float = 0.02) -> list[genomes.Codes]:
    """A random lineage splits in two until there are `count`. A branch has `step` changes per site on average."""
    lineages = [ancestor]
    while len(lineages) < count:
        parent = lineages.pop(rng.integers(len(lineages)))
        lineages += [mutate(rng, parent, Changes(rng.exponential(step), indels, 0.7))[0] for _ in range(2)]
    return lineages


def only_contig(fasta: str) -> genomes.Codes:
    (codes,) = genomes.load(fasta).values()
    return codes


def mitogenomes(count: int) -> str:
    def make(path: Path) -> None:
        lineages = radiate(np.random.default_rng(6), only_contig(genomes.mitogenome()), count, 0.01)
        genomes.write_fasta(path, ((f"m{number}", codes) for number, codes in enumerate(lineages)))

    return made(f"mitogenomes{count}.fa", make)


def bacteria(count: int, step: float) -> str:
    """Descendants of E. coli, one in each record."""

    def make(path: Path) -> None:
        lineages = radiate(np.random.default_rng(7), only_contig(genomes.ecoli()), count, step)
        genomes.write_fasta(path, ((f"s{number}", codes) for number, codes in enumerate(lineages)))

    return made(f"bacteria{count}_{step}.fa", make)
