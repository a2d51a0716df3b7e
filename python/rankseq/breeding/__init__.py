"""For plant breeders: an ontology of effects, hidden actuators, and effects learned from sequences and markers."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.breeding.actuators import Actuators, find_actuators
    from rankseq.breeding.effects import EffectClassifier, evaluate_effects
    from rankseq.breeding.ontology import Ontology, build_ontology, read_obo
    from rankseq.breeding.programme import simulate_programme
    from rankseq.breeding.traits import TraitPredictor, evaluate_trait

__all__ = [
    "Actuators",
    "EffectClassifier",
    "Ontology",
    "TraitPredictor",
    "build_ontology",
    "evaluate_effects",
    "evaluate_trait",
    "find_actuators",
    "read_obo",
    "simulate_programme",
]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "actuators": "Actuators find_actuators",
        "effects": "EffectClassifier evaluate_effects",
        "ontology": "Ontology build_ontology read_obo",
        "programme": "simulate_programme",
        "traits": "TraitPredictor evaluate_trait",
    },
)
