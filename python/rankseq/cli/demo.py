import contextlib
import gzip
import importlib
import os
import random
import shlex
import sys
from pathlib import Path

import click

import rankseq.breeding
from rankseq.cli import options
from rankseq.cli.console import tell
from rankseq.io.output import open_output

DATA = Path(__file__).parent.parent / "data"
READS, READ_LENGTH, ERROR_RATE = 20_000, 150, 0.01
WORDS = "barley barleys lentil lentils oat oats rice rices rye ryes wheat wheats buckwheat sorghum"

#: Each is run as shown, in the output folder.
TOUR = {
    "Human reads on the human genome": "align --circular human.fa human_reads.fq -o human.sam --report align.html",
    "Orangutan reads on it, some 15% away": "align --circular human.fa orangutan_reads.fq -o fast.sam",
    "The same in sensitive mode": "align --circular --mode sensitive human.fa orangutan_reads.fq -o sensitive.sam",
    "Which genome are those reads from": "score genomes.fa orangutan_reads.fq -o scores.tsv --report score.html",
    "How far apart are the genomes": "dist genomes.fa -o distances.tsv",
    "Their tree": "tree genomes.fa --midpoint -o tree.nwk --report tree.html",
    "The reads, placed on it": "place tree.nwk genomes.fa orangutan_reads.fq -o reads.jplace --report place.html",
    "Open reading frames of a mitogenome": "orfs human.fa --circular --code 2 -o orfs.fna",
    "Their codons": "codons orfs.fna --usage --code 2 -o codon_usage.tsv",
    "The proteins of a simulated crop": "genes genome.fa --annotation genome.gff3 -o proteins.faa",
    "Their classes": "tag proteins.faa -o tags.tsv",
    "All its parts, indexed": "segment genome.fa --annotation genome.gff3 -o segments --report segment.html",
    "Its kinases without repeats": "find segments --where 'kinase AND NOT LRR' -o kinases.tsv",
    "A hierarchy of effects": "ontology effects.tsv --genes gene --tags tags.tsv -o effects.obo --report ontology.html",
    "What differs between trials": (
        "actuators plots.tsv --trial trial --factors weather.tsv -o actuators.tsv --report actuators.html"
    ),
    "A model of yield": "effects train markers.tsv plots.tsv --trait yield --environment trial -o yield.rsm",
    "The best new lines": "effects predict yield.rsm candidates.tsv -o ranking.tsv --report ranking.html",
    "Labels from proteins": "effects evaluate proteins.faa effects.tsv -o evaluation.tsv --report effects.html",
    "Words as vectors": "embed words.txt -d 4 -o vectors.tsv",
    "Their nearest": "search words.txt words.txt -k 3 -o matches.tsv",
    "Their clusters": "cluster words.txt --threshold 1 -o clusters.tsv",
    "Genomes labelled by their neighbours": "classify genomes.fa --labels species.tsv --folds 3 -o labels.tsv",
}


@click.command("demo", epilog=options.example("rankseq demo -o rankseq-demo"))
@click.option("-o", "--output", default="rankseq-demo", show_default=True, metavar="DIR", help="Where to write.")
@options.seed
@options.threads
def command(output: str, seed: int, threads: int | None) -> None:
    """Run every job, on two real mitogenomes and a simulated crop."""
    os.makedirs(output, exist_ok=True)
    with contextlib.chdir(output):
        _write_inputs(random.Random(seed))
        rankseq.breeding.simulate_programme(".", seed)
        tell(f"From each of the human and orangutan mitogenomes, simulated {READS:,} reads and two relatives.")
        for title, line in TOUR.items():
            tell(f"\n{title}:\n$ rankseq {line}")
            # Headers and reports quote the command from here.
            name, *arguments = sys.argv[1:] = shlex.split(line)
            limit = ["-t", str(threads)] if threads and name not in ("find", "ontology") else []
            importlib.import_module(f"rankseq.cli.{name}").command.main([*arguments, *limit], standalone_mode=False)
    tell(f"\nThe files are in {output}. Open the .html ones in a browser.")


def _write_inputs(rng: random.Random) -> None:
    files = {"genomes.fa": b"", "species.tsv": b"id\tspecies\n", "words.txt": WORDS.replace(" ", "\n").encode() + b"\n"}
    for species in ("human", "orangutan"):
        fasta = gzip.decompress((DATA / f"{species}.fa.gz").read_bytes())
        genome = b"".join(fasta.splitlines()[1:]).upper()
        files |= {f"{species}.fa": fasta, f"{species}_reads.fq": _simulate_reads(species, genome, rng)}
        files["genomes.fa"] += fasta
        for name in (fasta.split()[0][1:].decode(), f"simulated_{species}_2", f"simulated_{species}_5"):
            files["species.tsv"] += f"{name}\t{species}\n".encode()
        for percent in (2, 5):
            relative = _mutate(genome, percent / 100, rng)
            files["genomes.fa"] += b">simulated_%s_%d\n%s\n" % (species.encode(), percent, relative)
    for name, content in files.items():
        with open_output(name) as file:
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
