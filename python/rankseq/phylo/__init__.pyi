from .backbone import Backbone as Backbone
from .distances import DistanceMatrix as DistanceMatrix
from .distances import distance_matrix as distance_matrix
from .placements import Placements as Placements
from .placements import place as place
from .trees import Tree as Tree
from .trees import build_tree as build_tree
