"""Labels, predicted from sequences."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.breeding.effects.estimator import EffectClassifier
    from rankseq.breeding.effects.evaluation import EffectEvaluation, evaluate_effects

__all__ = ["EffectClassifier", "EffectEvaluation", "evaluate_effects"]
__getattr__, __dir__ = on_first_use(
    __name__, {"estimator": "EffectClassifier", "evaluation": "EffectEvaluation evaluate_effects"}
)
