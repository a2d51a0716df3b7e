"""Distances between genomes, and trees."""

from rankseq.phylo.distances import DistanceMatrix, distance_matrix
from rankseq.phylo.trees import Tree, build_tree

__all__ = ["DistanceMatrix", "Tree", "build_tree", "distance_matrix"]
