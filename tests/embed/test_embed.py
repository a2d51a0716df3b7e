import hashlib

import numpy
import pandas
import pytest
from Bio.Seq import reverse_complement
from conftest import ROOT
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from synthetic import random_words

import rankseq
from rankseq import cdist
from rankseq.distance import METRICS
from rankseq.embed import (
    StringEmbedding,
    average_relative_error,
    distortion,
    mean_squared_error,
    neighbour_recall,
    scale_factor,
)
from rankseq.embed.embedding import METHODS

PAPER = {
    "pivot-chebyshev": (0.264267, 0.219029),
    "pivot-euclidean": (0.278903, 0.179726),
    "lmds": (0.181736, 0.112080),
    "lower-bound": (0.305031, 0.110915),
    "zenith": (0.088591, 0.039588),
}


@pytest.fixture(scope="module")
def sample(lexicon):
    return sorted(lexicon, key=lambda word: hashlib.sha256(f"0:{word}".encode()).digest())


def true_and_estimated(embedding, strings):
    pairs = numpy.triu_indices(len(strings), 1)
    return cdist(strings, metric=embedding.metric)[pairs], embedding.estimate_distances(embedding.transform(strings))[
        pairs
    ]


@pytest.mark.parametrize("method", PAPER)
def test_the_papers_methods_give_the_reference_figures(sample, method):
    for metric, expected in zip(("levenshtein", "jensen-shannon"), PAPER[method], strict=True):
        embedding = StringEmbedding(metric, 20, method).fit(sample[:20])
        assert average_relative_error(*true_and_estimated(embedding, sample[20:2020])) == pytest.approx(
            expected, abs=1e-6
        )


@pytest.mark.parametrize(("metric", "most"), [("levenshtein", 0.062), ("jensen-shannon", 0.016)])
def test_the_default_halves_zeniths_error_on_new_words(sample, metric, most):
    ours = true_and_estimated(StringEmbedding(metric).fit(sample[2020:]), sample[20:2020])
    zenith = true_and_estimated(StringEmbedding(metric, method="zenith").fit(sample[:20]), sample[20:2020])
    assert average_relative_error(*ours) <= most
    assert mean_squared_error(*ours) <= mean_squared_error(*zenith) / 2


@pytest.mark.parametrize(("method", "most"), [("zenith", 0.1), ("lmds", 0.14), ("lower-bound", 0.32)])
def test_pivots_that_do_not_embed_do_no_harm(sample, method, most):
    for count in (40, 200):
        embedding = StringEmbedding(n_components=count, method=method).fit(sample[:count])
        assert average_relative_error(*true_and_estimated(embedding, sample[-400:])) < most


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("training", [["oat"], ["oat"] * 9, ["oat", "rye", "oat", "", "oats"]])
def test_duplicate_and_too_few_pivots_give_bounded_vectors(method, training):
    for size in (1, 6):
        embedding = StringEmbedding(n_components=size, method=method).fit(training)
        vectors = embedding.transform(["oat", "barley", ""])
        assert vectors.shape == (3, size)
        assert (embedding.estimate_distances(vectors) < 25).all()


def test_the_simplex_bounds_hold_for_jensen_shannon(rng):
    words = random_words(rng, 200)
    for method, sign in (("lower-bound", 1), ("upper-bound", -1)):
        true, bound = true_and_estimated(StringEmbedding("jensen-shannon", 12, method).fit(words), words)
        assert (sign * (true - bound) > -1e-6).all()


@pytest.mark.parametrize("metric", [*METRICS, lambda x, y: abs(len(x) - len(y))])
def test_estimates_are_in_the_metrics_own_units(rng, metric):
    words = random_words(rng, 500, "abcd")
    if metric in ("cosine", "spectrum", "presence", "intersection"):
        metric = rankseq.Metric(metric, n=2)
    embedding = StringEmbedding(metric, n_landmarks=100).fit(words[:400])
    embedding.metric = embedding.metric_
    true, estimated = true_and_estimated(embedding, words[400:])
    assert estimated.mean() == pytest.approx(true.mean(), rel=0.05)
    assert numpy.corrcoef(true, estimated)[0, 1] > 0.7


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_embedding_gives_the_same_vectors(rng, tmp_path, method):
    words = random_words(rng, 60)
    embedding = StringEmbedding("lrd", 5, method).fit(words)
    embedding.save(tmp_path / "words.rse")
    loaded, vectors = StringEmbedding.load(tmp_path / "words.rse"), embedding.transform(words)
    assert loaded.transform(words) == pytest.approx(vectors)
    assert (loaded.estimate_distances(vectors) == embedding.estimate_distances(vectors)).all()


def test_version_1_still_opens():
    embedding = StringEmbedding.load(ROOT / "tests/fixtures/stored/embedding_v1.rse")
    assert embedding.estimate_distances(embedding.transform(["seed", "wheat"]))[0, 1] == pytest.approx(4, abs=0.2)
    assert (str(embedding.metric_), embedding.method) == ("levenshtein", "landmarks")
    vectors = embedding.transform(["seed", "wheaten", "ACGT"])
    assert vectors == pytest.approx(
        numpy.array(
            [
                [-0.622061, -0.585897, 0.210449, -0.269146, 0.274684, 0.167349],
                [0.754336, 0.463353, -0.35092, 0.061321, -0.698454, 1.012348],
                [0.039621, 0.230424, -0.041219, -0.805245, -1.297034, 0.622301],
            ]
        ),
        abs=1e-6,
    )
    assert embedding.estimate_distances(vectors)[0] == pytest.approx([0.0, 6.595722, 4.714917], abs=1e-6)


def test_an_embedding_keeps_the_strands_that_it_was_made_with(rng, tmp_path):
    genes = ["".join(rng.choices("ACGT", k=200)) for _ in range(20)]
    pair = [genes[0], reverse_complement(genes[0])]
    for both_strands in (None, True):
        StringEmbedding(rankseq.Metric("cosine", both_strands=both_strands), 5).fit(genes).save(tmp_path / "dna.rse")
        assert numpy.allclose(*StringEmbedding.load(tmp_path / "dna.rse").transform(pair)) == bool(both_strands)


def test_arguments_without_effect_are_refused():
    with pytest.raises(rankseq.UsageError, match="takes no other"):
        StringEmbedding.load(ROOT / "tests/fixtures/stored/embedding_v1.rse", "hamming")
    with pytest.raises(rankseq.UsageError, match="n_landmarks"):
        StringEmbedding(method="zenith", n_landmarks=9).fit(["oat"])


def test_the_seed_may_be_left_open(rng):
    words = random_words(rng, 200)
    first, second = (StringEmbedding(method="lmds", random_state=None).fit(words) for _ in range(2))
    assert first.pivots_ != second.pivots_


def test_a_function_is_given_again_on_loading(tmp_path):
    def by_length(x, y):
        return abs(len(x) - len(y))

    StringEmbedding(by_length, 2).fit(["a", "bb", "cccc"]).save(tmp_path / "own.rse")
    with pytest.raises(rankseq.InputError, match="function"):
        StringEmbedding.load(tmp_path / "own.rse")
    loaded = StringEmbedding.load(tmp_path / "own.rse", by_length)
    assert loaded.estimate_distances(loaded.transform(["x", "xxx"]))[0, 1] == pytest.approx(2, abs=0.05)


def test_it_works_in_a_pipeline(rng):
    words = pandas.Series(random_words(rng, 40, "abc") + random_words(rng, 40, "cde"))
    pipeline = make_pipeline(clone(StringEmbedding("jensen-shannon", 5)), LogisticRegression())
    assert cross_val_score(pipeline, words, [0] * 40 + [1] * 40).mean() > 0.9


def test_the_quality_measures():
    true, estimated = [1, 2, 4, 0], [1, 1, 1, 1]
    assert (distortion(true, estimated), mean_squared_error(true, estimated)) == (4, 11 / 4)
    assert scale_factor(true, estimated) == pytest.approx(7 / 3)
    assert average_relative_error(true, estimated) == pytest.approx((4 / 3 + 1 / 6 + 5 / 12) / 3)
    assert neighbour_recall([[1, 2, 2, 3]], [[9, 9, 1, 2]], k=2) == 0.5


def test_the_command_saves_and_reuses_a_space(rng, cli, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(words := random_words(rng, 30)))
    cli("embed", "words.txt", "-d", 4, "--save", "words.rse", "-o", "words.npy")
    header, *rows = (line.split("\t") for line in cli("embed", "words.txt", "--model", "words.rse").stdout.splitlines())
    assert (header, [row[0] for row in rows]) == (["name", "x1", "x2", "x3", "x4"], words)
    assert numpy.array([row[1:] for row in rows], float) == pytest.approx(numpy.load(tmp_path / "words.npy"), abs=1e-6)
    cli("embed", "words.txt", "--model", "words.rse", "-d", 9, status=2)
