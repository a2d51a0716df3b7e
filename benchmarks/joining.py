"""Neighbour joining alone, in process, beside scikit-bio. Each run is a process of its own, for its peak memory."""

import resource
import sys
import time

import numpy as np

from benchmarks.harness import ROOT, WORK, Table, measure

#: scikit-bio's time grows with the cube of the taxa, and would be a quarter of an hour or more at 20,000.
SIZES = {2000: ["rankseq", "scikit-bio"], 6000: ["rankseq", "scikit-bio"], 20_000: ["rankseq"]}


def noisy_distances(taxa: int) -> np.ndarray:
    """Path lengths in a random tree, grown by splitting tips, each off by about 2%."""
    rng, distances = np.random.default_rng(11), np.zeros((taxa, taxa), np.float32)
    for new in range(1, taxa):
        old, (stays, leaves) = rng.integers(new), rng.exponential(0.01, 2)
        distances[new, :new] = distances[:new, new] = distances[old, :new] + leaves
        distances[old, : new + 1] = distances[: new + 1, old] = distances[old, : new + 1] + stays
        distances[old, old] = 0
    for row in range(taxa):
        distances[row, :row] = distances[:row, row] = distances[row, :row] * rng.normal(1, 0.02, row)
    return distances


def run(tool: str, taxa: int) -> None:
    """Prints the seconds that joining takes, and the megabytes that it adds to the peak."""
    from skbio import DistanceMatrix
    from skbio.tree import nj

    from rankseq.phylo import build_tree

    distances = noisy_distances(taxa)
    peak, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    build_tree(distances, method="nj") if tool == "rankseq" else nj(DistanceMatrix(distances, validate=False))
    print(time.perf_counter() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024)


def main() -> None:
    table = Table("Neighbour joining", ["taxa", "tool", "seconds", "times ours", "added MB", "MB of a 32-bit triangle"])
    for taxa, tools in SIZES.items():
        times = []
        for tool in tools:
            measure(f"cd '{ROOT}' && {sys.executable} -m benchmarks.joining {tool} {taxa}", "joining.txt", runs=1)
            seconds, megabytes = map(float, (WORK / "joining.txt").read_text().split())
            times.append(seconds)
            table.row(
                [
                    f"{taxa:,}",
                    tool,
                    f"{seconds:.2f}",
                    f"{seconds / times[0]:.1f}",
                    f"{megabytes:.0f}",
                    f"{2 * taxa**2 / 2**20:.0f}",
                ]
            )


if __name__ == "__main__":
    run(sys.argv[1], int(sys.argv[2]))
