"""DNA of either strand, in search, classification and clustering."""

from itertools import product, starmap

import numpy
import pytest
from Bio.Seq import reverse_complement, reverse_complement_rna
from oracles.strings import definitions
from synthetic import random_words

from rankseq import Metric, cdist
from rankseq.distance import METRICS
from rankseq.retrieve import classify, cluster, search

GRAM_METRICS = ["cosine", "spectrum", "presence", "intersection", "jensen-shannon", "lrd"]


@pytest.fixture
def families(rng):
    """Eight genes, each in three copies that differ a little."""
    genes = ["".join(rng.choices("ACGT", k=300)) for _ in range(8)]
    return ["".join(rng.choice("ACGTN") if rng.random() < 0.01 else base for base in gene) for gene in genes * 3]


def flip_some(rng, genes):
    return [reverse_complement(gene) if rng.random() < 0.5 else gene for gene in genes]


@pytest.mark.parametrize("name", [name for name in METRICS if name != "cosine"])
def test_both_strands_give_the_least_distance_in_any_orientation(rng, name):
    queries, collection = (["", *random_words(rng, count, "ACGTNRa", 12)] for count in (8, 70))
    n = 2 if name == "jensen-shannon" else 3
    metric = Metric(name, n if name in GRAM_METRICS else None, 4 if name == "lrd" else None, both_strands=True)
    naive = definitions(collection, n, 4)[name]
    strands = {string: (string, reverse_complement(string)) for string in queries + collection}
    expected = numpy.array(
        [[min(starmap(naive, product(strands[x], strands[y]))) for y in collection] for x in queries]
    )
    distances = cdist(queries, collection, metric)
    assert distances == pytest.approx(expected, abs=1e-7)
    assert search(collection, queries, metric, k=5).items == distances.argsort(kind="stable")[:, :5].ravel().tolist()


@pytest.mark.parametrize("metric", GRAM_METRICS)
def test_no_strand_matters(rng, families, metric):
    families = [gene[rng.randrange(9) : -rng.randrange(1, 9)] for gene in families]
    given = search(families[8:], families[:8], metric, k=16)
    flipped = search(flip_some(rng, families[8:]), flip_some(rng, families[:8]), metric, k=16)
    assert flipped.distances == pytest.approx(given.distances, abs=1e-9)
    mixed = flip_some(rng, families)
    assert cluster(mixed, metric, count=8).labels.tolist() == cluster(families, metric, count=8).labels.tolist()
    assert classify(mixed[8:], [*range(8)] * 2, mixed[:8], metric).labels == [*range(8)]


def test_the_default_n_does_not_depend_on_strands(rng):
    for length in range(50, 1500, 25):
        genes = ["".join(rng.choices("ACGT", (4, 2, 3, 1), k=length)) for _ in range(6)]
        assert search(flip_some(rng, genes), [], "cosine").metric == search(genes, [], "cosine").metric


def test_relatives_on_one_strand_keep_their_cosines(families):
    relatives = families[::8]
    assert cdist(relatives, metric=Metric("cosine", both_strands=True)) == pytest.approx(
        cdist(relatives, metric="cosine")
    )


def test_the_order_of_the_collection_does_not_change_a_cosine(rng, families):
    mixed, metric = flip_some(rng, families), Metric("cosine", 7, both_strands=True)
    assert cdist(families, mixed[::-1], metric)[:, ::-1] == pytest.approx(cdist(families, mixed, metric), abs=1e-9)


@pytest.mark.parametrize(
    ("spell", "flip"), [(str.lower, reverse_complement), (lambda dna: dna.replace("T", "U"), reverse_complement_rna)]
)
def test_lower_case_and_rna_have_two_strands_too(families, spell, flip):
    genes = [spell(gene) for gene in families]
    assert search(genes, [flip(genes[5])], "cosine", k=1).distances == [0]


@pytest.mark.parametrize("letters", ["ACDEFGHIKLMNPQRSTVWY", "acgtoe"])
def test_proteins_and_words_have_one_strand(rng, letters):
    strings = random_words(rng, 50, letters, 40)
    found = search(strings, ["GATTACA" * 50, *strings], "cosine", k=50)
    assert "strands" not in found.describe()
    assert found.distances == numpy.sort(cdist(["GATTACA" * 50, *strings], strings, "cosine")).ravel().tolist()
    assert search(["cat", "tag", "act"], ["atg"], "cosine", k=1).distances != [0]


def test_the_command_can_be_told(cli, tmp_path, families):
    (tmp_path / "genes.txt").write_text("\n".join(families))

    def distance(*options):
        done = cli("search", "genes.txt", "-", "-k", 1, *options, input=reverse_complement(families[0]))
        return float(done.stdout.split()[-2])

    assert distance("--metric", "cosine") == distance("--both-strands") == 0
    assert distance("--metric", "cosine", "--given-strand") > 0.8
    assert distance() > 100
