"""Each input case through each command that takes its kind. The readers' own tests check the base files' values."""

import csv
import functools
import re
import shutil

import pytest
from cases import EXPECTED, ROWS, assert_mentions
from conftest import CASES
from forking import run_forked

#: Commands that take any letters, so protein is no mistake.
OF_STRINGS = [
    "search {} reads.fq",
    "classify {} reads.fq --labels labels.tsv",
    "cluster {} --threshold 9",
    "embed {} -d 2",
]
OF_READS = [
    "align genome.fa {} --format paf",
    "score genome.fa {} --assignments - -o /dev/null",
    "place two.nwk genome.fa {}",
    "search genome.fa {}",
    "classify genome.fa {} --labels labels.tsv",
    "effects predict labels.rsm {}",
]
COMMANDS = {
    "fasta/": [
        *("align {} reads.fq", "index {} -o -", "score {} reads.fq", "dist {}", "dist genome.fa --queries {}"),
        *("tree {}", "place two.nwk {} reads.fq", "codons {}", "codons {} --usage", "orfs {} --min-length 60"),
        *("genes {}", "genes {} --annotation genes.gff3 --format faa", "segment {} --annotation genes.gff3 -o out"),
        *OF_STRINGS,
    ],
    "fastq/": OF_READS,
    "newick/": ["place {} tips.fa tips.fa -o /dev/null --table -"],
    "gff/": ["genes genome.fa --annotation {} --format fna", "segment genome.fa --annotation {} -o out"],
    "table/pheno": [
        "effects train markers.csv {} --trait yield -o -",
        "effects evaluate markers.csv {} --trait yield --folds 7",
        "actuators replicates.csv --trial trial --factors {}",
        "search {} {} --features",
        "cluster {} --features -k 2",
    ],
    "table/geno": [
        "effects predict yield.rsm {}",
        "effects evaluate {} traits.csv --trait yield --folds 7",
        "actuators replicates.csv --traits a,b --markers {} --assignments - -o /dev/null",
    ],
}
RUNS = [
    pytest.param(case, line, id=f"{case['file']}: {line}")
    for kind, lines in COMMANDS.items()
    for line in lines
    for case in ROWS
    if case["file"].startswith(kind) and case["file"] != case["like"]
    if not (line in OF_STRINGS and case["file"] == "fasta/amino_acids.fa")
    # To placement, an alignment is just that.
    if not (line.startswith("place") and case["file"] == "fasta/aligned.fa")
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    partners = {"genome.fa": "fasta/clean.fa", "reads.fq": "fastq/clean.fq", "genes.gff3": "gff/clean.gff3"}
    partners |= {"tips.fa": "newick/tips.fa", "markers.csv": "table/geno_clean.csv"}
    for name, case in (partners | {"traits.csv": "table/pheno_clean.csv"}).items():
        shutil.copy(CASES / case, folder / name)
    reads = [read["name"] for read in EXPECTED["fastq/clean.fq"]["reads"]]
    lines = [line.partition(",")[0] for line in (folder / "traits.csv").read_text().splitlines()[1:]]
    labels = "".join(f"{name}\t{'xy'[at % 2]}\n" for at, name in enumerate(["chrA", "chrB", *reads]))
    plots = "".join(
        f"{lines[at % 8]},{lines[at // 8]},{at * 7 % 11 + at // 32 * 40},{at * at % 13}\n" for at in range(64)
    )
    (folder / "labels.tsv").write_text(f"id\tlabel\n{labels}")
    (folder / "replicates.csv").write_text(f"id,trial,a,b\n{plots}")
    (folder / "two.nwk").write_text("(chrA:0.5,chrB:0.5);")
    for line in ("markers.csv traits.csv --trait yield -o yield.rsm", "reads.fq labels.tsv -o labels.rsm"):
        assert run_forked(["effects", "train", *line.split()], folder).returncode == 0

    @functools.cache
    def run(line, path):
        shutil.rmtree(folder / "out", ignore_errors=True)
        done = run_forked([word.format(path) for word in line.split()], folder)
        done.stdout += "".join(file.read_text() for file in folder.glob("out/*.f?a"))
        done.stdout = re.sub(r'(?m)^(@PG|"metadata").*', "", done.stdout)
        return done

    return run


@pytest.mark.parametrize(("case", "line"), RUNS)
def test_a_case_gives_its_stated_result(run, case, line):
    done = run(line, CASES / case["file"])
    assert done.returncode == (case["expect"] == "error"), done.stderr
    assert_mentions(case, done.stderr)
    if case["expect"] == "same":
        assert done.stdout == run(line, CASES / case["like"]).stdout


@pytest.mark.parametrize("line", OF_READS)
def test_the_open_bio_conformance_files(run, shared, line):
    folder = shared / "inputs/obf_fastq"
    with (folder / "labels.tsv").open() as file:
        labels = {row["file"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}
    for name, label in labels.items():
        done = run(line, folder / name)
        assert done.returncode == (label != "valid"), done.stderr
        assert label == "valid" or name in done.stderr
