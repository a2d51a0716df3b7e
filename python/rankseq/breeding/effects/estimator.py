"""The model of labels as a scikit-learn estimator. Commands do not import this, since that takes a second."""

from __future__ import annotations

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from rankseq.breeding.effects.model import EffectModel


class EffectClassifier(EffectModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gives proteins, or DNA, a probability of each label.

    Parameters
    ----------
    ontology : Ontology or path, optional
        With it, a sequence also has its labels' ancestors, and no label is likelier than its ancestors.
    representations : sequence of str
        The ways in which sequences are compared: any of "neighbours" (homologues), "kmers" (tf-idf), "classes"
        (protein classes), "embedding" and "word2vec". Cross-validation within the training data sets their weights.
    patterns : path or mapping, optional
        The protein classes. By default, the built-in ones.
    random_state : int, RandomState or None
        For "embedding" and "word2vec". The others draw nothing at random.
    threads : int, optional
        By default, all that the process may use.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.
    weights_ : DataFrame
        The weight of each representation.

    Examples
    --------
    >>> kinase, dehydrin = "MGSGAFGKVYKAHRDLKPENILLDSDGHVKL", "MEHQGEKKGIMDKIKEKLPGGHGTTEEKKEE"
    >>> proteins = [kinase + "AY", kinase + "WC", kinase + "PN", dehydrin + "AY", dehydrin + "WC", dehydrin + "PN"]
    >>> model = EffectClassifier().fit(proteins, ["signalling"] * 3 + ["drought"] * 3)
    >>> model.predict([dehydrin, kinase]).tolist()
    ['drought', 'signalling']
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags
