"""The demo, the start-up cost, and the layers of the code."""

import re
import subprocess
import sys

import pytest
from conftest import CASES, ROOT
from synthetic import read_sam

from rankseq.cli import COMMANDS

RUST_LAYERS = "error < seq simd parallel < io store pmer tree < lrd index < metrics segment < align < score < phylo"
PYTHON_LAYERS = (
    "errors _core lazy settings < io store draw query < distance align < score embed cluster"
    " < phylo segment retrieve < breeding < report < cli"
)


def test_the_demo_aligns_its_reads_where_they_came_from(cli, tmp_path):
    cli("demo", "-o", "tour")
    records = [record for record in read_sam(tmp_path / "tour/human.sam") if not record.has_tag("SA")]
    starts = [
        f"_{record.reference_start - record.query_alignment_start + 1}{'+-'[record.is_reverse]}" for record in records
    ]
    assert sum(record.query_name.endswith(start) for record, start in zip(records, starts, strict=True)) > 19_700


def test_commands_whose_work_is_in_rust_import_no_heavy_library():
    for arguments in (["--help"], ["align", CASES / "fasta/clean.fa", CASES / "fastq/clean.fq"]):
        command = [sys.executable, "-X", "importtime", "-m", "rankseq", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "click" in imports
        assert not re.search(r"\| +(numpy|Bio|pandas|matplotlib|tqdm)\b", imports)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_an_example(cli, command):
    assert f"rankseq {command} " in cli(command, "--help").stdout.partition("Example:")[2]


@pytest.mark.parametrize(
    ("layers", "folder", "suffix", "pattern"),
    [
        (RUST_LAYERS, "rust/core/src", "rs", r"crate::(\w+)"),
        (PYTHON_LAYERS, "python/rankseq", "py", r"(?:from|import) rankseq(?:\.| import )(\w+)"),
    ],
)
def test_imports_follow_the_layers(layers, folder, suffix, pattern):
    level = {name: number for number, layer in enumerate(layers.split("<")) for name in layer.split()}
    for path in (ROOT / folder).rglob(f"*.{suffix}"):
        module = path.relative_to(ROOT / folder).parts[0].removesuffix(f".{suffix}")
        if module not in ("lib", "simulate", "__init__", "__main__"):
            source = path.read_text().partition("#[cfg(test)]\nmod tests")[0]
            assert [name for name in re.findall(pattern, source) if level.get(name, 0) > level[module]] == [], path
