"""Sets of related genomes, simulated along random trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import genomes
from benchmarks.harness import made
from benchmarks.simulate import Changes, Rng, mutate

RAGOUT = Path("/usr/share/doc/ragout/examples")
REGION = 500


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


@dataclass(frozen=True)
class Lineage:
    """A genome in the coordinates of its first ancestor, so that any two can be compared without aligning them."""

    codes: genomes.Codes
    #: How many bases stand for each: 0 after a deletion, and more than 1 before an insertion.
    copies: NDArray[np.uint16]
    #: The chance that a substitution falls in each of so many equal parts of the genome.
    rates: NDArray[np.float64]

    @classmethod
    def of(cls, rng: Rng, codes: genomes.Codes, shape: float = 2) -> "Lineage":
        """Rates vary from region to region, as a gamma distribution of this shape."""
        rates = rng.gamma(shape, size=len(codes) // REGION)
        return cls(codes[: len(rates) * REGION] & 3, np.ones(len(rates) * REGION, np.uint16), rates / rates.sum())

    def evolved(self, rng: Rng, distance: float, indels: float = 0.02, genes: float = 0.0007) -> "Lineage":
        """For each substitution there are so many short indels, and so many gains or losses of 3 kb."""
        codes, copies = self.codes.copy(), self.copies.copy()
        changes = rng.poisson(distance * len(codes))
        regions = np.repeat(np.arange(len(self.rates)), rng.multinomial(changes, self.rates))
        flips = rng.choice(np.array([2, 2, 2, 2, 1, 3], np.uint8), changes)
        width = len(codes) // len(self.rates)
        np.bitwise_xor.at(codes, regions * width + rng.integers(width, size=changes), flips)
        for share, mean in ((indels, 2.5), (genes, 3000)):
            count = rng.poisson(share * changes)
            for start, length in zip(rng.integers(len(codes), size=count), rng.geometric(1 / mean, count), strict=True):
                if rng.random() < 0.5:
                    copies[start : start + length] = 0
                else:
                    copies[start] += min(length, 30_000)
        return Lineage(codes, copies, self.rates)

    def bases(self) -> genomes.Codes:
        odd = np.flatnonzero(self.copies != 1)
        grown = odd[self.copies[odd] > 1]
        lengths = self.copies[grown].astype(int) - 1
        # Relatives inherit an insertion's bases, so those depend on its place alone.
        inserted = [
            np.random.default_rng(at).integers(4, size=n, dtype=np.uint8) for at, n in zip(grown, lengths, strict=True)
        ]
        deleted = odd[self.copies[odd] == 0]
        places = np.repeat(grown + 1 - np.searchsorted(deleted, grown), lengths)
        return np.insert(self.codes[self.copies > 0], places, np.concatenate([np.zeros(0, np.uint8), *inserted]))

    def distance(self, other: "Lineage") -> float:
        shared = (self.copies > 0) & (other.copies > 0)
        return jukes_cantor(np.count_nonzero((self.codes != other.codes) & shared) / np.count_nonzero(shared))


def jukes_cantor(mismatch_share: float) -> float:
    return float(-0.75 * np.log1p(-mismatch_share / 0.75))


def write_draft(rng: Rng, path: Path, codes: genomes.Codes, contigs: int = 40) -> None:
    pieces = np.split(codes, np.sort(rng.choice(len(codes) - 1, contigs - 1, replace=False)) + 1)
    turned = (genomes.reverse_complement(piece) if number % 2 else piece for number, piece in enumerate(pieces))
    genomes.write_fasta(path, ((f"{path.stem}.{number}", piece) for number, piece in enumerate(turned)))


def descendants(rng: Rng, ancestor: Lineage, count: int, age: float) -> Iterator[Lineage]:
    """The tips of a random tree with a clock, each `age` substitutions per site from the ancestor."""
    if count == 1:
        yield ancestor.evolved(rng, age)
        return
    left = int(rng.integers(1, count))
    for tips in (left, count - left):
        branch = age * rng.uniform(0.1, 0.6) if tips > 1 else 0
        yield from descendants(rng, ancestor.evolved(rng, branch), tips, age - branch)


def staphylococcus() -> genomes.Codes:
    return only_contig(f"{RAGOUT}/S.Aureus/references/N315.fasta.gz")


def strains(count: int) -> str:
    """A folder of drafts of one species, up to 4% apart."""

    def make(folder: Path) -> None:
        rng = np.random.default_rng(11)
        folder.mkdir(exist_ok=True)
        tips = descendants(rng, Lineage.of(rng, staphylococcus()), count, 0.02)
        for number, tip in zip(rng.permutation(count), tips, strict=True):
            write_draft(rng, folder / f"s{number:04}.fa", tip.bases())

    return made(f"strains{count}", make)


def genera(count: int = 40, species: int = 5) -> str:
    """A folder of drafts, 6% to 16% apart within a genus. Four of the genera are real, and the others random DNA."""

    def make(folder: Path) -> None:
        rng = np.random.default_rng(12)
        folder.mkdir(exist_ok=True)
        real = [
            np.concatenate(list(genomes.load(min(species.glob("references/*.gz"))).values()))
            for species in sorted(RAGOUT.iterdir())
        ]
        for genus in range(count):
            codes = (
                real[genus]
                if genus < len(real)
                else rng.integers(4, size=rng.integers(1_500_000, 3_500_000), dtype=np.uint8)
            )
            ancestor = Lineage.of(rng, codes)
            for number in range(species):
                write_draft(
                    rng, folder / f"g{genus:02}.{number}.fa", ancestor.evolved(rng, rng.uniform(0.03, 0.08)).bases()
                )

    return made(f"genera{count}", make)
