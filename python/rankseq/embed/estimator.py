"""The embedding as a scikit-learn transformer. Commands do without it, since scikit-learn takes a second to import."""

from __future__ import annotations

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from rankseq.arrays import Floats
from rankseq.embed.embedding import Embedding
from rankseq.io.strings import StringsLike


class StringEmbedding(Embedding, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Vectors of `n_components` numbers, from which the distances between strings can be estimated.

    Parameters
    ----------
    metric : str, Metric or callable
    n_components : int
        The numbers in a vector.
    method : str
        The default, "landmarks", measures each string against `n_landmarks` others. It keeps the leading principal
        axes and, last, the length of what they leave out: the altitude. "pivot-chebyshev", "pivot-euclidean", "lmds",
        "lower-bound", "upper-bound", "mean" and "zenith" are those of Connor, Dearle and Vadicamo (2019), with
        `n_components` pivots.
    random_state : int, RandomState or None
        For drawing the pivots from the strings given to `fit`. If there are no more strings than pivots, they are
        those, in order.
    n_landmarks : int
        For the default method.
    threads : int, optional

    Examples
    --------
    >>> words = ["seed", "seeds", "weed", "wheat", "what", "barley"]
    >>> embedding = StringEmbedding(n_components=8).fit(words)
    >>> vectors = embedding.transform(["seed", "wheat"])
    >>> embedding.estimate_distances(vectors, vectors).round().tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """

    def transform(self, X: StringsLike) -> Floats:
        """A row for each string. With an altitude, that is the last column."""
        # `set_output` takes effect only where the class itself has this method.
        return super().transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
