"""Seeded sequences, and files of them."""

import numpy
import pandas
import pysam
from Bio.Seq import reverse_complement


def dna(rng, length, letters="ACGT"):
    return "".join(rng.choices(letters, k=length))


def mutate(rng, bases, rate, indels=0.1):
    out = []
    for base in bases:
        if rng.random() >= rate:
            out.append(base)
        elif rng.random() >= indels:
            out.append(rng.choice("ACGT".replace(base, "")))
        elif rng.random() < 0.5:
            out.append(base + rng.choice("ACGT"))
    return "".join(out)


def substitute(bases, *positions):
    changed = list(bases)
    for position in positions:
        changed[position] = {"A": "C", "C": "G", "G": "T", "T": "A"}[changed[position]]
    return "".join(changed)


def sequence(rng, genome, count, length=100, errors=0.01):
    """Reads of either strand."""
    starts = (rng.randrange(len(genome) - length) for _ in range(count))
    reads = (mutate(rng, genome[start : start + length], errors) for start in starts)
    return [rng.choice([read, reverse_complement(read)]) for read in reads]


def shuffled(rng, bases):
    return "".join(rng.sample(bases, len(bases)))


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in sequences.items()))
    return path


def write_fastq(path, reads, suffix=""):
    """Reads are named r0, r1 and so on. Their qualities rise, so that a missed reversal shows."""
    qualities = lambda count: "".join(chr(35 + i % 39) for i in range(count))  # noqa: E731
    path.write_text("".join(f"@r{i}{suffix}\n{read}\n+\n{qualities(len(read))}\n" for i, read in enumerate(reads)))
    return path


def read_sam(path):
    with pysam.AlignmentFile(str(path)) as file:
        return list(file)


def random_words(rng, count, letters="abcdeé字😀", longest=12):
    return ["".join(rng.choices(letters, k=rng.randint(1, longest))) for _ in range(count)]


def planted_trial(seed, lines=150, repeats=6, noise=0.3, labels=False):
    """Three actuators that each act on four rows in ten, and on effects that overlap. Returns the table and their
    truth."""
    rng = numpy.random.default_rng(seed)
    line, width = numpy.repeat(range(lines), repeats), 24 if labels else 8
    exposed = (rng.random((len(line), 3)) < 0.4) * 1.0
    if labels:
        values = (rng.random((lines, width)) < 0.3)[line]
        for at in range(3):
            values[:, 7 * at : 7 * at + 9][exposed[:, at] > 0] = at != 1
        values ^= rng.random(values.shape) < 0.03
        columns = {"effects": [";".join(f"label {at}" for at in numpy.flatnonzero(row)) for row in values]}
    else:
        signatures = numpy.array([[2, 2, -1, 0, 0, 0, 1, 0], [0, -1, 2, 2, -1, 0, 0, 0], [1, 0, 0, 0, 2, -2, 1, 0]])
        values = (
            rng.normal(0, 2, (lines, width))[line] + exposed @ signatures + rng.normal(0, noise, (len(line), width))
        )
        columns = {f"trait {at}": column for at, column in enumerate(values.T)}
    return pandas.DataFrame({"line": [f"L{at}" for at in line]} | columns), exposed


def planted_series(seed, trials, stress, interaction, scatter=0.2, lines=60):
    """Trials with two stresses that shift overlapping traits, in two regions that suit different lines.

    Each trial's means also have some `scatter` of their own. Returns the table, and each row's stresses and region.
    """
    rng = numpy.random.default_rng(seed)
    line, trial = numpy.divmod(range(lines * trials), trials)
    stresses = numpy.column_stack([rng.permutation(trials) < trials * share for share in (0.5, 0.3)]) * 1.0
    regions = rng.permutation(trials) % 2
    signatures = numpy.array([[-1, 1, -1, 0, 0], [-0.7, 0, -0.5, -1, 1]])
    shifts = stress * stresses @ signatures + rng.normal(0, scatter, (trials, 5))
    responses = rng.normal(0, interaction, (lines, 2, 5))[line, regions[trial]]
    values = rng.normal(size=(lines, 5))[line] + shifts[trial] + responses + rng.normal(0, 0.7, (len(line), 5))
    table = pandas.DataFrame(values).add_prefix("trait ").assign(trial=trial).set_index(pandas.Index(line, name="line"))
    return table, stresses[trial], regions[trial]


NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 0.8, shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "heavy": lambda rng, shape: rng.standard_t(2.5, shape),
    "outliers": lambda rng, shape: (
        rng.normal(size=shape) + (rng.random((shape[0], 1)) < 0.03) * rng.normal(0, 10, shape)
    ),
    "shifted outliers": lambda rng, shape: rng.normal(size=shape) + (rng.random((shape[0], 1)) < 0.02) * 8,
    "uniform": lambda rng, shape: rng.uniform(-2, 2, shape),
    "scores": lambda rng, shape: rng.normal(0, 0.7, shape).round(),
}


def barren_trial(seed, noise):
    """Lines and correlated noise, of some size, and no actuator."""
    rng = numpy.random.default_rng(seed)
    lines, repeats, width = rng.choice([40, 150, 500]), rng.choice([2, 4, 8]), rng.choice([1, 3, 6])
    line, mixing = (
        numpy.repeat(range(lines), repeats),
        numpy.eye(width) + (noise != "scores") * rng.normal(0, 0.4, (width, width)),
    )
    values = rng.integers(9, size=(lines, width))[line] + NOISES[noise](rng, (len(line), width)) @ mixing
    return (
        pandas.DataFrame(values, pandas.Index(line.astype(str), name="line"))
        .add_prefix("trait ")
        .assign(env=numpy.tile(range(repeats), lines))
    )
