"""Bacteria for mixed samples: a simulated database of many genera, and real strains from Debian's examples."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.genomes import Codes
from benchmarks.harness import WORK, made
from benchmarks.simulate import Changes, Rng, mutate

RAGOUT = Path("/usr/share/doc/ragout/examples")
KLEBORATE = Path("/usr/share/doc/kleborate/examples/data")
NANOPORE_K12 = Path("/usr/share/doc/python3-nanoget/examples/nanotest/reads.fastq.gz")

#: Strains that data/genomes/bacteria lacks, by species.
STRAINS = {
    "Escherichia coli": [
        RAGOUT / "E.Coli/references/MG1655-K12.fasta.gz",
        Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz"),
    ],
    "Staphylococcus aureus": [RAGOUT / f"S.Aureus/references/{name}.fasta.gz" for name in ("N315", "RF122", "JKD6008")],
    "Klebsiella pneumoniae": [KLEBORATE / f"{name}.fna.xz" for name in ("Klebs_HS11286", "MGH78578", "NTUH-K2044")],
}
#: Species that it lacks.
STRANGERS = [RAGOUT / "V.Cholerae/references/O395.fasta.gz", RAGOUT / "H.Pylori/references/G27.fasta.gz"]

SPECIES_PER_GENUS = 5
GENE = 1000


def joined(path: str | Path) -> Codes:
    return np.concatenate(list(genomes.load(path).values()))


def evolve(rng: Rng, codes: Codes, distance: float, rates: np.ndarray) -> Codes:
    """Genes change at their own `rates`. As many bases again are lost and gained in whole genes."""
    genes = codes[: len(codes) // GENE * GENE].reshape(-1, GENE).copy()
    counts = rng.poisson(distance * GENE * rates[: len(genes)])
    changed = np.repeat(np.arange(len(genes)), counts), rng.integers(GENE, size=counts.sum())
    genes[changed] = genes[changed] % 4 ^ rng.choice(np.array([2, 2, 2, 2, 1, 3], np.uint8), counts.sum())
    replaced = rng.random(len(genes)) < distance
    genes[replaced] = rng.integers(4, size=(replaced.sum(), GENE))
    return genes.ravel()


def species(count: int) -> Iterator[tuple[str, Codes, np.ndarray]]:
    """Each with its genes' rates. Sisters are 6% to 16% apart. The first genera descend from real genomes."""
    real = [paths[0] for paths in STRAINS.values()] + STRANGERS
    for genus in range(count // SPECIES_PER_GENUS):
        rng = np.random.default_rng([3, genus])
        size = rng.integers(1_500_000, 3_500_000)
        root = joined(real[genus]) if genus < len(real) else rng.integers(4, size=size, dtype=np.uint8)
        rates = rng.gamma(2, 1 / 2, len(root) // GENE)
        for number in range(SPECIES_PER_GENUS):
            yield f"g{genus:03}s{number}", evolve(rng, root, rng.uniform(0.03, 0.08), rates), rates


def database(count: int) -> str:
    """A folder of draft genomes, of 40 contigs each."""

    def make(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name, codes, _ in species(count):
            contigs = enumerate(np.array_split(codes, 40))
            genomes.write_fasta(folder / f"{name}.fa", ((f"{name}_{number}", contig) for number, contig in contigs))

    return made(f"database{count}", make)


def short_reads(rng: Rng, codes: Codes, count: int, length: int = 150, errors: float = 0.003) -> list[bytes]:
    reads = np.lib.stride_tricks.sliding_window_view(codes, length)[rng.integers(len(codes) - length, size=count)] % 4
    wrong = rng.integers(reads.size or 1, size=rng.binomial(reads.size, errors))
    reads.flat[wrong] ^= rng.integers(1, 4, len(wrong), dtype=np.uint8)
    reads[::2] = 3 - reads[::2, ::-1]
    return list(genomes.LETTERS[reads].view(f"S{length}").ravel())


def long_reads(rng: Rng, codes: Codes, count: int, length: int = 8000, errors: float = 0.06) -> list[bytes]:
    starts = rng.integers(len(codes) - length, size=count)
    return [genomes.letters(mutate(rng, codes[at : at + length], Changes(errors, 0.6))[0]) for at in starts]


def mixture(name: str, shares: dict[int, float], count: int = 1_000_000) -> tuple[str, dict[str, float]]:
    """Reads of strains that are 0.3% to 2% from the species of these numbers, and the true shares by name."""
    total = sum(shares.values())
    truth = {f"g{at // SPECIES_PER_GENUS:03}s{at % SPECIES_PER_GENUS}": share / total for at, share in shares.items()}

    def make(path: Path) -> None:
        rng = np.random.default_rng(len(shares))
        reads = []
        for genome, codes, rates in itertools.islice(species(200), max(shares) + 1):
            if genome in truth:
                strain = mutate(rng, evolve(rng, codes, rng.uniform(0.003, 0.02), rates), Changes(1e-4, 1))[0]
                reads += short_reads(rng, strain, round(truth[genome] * count))
        with path.open("wb") as file:
            order = enumerate(rng.permutation(len(reads)))
            file.writelines(b"@r%d\n%s\n+\n%s\n" % (number, reads[at], b"F" * 150) for number, at in order)

    return str(WORK / made(f"{name}.fq", make)), truth
