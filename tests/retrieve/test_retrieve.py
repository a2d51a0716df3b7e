import gzip

import numpy
import pandas
import pytest
from oracles.strings import levenshtein
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from synthetic import random_words

import rankseq
import rankseq.cluster
from rankseq import Metric, cdist
from rankseq.distance import METRICS
from rankseq.retrieve import NeighbourClassifier, classify, cluster, cross_validate, search


@pytest.mark.parametrize("metric", [*METRICS, levenshtein, Metric(levenshtein, triangle=True)])
def test_search_equals_sorting_all_distances(rng, metric):
    collection, queries = random_words(rng, 300, longest=6), random_words(rng, 12, longest=6)
    distances = cdist(queries, collection, metric)
    order, threshold = distances.argsort(axis=1, kind="stable"), numpy.quantile(distances, 0.1, method="lower")
    assert search(collection, queries, metric, k=7).items == order[:, :7].ravel().tolist()
    within = [item for row, items in zip(distances, order, strict=True) for item in items if row[item] <= threshold]
    assert search(collection, queries, metric, threshold=threshold, threads=3).items == within


def test_only_a_declared_triangle_inequality_spares_calls(rng):
    def by_length(x, y):
        calls.append(1)
        return abs(len(x) - len(y))

    collection, queries = random_words(rng, 200, longest=99), random_words(rng, 100, longest=99)
    for triangle, (fewest, most) in ((False, (20_000, 20_000)), (True, (1, 6000))):
        calls = []
        search(collection, queries, Metric(by_length, triangle=triangle), k=1)
        assert fewest <= len(calls) <= most


def test_approximate_search_finds_nearly_all_true_neighbours(lexicon):
    queries, collection = lexicon[::200], [word for at, word in enumerate(lexicon) if at % 200]
    exact, found = (
        numpy.reshape(search(collection, queries, approximate=a).distances, (-1, 10)) for a in (False, True)
    )
    assert (found <= exact[:, -1:]).mean() >= 0.99


def test_the_command_reads_lines_as_people_save_them(cli, tmp_path):
    (tmp_path / "names.txt.gz").write_bytes(gzip.compress("\ufeff007\r\n\r\n Öland \r\nNA\r\n#7 b".encode()))
    done = cli("search", "names.txt.gz", "-", "-k", 9, input="Oland\n")
    rows = [
        "query\tmatch\tdistance\trank",
        "Oland\tÖland\t1\t1",
        "Oland\t007\t5\t2",
        "Oland\tNA\t5\t3",
        "Oland\t#7 b\t5\t4",
    ]
    assert done.stdout.splitlines() == rows
    assert cli("search", "names.txt.gz", "-", input="").stdout.splitlines() == rows[:1]
    assert "empty" in cli("search", "-", "names.txt.gz", input="", status=1).stderr
    (tmp_path / "latin.txt").write_bytes(b"oat\n\xd6land\n")
    assert "latin.txt, line 2" in cli("search", "latin.txt", "latin.txt", status=1).stderr


def test_fasta_after_comments_is_fasta(tmp_path):
    (tmp_path / "genes.fa").write_text("# exported on the second of January, by hand\n>a one\nAC\nGT\n>b\nacg\n")
    assert list(search(tmp_path / "genes.fa", ["acgt"]).rows()) == [("acgt", "a", 0, 1), ("acgt", "b", 1, 2)]


def test_votes_weights_and_ties():
    training, labels = ["aaaa", "bbaa", "bbab"], ["x", "y", "y"]

    def verdict(query, **options):
        return classify(training, labels, [query], "levenshtein", **options).verdicts[0]

    assert verdict("baaa", k=2).label == "x"
    assert verdict("baaa", k=2).confidence == 0.5
    assert verdict("baaa", k=3).votes == pytest.approx({"x": 0.4, "y": 0.6})
    assert verdict("aaaa", k=3)[:3] == ("x", 1, {"x": 1, "y": 0})
    assert verdict("aaaa", k=3, weights="uniform").label == "y"


def test_labels_join_by_name_and_the_missing_are_named():
    with pytest.warns(rankseq.InputWarning, match="1 without a label: rye"):
        assert classify(["oat", "rye", "pea"], pandas.Series({"pea": "legume", "oat": "grass"}), ["peas"]).labels == [
            "legume"
        ]
    with pytest.raises(rankseq.InputError, match="3 items have 2 labels"):
        classify(["oat", "rye", "pea"], ["a", "b"], ["peas"])


def test_16s_genera_as_well_as_the_best_reference(shared, cli, tmp_path):
    folder = shared / "data/strings"
    records = rankseq.io.read_records(folder / "16s.fa.gz")
    taxa = pandas.read_csv(folder / "16s_taxonomy.tsv.gz", sep="\t", index_col="id")
    for split in ("train", "test"):
        chosen = (record.format("fasta") for record in records if taxa.split[record.id] == split)
        (tmp_path / f"{split}.fa").write_text("".join(chosen))
    cli(
        "classify",
        "train.fa",
        "test.fa",
        "--labels",
        folder / "16s_taxonomy.tsv.gz",
        "--column",
        "genus",
        "-o",
        "out.csv",
    )
    found = pandas.read_csv(tmp_path / "out.csv", index_col="query")
    right = found.label == taxa.genus[found.index]
    assert right.sum() >= 389
    assert right[found.confidence > 0.6].mean() > 0.95 > 0.6 > right[found.confidence < 0.53].mean()


def test_cross_validation_tells_signal_from_noise(rng):
    words, labels = random_words(rng, 60, "abc") + random_words(rng, 60, "xyz"), [0] * 60 + [1] * 60
    result = cross_validate(words, labels, "jensen-shannon")
    assert (result.accuracy, result.baseline) == (1, 0.5)
    assert cross_validate(words, rng.sample(labels, 120), "jensen-shannon").accuracy < 0.7
    classifier = NeighbourClassifier("jensen-shannon", k=3)
    assert cross_val_score(classifier, words, labels, scoring="roc_auc").mean() == 1


@pytest.mark.parametrize("linkage", rankseq.cluster.LINKAGES)
@pytest.mark.parametrize("most_unsplit", [0, 5000])
def test_clusters_are_scipys(rng, monkeypatch, linkage, most_unsplit):
    monkeypatch.setattr(rankseq.cluster, "_MOST_UNSPLIT", most_unsplit)
    words = ["".join(rng.choices("abc", k=rng.randint(30, 90))) for _ in range(150)]
    merges = hierarchy.linkage(squareform(cdist(words, metric="jensen-shannon")), linkage)
    threshold = merges[70:72, 2].mean()
    labels = cluster(words, "jensen-shannon", threshold=threshold, linkage=linkage).labels
    assert adjusted_rand_score(labels, hierarchy.fcluster(merges, threshold, "distance")) == 1
    assert (cluster(words, "jensen-shannon", count=79, linkage=linkage).labels == labels).all()


@pytest.mark.parametrize("linkage", rankseq.cluster.LINKAGES)
def test_ties_are_broken_as_scipy_breaks_them(rng, linkage):
    words = ["".join(rng.choices("abc", k=rng.randint(3, 9))) for _ in range(700)]
    merges = hierarchy.linkage(squareform(cdist(words)), linkage)
    for threshold in (0, 1, 2, 3.5):
        labels = cluster(words, threshold=threshold, linkage=linkage).labels
        assert adjusted_rand_score(labels, hierarchy.fcluster(merges, threshold, "distance")) == 1


def test_a_count_is_met_in_spite_of_ties(cli):
    rows = cli("cluster", "-", "--count", 3, input="a\nb\nc\nd\ne\n").stdout.splitlines()[1:]
    assert {row.split("\t")[1] for row in rows} == {"0", "1", "2"}
    assert cluster(["oat"], count=4).labels.tolist() == [0]
    cli("cluster", "-", input="a\n", status=2)
