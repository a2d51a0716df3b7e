from .estimator import TraitPredictor as TraitPredictor
from .evaluation import TraitEvaluation as TraitEvaluation
from .evaluation import evaluate_trait as evaluate_trait
from .ranking import Ranking as Ranking
