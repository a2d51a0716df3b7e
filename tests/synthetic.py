"""Seeded sequences, and files of them."""

import pysam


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
