import gzip
import os
import random
import shlex
from pathlib import Path

import click

from rankseq.cli import align, dist, options, place, score, tree
from rankseq.cli.console import tell
from rankseq.io.output import open_output

DATA = Path(__file__).parent.parent / "data"
READS, READ_LENGTH, ERROR_RATE = 20_000, 150, 0.01

#: Each is run as shown, with its files in the output folder.
TOUR = [
    ("Human reads on the human genome", align, "--circular human.fa human_reads.fq -o human.sam"),
    ("Orangutan reads on it, some 15% away", align, "--circular human.fa orangutan_reads.fq -o fast.sam"),
    ("The same in sensitive mode", align, "--circular --mode sensitive human.fa orangutan_reads.fq -o sensitive.sam"),
    ("Which genome are those reads from", score, "genomes.fa orangutan_reads.fq -o scores.tsv"),
    ("How far apart are the genomes", dist, "genomes.fa -o distances.tsv"),
    ("Their tree", tree, "genomes.fa --midpoint -o tree.nwk"),
    ("The reads, placed on it", place, "tree.nwk genomes.fa orangutan_reads.fq -o reads.jplace"),
]


@click.command("demo", epilog=options.example("rankseq demo -o rankseq-demo"))
@click.option("-o", "--output", default="rankseq-demo", show_default=True, metavar="DIR", help="Where to write.")
@options.seed
@options.threads
def command(output: str, seed: int, threads: int | None) -> None:
    """Run the main jobs on two real mitogenomes."""
    output = os.path.join(".", output) if output.startswith("-") else output
    os.makedirs(output, exist_ok=True)
    _write_inputs(Path(output), random.Random(seed))
    tell(f"From each of the human and orangutan mitogenomes, simulated {READS:,} reads and two relatives.")
    for title, module, line in TOUR:
        arguments = [os.path.join(output, word) if "." in word else word for word in line.split()]
        tell(f"\n{title}:\n$ rankseq {module.command.name} {shlex.join(arguments)}")
        module.command.main([*arguments, *(["-t", str(threads)] if threads else [])], standalone_mode=False)
    tell(f"\nThe files are in {output}")


def _write_inputs(folder: Path, rng: random.Random) -> None:
    files = {"genomes.fa": b""}
    for species in ("human", "orangutan"):
        fasta = gzip.decompress((DATA / f"{species}.fa.gz").read_bytes())
        genome = b"".join(fasta.splitlines()[1:]).upper()
        files |= {f"{species}.fa": fasta, f"{species}_reads.fq": _simulate_reads(species, genome, rng)}
        files["genomes.fa"] += fasta
        for percent in (2, 5):
            relative = _mutate(genome, percent / 100, rng)
            files["genomes.fa"] += b">simulated_%s_%d\n%s\n" % (species.encode(), percent, relative)
    for name, content in files.items():
        with open_output(folder / name) as file:
            file.write(content)


def _mutate(bases: bytes, rate: float, rng: random.Random) -> bytes:
    changed, position = bytearray(bases), rng.expovariate(rate)
    while (at := int(position)) < len(bases):
        changed[at] = rng.choice(b"ACGT".replace(bases[at : at + 1], b""))
        position += rng.expovariate(rate)
    return bytes(changed)


def _simulate_reads(species: str, genome: bytes, rng: random.Random) -> bytes:
    """Reads from both strands of a circle. A name holds the 1-based start and the strand."""
    complement, records = bytes.maketrans(b"ACGT", b"TGCA"), []
    circle = genome + genome[:READ_LENGTH]
    for number in range(1, READS + 1):
        start, strand = rng.randrange(len(genome)), rng.choice("+-")
        bases = _mutate(circle[start : start + READ_LENGTH], ERROR_RATE, rng)
        read = bases if strand == "+" else bases.translate(complement)[::-1]
        records.append(f"@{species}_{number}_{start + 1}{strand}\n{read.decode()}\n+\n{'I' * READ_LENGTH}\n")
    return "".join(records).encode()
