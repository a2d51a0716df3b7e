"""Whatever a name holds, it comes back from each format as the tools of users read that."""

import bz2
import gzip
import json
import lzma
from urllib.parse import unquote

import dendropy
import openpyxl
import pandas
import pronto
import pysam
import pytest
from forking import run_forked
from synthetic import dna, mutate, write_fasta

from rankseq.io import read_tree
from rankseq.io.table import read_table

NAMES = ['"B73', "it's", "a(1),b:2;[c]{3}", "=SUM(A1)", "50%;x=y&z", '5"\\#', "+Öland", "007"]


@pytest.fixture
def run(tmp_path, rng):
    ancestor = dna(rng, 3000)
    write_fasta(tmp_path / "genomes.fa", {name: mutate(rng, ancestor, 0.04) for name in NAMES})

    def run(line):
        done = run_forked(line.split(), tmp_path)
        assert done.returncode == 0, done.stderr
        return tmp_path / line.split()[-1]

    return run


def tips(newick):
    return {tip.taxon.label for tip in dendropy.Tree.get(data=newick, schema="newick").leaf_node_iter()}


@pytest.mark.parametrize("suffix", ["sam", "bam"])
def test_alignments(run, suffix):
    with pysam.AlignmentFile(run(f"align genomes.fa genomes.fa -o out.{suffix}")) as file:
        assert [(record.query_name, record.reference_name) for record in file] == [(name, name) for name in NAMES]


def test_trees_and_placements(run):
    assert tips(run("tree genomes.fa -o tree.nwk").read_text()) == set(NAMES)
    jplace = json.loads(run("place tree.nwk genomes.fa genomes.fa --graft graft.nwk -o out.jplace").read_text())
    assert [placement["nm"][0][0] for placement in jplace["placements"]] == NAMES
    options = {"schema": "newick", "is_parse_jplace_tokens": True}
    assert {taxon.label for taxon in dendropy.Tree.get(data=jplace["tree"], **options).taxon_namespace} == set(NAMES)


@pytest.mark.parametrize("suffix", ["tsv", "xlsx", "phy"])
def test_a_matrix_that_we_write_gives_a_tree(run, suffix):
    run(f"dist genomes.fa -o matrix.{suffix}")
    assert {tip.name for tip in read_tree(run(f"tree matrix.{suffix} -o tree.nwk")).get_terminals()} == set(NAMES)


def test_annotations(run):
    rows = run("orfs genomes.fa --min-length 90 -o orfs.gff3").read_text().splitlines()
    rows = [row.split("\t") for row in rows if not row.startswith("#")]
    assert {unquote(row[0]) for row in rows} == set(NAMES)
    assert {unquote(dict([row[8].split("=")])["ID"]).rpartition("_orf")[0] for row in rows} == set(NAMES)


def test_an_ontology(run, tmp_path):
    labels = ["a\tb {c}", *(f"{name} {number} ! x" for number, name in enumerate(NAMES) if ";" not in name)]
    pandas.DataFrame({"label": labels, "features": range(len(labels))}).to_csv(tmp_path / "labels.csv", index=False)
    terms = pronto.Ontology(str(run("ontology labels.csv -o labels.obo")), encoding="utf-8").terms()
    assert {term.name for term in terms} == {label.replace("\t", " ") for label in labels}


@pytest.mark.parametrize(
    "line",
    [
        "dist genomes.fa -o",
        "score genomes.fa genomes.fa -o",
        "score genomes.fa genomes.fa --assignments",
        "place tree.nwk genomes.fa genomes.fa -o",
        "codons genomes.fa -o",
        "search genomes.fa genomes.fa --metric cosine -o",
        "embed genomes.fa -d 2 --metric cosine -o",
    ],
)
def test_tables(run, line):
    run("tree genomes.fa -o tree.nwk")
    assert set(pandas.read_csv(run(f"{line} out.tsv"), sep="\t", dtype=str).iloc[:, 0]) == set(NAMES)
    inert = {f"'{name}" if name[0] in "=+" else name for name in NAMES}
    assert set(pandas.read_csv(run(f"{line} out.csv"), dtype=str).iloc[:, 0]) == inert
    cells = openpyxl.load_workbook(run(f"{line} out.xlsx")).active["A"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in NAMES}


def test_strands_and_frames_are_no_formulas(run):
    assert set(pandas.read_csv(run("orfs genomes.fa --min-length 90 -o orfs.csv")).strand) == {"+", "-"}
    assert set(pandas.read_csv(run("codons genomes.fa --frame -2 -o codons.csv")).frame) == {-2}


@pytest.mark.parametrize("line", ["tree genomes.fa", "align genomes.fa genomes.fa --format paf", "dist genomes.fa"])
def test_output_is_compressed_as_its_name_says(run, tmp_path, line):
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert module.decompress(run(f"{line} -o out.{suffix}").read_bytes()) == run(f"{line} -o out").read_bytes()
    assert run_forked([*line.split(), "-o", "out.zst"], tmp_path).returncode == 2
    assert run_forked(["index", "genomes.fa", "-o", "out.rsi.gz"], tmp_path).returncode == 2


@pytest.mark.parametrize("form", ["sp|P{0}|A{0}_HUMAN", "gi|{0}|ref|NM_{0}.1|", "AT1G{0}.1|PACid:{0}"])
def test_bars_in_the_names_of_genes(run, tmp_path, rng, form):
    families = [dna(rng, 600) for _ in range(2)]
    genes = {form.format(at): mutate(rng, families[at % 2], 0.05) for at in range(20)}
    write_fasta(tmp_path / "genes.fa", genes)
    rows = "".join(f"{name}\t{'tall|green' if at % 2 else 'green'}\n" for at, name in enumerate(genes))
    (tmp_path / "labels.tsv").write_text(f"gene\tlabels\n{rows}")
    run("effects train genes.fa labels.tsv -o model.rsm")
    predicted = pandas.read_csv(run("effects predict model.rsm genes.fa -o out.tsv"), sep="\t")
    assert set(predicted.iloc[:, 0]) == set(genes)
    assert set(predicted["label"]) == {"tall", "green"}


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (["a|b", "c"], [["a", "b"], ["c"]]),
        (["a|1;b|2", "c|3"], [["a|1", "b|2"], ["c|3"]]),
        (["sp|P1|A", "b"], [["sp|P1|A"], ["b"]]),
    ],
)
def test_lists_of_genes(cells, lists):
    assert read_table(pandas.DataFrame({"genes": cells})).lists("genes", of_genes=True) == lists
