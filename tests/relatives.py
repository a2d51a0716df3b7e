"""Seeded genomes with known relations, quick enough to be large."""

import numpy

LETTERS = numpy.frombuffer(b"ACGT", numpy.uint8)


def ancestor(rng, length):
    return rng.integers(4, size=length, dtype=numpy.uint8)


def evolve(rng, codes, distance):
    """`distance` is in substitutions per site, and may be an array with a value for each."""
    changed = rng.random(len(codes)) < -0.75 * numpy.expm1(-distance / 0.75)
    return codes ^ (changed * rng.integers(1, 4, len(codes))).astype(numpy.uint8)


def true_distance(x, y):
    return -0.75 * numpy.log1p(-numpy.mean(x != y) / 0.75)


def text(codes):
    return LETTERS[codes].tobytes().decode()


def write_genomes(folder, genomes):
    """Each genome is a list of contigs."""
    for name, contigs in genomes.items():
        (folder / f"{name}.fa").write_text("".join(f">c{at}\n{text(codes)}\n" for at, codes in enumerate(contigs)))
    return folder


def reads_of(rng, codes, depth, error_rate=0.005, length=150):
    starts = rng.integers(len(codes) - length, size=int(depth * len(codes) / length))
    reads = evolve(rng, numpy.lib.stride_tricks.sliding_window_view(codes, length)[starts].ravel(), error_rate)
    reads = reads.reshape(-1, length)
    reads[::2] = 3 - reads[::2, ::-1]
    return [text(read) for read in reads]


def radiate(rng, codes, shape, step):
    """The tips of nested tuples of names, with `step` substitutions per site on each edge."""
    codes = evolve(rng, codes, step)
    if isinstance(shape, str):
        return {shape: codes}
    return {name: tip for part in shape for name, tip in radiate(rng, codes, part, step).items()}


def supports(tree):
    """By the smaller side of each split, as its sorted names in one string."""
    drawn = tree.to_biopython()
    everyone = {tip.name for tip in drawn.get_terminals()}
    found = {}
    for clade in drawn.get_nonterminals():
        side = {tip.name for tip in clade.get_terminals()}
        if 1 < len(side) < len(everyone) - 1:
            found["".join(min(sorted(side), sorted(everyone - side), key=lambda names: (len(names), names)))] = (
                clade.confidence
            )
    return found
