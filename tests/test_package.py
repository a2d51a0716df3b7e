"""The demo, the help and the start-up cost."""

import re
import subprocess
import sys

import pytest
from synthetic import read_sam

from rankseq.cli import COMMANDS
from rankseq.cli.demo import TOUR


def test_the_demo_aligns_its_reads_where_they_came_from(demo):
    records = [record for record in read_sam(demo / "human.sam") if not record.has_tag("SA")]
    starts = [
        f"_{record.reference_start - record.query_alignment_start + 1}{'+-'[record.is_reverse]}" for record in records
    ]
    assert sum(record.query_name.endswith(start) for record, start in zip(records, starts, strict=True)) > 19_700


def test_the_demo_tours_every_job():
    assert {line.split()[0] for line in TOUR.values()} == set(COMMANDS) - {"cohort", "index", "demo"}


def test_commands_whose_work_is_in_rust_import_no_heavy_library(demo):
    lines = [
        "--help",
        "align human.fa human_reads.fq",
        "score genomes.fa human_reads.fq",
        "dist genomes.fa",
        "tree genomes.fa",
    ]
    lines += [
        "place tree.nwk genomes.fa human.fa",
        "codons human.fa",
        "orfs human.fa",
        "genes genome.fa",
        "tag proteins.faa",
    ]
    for arguments in map(str.split, [*lines, "search words.txt words.txt"]):
        command = [sys.executable, "-X", "importtime", "-m", "rankseq", *arguments]
        imports = subprocess.run(command, cwd=demo, capture_output=True, text=True, check=True).stderr
        assert "click" in imports
        assert not re.search(r"\| +(numpy|Bio|pandas|matplotlib|tqdm)\b", imports)


@pytest.mark.parametrize(
    "title", ["A model of yield", "The best new lines", "Labels from proteins", "Words as vectors"]
)
def test_commands_that_learn_do_without_scikit_learn(demo, title):
    arguments = [*TOUR[title].partition(" -o ")[0].split(), "-o", "/dev/null"]
    command = [sys.executable, "-X", "importtime", "-m", "rankseq", *arguments]
    imports = subprocess.run(command, cwd=demo, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert not re.search(r"\| +(sklearn|matplotlib)\b", imports)


@pytest.mark.parametrize("command", [*COMMANDS, "effects train", "effects evaluate", "effects predict"])
def test_help_is_short_and_ends_with_an_example(cli, command):
    text = cli(*command.split(), "--help").stdout
    assert f"rankseq {command} " in text.partition("Example:")[2]
    assert len(text.splitlines()) <= 60
