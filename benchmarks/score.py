"""Finding the genome that reads come from, beside bwa's hit counts, mash screen and kraken2."""

import csv
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import genome_sets, genomes
from benchmarks.harness import (
    COST_COLUMNS,
    DATA,
    RANKSEQ,
    WORK,
    Table,
    cost_cells,
    have,
    made,
    measure,
    shell,
)
from benchmarks.simulate import Changes, sample_reads, write_fastq

REAL = [
    ("mammoth_mito_illumina", "mammal_mito", None),
    ("wrasse_mito_illumina", "fish_mito", None),
    ("brachypodium_plastid_illumina", "grass_plastomes", "NC_011032"),
    ("human_mito_nanopore", "mammal_mito", "human"),
    ("nuphar_plastid_illumina", "fish_mito", None),
]


def taxonomy(name: str) -> dict[str, dict[str, str]]:
    with (DATA / "genomes" / name / "taxonomy.tsv").open() as file:
        return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}


def real_reads() -> None:
    table = Table(
        "Real reads", ["reads", "genomes", "left out", "winner", "its subfamily or family", "identity", "support"]
    )
    for reads, name, left_out in REAL:
        records = [
            record
            for record in rankseq.io.read_records(DATA / "genomes" / name / "genomes.fa.gz")
            if record.id != left_out
        ]
        scores = rankseq.score_genomes(records, *sorted((DATA / "reads" / reads).glob("reads*")))
        best, taxa = scores.rows[0], taxonomy(name)[scores.rows[0].genome]
        verdict = [
            taxa["species"],
            taxa.get("subfamily", taxa["family"]),
            f"{best.identity:.3f}",
            f"{best.support or 0:.2f}",
        ]
        table.row(
            [
                reads.partition("_")[0],
                name,
                left_out or "",
                *(verdict if scores.winner else ["no match", "", "", ""]),
            ]
        )


def by_bwa(reference: str, reads: str) -> str | None:
    lines = shell(
        f"test -e {reference}.sa || bwa index {reference};bwa mem {reference} {reads} | samtools view -F 2308 | cut -f3"
    )
    return next((name for name, _ in Counter(lines.split()).most_common(1)), None)


def by_mash(reference: str, reads: str) -> str | None:
    sketch = f"test -e {reference}.msh || mash sketch -i -k 15 -s 10000 {reference}"
    return shell(f"{sketch}; mash screen {reference}.msh {reads} | sort -gr | sed -n 1p | cut -f5").strip() or None


def by_kraken(reference: str, reads: str) -> str | None:
    """Each genome is a taxon of its own below the root."""
    database, records = WORK / f"{reference}.k2", genomes.load(reference)
    if not database.exists():
        (database / "taxonomy").mkdir(parents=True)
        taxa = range(1, len(records) + 2)
        (database / "taxonomy/nodes.dmp").write_text("".join(f"{taxon}\t|\t1\t|\tno rank\t|\n" for taxon in taxa))
        (database / "taxonomy/names.dmp").write_text(
            "".join(f"{taxon}\t|\tt{taxon}\t|\t\t|\tscientific name\t|\n" for taxon in taxa)
        )
        genomes.write_fasta(
            database / "all.fa",
            ((f"g|kraken:taxid|{i + 2}", codes) for i, codes in enumerate(records.values())),
        )
        shell(f"kraken2-build --db {database} --no-masking --add-to-library {database}/all.fa")
        shell(f"kraken2-build --db {database} --build")
    calls = Counter(
        int(taxon) for taxon in shell(f"kraken2 --db {database} {reads} | cut -f3").split() if int(taxon) > 1
    )
    return next((list(records)[taxon - 2] for taxon, _ in calls.most_common(1)), None)


def left_out_mammals() -> None:
    mammals, taxa = genomes.load(DATA / "genomes/mammal_mito/genomes.fa.gz"), taxonomy("mammal_mito")
    family_sizes = Counter(row["family"] for row in taxa.values())
    tested = [name for name in mammals if family_sizes[taxa[name]["family"]] > 1]
    tools: dict[str, Callable[[str, str], str | None]] = {
        "rankseq": lambda reference, reads: rankseq.score_genomes(WORK / reference, WORK / reads).winner
    }
    peers = [
        ("bwa", "bwa hit counts", by_bwa),
        ("mash", "mash screen, k 15, 10,000 hashes", by_mash),
        ("kraken2", "kraken2", by_kraken),
    ]
    tools |= {label: call for program, label, call in peers if have(program)}
    right, rng, fly = Counter[tuple[str, int]](), np.random.default_rng(8), genomes.load(genomes.chr2r())
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        for name in tested:
            reference, reads = (f"{Path(folder).name}/{name}.{suffix}" for suffix in ("fa", "fq"))
            genomes.write_fasta(WORK / reference, ((other, codes) for other, codes in mammals.items() if other != name))
            own = [read[:2] for read in sample_reads(rng, {name: mammals[name]}, [100] * 100, Changes(0.01))]
            for foreign in (0, 900):
                write_fastq(
                    WORK / reads,
                    own + [read[:2] for read in sample_reads(rng, fly, [100] * foreign, Changes(0.01))],
                )
                for label, call in tools.items():
                    winner = call(reference, reads)
                    right[label, foreign] += bool(winner) and taxa[str(winner)]["family"] == taxa[name]["family"]
    table = Table(
        f"100 reads of each of {len(tested)} mammals, itself left out: a winner of its family",
        ["tool", "alone", "with 900 fly reads"],
    )
    for label in tools:
        table.row([label, right[label, 0], right[label, 900]])


def strains() -> None:
    reference = genome_sets.bacteria(10, 2e-5)
    source = made("strain.fa", lambda path: genomes.write_fasta(path, [("s4", genomes.load(reference)["s4"])]))
    reads = made("strain.fq", f"wgsim -S 1 -N 100000 -1 150 -2 150 -e .01 -r 0 {source} strain.fq /dev/null")
    commands = {"rankseq": f"{RANKSEQ} score -t 1 {reference} {reads} | sed -n 2p | cut -f1"}
    if have("mash"):
        commands["mash"] = (
            f"mash sketch -i -o strains {reference} && mash screen strains.msh {reads} | sort -gr | sed -n 1p | cut -f5"
        )
    table, costs = (
        Table("100,000 reads of strain s4, among ten E. coli strains", ["tool", *COST_COLUMNS, "answer"]),
        [],
    )
    for tool, line in commands.items():
        costs.append(measure(line, "answer.txt"))
        table.row([tool, *cost_cells(costs[-1], costs[0]), (WORK / "answer.txt").read_text().strip()])
    halved = {
        name: genomes.letters(codes[: len(codes) // 2] if name == "s4" else codes)
        for name, codes in genomes.load(reference).items()
    }
    scores = rankseq.score_genomes(halved, WORK / reads)
    print(f"\nWith half of s4 missing, the sources are {scores.mixture}, with support {scores.rows[0].support:.2f}")


def main() -> None:
    real_reads()
    left_out_mammals()
    strains()
