import io
import json
import pickle
import random
import re
import subprocess
import sys

import dendropy
import pytest
from Bio import Phylo
from Bio.Seq import reverse_complement
from cases import EXPECTED, each_case
from conftest import CASES
from synthetic import dna, mutate, write_fasta, write_fastq

from rankseq import InputError, InputWarning, UsageError
from rankseq.io import read_records
from rankseq.phylo import Backbone, place

# Edges in post-order: a 0, b 1, ab 2, c 3, d 4, cd 5, e 6, f 7, ef 8. The lengths are in years.
NEWICK = "((a:4e6,b:4e6)95:3e6,(c:4e6,d:4e6)80:3e6,(e:4e6,f:4e6):3e6);"
TREE = Phylo.read(io.StringIO(NEWICK), "newick")


def evolve(length, seed=1):
    """The tips, and queries that branch off the middles of the edges to a and to cd."""
    rng, tips, queries = random.Random(seed), {}, {}
    step = lambda bases, rate: mutate(rng, bases, rate, indels=0)  # noqa: E731
    root = dna(rng, length)
    for pair in ("ab", "cd", "ef"):
        queries[pair] = step(middle := step(root, 0.015), 0.01)
        parent = step(middle, 0.015)
        for tip in pair:
            queries[tip] = step(middle := step(parent, 0.02), 0.01)
            tips[tip] = step(middle, 0.02)
    return tips, {"q_a": queries["a"], "q_cd": queries["cd"]}


TIPS, QUERIES = evolve(4000)


@pytest.fixture(scope="module")
def backbone():
    return Backbone(TREE, TIPS)


def best_edges(placements):
    return placements.to_frame()["best_edge"].tolist()


def test_whole_sequences_get_their_edge_and_their_lengths(backbone):
    frame = place(backbone, queries={"q_a": QUERIES["q_a"], "q_cd": reverse_complement(QUERIES["q_cd"])}).to_frame()
    assert backbone.basis == "given alignment"
    assert frame[["best_edge", "central_edge", "tip"]].to_numpy().tolist() == [[0, 0, "a"], [5, 5, ""]]
    assert frame["pendant_length"].tolist() == pytest.approx([0.01, 0.01], abs=0.006)
    assert frame["distal_length"].tolist() == pytest.approx([0.02, 0.015], abs=0.006)
    assert backbone.tree.to_biopython().distance("a", "c") == pytest.approx(0.14, rel=0.12)


def test_the_jplace_follows_its_specification(rng, backbone):
    reads = {
        f'r"{start}\\;size=3': mutate(rng, QUERIES["q_a"][start : start + 120], 0.01) for start in range(0, 3800, 20)
    }
    jplace = place(backbone, queries=reads).jplace
    lengths = {int(number): float(length) for length, number in re.findall(r":([\d.]+)\{(\d+)\}", jplace["tree"])}
    assert list(lengths) == list(range(9))
    assert (jplace["version"], {type(value) for value in jplace["metadata"].values()}) == (3, {str})
    assert jplace["fields"] == [
        "edge_num",
        "likelihood",
        "like_weight_ratio",
        "distal_length",
        "pendant_length",
        "post_prob",
    ]
    assert [placement["nm"] for placement in jplace["placements"]] == [[[name, 3]] for name in reads]
    for placement in jplace["placements"]:
        _, likelihoods, weights, _, _, probabilities = zip(*placement["p"], strict=True)
        assert list(weights) == sorted(weights, reverse=True)
        assert 0.9 < sum(weights) <= 1
        assert 0.8 < sum(probabilities) <= 1
        assert weights[-1] / weights[0] == pytest.approx(2.718282 ** (likelihoods[-1] - likelihoods[0]), rel=1e-3)
        assert all(0 <= distal <= lengths[edge] and pendant > 0 for edge, _, _, distal, pendant, _ in placement["p"])
    assert sum(placement["p"][0][0] == 0 for placement in jplace["placements"]) > 0.75 * len(reads)


def test_the_central_edge_and_the_expected_distance_follow_from_the_probabilities(backbone):
    placements = place(backbone, queries=[QUERIES["q_cd"][start : start + 40] for start in range(0, 3900, 13)])
    tree = backbone.tree.to_biopython()
    nodes = list(tree.find_clades(order="postorder"))
    depths = tree.depths(unit_branch_lengths=True)

    def nodes_between(a, b):
        meeting = tree.common_ancestor(nodes[a], nodes[b])
        return depths[nodes[a]] + depths[nodes[b]] - 2 * depths[meeting] - (meeting not in (nodes[a], nodes[b]))

    def path(a, b):
        meeting = tree.common_ancestor(nodes[a[0]], nodes[b[0]])
        return sum(abs(tree.distance(meeting, nodes[p[0]]) - p[3]) for p in (a, b)) if a is not b else 0

    moved = 0
    for row, placement in zip(placements.to_frame().itertuples(), placements.jplace["placements"], strict=True):
        places, total = placement["p"], sum(p[5] for p in placement["p"])
        expected = [sum(p[5] ** 1.5 * nodes_between(edge, p[0]) for p in places) for edge in range(9)]
        assert expected[row.central_edge] <= min(expected) + 3 * (1 - total) + 1e-4
        assert row.edpl == pytest.approx(
            sum(a[5] * b[5] * path(a, b) for a in places for b in places) / total**2, abs=1e-4
        )
        moved += row.central_edge != row.best_edge
    assert moved


def test_strangers_are_counted_and_listed(rng, backbone):
    placements = place(
        backbone,
        queries={"own": TIPS["e"][:150]} | {f"s{i}": dna(rng, 150 + 400 * (i % 2)) for i in range(300)},
    )
    assert (placements.placed, placements.queries, placements.unplaced[:2]) == (1, 301, ["s0", "s1"])
    assert place(backbone, queries=[]).jplace["placements"] == []


def test_mates_and_samples_are_placed_as_one(rng, backbone):
    first, second = ([QUERIES["q_a"][start + offset :][:80] for start in range(0, 3500, 10)] for offset in (0, 300))
    second = list(map(reverse_complement, second))
    alone, together = (place(backbone, None, first, mates).to_frame() for mates in (None, second))
    assert len(together) == len(first)
    assert (together["best_edge"] != 0).sum() < (alone["best_edge"] != 0).sum() / 2
    noisy = [mutate(rng, read, 0.03) for read in first]
    (row,) = place(backbone, queries=noisy, sample="skim").to_frame().itertuples()
    assert (row.query, row.best_edge, row.weight, row.pendant_length < 0.02) == ("skim", 0, 1, True)


@pytest.mark.parametrize("nearest", [False, True])
def test_unaligned_genomes_may_be_rotated_reversed_partial_or_in_contigs(rng, tmp_path, nearest):
    tips = {name: mutate(rng, bases, 0.003, indels=1) for name, bases in TIPS.items()}
    contigs = {name: [bases] for name, bases in tips.items()}
    contigs |= {
        "a": [reverse_complement(tips["a"][999:] + tips["a"][:999])],
        "c": [tips["c"][2000:], tips["c"][:2000]],
        "d": [tips["d"][:3000]],
    }
    for folder, genomes in [
        ("refs", contigs),
        ("new", {name: [bases[:1500], bases[1500:]] for name, bases in QUERIES.items()}),
    ]:
        (tmp_path / folder).mkdir()
        for name, parts in genomes.items():
            write_fasta(tmp_path / folder / f"{name}.fa", dict(enumerate(parts)))
    placements = place(TREE, tmp_path / "refs", tmp_path / "new", nearest=nearest)
    assert placements.backbone.basis == ("nearest" if nearest else "own alignment")
    assert best_edges(placements) == ([0, 3] if nearest else [0, 5])


def test_references_too_large_for_likelihood_are_placed_by_distance(tmp_path):
    tips, queries = evolve(30_000)
    Backbone(TREE, tips | {"f": tips["f"] + "N" * 6_000_000}).save(tmp_path / "large.rsp")
    placements = place(tmp_path / "large.rsp", queries=queries)
    assert (placements.backbone.basis, best_edges(placements)) == ("distances", [0, 5])
    assert placements.to_frame()["distal_length"].tolist() == pytest.approx([0.02, 0.015], abs=0.005)


def test_gaps_in_records_of_unequal_length_are_dropped_with_a_note():
    with pytest.warns(InputWarning, match="gap.*differ in length"):
        assert Backbone(TREE, TIPS | {"a": "--" + TIPS["a"]}).basis == "own alignment"


def test_tips_that_tree_and_references_do_not_share_are_named():
    with pytest.raises(InputError, match=r"1 tip\(s\) have no sequence: f; 1 sequence\(s\) are not in the tree: g"):
        Backbone(TREE, {name.replace("f", "g"): bases for name, bases in TIPS.items()})


@pytest.mark.parametrize("newick", ["(a,b,c,d,e,f);", "(((a:0,b:0):0,(c:1,d:-1)x:1):1,((e:1,f:1):1):0):2;"])
def test_polytomies_roots_and_missing_or_zero_lengths(tmp_path, newick):
    (tmp_path / "tree.nwk").write_text(newick)
    assert place(tmp_path / "tree.nwk", TIPS, QUERIES).to_frame()["tip"][0] == "a"


@each_case("newick", "same")
def test_newick_as_people_save_it(case):
    tips = dict(zip(EXPECTED[case["like"]]["tips"], TIPS.values(), strict=True))
    assert place(CASES / case["file"], tips, QUERIES).to_frame()["tip"][0] == next(iter(tips))


def test_the_command_saves_reuses_and_writes_every_answer(rng, cli, tmp_path):
    (tmp_path / "tree.nwk").write_text(NEWICK)
    write_fasta(tmp_path / "refs.fa", TIPS)
    write_fasta(tmp_path / "queries.fa", {"a": TIPS["a"], "stranger": dna(rng, 200)} | QUERIES)
    (tmp_path / "taxa.tsv").write_text(
        "id\tfamily\tspecies\n" + "".join(f"{tip}\t{'FFGGHH'[i]}\ts_{tip}\n" for i, tip in enumerate(TIPS))
    )
    direct = cli("place", "tree.nwk", "refs.fa", "queries.fa", "--save", "refs.rsp", "-t", 1)
    assert "the references are aligned" in direct.stderr
    options = [
        "--table",
        "t.tsv",
        "--taxonomy",
        "taxa.tsv",
        "--unplaced",
        "u.txt",
        "--graft",
        "g.nwk",
        "--draw",
        "d.pdf",
        "-t",
        "3",
    ]
    reused = cli("place", "refs.rsp", "queries.fa", *options)
    assert json.loads(reused.stdout) | {"metadata": 0} == json.loads(direct.stdout) | {"metadata": 0}
    taxa = [line.split("\t")[9:11] for line in (tmp_path / "t.tsv").read_text().splitlines()[1:]]
    assert taxa == [["species", "s_a"], ["family", "F"], ["family", "G"]]
    assert (tmp_path / "u.txt").read_text() == "stranger\n"
    grafted = dendropy.Tree.get(path=tmp_path / "g.nwk", schema="newick", preserve_underscores=True)
    sister = grafted.find_node_with_taxon_label("q_cd").sibling_nodes()[0]
    assert ({tip.taxon.label for tip in sister.leaf_iter()}, len(grafted.leaf_nodes())) == ({"c", "d"}, 9)
    assert (tmp_path / "d.pdf").read_bytes().startswith(b"%PDF")
    cli("place", "tree.nwk", "refs.fa", status=2)


def test_identical_reads_keep_their_names_on_any_threads(tmp_path, backbone):
    write_fastq(tmp_path / "reads.fq", [TIPS["c"][start % 50 * 70 :][:150] for start in range(3000)])
    one, many = (place(backbone, queries=tmp_path / "reads.fq", threads=threads) for threads in (1, 4))
    assert one.jplace == many.jplace
    assert one.to_frame()["query"].tolist() == [f"r{number}" for number in range(3000)]
    assert sum(one.mass) == pytest.approx(3000, rel=0.02)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_reference_still_places_and_damage_is_noticed(tmp_path, version):
    saved, tips = CASES.parent / f"stored/place_v{version}.rsp", read_records(CASES / "newick/tips.fa")
    assert place(saved, queries=tips).to_frame()["tip"].tolist() == [tip.id for tip in tips]
    backbone = Backbone(saved)
    assert backbone.describe().endswith("(600 columns, GTR with gamma shape 1.10, log-likelihood -2194)")
    assert backbone.tree.newick.startswith("((Zea_mays:0.06389609,Sorghum_bicolor:0.09170971):0.03010574,")
    read, whole = (each["p"][0] for each in place(backbone, queries=[tips[0].seq[:100], tips[2]]).jplace["placements"])
    assert read[:3] + whole[:3] == pytest.approx([0, -2200.903, 1, 3, -2196.1675, 1], abs=1e-3)
    damaged = bytearray(saved.read_bytes())
    damaged[-300] ^= 1
    (tmp_path / "bad.rsp").write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        Backbone(tmp_path / "bad.rsp")


def test_a_real_marker_by_the_benchmarks_own_scorer(shared, cli):
    pruning = shared / "data/placement/ssu/p2"
    jplace = cli("place", *(pruning / name for name in ("tree.nwk", "refs.aln.fa.gz", "queries.fa.gz"))).stdout
    scorer = [sys.executable, "-B", pruning.parent.parent / "score.py", pruning / "truth.tsv", "/dev/stdin"]
    score = json.loads(subprocess.check_output(scorer, input=jplace, text=True))
    assert (score["share_placed"], score["mean_nd_all"] < 0.6) == (1, True)


def test_the_jplace_never_replaces_the_queries(tmp_path, backbone):
    queries = write_fasta(tmp_path / "queries.fa", QUERIES)
    with pytest.raises(InputError, match="also an input"):
        place(backbone, queries=queries).write(queries)


def test_arguments_that_a_backbone_has_settled_are_refused(backbone):
    with pytest.raises(UsageError, match="references already"):
        place(backbone, TIPS, QUERIES)
    with pytest.raises(UsageError, match="nearest=True"):
        place(backbone, queries=QUERIES, nearest=True)


def test_placements_and_their_backbone_survive_a_pickle(backbone, tmp_path):
    placements = place(backbone, queries=QUERIES | {"stranger": "ACCA" * 30}, graft=True)
    again = pickle.loads(pickle.dumps(placements))
    assert again.to_frame().equals(placements.to_frame())
    assert (again.unplaced, again.grafted.newick) == (["stranger"], placements.grafted.newick)
    assert place(again.backbone, queries=QUERIES).jplace == placements.jplace
    again.write(tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text().startswith("query\tcount\t")


def test_the_alignment_has_the_references_in_genome_order_and_then_the_queries(cli, tmp_path):
    a = TIPS["a"][:600]
    longer = a[:300] + "ACCGGTTTGGCA" + a[300:]
    tips = {"a": "TTGACCAGATCAGGCTAACG" + a, "b": reverse_complement(longer), "c": a[300:] + a[:300]}
    (tmp_path / "tree.nwk").write_text("(a,b,c);")
    write_fasta(tmp_path / "refs.fa", tips)
    write_fasta(tmp_path / "reads.fa", {"read": reverse_complement(longer[250:400]), "stranger": "AC" * 70})
    cli("place", "tree.nwk", "refs.fa", "reads.fa", "--alignment", "all.fa")
    rows = {record.id: str(record.seq) for record in read_records(tmp_path / "all.fa", "aligned")}
    assert {name: row.replace("-", "") for name, row in rows.items()} == {
        "a": tips["a"],
        "b": longer,
        "c": a,
        "read": longer[250:400],
    }
    assert rows["read"] == "-" * 270 + rows["b"][270:420] + "-" * 212
    cli("place", "tree.nwk", "refs.fa", "--alignment", "refs.aln.fa")
    assert (tmp_path / "all.fa").read_text().startswith((tmp_path / "refs.aln.fa").read_text())
    cli("place", "tree.nwk", "refs.fa", "reads.fa", "--nearest", "--alignment", "none.fa", status=2)
    assert not (tmp_path / "none.fa").exists()
