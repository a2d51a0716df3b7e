"""Sequences with known differences, and reads whose names tell where they come from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.genomes import Codes, letters, reverse_complement
from benchmarks.harness import made

Rng = np.random.Generator


@dataclass(frozen=True)
class Changes:
    """`rate` events per base. Of those, `indels` are indels; of the rest, `transitions` are transitions."""

    rate: float
    indels: float = 0.08
    transitions: float = 1 / 3
    mean_indel: float = 1.5


def mutate(rng: Rng, codes: Codes, changes: Changes) -> tuple[Codes, NDArray[np.int64]]:
    """The changed copy, and for each of its bases the position that it comes from, or -1."""
    events = np.flatnonzero(rng.random(len(codes)) < changes.rate)
    is_indel = rng.random(len(events)) < changes.indels
    changed, substituted = codes.copy(), events[~is_indel]
    transversion = (1 - changes.transitions) / 2
    flips = rng.choice(
        np.array([2, 1, 3], np.uint8), len(substituted), p=[changes.transitions, transversion, transversion]
    )
    changed[substituted] = np.where(codes[substituted] < 4, codes[substituted] ^ flips, 4)
    copies = np.ones(len(codes), np.int64)
    for position in events[is_indel]:
        length = rng.geometric(1 / changes.mean_indel)
        if rng.random() < 0.5:
            copies[position : position + length] = 0
        else:
            copies[position] += length
    origins = np.repeat(np.arange(len(codes)), copies)
    changed = changed[origins]
    inserted = np.flatnonzero(np.diff(origins, prepend=-1) == 0)
    changed[inserted], origins[inserted] = rng.integers(4, size=len(inserted)), -1
    return changed, origins


def sample_reads(
    rng: Rng, genome: dict[str, Codes], lengths: Iterable[int], changes: Changes
) -> Iterator[tuple[str, Codes, NDArray[np.int64]]]:
    """Reads from either strand, named as wgsim names them, with the origins of their bases on the forward strand."""
    names = list(genome)
    for number, length in enumerate(lengths):
        contig = names[rng.integers(len(names))]
        taken = min(length + length // 4 + 20, len(genome[contig]))
        start = int(rng.integers(len(genome[contig]) - taken + 1))
        codes, origins = (array[:length] for array in mutate(rng, genome[contig][start : start + taken], changes))
        name = f"{contig}_{start + 1}_{start + origins.max() + 1}_0_0_{number}"
        yield (
            name,
            reverse_complement(codes) if rng.random() < 0.5 else codes,
            np.where(origins < 0, -1, origins + start),
        )


def write_fastq(path: Path, reads: Iterable[tuple[str, Codes]], quality: bytes = b"5") -> None:
    with path.open("wb") as file:
        for name, codes in reads:
            file.write(b"@%s\n%s\n+\n%s\n" % (name.encode(), letters(codes), quality * len(codes)))


def wgsim(reference: str, count: int, length: int = 150) -> tuple[str, str]:
    """`count` pairs with about 1% differences: 0.5% errors, and 0.5% variants of which 15% are indels."""
    first, second = (f"{reference}.{count}x{length}_{mate}.fq" for mate in (1, 2))
    options = f"-S 1 -N {count} -1 {length} -2 {length} -e .005 -r .005"
    return made(first, f"wgsim {options} {reference} {first} {second} > /dev/null"), second
