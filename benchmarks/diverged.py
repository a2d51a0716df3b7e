"""100-base reads at 10% to 30% divergence, with shuffled reads to count false positives."""

from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.aligners import SAM, available, command, is_right, primaries, record_is_right
from benchmarks.harness import WORK, Table, made, measure
from benchmarks.simulate import Changes, sample_reads, write_fastq

RATES = [0.10, 0.20, 0.25, 0.30]
READS = 10_000
#: For each mapped read, its score and whether its place is right.
Hits = dict[str, tuple[int, bool]]


def simulated(reference: str, rates: list[float], transitions: float) -> str:
    """`READS` reads at each rate and as many shuffled ones. The last field of a name holds the rate."""

    def make(path: Path) -> None:
        rng, genome, reads = np.random.default_rng(1), genomes.load(reference), []
        for rate in [*rates, 0]:
            for name, codes, _ in sample_reads(rng, genome, [100] * READS, Changes(rate, transitions=transitions)):
                reads.append((f"{name}:{rate}", codes if rate else rng.permutation(codes)))
        write_fastq(path, reads)

    return made(f"{reference}.diverged{max(rates)}_{transitions:.2f}.fq", make)


def hits_of(tool: str) -> Hits:
    if tool != "LAST":
        mapped = (record for record in primaries() if not record.is_unmapped)
        return {str(record.query_name): (int(record.get_tag("AS")), record_is_right(record)) for record in mapped}
    hits: Hits = {}
    for fields in (line.split() for line in (WORK / SAM).read_text().splitlines() if not line.startswith("#")):
        score, start, span, clipped, aligned, length = (int(fields[column]) for column in (0, 2, 3, 7, 8, 10))
        if score > hits.get(fields[6], (0, False))[0]:
            hits[fields[6]] = (
                score,
                is_right(fields[6], fields[1], start - clipped, start + span + length - clipped - aligned),
            )
    return hits


def chance_scores(hits: Hits) -> list[int]:
    return sorted((score for name, (score, _) in hits.items() if name.endswith(":0")), reverse=True)


def cells(hits: Hits, rates: list[float], floor: float = -np.inf) -> list[str]:
    right = [name for name, (score, is_true) in hits.items() if is_true and score > floor]
    shares = [sum(name.endswith(f":{rate}") for name in right) / READS for rate in rates]
    return [
        *(f"{share:.3f}" for share in shares),
        f"{100 * sum(score > floor for score in chance_scores(hits)) / READS:.2f}",
    ]


def compare(title: str, reference: str, rates: list[float], transitions: float, runs: list[tuple[str, str]]) -> None:
    """The first run is ours. LAST is also shown with its threshold set to let as many shuffled reads pass."""
    reads, tools = (
        simulated(reference, rates, transitions),
        available(*{tool for tool, _ in runs[1:]} - {"rankseq"}),
    )
    table = Table(
        title,
        [
            "tool",
            "seconds",
            "times ours",
            *(f"right at {rate:.0%}" for rate in rates),
            "% of shuffled mapped",
        ],
    )
    results = []
    for tool, options in (run for run in runs if run[0] in tools):
        results.append((measure(command(tool, reference, reads, options), SAM, runs=3).seconds, hits_of(tool)))
        seconds, hits = results[-1]
        table.row([f"{tool} {options}", f"{seconds:.2f}", f"{seconds / results[0][0]:.1f}", *cells(hits, rates)])
        allowed = len(chance_scores(results[0][1]))
        if tool == "LAST" and len(chance_scores(hits)) > allowed:
            table.row(
                [
                    "the same, at our false positives",
                    "",
                    "",
                    *cells(hits, rates, chance_scores(hits)[allowed]),
                ]
            )


def main() -> None:
    # LAST's -D is the number of read bases per chance alignment: here one read in 200.
    runs = [
        ("rankseq", "--mode sensitive"),
        ("LAST", "-D20000"),
        ("rankseq", ""),
        ("bwa mem", ""),
        ("minimap2", ""),
    ]
    for label, reference in [("the human mitogenome", genomes.mitogenome()), ("E. coli", genomes.ecoli())]:
        for bias, transitions in [("60% transitions", 0.6), ("no transition bias", 1 / 3)]:
            compare(f"Diverged reads on {label}, {bias}", reference, RATES, transitions, runs)
