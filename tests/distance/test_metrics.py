import csv

import numpy
import pytest
from Bio.Seq import Seq
from oracles.strings import definitions
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances
from synthetic import random_words

import rankseq
from rankseq import Metric, cdist
from rankseq.distance import METRICS


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("name", METRICS)
def test_each_metric_equals_its_definition(rng, name, n):
    queries, collection = ["", *random_words(rng, 8)], ["", *random_words(rng, 70, longest=20)]
    has_grams = name not in ("levenshtein", "jensen-shannon", "hamming", "rank")
    metric = Metric(name, n if has_grams else None, 4 if name == "lrd" else None)
    naive = definitions(collection, n, 4)[name]
    assert cdist(queries, collection, metric) == pytest.approx(
        numpy.array([[naive(x, y) for y in collection] for x in queries]), abs=1e-7
    )


@pytest.mark.parametrize("name", METRICS)
def test_the_triangle_inequality_holds_just_where_it_is_declared(rng, name):
    d = cdist(random_words(rng, 120, "ab", 7), metric=Metric(name, 2 if name == "cosine" else None))
    assert (d == d.T).all()
    assert not d.diagonal().any()
    assert (d[:, None, :] <= d[:, :, None] + d + 1e-9).all() == Metric(name).triangle


def test_long_strings_agree_with_rapidfuzz(rng, human):
    strings = [human[rng.randrange(300) : rng.randrange(400, 3000)] for _ in range(20)] + ["A" * 900, human]
    assert (cdist(strings) == process.cdist(strings, strings, scorer=Levenshtein.distance)).all()


def test_cosine_agrees_with_scikit_learn(rng):
    words = [word * 2 for word in random_words(rng, 50)]
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(2, 2)).fit_transform(words)
    assert cdist(words, metric=Metric("cosine", n=2)) == pytest.approx(cosine_distances(vectors), abs=1e-12)


def test_table_1_of_the_paper(shared, lexicon):
    with (shared / "data/strings/table1.tsv").open() as file:
        cells = list(csv.DictReader(file, delimiter="\t"))
    assert len(cells) == 48
    for cell in cells:
        row = cdist([cell["query"]], lexicon, {"lev": "levenshtein", "jsd": "jensen-shannon"}[cell["metric"]])[0]
        distance = numpy.unique(row)[int(cell["rank"]) - 1]
        tied = numpy.flatnonzero(row == distance)
        assert distance == pytest.approx(float(cell["distance"]), abs=1e-9)
        assert (lexicon[tied[-1]], len(tied)) == (cell["word"], int(cell["ties"]))


def test_sequences_are_normalised_and_plain_strings_are_not(tmp_path):
    (tmp_path / "rna.fa").write_text(">x\nac-gu\n")
    with pytest.warns(rankseq.InputWarning, match="gap"):
        assert cdist(tmp_path / "rna.fa", ["ACGT", "acgt"]).tolist() == [[0, 0]]
    assert cdist([Seq("acgu")], [Seq("ACGT")]).tolist() == [[0]]
    assert cdist(["acgu"], ["ACGT"]).tolist() == [[4]]


def test_a_function_serves_as_a_metric_if_it_gives_distances():
    assert cdist(["a", "abc"], ["ab"], lambda x, y: len(x) * len(y)).tolist() == [[2], [6]]
    with pytest.raises(ValueError, match="no distance"):
        cdist(["a"], metric=lambda x, y: float("nan"))


@pytest.mark.parametrize(
    "settings",
    [{"name": "edit"}, {"name": "lrd", "triangle": True}, {"name": "rank", "n": 2}, {"name": "cosine", "n": 0}],
)
def test_settings_that_make_no_sense_are_refused(settings):
    with pytest.raises(ValueError, match=r"metric|triangle|\bn\b"):
        Metric(**settings)


def test_what_is_not_a_string_or_is_too_long_is_refused():
    with pytest.raises(rankseq.InputError, match="item 2"):
        cdist(["a", None])
    with pytest.raises(rankseq.InputError, match="1,000,000"):
        cdist(["a" * 1_000_001])
    with pytest.raises(rankseq.InputError, match="blocks"):
        cdist(["a"] * 40_000)
