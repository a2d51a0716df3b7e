import html
import re
import shutil
import subprocess

import numpy
import pandas
import pytest

import rankseq
from rankseq.report import write_report

SCRIPT = "<script>document.title='ran'</script>$x$"
#: For each report: the files in which a name becomes the script, that name, and the command.
JOBS = {
    "align": (["human.fa"], "human", "align human.fa human_reads.fq -o out.sam"),
    "score": (["genomes.fa"], "human", "score genomes.fa human_reads.fq"),
    "tree": (["genomes.fa"], "human", "tree genomes.fa"),
    "place": (["genomes.fa", "tree.nwk"], "human", "place tree.nwk genomes.fa human.fa"),
    "segment": (["genome.fa", "genome.gff3"], "chr1", "segment genome.fa --annotation genome.gff3 -o parts"),
    "ontology": (["effects.tsv"], "immunity", "ontology effects.tsv --genes gene --tags tags.tsv"),
    "actuators": (["plots.tsv"], "height", "actuators plots.tsv --trial trial --factors weather.tsv"),
    "search": (["words.txt"], "wheat", "search words.txt words.txt -k 1"),
    "classify": (["species.tsv", "genomes.fa"], "human", "classify genomes.fa genomes.fa --labels species.tsv"),
    "cluster": (["words.txt"], "wheat", "cluster words.txt -k 9"),
    "embed": (["words.txt"], "wheat", "embed words.txt -d 3"),
    "effects": (["candidates.tsv"], "L190", "effects predict yield.rsm candidates.tsv"),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_name_stays_text_in_a_browser(demo, cli, tmp_path, job):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    files, name, command = JOBS[job]
    for file in files:
        text = "'" + SCRIPT.replace("'", "''") + "'" if file.endswith("nwk") else SCRIPT
        (tmp_path / file).write_text(re.sub(rf"\b{name}\b", text, (tmp_path / file).read_text()))
    cli(*command.split(), "--report", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert not re.search(r'<script|(src|href)="(?!#|data:)', page)
    assert (
        page.index('class="answer"')
        < page.index("<svg")
        < page.index(f"rankseq {command}")
        < page.index(rankseq.__version__ + "<")
    )
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    shown = subprocess.run(
        [*browser, "--dump-dom", tmp_path / "page.html"], capture_output=True, text=True, check=True, timeout=90
    ).stdout
    assert "· rankseq</title>" in shown
    assert html.escape(SCRIPT[:20], quote=False) in shown


def test_thousands_of_items_give_a_page_of_some_size(tmp_path):
    points = numpy.random.default_rng(0).random((3000, 2))
    tree = rankseq.phylo.build_tree(abs(points[:, None] - points).sum(axis=2))
    ontology = rankseq.breeding.build_ontology({f"effect {at}": {at, at // 5, at // 25} for at in range(5000)})
    for result, answer in ((tree, "A tree of 3,000 genomes"), (ontology, "of 5,000 effects")):
        write_report(result, tmp_path / "page.html")
        assert answer in (tmp_path / "page.html").read_text()
        assert (tmp_path / "page.html").stat().st_size < 3_000_000


def test_coverage_counts_every_aligned_base(demo, human, tmp_path):
    aligner = rankseq.Aligner({"first": human[:9000], "second": human[9000:]})
    summary = aligner.align_file([human[100:250], human[10_000:12_000]], output=tmp_path / "out.sam", coverage=True)
    depth = pandas.Series(summary.coverage.bases)
    assert (depth.sum(), depth[depth > 0].index[[0, -1]].tolist()) == (2150, [100 // 28, 11_999 // 28])
    assert summary.coverage.identities[100] == 2


@pytest.mark.parametrize("command", ["align human.fa", "score genomes.fa", "place tree.nwk genomes.fa"])
def test_no_reads_give_a_page_too(demo, cli, tmp_path, command):
    name, *files = command.split()
    cli(name, *(demo / file for file in files), "-", "--report", "page.html", input="")
    assert re.search("of 0 |No genome fits", (tmp_path / "page.html").read_text())


def test_coverage_reaches_past_unknown_bases(human, tmp_path):
    aligner = rankseq.Aligner({"gapped": "N" * 43_431 + human})
    coverage = aligner.align_file([human[-169:]], output=tmp_path / "out.sam", coverage=True).coverage
    assert (coverage.width, coverage.bases[-3:]) == (100, [0, 69, 100])
