"""Trees by maximum likelihood, and support where pairs are missing."""

import json
import subprocess
import sys

import numpy
import pytest
from relatives import ancestor, evolve, radiate, reads_of, supports, text, write_genomes
from synthetic import write_fasta, write_fastq

from rankseq import InputError, InputWarning, UsageError
from rankseq.io import read_records
from rankseq.phylo import build_tree, distance_matrix

TWELVE = ((("A", "B"), ("C", "D")), (("E", "F"), ("G", "H")), (("I", "J"), ("K", "L")))
ITS_SPLITS = {"AB", "CD", "EF", "GH", "IJ", "KL", "ABCD", "EFGH", "IJKL"}
BOTH_METHODS = pytest.mark.parametrize("method", ["ml", "bme"])


@pytest.fixture
def random():
    return numpy.random.default_rng(2)


def as_text(genomes):
    return {name: text(codes) for name, codes in genomes.items()}


def supported(tree):
    return {split for split, support in supports(tree).items() if support >= 70}


def test_rotated_and_reversed_genomes_are_aligned_and_the_alignment_gives_the_same_tree(random, cli, tmp_path):
    genomes = radiate(random, ancestor(random, 6000), TWELVE, 0.02)
    for number, name in enumerate("BEKL"):
        genomes[name] = 3 - numpy.roll(numpy.delete(genomes[name], range(900, 905 + number)), 1000 * number)[::-1]
    write_fasta(tmp_path / "set.fa", as_text(genomes))
    assert "ml tree of an alignment of 6," in cli("tree", "set.fa", "--alignment", "aligned.fa").stderr
    rows = {record.id: str(record.seq) for record in read_records(tmp_path / "set.fa")}
    aligned = dict(line.split() for line in (tmp_path / "aligned.fa").read_text().split(">")[1:])
    assert [len(row.replace("-", "")) for row in aligned.values()] == [len(row) for row in rows.values()]
    own, given = build_tree(tmp_path / "set.fa"), build_tree(tmp_path / "aligned.fa")
    assert supports(own) == supports(given) == dict.fromkeys(ITS_SPLITS, 100)
    assert "the given alignment" in given.describe_method()[-1]
    assert own.to_biopython().distance("A", "L") == pytest.approx(0.12, rel=0.1)
    with pytest.warns(InputWarning, match="gap"):
        build_tree(tmp_path / "aligned.fa", method="bme")


def test_likelihood_parts_the_long_branches_that_distances_join(random):
    rates = random.gamma(0.3, 1 / 0.3, 20_000)
    left = ancestor(random, len(rates))
    right = evolve(random, left, 0.02 * rates)
    lineages = {"A": (left, 0.5), "B": (left, 0.02), "C": (right, 0.5), "D": (right, 0.02)}
    genomes = {name: text(evolve(random, parent, length * rates)) for name, (parent, length) in lineages.items()}
    assert set(supports(build_tree(genomes, method="bme"))) == {"AC"}
    assert set(supports(build_tree(genomes))) == {"AB"}


@BOTH_METHODS
def test_fragments_that_do_not_overlap_are_not_far_apart(random, method):
    genomes = radiate(random, ancestor(random, 12_000), TWELVE, 0.02)
    genomes["A"], genomes["C"] = genomes["A"][:5500], genomes["C"][6500:]
    assert supported(build_tree(as_text(genomes), method=method)) == ITS_SPLITS
    tree = build_tree(distance_matrix(as_text(genomes)).to_frame())
    assert set(supports(tree)) == ITS_SPLITS
    assert "takes the 1 pair(s) at 1 as missing" in tree.describe_method()[-1]


@BOTH_METHODS
def test_no_data_can_tell_whether_fragments_that_do_not_overlap_are_sisters(random, method):
    genomes = radiate(random, ancestor(random, 12_000), TWELVE, 0.02)
    genomes["A"], genomes["B"] = genomes["A"][:5500], genomes["B"][6500:]
    assert supported(build_tree(as_text(genomes), method=method)) == ITS_SPLITS - {"AB"}


@BOTH_METHODS
def test_edges_between_unrelated_groups_have_no_support(random, tmp_path, method):
    shapes = [TWELVE[0], TWELVE[1], ("I", "J"), ("K", "L")]
    genomes = {
        name: [codes]
        for shape in shapes
        for name, codes in radiate(random, ancestor(random, 9000), shape, 0.02).items()
    }
    plasmid = ancestor(random, 900)
    genomes["A"].append(plasmid)
    genomes["E"].append(plasmid)
    found = supports(build_tree(write_genomes(tmp_path, genomes), method=method))
    assert set(found) >= ITS_SPLITS - {"IJKL"}
    assert all(support == 0 for split, support in found.items() if len(split) > 2)


@BOTH_METHODS
def test_equal_genomes_support_no_order_among_themselves(random, method):
    genome = ancestor(random, 2000)
    genomes = dict.fromkeys("ABCD", text(genome)) | dict.fromkeys("EF", text(evolve(random, genome, 0.02)))
    assert {split: value for split, value in supports(build_tree(genomes, method=method)).items() if value} == {
        "EF": 100
    }


def test_clades_that_are_too_far_apart_to_align_get_a_tree_from_distances(random):
    root = ancestor(random, 5000)
    genomes = {}
    for shape in TWELVE[:2]:
        genomes |= radiate(random, evolve(random, root, 0.17), shape, 0.03)
    genomes["A"] = genomes["A"][3:]
    tree = build_tree(as_text(genomes))
    assert (tree.method, set(supports(tree))) == ("bme", {"AB", "CD", "EF", "GH", "ABCD"})


def test_a_folder_of_skims_gives_a_tree(random, tmp_path):
    for name, codes in radiate(random, ancestor(random, 150_000), (*TWELVE[0], ("E", "F")), 0.005).items():
        write_fastq(tmp_path / f"{name}.fq", reads_of(random, codes, 1))
    tree = build_tree(tmp_path)
    assert (tree.method, supported(tree)) == ("bme", {"AB", "CD", "EF"})
    with pytest.raises(InputError, match="reads"):
        build_tree(tmp_path, method="ml")
    with pytest.raises(UsageError, match="no alignment"):
        tree.write_alignment(tmp_path / "aligned.fa")


def test_large_strains_get_support_from_their_few_substitutions(random):
    tree = build_tree(as_text(radiate(random, ancestor(random, 480_000), (*TWELVE[0], ("E", "F")), 4e-5)))
    assert (tree.method, supported(tree)) == ("bme", {"AB", "CD", "EF"})


def test_likelihood_needs_sequences_but_not_many(human):
    with pytest.raises(UsageError, match="not only their distances"):
        build_tree(numpy.zeros((4, 4)), method="ml")
    assert build_tree(dict.fromkeys("ab", human), method="ml").newick in ("(a:0,b:0);", "(b:0,a:0);")


@pytest.mark.parametrize(
    ("genomes", "scorer", "answer", "least"),
    [
        ("dengue/genomes.fa.gz", "score_support.py", "dengue/fasttree.nwk", {"found": 44, "sure": 30}),
        ("metapneumovirus/genomes.fa.gz", "score_support.py", "metapneumovirus/fasttree.nwk", {"found": 17}),
        ("bacteria/genomes", "score_tree.py", "bacteria/taxonomy.tsv", {"recovered": 7}),
    ],
)
def test_real_trees(shared, tmp_path, genomes, scorer, answer, least):
    folder = shared / "data/genomes"
    build_tree(folder / genomes).write(tmp_path / "tree.nwk")
    command = [sys.executable, "-B", folder / scorer, tmp_path / "tree.nwk", folder / answer]
    scores = json.loads(subprocess.check_output(command))
    assert all(scores[name] >= value for name, value in least.items())
