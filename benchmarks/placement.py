"""Placement: accuracy beside the peers' recorded figures, and speed beside hmmalign and APPLES."""

import csv
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import genome_sets, genomes
from benchmarks.harness import DATA, RANKSEQ, WORK, Table, have, made, measure, shell
from benchmarks.simulate import Changes, mutate, sample_reads, write_fastq
from rankseq.phylo import Backbone, Placements, build_tree, place

FOLDER = DATA / "placement"
MARKERS = ["ssu", "hiv", "rbcl"]
READS, PEER_READS = 100_000, 1000

sys.dont_write_bytecode = True
_spec = importlib.util.spec_from_file_location("scorer", FOLDER / "score.py")
assert _spec is not None
assert _spec.loader is not None
scorer = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(scorer)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def node_distances(placements: Placements, truth: Path) -> Iterator[tuple[int, int]]:
    """From the true edge to each placed query's best edge, and to its central edge."""
    tree, rows = scorer.Tree(placements.jplace["tree"]), {row["query"]: row for row in rows_of(truth)}
    for placed in placements.to_frame().itertuples():
        row = rows[placed.query]
        distances = tree.distances(tree.find(row["leaf_a"], row["leaf_b"], row["leaf_outside"]))
        yield distances[tree.numbered[placed.best_edge]], distances[tree.numbered[placed.central_edge]]


def accuracy() -> None:
    recorded = {
        (row["set"], row["kind"], row["tool"]): row["mean_nd_placed"]
        for row in rows_of(FOLDER / "peers.tsv")
        if row["prunings"].count("p") == 5
    }
    table = Table(
        "Mean node distance over five prunings",
        ["marker", "references", "queries", "% placed", "best edge", "central edge", "peer"],
    )
    for marker in MARKERS:
        for state, peer in [("aligned", "EPA-ng"), ("unaligned", "App-SpaM")]:
            found: dict[str, list[tuple[int, int]]] = {"reads_noisy": [], "queries": []}
            queries = dict.fromkeys(found, 0)
            for pruning in sorted((FOLDER / marker).glob("p?")):
                records = rankseq.io.read_records(pruning / "refs.aln.fa.gz", "aligned")
                backbone = Backbone(
                    pruning / "tree.nwk",
                    {str(r.id): r.seq if state == "aligned" else r.seq.replace("-", "") for r in records},
                )
                for kind in found:
                    placements = place(backbone, queries=pruning / f"{kind}.fa.gz")
                    found[kind] += node_distances(placements, pruning / "truth.tsv")
                    queries[kind] += placements.queries
            for kind, label in [("reads_noisy", "noisy reads"), ("queries", "whole")]:
                means = (f"{mean:.2f}" for mean in np.mean(found[kind], axis=0))
                table.row(
                    [
                        marker,
                        state,
                        label,
                        f"{100 * len(found[kind]) / queries[kind]:.1f}",
                        *means,
                        f"{peer} {float(recorded[marker, kind, peer]):.2f}",
                    ]
                )


def left_out_genomes() -> None:
    table = Table(
        "Each genome left out of our tree of its set, and placed again",
        ["set", "genomes", "mean node distance"],
    )
    for name in ("mammal_mito", "grass_plastomes"):
        records = {
            str(record.id): record for record in rankseq.io.read_records(DATA / "genomes" / name / "genomes.fa.gz")
        }
        full, distances = build_tree(records, bootstrap=0), []
        for left_out, record in records.items():
            pruned = full.to_biopython()
            pruned.prune(left_out)
            jplace = place(pruned, {tip: other for tip, other in records.items() if tip != left_out}, [record]).jplace
            tree, whole = scorer.Tree(jplace["tree"]), scorer.Tree(full.newick)
            # The scorer knows an edge by the tips on one side. The two edges beside the tip become one.
            own = whole.bit[left_out]
            beside = next(iter(whole.touch[own if own > 1 else whole.all ^ own]))
            side = sum(tree.bit[tip] for tip in tree.bit if whole.bit[tip] & beside)
            distances.append(
                tree.distances(side ^ tree.all if side & 1 else side)[tree.numbered[jplace["placements"][0]["p"][0][0]]]
            )
        table.row([name, len(records), f"{np.mean(distances):.2f}"])


def simulated_reads(path: Path, sources: dict[str, genomes.Codes], count: int) -> None:
    """Forward reads with 2% substitutions, all distinct."""
    rng, reads = np.random.default_rng(12), dict[bytes, genomes.Codes]()
    while len(reads) < count:
        codes = list(sources.values())[rng.integers(len(sources))]
        read, _ = mutate(rng, codes[rng.integers(len(codes) - 150) :][:150], Changes(0.02, indels=0))
        reads[read.tobytes()] = read
    genomes.write_fasta(path, ((f"r{number}", read) for number, read in enumerate(reads.values())))


def peer_seconds(pruning: Path, reads: str) -> float:
    """What hmmalign and APPLES take for `READS` reads, from their time on the first few. Set-up is not counted."""
    shell(f"zcat '{pruning}/refs.aln.fa.gz' > refs.fa; hmmbuild --dna --symfrac 0 refs.hmm refs.fa")
    shell(f"head -n {2 * PEER_READS} {reads} > few.fa")
    shell(f"build_applesdtb.py -T 1 -s refs.fa -t '{pruning}/tree.nwk' -o apples.db")
    align = "hmmalign --outformat A2M refs.hmm few.fa | sed '/^>/!s/[a-z.]//g' > few.aln.fa"
    return (
        measure(f"{align} && run_apples.py -T 1 -a apples.db -q few.aln.fa -o apples.jplace", runs=1).seconds
        * READS
        / PEER_READS
    )


def speed() -> None:
    columns = [
        "marker",
        "seconds",
        "peak MB",
        f"hmmalign and APPLES, from {PEER_READS:,} reads",
        "times ours",
        "% of shuffled placed",
        "% of fly reads placed",
    ]
    table, rng = Table(f"{READS:,} distinct reads, with set-up", columns), np.random.default_rng(13)
    fly = [
        genomes.letters(codes)
        for _, codes, _ in sample_reads(rng, genomes.load(genomes.chr2r()), [150] * 5000, Changes(0.01))
    ]
    for marker in MARKERS:
        pruning = FOLDER / marker / "p1"
        sources = genomes.load(pruning / "queries.fa.gz")
        reads = made(f"{marker}.reads.fa", lambda path, sources=sources: simulated_reads(path, sources, READS))
        ours = measure(
            f"{RANKSEQ} place -t 1 '{pruning}/tree.nwk' '{pruning}/refs.aln.fa.gz' {reads}",
            "out.jplace",
            runs=2,
        )
        peer = peer_seconds(pruning, reads) if have("hmmalign") and have("run_apples.py") else float("nan")
        backbone = Backbone(pruning / "tree.nwk", pruning / "refs.aln.fa.gz")
        shuffled = [genomes.letters(rng.permutation(codes)) for codes in list(genomes.load(reads).values())[:5000]]
        strays = (f"{100 * place(backbone, queries=foreign).placed / len(foreign):.2f}" for foreign in (shuffled, fly))
        table.row(
            [
                marker,
                f"{ours.seconds:.2f}",
                f"{ours.megabytes:.0f}",
                f"{peer:.0f}",
                f"{peer / ours.seconds:.0f}",
                *strays,
            ]
        )


def scale() -> None:
    def make(path: Path) -> None:
        rng = np.random.default_rng(14)
        lineages = genome_sets.radiate(rng, rng.integers(4, size=1500, dtype=np.uint8), 10_000, 0.01, indels=0)
        genomes.write_fasta(path, ((f"t{number}", codes) for number, codes in enumerate(lineages)))
        stacked = np.eye(4, dtype=np.float32)[np.array(lineages)].reshape(len(lineages), -1)
        build_tree(1 - stacked @ stacked.T / 1500, (f"t{number}" for number in range(10_000)), method="nj").write(
            WORK / "large.nwk"
        )
        reads = sample_reads(rng, genomes.load(path), [150] * 1_000_000, Changes(0.02, indels=0))
        write_fastq(WORK / "large.fq", ((f"r{number}", codes) for number, (_, codes, _) in enumerate(reads)))

    table = Table("10,000 references of 1,500 columns, two threads", ["reads", "seconds", "peak MB"])
    for count in (100_000, 1_000_000):
        cost = measure(
            f"{RANKSEQ} place -t 2 large.nwk {made('large.fa', make)} <(head -n {4 * count} large.fq)",
            cores=2,
            runs=1,
        )
        table.row([f"{count:,}", f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"])


def main() -> None:
    accuracy()
    left_out_genomes()
    speed()
    scale()
