"""Measured traits, predicted from markers."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.breeding.traits.estimator import TraitPredictor
    from rankseq.breeding.traits.evaluation import TraitEvaluation, evaluate_trait

__all__ = ["TraitEvaluation", "TraitPredictor", "evaluate_trait"]
__getattr__, __dir__ = on_first_use(
    __name__, {"evaluation": "TraitEvaluation evaluate_trait", "estimator": "TraitPredictor"}
)
