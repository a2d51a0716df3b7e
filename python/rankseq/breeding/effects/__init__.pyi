from .estimator import EffectClassifier as EffectClassifier
from .evaluation import EffectEvaluation as EffectEvaluation
from .evaluation import evaluate_effects as evaluate_effects
from .predictions import EffectPredictions as EffectPredictions
