"""`classify` as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rankseq.distance.metrics import MetricLike
from rankseq.retrieve.space import ObjectsLike
from rankseq.retrieve.votes import Predictions, Weights, classify, labelled


class NeighbourClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters and the rule for ties are those of `classify`."""

    def __init__(
        self, metric: MetricLike | None = None, k: int = 1, weights: Weights = "distance", threads: int | None = None
    ) -> None:
        self.metric = metric
        self.k = k
        self.weights = weights
        self.threads = threads

    def fit(self, X: ObjectsLike, y: ArrayLike) -> Self:
        self.training_, self.labels_ = labelled(X, numpy.asarray(y))
        self.classes_ = numpy.unique(numpy.asarray(self.labels_))
        return self

    def _classify(self, X: ObjectsLike) -> Predictions:
        check_is_fitted(self)
        return classify(self.training_, self.labels_, X, **self.get_params())

    def predict(self, X: ObjectsLike) -> NDArray[Any]:
        return numpy.asarray(self._classify(X).labels, self.classes_.dtype)

    def predict_proba(self, X: ObjectsLike) -> NDArray[numpy.float64]:
        """Each class's share of the votes."""
        shares = [[verdict.votes.get(label, 0.0) for label in self.classes_] for verdict in self._classify(X).verdicts]
        return numpy.reshape(shares, (-1, len(self.classes_)))
