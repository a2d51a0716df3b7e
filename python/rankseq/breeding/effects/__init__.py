"""Labels, predicted from sequences."""

from rankseq.breeding.effects.classifier import EffectClassifier
from rankseq.breeding.effects.evaluation import EffectEvaluation, evaluate_effects

__all__ = ["EffectClassifier", "EffectEvaluation", "evaluate_effects"]
