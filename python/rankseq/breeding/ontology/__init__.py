"""A hierarchy of effects: B descends from A when B has all of A's features."""

from rankseq.breeding.ontology.build import build_ontology
from rankseq.breeding.ontology.hierarchy import Agreement, Ontology
from rankseq.breeding.ontology.obo import read_obo

__all__ = ["Agreement", "Ontology", "build_ontology", "read_obo"]
