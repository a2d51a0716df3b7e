"""A trait's model as a scikit-learn estimator. Commands do not import this, since that takes a second."""

from __future__ import annotations

import pandas
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_array

from rankseq.arrays import Numbers
from rankseq.breeding.traits.model import TraitModel
from rankseq.errors import InputError
from rankseq.io.genotypes import Genotypes, GenotypesLike
from rankseq.io.sequences import is_path


class TraitPredictor(TraitModel, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Genomic prediction of a measured trait, by a mixed model whose variances are estimated by REML.

    Parameters
    ----------
    kernel : {"auto", "gblup", "rkhs", "precomputed"}
        "gblup" is the products of centred markers, and "rkhs" is exp(-d^2 / median d^2). "auto" takes whichever makes
        the records likelier. With "precomputed", `X` is a kernel with the training lines.
    random_state : int, RandomState or None
        For the simulations that a model with environments, blocks or replicates needs.

    Attributes
    ----------
    kernel_ : str
        The kernel in use.
    variances_ : DataFrame
        The variance components under that kernel, for each environment or each column of `y`.
    heritability_ : float or Series
        The share of the variance between lines that the markers explain additively, whatever the kernel.

    Examples
    --------
    >>> import numpy
    >>> rng = numpy.random.default_rng(0)
    >>> markers = rng.integers(3, size=(300, 20))
    >>> height = markers @ rng.normal(size=20) + rng.normal(size=300)
    >>> model = TraitPredictor().fit(markers[:200], height[:200])
    >>> round(model.score(markers[200:], height[200:]), 1)
    0.8
    """

    def _validate(self, X: GenotypesLike, fitted: bool) -> GenotypesLike:
        """Only a plain array is checked here. Anything else may have names, by which its markers are matched."""
        if is_path(X) or isinstance(X, Genotypes | pandas.DataFrame):
            return X
        try:
            array: Numbers = check_array(X, ensure_all_finite=True if self.kernel == "precomputed" else "allow-nan")
        except ValueError as error:
            raise InputError(str(error), "X") from error
        if fitted and array.shape[1] != self.n_features_in_:
            expected = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
            raise InputError(f"X has {array.shape[1]} features, but {expected}")
        return array

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.kernel != "precomputed"
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.target_tags.multi_output = True
        return tags
