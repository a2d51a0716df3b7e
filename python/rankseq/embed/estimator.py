"""The embedding as a scikit-learn transformer. Commands do without it, since scikit-learn takes a second to import."""

from __future__ import annotations

from typing import Any

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from rankseq.arrays import Floats
from rankseq.embed.embedding import Embedding
from rankseq.io.strings import StringsLike


class StringEmbedding(Embedding, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Vectors of `n_components` numbers, from which the distances between strings can be estimated.

    The default method, "landmarks", measures each string against `n_landmarks` others and keeps the leading axes
    and an altitude. The others are those of Connor, Dearle and Vadicamo (2019), with `n_components` pivots. Pivots
    are drawn from the strings given to `fit`; if there are no more strings than pivots, they are those, in order.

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
