import json
import shutil
import subprocess

import pandas
import pytest
from conftest import ENVIRONMENT, ROOT

ODD_NAME = "-B73 'x' \"y\" $(touch pwned); `touch pwned` & é"


@pytest.fixture
def snakemake(demo, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)

    def run(workflow, *options, status=0):
        folder = ROOT / "workflows" / workflow
        shutil.copy(folder / "config.yaml", tmp_path)
        command = ["snakemake", "--snakefile", folder / "Snakefile", "--cores", "2", *options]
        done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr + done.stdout

    return run


def test_samples_make_one_table_and_names_stay_text(snakemake, tmp_path):
    (tmp_path / "samples.tsv").write_text(f"sample\treads\n007\thuman_reads.fq\n{ODD_NAME}\torangutan_reads.fq\n")
    snakemake("samples")
    cohort = pandas.read_csv(tmp_path / "results/cohort.tsv", sep="\t", dtype={"sample": str}, index_col="sample")
    assert cohort.genome.to_dict() == cohort.nearest_tip.to_dict() == {"007": "human", ODD_NAME: "orangutan"}
    assert cohort.mapped_percent["007"] > 99
    assert (tmp_path / "results/sources.tsv").read_text().splitlines()[:2] == ["sample\thuman\torangutan", "007\t1\t0"]
    assert (tmp_path / "results/samples" / ODD_NAME / "scores.tsv").read_text() == (tmp_path / "scores.tsv").read_text()
    assert json.loads((tmp_path / "results/rankseq_mqc.json").read_text())["data"]["007"]["reads"] == 20_000
    assert not list(tmp_path.rglob("pwned"))


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("../up\thuman_reads.fq", [], "does not match"),
        ("a\tx\na\ty", [], "each once: a"),
        ("a\tx", ["--config", "mod=fast"], "'mod'"),
    ],
)
def test_a_bad_sheet_or_config_is_refused(snakemake, tmp_path, rows, options, cause):
    (tmp_path / "samples.tsv").write_text(f"sample\treads\n{rows}\n")
    assert cause in snakemake("samples", "--dry-run", *options, status=1)


def test_a_matrix_in_parts_is_the_matrix(snakemake, cli, tmp_path):
    snakemake("genomes", "--config", "parts=8")
    assert (tmp_path / "results/distances.tsv").read_text() == (tmp_path / "distances.tsv").read_text()
    assert (tmp_path / "results/tree.nwk").read_text() == cli("tree", "distances.tsv").stdout


def test_pairs_in_parts_are_the_pairs(snakemake, cli, tmp_path):
    snakemake("genomes", "--config", "parts=3", "max_distance=0.2")
    whole = cli("dist", "genomes.fa", "--pairs", "-", "--max-distance", "0.2").stdout
    assert (tmp_path / "results/pairs.tsv").read_text() == whole
    assert len(whole.splitlines()) > 2


def test_breeding_by_chromosome_is_breeding_at_once(snakemake, tmp_path):
    snakemake("breeding")
    for name in ("proteins.faa", "tags.tsv", "effects.obo"):
        assert (tmp_path / "results" / name).read_text() == (tmp_path / name).read_text()
    split, whole = (
        pandas.read_csv(tmp_path / name, sep="\t") for name in ("results/traits/yield/ranking.tsv", "ranking.tsv")
    )
    pandas.testing.assert_frame_equal(split, whole, rtol=1e-3)


def test_a_samples_name_stays_text_for_multiqc(cli, tmp_path):
    (folder := tmp_path / "<b>x").mkdir()
    (folder / "align.json").write_text('{"reads": 10, "mapped": 5, "identity": 0.9}')
    table = cli("cohort", folder, "--multiqc", "cohort_mqc.json").stdout
    assert table.splitlines()[1].startswith("<b>x\t10\t")
    assert list(json.loads((tmp_path / "cohort_mqc.json").read_text())["data"]) == ["&lt;b&gt;x"]
