import io
import json
import pickle
import subprocess
import sys

import dendropy
import numpy
import pandas
import pytest
from Bio import Phylo
from Bio.Seq import reverse_complement
from cases import EXPECTED, assert_mentions, each_case
from conftest import CASES
from oracles.trees import balanced_length, join
from synthetic import dna, mutate, write_fasta

from rankseq import InputError, UsageError
from rankseq.io import read_records, read_tree
from rankseq.phylo import build_tree, distance_matrix

# ((a:1,b:2):3,(c:1,d:4):1,e:12)
ADDITIVE = pandas.DataFrame(
    [[0, 3, 6, 9, 16], [3, 0, 7, 10, 17], [6, 7, 0, 5, 14], [9, 10, 5, 0, 17], [16, 17, 14, 17, 0]],
    list("abcde"),
    list("abcde"),
)


def parse(tree):
    return dendropy.Tree.get(data=str(tree), schema="newick", preserve_underscores=True)


def splits(groups, taxa):
    everyone = frozenset(range(taxa))
    return {group if 0 in group else everyone - group for group in groups if 1 < len(group) < taxa - 1}


def groups_of(tree):
    return [frozenset(int(tip.taxon.label) for tip in node.leaf_iter()) for node in parse(tree)]


def random_distances(seed, taxa):
    points = numpy.random.default_rng(seed).random((taxa, 6))
    return numpy.linalg.norm(points[:, None] - points, axis=2)


@pytest.mark.parametrize("method", ["nj", "upgma"])
@pytest.mark.parametrize("taxa", [4, 7, 30, 70])
def test_joining_equals_the_textbook(method, taxa):
    for seed in range(3):
        matrix = random_distances(seed, taxa)
        assert splits(groups_of(build_tree(matrix, method=method)), taxa) == splits(
            join(matrix, method == "upgma"), taxa
        )


@pytest.mark.parametrize("method", ["nj", "bme"])
@pytest.mark.parametrize("rooting", [{}, {"midpoint": True}, {"outgroup": "c"}, {"outgroup": ["a", "b"]}])
def test_additive_distances_are_reproduced_however_the_tree_is_rooted(method, rooting):
    tree = build_tree(ADDITIVE, method=method, **rooting).to_biopython()
    assert [[tree.distance(a, b) for b in "abcde"] for a in "abcde"] == ADDITIVE.to_numpy().tolist()
    sides = sorted(sorted(tip.name for tip in side.get_terminals()) for side in tree.root.clades)
    assert len(sides) == (2 if rooting else 3)
    if "outgroup" in rooting:
        assert list(rooting["outgroup"]) in sides
    if "midpoint" in rooting:
        assert tree.distance("e") == tree.distance("b") == 8.5


def test_refinement_shortens_the_tree():
    gains = []
    for seed in range(4):
        matrix = random_distances(seed, 50)
        joined, refined = (
            balanced_length(parse(build_tree(matrix, method=method)), matrix) for method in ("nj", "bme")
        )
        gains.append(joined - refined)
        assert parse(build_tree(matrix)).length() == pytest.approx(refined, rel=0.01)
    assert min(gains) >= 0
    assert max(gains) > 0.001


def test_the_smallest_and_the_flattest_inputs():
    assert build_tree(ADDITIVE.iloc[:2, :2]).newick in ("(a:1.5,b:1.5);", "(b:1.5,a:1.5);")
    assert len(parse(build_tree(numpy.zeros((300, 300)))).leaf_nodes()) == 300
    with pytest.raises(InputError, match="two genomes"):
        build_tree({"a": "ACGT"})
    with pytest.raises(InputError, match="no edge"):
        build_tree(ADDITIVE, outgroup=["a", "c"])


@pytest.mark.parametrize("method", ["ml", "bme"])
def test_support_is_high_for_a_real_split_and_low_for_a_star(rng, method):
    root = dna(rng, 20_000)
    inner = mutate(rng, root, 0.02)
    genomes = {str(number): mutate(rng, inner if number < 2 else root, 0.03) for number in range(7)}
    genomes["1"] = reverse_complement(genomes["1"][5000:] + genomes["1"][:5000])
    tree = build_tree(genomes, method=method, outgroup="6", threads=1)
    assert tree.newick == build_tree(genomes, method=method, outgroup="6", threads=4).newick
    support = {
        frozenset(tip.name for tip in clade.get_terminals()): clade.confidence
        for clade in tree.to_biopython().get_nonterminals()
    }
    assert support.pop(frozenset("01")) == 100
    others = numpy.mean([value for value in support.values() if value is not None])
    # Likelihood may give the star's edges no length, and so no support at all.
    assert others < 80
    assert others > 0 or method == "ml"


def test_odd_names_are_read_back_by_both_libraries():
    names = ["Zea_mays", "B73 (v5)", "a,b;c:d", "x[2]", "007"]
    newick = build_tree(ADDITIVE.to_numpy(), names).newick
    assert {tip.name for tip in Phylo.read(io.StringIO(newick), "newick").get_terminals()} == set(names)
    assert {tip.taxon.label for tip in parse(build_tree(ADDITIVE.to_numpy(), [*names[1:], "it's"])).leaf_nodes()} == {
        *names[1:],
        "it's",
    }


@pytest.mark.parametrize(
    "text",
    [
        ADDITIVE.to_csv(sep="\t"),
        "\ufeff" + ADDITIVE.astype(float).to_csv(sep=";", decimal=",", quoting=2, lineterminator="\r\n") + ";;;\r\n",
        ADDITIVE.to_csv(index_label=False),
        ADDITIVE.to_csv(sep=";"),
        "  5\n" + ADDITIVE.to_csv(sep=" ", header=False).replace(" 1", "\n 1"),
        "\t5\na\nb\t3\nc\t6\t7\nd\t9\t10\t5\ne\t16\t17\t14\t17\n",
    ],
)
def test_matrices_as_people_save_them(cli, text):
    assert cli("tree", "-", input=text).stdout == build_tree(ADDITIVE).newick + "\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("d\t9", "d\t8", "not symmetric"),
        ("\t14\t17\t0", "\t14", "found e and 3"),
        ("a\t0\t3", "a\t0\tNaN", "not a distance"),
        ("b\t3\t0", "b\t3\t1", "diagonal"),
    ],
)
def test_bad_matrices_are_refused(cli, old, new, message):
    assert message in cli("tree", "-", input=ADDITIVE.to_csv(sep="\t").replace(old, new), status=1).stderr


def test_the_command_from_genomes_or_their_matrix_and_its_drawings(rng, cli, tmp_path, human):
    genomes = {name: mutate(rng, human, 0.05) for name in ["$x^$", "<script>", "c", "d", "e"]}
    write_fasta(tmp_path / "set.fa", genomes)
    distance_matrix(genomes).write(tmp_path / "set.phy")
    direct, indirect = (
        parse(cli("tree", source, "--method", "bme", "--draw", drawing).stdout)
        for source, drawing in [("set.fa", "a.svg"), ("set.phy", "b.png")]
    )
    assert direct.length() == pytest.approx(indirect.length())
    assert "&lt;script&gt;" in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")
    cli("tree", "set.fa", "--draw", "tree.gif", status=2)


@each_case("newick", "same")
def test_newick_as_people_save_it(case):
    tree, expected = read_tree(CASES / case["file"]), EXPECTED[case["like"]]
    edges = [[[tip.name for tip in clade.get_terminals()], clade.branch_length] for clade in tree.find_clades()][1:]
    assert sorted(edges) == sorted(expected["edges"])


@each_case("newick", "error")
def test_bad_newick_is_refused(case):
    with pytest.raises(InputError) as caught:
        read_tree(CASES / case["file"])
    assert_mentions(case, str(caught.value))


def test_a_ladder_of_100000_tips_is_ordinary(tmp_path):
    (tmp_path / "ladder.nwk").write_text("(" * 99_999 + "t" + "".join(f",t{tip}:1)" for tip in range(99_999)) + ";")
    assert read_tree(tmp_path / "ladder.nwk").root.clades[1].name == "t99998"


@pytest.mark.parametrize(("name", "least"), [("mammal_mito", 22), ("grass_plastomes", 14)])
def test_real_genomes_fall_into_their_groups(shared, tmp_path, name, least):
    folder = shared / "data/genomes"
    build_tree(read_records(folder / name / "genomes.fa.gz")).write(tmp_path / "tree.nwk")
    scorer = [
        sys.executable,
        "-B",
        folder / "score_tree.py",
        tmp_path / "tree.nwk",
        folder / name / "taxonomy.tsv",
    ]
    assert json.loads(subprocess.check_output(scorer))["recovered"] >= least


def test_the_rows_of_a_matrix_may_be_sorted(tmp_path):
    (tmp_path / "sorted.csv").write_text(",a,b,c\nc,6,6,0\na,0,2,6\nb,2,0,6\n")
    assert build_tree(tmp_path / "sorted.csv", method="upgma").newick == "(c:3,(b:1,a:1):2);"


def test_a_tree_and_its_distances_pickle_and_have_pages(rng):
    root = dna(rng, 3000)
    tree = build_tree(
        {name: mutate(rng, root, rate) for name, rate in zip("abcd", (0.01, 0.01, 0.05, 0.08), strict=True)}
    )
    again = pickle.loads(pickle.dumps(tree))
    assert (again.newick, again.distances.describe()) == (tree.newick, tree.distances.describe())
    assert again.distances.to_frame().equals(tree.distances.to_frame())
    assert "The closest pair is a and b" in again.distances.page().html()
    with pytest.raises(UsageError, match="distances already"):
        build_tree(tree.distances, p=8)
    with pytest.raises(UsageError, match="names are for an array"):
        build_tree(tree.distances, "wxyz")
