import itertools

import pandas
import pytest

import rankseq
from rankseq import InputError
from rankseq.query import Query
from rankseq.retrieve import classify, cluster, read_features, search

LEAVES = "name;width;margin\nash;1,5;toothed\nbeech;4,5;smooth\nelm;5,5;toothed\n007;9,5;NA\n"


@pytest.fixture(scope="module")
def letters(shared):
    return read_features(shared / "data/strings/letters.tsv.gz").split_off("lettr")


@pytest.fixture
def leaves(tmp_path):
    (tmp_path / "leaves.csv").write_text(LEAVES)
    return read_features(tmp_path / "leaves.csv", bins=2)


def test_queries_mean_what_python_means(rng):
    def expression(depth):
        if not depth:
            return rng.choice("abc")
        return rng.choice(["{} and {}", "{} or {}", "not {}", "({} or {})"]).format(
            expression(depth - 1), expression(depth - 1)
        )

    worlds = [dict(zip("abc", values, strict=True)) for values in itertools.product([False, True], repeat=3)]
    holders = {term: {at for at, world in enumerate(worlds) if world[term]} for term in "abc"}
    for text in (expression(3) for _ in range(200)):
        assert Query(text).evaluate(holders.get, set(range(8))) == {
            at for at, world in enumerate(worlds) if eval(text, {}, world)
        }


def test_terms_may_have_blanks_and_quotes():
    query = Query("""zinc finger & !("A and B" | 5' UTR) NOT NOT 'or'""")
    assert query.wanted_terms() == ["zinc finger", "or"]
    assert Query("(" * 20_000 + "a" + ")" * 20_000).evaluate(lambda _: {1}, {1, 2}) == {1}


@pytest.mark.parametrize("text", ["", "a AND", "OR a", "(a", "a)", "a (b)", '"a', '"a" "b"', "()"])
def test_a_broken_query_is_explained(text):
    with pytest.raises(ValueError, match="in the query"):
        Query(text)


def test_the_letters_are_retrieved(letters):
    features, labels = letters
    selected = features.select("y.bar in 12-15 AND x.ege in 0-3 AND NOT y2bar in 0-3")
    assert len(features.feature_names) == 64
    assert (len(selected), [labels[int(row) - 1] for row in selected.index].count("T")) == (627, 391)
    assert selected.score.is_monotonic_decreasing
    assert selected.score.iloc[0] > selected.score.iloc[-1] > 0


@pytest.mark.parametrize(
    ("metric", "fewest", "most"),
    [(None, 3790, 3864), ("cosine", 3826, 3826), ("hamming", 2280, 3580), ("tfidf", 2574, 3314)],
)
def test_the_letters_are_classified(letters, metric, fewest, most):
    features, labels = letters
    found = classify(features.take(range(16_000)), labels[:16_000], features.take(range(16_000, 20_000)), metric)
    assert fewest <= sum(ours == true for ours, true in zip(found.labels, labels[16_000:], strict=True)) <= most


def test_columns_become_features(leaves):
    assert leaves.feature_names == ["width in 1.5-5.5", "width in 5.5-9.5", "margin = smooth", "margin = toothed"]
    assert set(leaves.select("width >= 4.5 AND NOT margin=smooth").index) == {"elm", "007"}
    with pytest.raises(ValueError, match="most alike are: margin = toothed"):
        leaves.select("margin = tothed")


def test_features_are_searched_and_clustered(leaves):
    query = read_features(pandas.DataFrame({"margin": ["toothed"], "width": [30]}, index=["new"]))
    assert search(leaves, query, "hamming", k=2).to_frame().values.tolist() == [
        ["new", "elm", 0, 1],
        ["new", "007", 1, 2],
    ]
    assert cluster(leaves, "hamming", threshold=1).labels.tolist() == [0, 1, 2, 2]
    with pytest.raises(rankseq.InputError, match="margin lacks some"):
        search(leaves, query, "euclidean")


def test_the_commands_take_tables(leaves, cli):
    assert cli("search", "leaves.csv", "--where", "width < 2").stdout.splitlines()[1].startswith("ash\t")
    done = cli("classify", "--features", "leaves.csv", "-", "--column", "margin", input="id,width\nnew,4.4\n")
    assert done.stdout.splitlines()[1].startswith("new\tsmooth\t")
    assert len(cli("cluster", "--features", "leaves.csv", "--count", 2).stdout.splitlines()) == 5


def test_a_misspelt_column_to_ignore_is_refused(leaves, cli):
    assert "'magrin'" in cli("cluster", "--features", "leaves.csv", "--ignore", "magrin", "-k", 2, status=1).stderr


def test_labels_from_a_file_are_no_feature(cli, tmp_path):
    (tmp_path / "t.csv").write_text("id,size,kind\n" + "".join(f"n{at},1,{'xy'[at % 2]}\n" for at in range(20)))
    assert cli("classify", "--features", "t.csv", "--labels", "t.csv", "--column", "kind").stderr.startswith("50.0%")


def test_names_may_be_in_any_column_and_a_total_is_no_object(tmp_path):
    (tmp_path / "leaves.csv").write_text("width,ID\n1,a\xa0b\n2,c\n")
    assert read_features(tmp_path / "leaves.csv").names() == ["a b", "c"]
    (tmp_path / "leaves.csv").write_text("id,width\na,1\nb,2\nTotal,3\n")
    with pytest.raises(InputError, match="summary"):
        read_features(tmp_path / "leaves.csv")
