"""Measured traits, predicted from markers."""

from rankseq.breeding.traits.evaluation import TraitEvaluation, evaluate_trait
from rankseq.breeding.traits.predictor import TraitPredictor

__all__ = ["TraitEvaluation", "TraitPredictor", "evaluate_trait"]
