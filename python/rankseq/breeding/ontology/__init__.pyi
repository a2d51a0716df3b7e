from .agreement import Agreement as Agreement
from .build import build_ontology as build_ontology
from .hierarchy import Ontology as Ontology
from .hierarchy import read_obo as read_obo
from .tables import ontology_from_table as ontology_from_table
