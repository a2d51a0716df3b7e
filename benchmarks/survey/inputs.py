"""The survey's sequences. They come from Debian's packages."""

from functools import cache
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import genomes
from benchmarks.genome_sets import radiate
from benchmarks.harness import made
from benchmarks.simulate import Changes, mutate

CHROMOSOME_X = "/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz"
STRAINS = Path("/usr/share/doc/ragout/examples")
RIBOSOMAL = "/usr/share/microbiomeutil-data/RESOURCES/rRNA16S.gold"
PROTEINS = "/usr/share/doc/mmseqs2/example-data/DB.fasta.gz"
WORDS = Path("/usr/share/dict/ngerman")


def bases(count: int) -> str:
    return f"{count / 1e6:g} Mb" if count >= 1e6 else f"{count / 1e3:g} kb"


@cache
def chromosome_x() -> genomes.Codes:
    """Its first 70 Mb, less the unknown bases."""
    (codes,) = genomes.load(CHROMOSOME_X).values()
    return codes[codes < 4]


def human(length: int) -> str:
    """A piece of chromosome X. Beyond 60 Mb, that is repeated in further records."""

    def write(path: Path) -> None:
        pieces = enumerate(range(0, length, 60_000_000))
        records = ((f"X{number}", chromosome_x()[3_000_000:63_000_000][start - length :]) for number, start in pieces)
        genomes.write_fasta(path, records, width=60)

    return made(f"x{length}.fa", write)


def fragmented() -> str:
    """60 Mb of it, in 100,000 contigs."""
    pieces = chromosome_x()[3_000_000:63_000_000].reshape(100_000, -1)
    return made(
        "x_contigs.fa", lambda path: genomes.write_fasta(path, ((f"c{at}", own) for at, own in enumerate(pieces)))
    )


def tandem() -> str:
    """2 Mb, half of it in runs of A, microsatellites and satellites, whose copies are 0.5% from their unit."""

    def write(path: Path) -> None:
        rng, parts = np.random.default_rng(41), []
        for at, (unit, length) in enumerate([(1, 300), (2, 500), (7, 3000), (171, 46_200)] * 20):
            array = np.resize(rng.integers(4, size=unit, dtype=np.uint8) * (unit > 1), length)
            parts += [chromosome_x()[35_000_000 + 12_500 * at :][:12_500], mutate(rng, array, Changes(0.005))[0]]
        genomes.write_fasta(path, [("tandem", np.concatenate(parts))], width=60)

    return made("tandem.fa", write)


def relatives(count: int, length: int, step: float) -> str:
    """Descendants of the start of Helicobacter pylori G27, one in each record."""

    def write(path: Path) -> None:
        (ancestor,) = genomes.load(STRAINS / "H.Pylori/references/G27.fasta.gz").values()
        lineages = radiate(np.random.default_rng(42), ancestor[:length], count, step)
        genomes.write_fasta(path, ((f"g{number}", codes) for number, codes in enumerate(lineages)), width=60)

    return made(f"relatives{count}_{length}_{step}.fa", write)


def strains() -> str:
    """A folder of 16 real genomes of four species."""
    copy = f"mkdir -p strains && cp {STRAINS}/*/references/*.fasta.gz strains && gunzip -f strains/*.gz"
    return made("strains", copy)


@cache
def ribosomal() -> list[tuple[str, str, str]]:
    """The name, genus and bases of 5,181 16S genes, shuffled."""
    records = rankseq.io.read_records(f"{RIBOSOMAL}.fasta")
    genes = [(str(each.id), each.description.rpartition("; ")[2], str(each.seq)) for each in records]
    return [genes[at] for at in np.random.default_rng(43).permutation(len(genes))]


def proteins(count: int) -> str:
    """From UniProt."""
    return made(
        f"proteins{count}.faa",
        f"zcat {PROTEINS} | awk '/^>/ {{ n++ }} n <= {count} {{ print $1 }}' > proteins{count}.faa",
    )


def words(count: int, skipped: int = 0) -> str:
    """German ones."""

    def write(path: Path) -> None:
        lexicon = WORDS.read_text().split()
        path.write_text(
            "".join(f"{lexicon[at]}\n" for at in np.random.default_rng(44).permutation(len(lexicon))[skipped:][:count])
        )

    return made(f"words{count}_{skipped}.txt", write)
