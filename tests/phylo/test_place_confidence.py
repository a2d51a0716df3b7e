"""Who belongs, how sure a place is, and which names are given."""

import io
import random

import pandas
import pytest
from Bio import Phylo
from Bio.Seq import reverse_complement
from synthetic import dna, mutate

from rankseq import Aligner, InputWarning
from rankseq.io import read_records
from rankseq.phylo import Backbone, build_tree, place


def radiation(rng, root, count, step):
    """A tree and its tips' sequences, where `step` changes a sequence along one edge."""
    tips = {}

    def grow(bases, size):
        if size == 1:
            tips[name := f"t{len(tips)}"] = bases
            return name
        left = rng.randrange(1, size)
        return f"({grow(step(bases), left)},{grow(step(bases), size - left)})"

    return Phylo.read(io.StringIO(grow(root, count) + ";"), "newick"), tips


def rich(rng, length):
    return "".join(rng.choices("ATCG", [9, 9, 1, 1], k=length))


def redrawn(rng, bases, rate):
    return "".join(rich(rng, 1) if rng.random() < rate else base for base in bases)


def window(rng, bases, length=150):
    return bases[rng.randrange(len(bases) - length) :][:length]


def test_members_rich_in_a_and_t_are_placed_and_strangers_are_not(rng):
    tree, tips = radiation(rng, rich(rng, 500), 100, lambda bases: redrawn(rng, bases, 0.02))
    backbone = Backbone(tree, tips)
    members = [window(rng, redrawn(rng, bases, 0.22)) for bases in [*tips.values()] * 3]
    strangers = [rich(rng, 150) for _ in range(300)] + [unit * 50 for unit in ("A", "AT", "AAT", "ATTTA")]
    assert place(backbone, queries=members).placed >= 297
    assert place(backbone, queries=strangers).placed <= 1


def test_the_sensitive_aligner_keeps_reads_rich_in_a_and_t(rng):
    genome = rich(rng, 20_000)
    aligner = Aligner({"plastome": genome}, mode="sensitive")
    assert sum(bool(aligner.align(redrawn(rng, window(rng, genome), 0.22))) for _ in range(200)) >= 196
    assert sum(bool(aligner.align(rich(rng, 150))) for _ in range(300)) <= 1


def test_a_long_query_is_not_lost_among_hundreds_of_similar_references(rng):
    root = dna(rng, 900)
    tree, tips = radiation(rng, root, 600, lambda bases: mutate(rng, bases, 0.001, indels=0))
    queries = [mutate(rng, root, rate) for rate in (0.005, 0.02, 0.05, 0.1) for _ in range(15)]
    alignment = io.BytesIO()
    assert place(tree, tips, queries, alignment=alignment).placed == len(queries)
    assert max(row.count(b"-") for row in alignment.getvalue().splitlines()) < 45
    aligner = Aligner(tips)
    assert all(aligner.align(query) for query in queries)


def test_probabilities_match_how_often_the_best_edge_is_right(rng):
    tree, tips = radiation(rng, dna(rng, 600), 400, lambda bases: mutate(rng, bases, rng.expovariate(100), indels=0))
    cherries = [clade.clades for clade in tree.get_nonterminals() if clade.is_preterminal()][::2]
    reads = {
        f"{sister.name}_{copy}": window(rng, tips[tip.name], 100) for tip, sister in cherries for copy in range(12)
    }
    for tip, _ in cherries:
        tree.prune(tip)
        del tips[tip.name]
    frame = place(tree, tips, reads).to_frame()
    is_right = frame["query"].str.split("_").str[0] == frame["tip"]
    assert frame["probability"].mean() == pytest.approx(is_right.mean(), abs=0.1)
    assert is_right[frame["probability"] >= 0.7].mean() >= 0.7


def test_a_saved_backbone_and_another_order_of_the_references_give_the_same_probabilities(rng, tmp_path):
    tree, tips = radiation(rng, dna(rng, 700), 40, lambda bases: mutate(rng, bases, 0.02, indels=0))
    reads = [mutate(rng, window(rng, bases, length), 0.02) for bases in tips.values() for length in (120, 650)]
    (backbone := Backbone(tree, tips, threads=3)).save(tmp_path / "saved.rsp")
    expected = place(backbone, queries=reads).to_frame()
    assert place(tmp_path / "saved.rsp", queries=reads).to_frame().equals(expected)
    turned = place(tree, dict(reversed(tips.items())), map(reverse_complement, reads), threads=1).to_frame()
    assert (turned["probability"] - expected["probability"]).abs().median() < 1e-3


def test_without_an_alignment_no_probability_is_claimed(rng):
    tree, tips = radiation(rng, dna(rng, 700), 5, lambda bases: mutate(rng, bases, 0.02))
    placements = place(tree, tips, [tips["t1"]], nearest=True)
    assert placements.to_frame()["probability"].isna().all()
    assert "post_prob" not in placements.jplace["fields"]


@pytest.mark.parametrize("nearest", [False, True])
# No rank is called new at a distance that is usual within it, so a slow marker claims less.
@pytest.mark.parametrize(
    ("scale", "new"), [(1, ["family", "genus", "species", ""]), (0.3, ["genus", "species", "", ""])]
)
def test_names_go_as_deep_as_the_references_show_to_be_true(scale, new, nearest):
    rng = random.Random(5)
    step = lambda bases, rate: mutate(rng, bases, scale * rate, indels=0)  # noqa: E731
    root = dna(rng, 3000)
    tips, lineages, queries = {}, {}, {"new family": step(root, 0.1)}
    for family in "ABCD":
        of_family = step(root, 0.045)
        queries["new genus"] = step(of_family, 0.045)
        for genus in (f"{family}{number}" for number in range(3)):
            of_genus = step(of_family, 0.035)
            queries["new species"] = step(of_genus, 0.02)
            for species in (f"{genus}{letter}" for letter in "xyz"):
                of_species = step(of_genus, 0.018)
                queries["known"] = step(of_species, 0.002)
                for strain in (f"{species}{number}" for number in range(2)):
                    tips[strain] = step(of_species, 0.002)
                    lineages[strain] = {"family": family, "genus": genus, "species": species}
    taxonomy = pandas.DataFrame.from_dict(lineages, "index")
    tree = build_tree(tips, method="nj", bootstrap=0)
    frame = place(tree, tips, [*queries.values()], taxonomy=taxonomy, nearest=nearest).to_frame()
    assert frame["taxon"].tolist() == ["", "D", "D2", "D2z"]
    assert frame["new_rank"].tolist() == new


def test_a_fish_gets_no_family_of_mammals(shared):
    folder = shared / "data/genomes"
    mammals = {record.id: record for record in read_records(folder / "mammal_mito/genomes.fa.gz")}
    queries = [mammals.pop("gorilla"), mammals.pop("goat"), *read_records(folder / "fish_mito/genomes.fa.gz")[:5]]
    tree = build_tree(mammals, method="nj", bootstrap=0)
    frame = place(tree, mammals, queries, taxonomy=folder / "mammal_mito/taxonomy.tsv").to_frame()
    assert frame["taxon"][:2].tolist() == ["Hominidae", "Bovidae"]
    assert not frame["rank"][2:].isin(["family", "genus", "species"]).any()


def test_a_reference_that_lacks_the_stretch_does_not_make_its_own_reads_new(rng):
    tree, tips = radiation(rng, dna(rng, 1200), 12, lambda bases: mutate(rng, bases, 0.04, indels=0))
    taxonomy = pandas.DataFrame({"id": list(tips), "species": list(tips)})
    reads = [window(rng, tips["t3"][600:]) for _ in range(20)]
    frame = place(tree, tips | {"t3": tips["t3"][:600] + "-" * 600}, reads, taxonomy=taxonomy).to_frame()
    assert set(frame["new_rank"]) == {""}


def test_reads_of_outsiders_do_not_get_the_only_family(rng):
    step = lambda bases, rate: mutate(rng, bases, rate, indels=0)  # noqa: E731
    root = dna(rng, 3000)
    tips = {name: step(root, rate) for name, rate in zip("abcd", (0.04, 0.04, 0.05, 0.11), strict=True)}
    taxonomy = pandas.DataFrame({"id": list(tips), "family": "F", "genus": list(tips)})
    outsider = step(root, 0.17)
    reads = [window(rng, outsider, 120) for _ in range(200)]
    frame = place(build_tree(tips, method="nj", bootstrap=0), tips, reads, taxonomy=taxonomy).to_frame()
    assert (frame["taxon"] != "").mean() < 0.05


def test_a_reversed_row_of_an_alignment_is_pointed_out(rng):
    tree, tips = radiation(rng, dna(rng, 900), 12, lambda bases: mutate(rng, bases, 0.02, indels=0))
    rows = {name: bases + "-" for name, bases in (tips | {"t3": reverse_complement(tips["t3"])}).items()}
    with pytest.warns(InputWarning, match="look unrelated to the others: t3"):
        Backbone(tree, rows)
