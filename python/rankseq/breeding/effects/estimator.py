"""The model of labels as a scikit-learn estimator. Commands do without it, since scikit-learn takes a second to
import."""

from __future__ import annotations

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from rankseq.breeding.effects.model import EffectModel


class EffectClassifier(EffectModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gives proteins, or DNA, a calibrated probability of each label.

    With an `ontology`, or the path of an OBO file, a sequence has its labels' ancestors too, and no label is likelier
    than they are. `representations` are any of "neighbours" (homologues), "kmers" (tf-idf), "classes" (of
    `patterns`, by default the built-in ones), "embedding" and "word2vec". They are combined as cross-validation within
    the training data says, and `weights_` shows how.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_label = True, False, True
        return tags
