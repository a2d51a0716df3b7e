"""The estimators on strings, by scikit-learn's own checks."""

import pickle

import numpy
import pandas
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks
from sklearn.utils.validation import validate_data

from rankseq.embed import StringEmbedding
from rankseq.io.strings import Strings, read_strings
from rankseq.retrieve import NeighbourClassifier, read_features


class TakesNumbers:
    """Most checks make up arrays of numbers. This validates them, and spells close rows as close strings."""

    def spell(self, X, reset=False):
        if isinstance(X, Strings):
            return X
        rows = 40 + 20 * numpy.tanh(validate_data(self, X, reset=reset) / 3)
        return read_strings(["".join(chr(97 + at) * int(x) for at, x in enumerate(row)) for row in rows])

    def fit(self, X, y=None):
        return super().fit(self.spell(X, reset=True), y)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        tags.input_tags.string = False
        return tags


class NumberEmbedding(TakesNumbers, StringEmbedding):
    def transform(self, X):
        return super().transform(self.spell(X))


class NumberClassifier(TakesNumbers, NeighbourClassifier):
    def _classify(self, X):
        return super()._classify(self.spell(X))

    def score(self, X, y):
        return super().score(self.spell(X), y)


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("estimator", [StringEmbedding(), NeighbourClassifier()])
def test_the_estimators_pass_as_they_are(estimator):
    assert {check["status"] for check in check_estimator(estimator)} == {"passed"}


@parametrize_with_checks(
    [NumberEmbedding(n_components=3, n_landmarks=20, threads=1), NumberClassifier("levenshtein", threads=1)],
)
def test_the_estimators_pass_on_numbers_spelt_as_strings(estimator, check):
    check(estimator)


def test_fitted_estimators_survive_pickling(tmp_path):
    (tmp_path / "genes.fa").write_text(">a\nACGTTGCAAT\n>b\nGGGGGCGGGG\n")
    features = read_features(pandas.DataFrame({"id": ["a", "b"], "width": [1, 5]}))
    for training, queries in ((tmp_path / "genes.fa", ["ccccgccc", "acgttgc"]), (features, features.take([1, 0]))):
        classifier = NeighbourClassifier().fit(training, {"b": "y", "a": "x"})
        assert pickle.loads(pickle.dumps(classifier)).predict(queries).tolist() == ["y", "x"]
    embedding = StringEmbedding("cosine", 2).fit(tmp_path / "genes.fa")
    assert (pickle.loads(pickle.dumps(embedding)).transform(["acgt"]) == embedding.transform(["ACGT"])).all()


def test_labels_join_by_name_only_where_the_strings_have_names():
    words = pandas.Series({"first": "oat", "second": "lupin"})
    labels = pandas.Series({"first": "grass", "second": "legume"})
    for X, y in (
        (words, labels),
        (words, labels[::-1]),
        (words, labels.to_dict()),
        (words, dict(zip(words, labels, strict=True))),
        (words.to_dict(), labels[::-1]),
        (words.tolist(), labels),
    ):
        classifier = clone(NeighbourClassifier()).fit(X, y)
        assert classifier.predict(["oats"]).tolist() == ["grass"]
        assert classifier.score(X, y) == 1
