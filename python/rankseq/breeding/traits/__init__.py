"""Measured traits, predicted from markers."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.breeding.traits.evaluation import TraitEvaluation, evaluate_trait
    from rankseq.breeding.traits.predictor import TraitPredictor

__all__ = ["TraitEvaluation", "TraitPredictor", "evaluate_trait"]
# The search for actuators uses `kinship`, and should not wait for scikit-learn.
__getattr__, __dir__ = on_first_use(
    __name__, {"evaluation": "TraitEvaluation evaluate_trait", "predictor": "TraitPredictor"}
)
