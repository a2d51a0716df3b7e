"""`classify` as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

import numpy
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from rankseq.arrays import Floats, Values
from rankseq.distance.metrics import MetricLike
from rankseq.errors import UsageError
from rankseq.retrieve.classification import Predictions, Weights, check_voting, classify
from rankseq.retrieve.labels import Labels, labelled_items
from rankseq.retrieve.space import ItemsLike


class NeighbourClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Labels strings, or objects with features, by the votes of their nearest neighbours.

    Parameters
    ----------
    metric, k, weights, threads
        As for `classify`.

    Examples
    --------
    >>> classifier = NeighbourClassifier().fit(["oat", "oats", "lupin"], ["grass", "grass", "legume"])
    >>> classifier.predict(["lupine"]).tolist()
    ['legume']
    """

    def __init__(
        self, metric: MetricLike | None = None, k: int = 1, weights: Weights = "distance", threads: int | None = None
    ) -> None:
        self.metric = metric
        self.k = k
        self.weights = weights
        self.threads = threads

    def fit(self, X: ItemsLike, y: Labels) -> Self:
        """`y` is joined to `X` by name if both have names, and otherwise goes in its order."""
        check_voting(self.k, self.weights)
        training, labels = labelled_items(X, _as_labels(y))
        check_classification_targets(labels)
        self.training_ = training
        self.labels_ = labels
        self.classes_: Values = numpy.unique(numpy.asarray(labels))
        return self

    def _classify(self, X: ItemsLike) -> Predictions:
        check_is_fitted(self)
        return classify(self.training_, self.labels_, X, **self.get_params())

    def predict(self, X: ItemsLike) -> Values:
        """Each item's label."""
        return numpy.asarray(self._classify(X).labels, self.classes_.dtype)

    def predict_proba(self, X: ItemsLike) -> Floats:
        """Each class's share of the votes."""
        shares = [[verdict.votes.get(label, 0.0) for label in self.classes_] for verdict in self._classify(X).verdicts]
        return numpy.reshape(shares, (-1, len(self.classes_)))

    def score(self, X: ItemsLike, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy. `y` is joined to `X` as in `fit`, and `sample_weight` is in the order of `X`."""
        items, truth = labelled_items(X, _as_labels(y), "the queries")
        return float(accuracy_score(truth, self.predict(items), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _as_labels(y: Labels | None) -> Labels:
    if y is None:
        raise UsageError("NeighbourClassifier requires y to be passed, but the target y is None")
    if isinstance(y, Mapping | str) or getattr(y, "ndim", None) == 1:
        return y
    column: Labels = column_or_1d(numpy.asarray(y, object), warn=True)
    return column
