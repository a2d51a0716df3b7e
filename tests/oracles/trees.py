import itertools

import numpy


def join(matrix, average=False):
    """The groups of taxa that neighbour joining, or UPGMA, forms."""
    groups = [frozenset([taxon]) for taxon in range(len(matrix))]
    formed, matrix = set(), numpy.array(matrix, float)
    while len(groups) > 2:
        means = 0 * matrix[0] if average else matrix.sum(0) / (len(groups) - 2)
        i, j = min(itertools.combinations(range(len(groups)), 2), key=lambda ij: matrix[ij] - means[list(ij)].sum())
        weights = (len(groups[i]), len(groups[j])) if average else (1, 1)
        row = numpy.average(matrix[[i, j]], 0, weights) - (0 if average else matrix[i, j] / 2)
        matrix[i], matrix[:, i], matrix[i, i] = row, row, 0
        matrix = numpy.delete(numpy.delete(matrix, j, 0), j, 1)
        groups[i] |= groups.pop(j)
        formed.add(groups[i])
    return formed


def balanced_length(tree, matrix):
    """Pauplin's formula, for an unrooted DendroPy tree whose tips are numbers."""
    paths = tree.phylogenetic_distance_matrix()
    pairs = itertools.combinations(tree.taxon_namespace, 2)
    return sum(2.0 ** (1 - paths.path_edge_count(a, b)) * matrix[int(a.label), int(b.label)] for a, b in pairs)
