"""Distances between genomes, trees, and placement on trees."""

from rankseq.phylo.backbone import Backbone
from rankseq.phylo.distances import DistanceMatrix, distance_matrix
from rankseq.phylo.placements import Placements, place
from rankseq.phylo.trees import Tree, build_tree

__all__ = ["Backbone", "DistanceMatrix", "Placements", "Tree", "build_tree", "distance_matrix", "place"]
