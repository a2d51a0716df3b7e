"""A trait's model as a scikit-learn estimator. Commands do without it, since scikit-learn takes a second to import."""

from __future__ import annotations

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from rankseq.breeding.traits.model import TraitModel


class TraitPredictor(TraitModel, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A mixed model whose variances are estimated by REML.

    The kernel is "gblup", the products of centred markers; "rkhs", exp(-d^2 / median d^2); "auto", whichever of those
    the records make likelier; or "precomputed", and then `X` is a kernel against the training lines.

    After `fit`, `kernel_` is the one in use and `variances_` are its model's. `heritability_` is the share of the
    variance between lines that the markers explain additively, whatever the kernel. Both have a value for each
    environment, or each column of `y`.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.pairwise = True, self.kernel == "precomputed"
        return tags
