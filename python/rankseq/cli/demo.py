import gzip
import os
import random
import shlex
import time
from pathlib import Path

import click

from rankseq import Aligner, _core
from rankseq.align import Mode
from rankseq.cli import options
from rankseq.cli.console import tell
from rankseq.io.output import open_output

DATA = Path(__file__).parent.parent / "data"
READS, READ_LENGTH, ERROR_RATE = 20_000, 150, 0.01


@click.command("demo", epilog=options.example("rankseq demo -o rankseq-demo"))
@click.option(
    "-o", "--output", default="rankseq-demo", show_default=True, metavar="DIR", help="Where to write."
)
@options.seed
@options.threads
def command(output: str, seed: int, threads: int | None) -> None:
    """Run the main jobs on two real mitogenomes."""
    os.makedirs(output, exist_ok=True)
    folder, rng = Path(output), random.Random(seed)
    for species in ("human", "orangutan"):
        fasta = gzip.decompress((DATA / f"{species}.fa.gz").read_bytes())
        _write(folder / f"{species}.fa", fasta)
        _write(
            folder / f"{species}_reads.fq",
            _simulate_reads(species, b"".join(fasta.splitlines()[1:]).upper(), rng),
        )
    tell(
        f"Simulated {READS:,} reads of {READ_LENGTH} bases from each of the human and orangutan mitogenomes."
    )
    _align("Human reads on the human genome", folder, "human", "fast", threads)
    _align("Orangutan reads on the human genome, some 14% away", folder, "orangutan", "fast", threads)
    _align("The same in sensitive mode", folder, "orangutan", "sensitive", threads)
    tell(f"\nThe files are in {folder}")


def _align(title: str, folder: Path, species: str, mode: Mode, threads: int | None) -> None:
    reference, reads, output = (
        str(folder / name) for name in ("human.fa", f"{species}_reads.fq", f"{species}_{mode}.sam")
    )
    tell(
        f"\n{title}:\n$ {shlex.join(['rankseq', 'align', '--mode', mode, '--circular', reference, reads, '-o', output])}"
    )
    started = time.perf_counter()
    aligner = Aligner(reference, mode, circular=True, threads=threads)
    tell(aligner.align_file(reads, output=output).describe())
    tell(f"{aligner.threads} thread(s), {_core.simd_level()}: {time.perf_counter() - started:.2f} s")


def _simulate_reads(species: str, genome: bytes, rng: random.Random) -> bytes:
    """Reads from both strands of a circle. A name holds the 1-based start and the strand."""
    complement, records = bytes.maketrans(b"ACGT", b"TGCA"), []
    circle = genome + genome[:READ_LENGTH]
    for number in range(1, READS + 1):
        start, strand = rng.randrange(len(genome)), rng.choice("+-")
        bases = bytearray(circle[start : start + READ_LENGTH])
        position = rng.expovariate(ERROR_RATE)
        while position < READ_LENGTH:
            bases[int(position)] = rng.choice(b"ACGT".replace(bases[int(position) : int(position) + 1], b""))
            position += rng.expovariate(ERROR_RATE)
        read = bases if strand == "+" else bases.translate(complement)[::-1]
        records.append(f"@{species}_{number}_{start + 1}{strand}\n{read.decode()}\n+\n{'I' * READ_LENGTH}\n")
    return "".join(records).encode()


def _write(path: Path, content: bytes) -> None:
    with open_output(path) as file:
        file.write(content)
