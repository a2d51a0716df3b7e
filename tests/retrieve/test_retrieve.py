import gzip
from zlib import crc32

import numpy
import pandas
import pytest
from oracles.strings import levenshtein
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from synthetic import random_words

import rankseq
import rankseq.distance.hierarchy
from rankseq import Metric, cdist
from rankseq.distance import METRICS
from rankseq.retrieve import NeighbourClassifier, classify, cluster, cross_validate, read_features, search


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


@pytest.mark.parametrize("metric", ["levenshtein", "jensen-shannon", "lrd"])
def test_approximate_search_finds_misspelt_words(rng, metric):
    collection = ["".join(rng.choices("abcdefghijkl", k=rng.randint(7, 14))) for _ in range(3000)]
    queries = [word[:3] + "a" + word[4:] for word in collection[::30]]
    exact, found = (search(collection, queries, metric, k=3, approximate=each) for each in (False, True))
    truth = cdist(queries, collection, metric)
    assert found.distances == pytest.approx(truth[found.queries, found.items])
    assert numpy.mean(numpy.equal(found.distances, exact.distances)[::3]) >= 0.98
    assert numpy.mean(numpy.equal(found.distances, exact.distances)) >= 0.9


def test_approximate_search_measures_few_and_keeps_to_a_threshold(rng):
    def by_sum(x, y):
        calls.append(1)
        return abs(int(x) - int(y))

    calls = []
    collection, queries = ([str(rng.randrange(10**5)) for _ in range(count)] for count in (1000, 1000))
    found = search(collection, queries, by_sum, k=2, threshold=30, approximate=True)
    assert len(calls) < 0.8 * len(collection) * len(queries)
    assert found.items == search(collection, queries, Metric(by_sum, triangle=True), k=2, threshold=30).items
    with pytest.raises(rankseq.UsageError, match="needs k"):
        search(collection, queries, threshold=30, approximate=True)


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
    assert search(tmp_path / "genes.fa", ["acgt"]).to_frame().values.tolist() == [
        ["acgt", "a", 0, 1],
        ["acgt", "b", 1, 2],
    ]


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


@pytest.mark.parametrize("linkage", rankseq.distance.hierarchy.LINKAGES)
@pytest.mark.parametrize("most_unsplit", [0, 5000])
def test_clusters_are_scipys(rng, monkeypatch, linkage, most_unsplit):
    monkeypatch.setattr(rankseq.distance.hierarchy, "_MOST_UNSPLIT", most_unsplit)
    words = ["".join(rng.choices("abc", k=rng.randint(30, 90))) for _ in range(150)]
    merges = hierarchy.linkage(squareform(cdist(words, metric="jensen-shannon")), linkage)
    threshold = merges[70:72, 2].mean()
    labels = cluster(words, "jensen-shannon", threshold=threshold, linkage=linkage).labels
    assert adjusted_rand_score(labels, hierarchy.fcluster(merges, threshold, "distance")) == 1
    assert (cluster(words, "jensen-shannon", count=79, linkage=linkage).labels == labels).all()


@pytest.mark.parametrize("linkage", rankseq.distance.hierarchy.LINKAGES)
def test_ties_are_broken_as_scipy_breaks_them(rng, linkage):
    words = ["".join(rng.choices("abc", k=rng.randint(3, 9))) for _ in range(700)]
    merges = hierarchy.linkage(squareform(cdist(words)), linkage)
    for threshold in (0, 1, 2, 3.5):
        labels = cluster(words, threshold=threshold, linkage=linkage).labels
        assert adjusted_rand_score(labels, hierarchy.fcluster(merges, threshold, "distance")) == 1


@pytest.mark.parametrize("linkage", rankseq.distance.hierarchy.LINKAGES)
@pytest.mark.parametrize(
    "metric", [Metric("cosine", 3), "euclidean", lambda x, y: abs(crc32(x.encode()) - crc32(y.encode()))]
)
def test_copies_that_are_linked_as_one_keep_their_weight(rng, monkeypatch, linkage, metric):
    distinct = ["".join(rng.choices("abc", k=rng.randint(30, 90))) for _ in range(40)]
    items = rng.choices(distinct, [rng.random() ** 4 for _ in distinct], k=300) + distinct
    if metric == "euclidean":
        points = {word: (rng.random(), rng.random()) for word in distinct}
        table = pandas.DataFrame([points[word] for word in items], columns=["x", "y"])
        items, distances = read_features(table), pdist(table)
    else:
        distances = squareform(cdist(items, metric=metric))
    merges = hierarchy.linkage(distances, linkage)
    threshold = merges[-12:-10, 2].mean()
    monkeypatch.setattr(rankseq.distance.hierarchy, "_MOST_UNSPLIT", 0)
    labels = cluster(items, metric, threshold=threshold, linkage=linkage).labels
    assert adjusted_rand_score(labels, hierarchy.fcluster(merges, threshold, "distance")) == 1
    assert cluster(items, metric, count=12, linkage=linkage).labels.tolist() == labels.tolist()
    assert list(dict.fromkeys(labels)) == list(range(12))


@pytest.mark.parametrize("cut", [{"threshold": 1}, {"count": 2}, {"count": 2, "linkage": "ward"}])
def test_copies_do_not_count_against_the_limit(cut):
    labels = cluster(["wheat", "oat"] * 40_000 + ["wheats", "oats"], **cut).labels
    assert labels.tolist() == [0, 1] * 40_001


def test_many_close_pairs_do_not_count_against_the_limit_on_matches():
    labels = cluster([*map(str, range(1000, 8100)), "barley"], "hamming", threshold=4, linkage="single").labels
    assert numpy.bincount(labels).tolist() == [7100, 1]


def test_copies_are_never_parted():
    assert cluster(["oat", "oat", "rye"], count=3).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "arguments",
    [
        "search x x --bins 3",
        "search x x --ignore a",
        "cluster x -k 1 --id a",
        "search x x --features -n 2",
        "search x x --features --both-strands",
        "search x x --features --metric cosine --bins 3",
        "search x --where a --threshold 1",
        "search x --where a --metric cosine",
        "classify x x --labels x --folds 3",
        "embed x --model x --method lmds",
    ],
)
def test_an_option_without_effect_is_refused(cli, tmp_path, arguments):
    (tmp_path / "x").write_text("id\ta\nb\t1\n")
    option = [word for word in arguments.split() if word.startswith("-")][-1]
    assert option in cli(*arguments.split(), status=2).stderr


def test_a_count_is_met_in_spite_of_ties(cli):
    rows = cli("cluster", "-", "--count", 3, input="a\nb\nc\nd\ne\n").stdout.splitlines()[1:]
    assert {row.split("\t")[1] for row in rows} == {"0", "1", "2"}
    assert cluster(["oat"], count=4).labels.tolist() == [0]
    cli("cluster", "-", input="a\n", status=2)
