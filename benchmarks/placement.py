"""Placement: accuracy beside the peers' recorded figures, calibration, and speed beside APPLES and another build."""

import csv
import functools
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Phylo.BaseTree import Clade
from Bio.Phylo.BaseTree import Tree as BioTree

import rankseq
from benchmarks import genomes
from benchmarks.harness import DATA, RANKSEQ, Cost, Table, have, made, measure, shell
from benchmarks.simulate import Changes, mutate, sample_reads
from rankseq.io.trees import from_biopython
from rankseq.phylo import Backbone, Placements, build_tree, place

FOLDER = DATA / "placement"
MARKERS = ["ssu", "hiv", "rbcl", "beetle"]
#: The command of another build of rankseq, such as the last release, to time beside this one.
OTHER_BUILD = os.environ.get("RANKSEQ_BENCH_OTHER_BUILD")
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


def scored(placements: Placements, truth: Path, kind: str) -> pd.DataFrame:
    """For each query, its node distances. One that is not placed is charged the mean of all edges."""
    tree = scorer.Tree(placements.jplace["tree"])
    placed = {row.query: row for row in placements.to_frame().itertuples()}
    from_edge = functools.cache(lambda *leaves: tree.distances(tree.find(*leaves)))
    rows = []
    for row in (row for row in rows_of(truth) if row["kind"] == kind):
        distances = from_edge(row["leaf_a"], row["leaf_b"], row["leaf_outside"])
        if found := placed.get(row["query"]):
            best, central = (distances[tree.numbered[edge]] for edge in (found.best_edge, found.central_edge))
            rows.append((best, central, found.weight, found.probability))
        else:
            rows.append((*[np.mean(list(distances.values()))] * 2, np.nan, np.nan))
    return pd.DataFrame(rows, columns=["best", "central", "weight", "probability"])


def place_prunings(marker: str, aligned: bool) -> dict[str, pd.DataFrame]:
    found: dict[str, list[pd.DataFrame]] = {"reads_noisy": [], "queries": []}
    for pruning in sorted((FOLDER / marker).glob("p?")):
        records = rankseq.io.read_records(pruning / "refs.aln.fa.gz", "aligned" if aligned else "dna")
        backbone = Backbone(pruning / "tree.nwk", records)
        for kind, frames in found.items():
            frames.append(scored(place(backbone, queries=pruning / f"{kind}.fa.gz"), pruning / "truth.tsv", kind))
    return {kind: pd.concat(frames) for kind, frames in found.items()}


def accuracy() -> None:
    recorded = {
        (row["set"], row["kind"], row["tool"]): float(row["mean_nd_all"])
        for row in rows_of(FOLDER / "peers.tsv")
        if row["prunings"].count("p") == 5 and row["mean_nd_all"] != "-"
    }
    columns = ["marker", "references", "queries", "% placed", "best edge", "central edge", "peer"]
    columns += ["exact", "mean probability", "mean weight", "exact at probability 0.9 and above"]
    table = Table("Mean node distance and calibration over five prunings", columns)
    for marker in MARKERS:
        for state, peer in [("aligned", "EPA-ng"), ("unaligned", "App-SpaM")]:
            for kind, queries in place_prunings(marker, state == "aligned").items():
                placed = queries.dropna()
                sure = placed[placed.probability >= 0.9]
                table.row(
                    [
                        *(marker, state, "whole" if kind == "queries" else "noisy reads"),
                        f"{100 * len(placed) / len(queries):.1f}",
                        *(f"{queries[edge].mean():.2f}" for edge in ("best", "central")),
                        f"{peer} {recorded[marker, kind, peer]:.2f}",
                        *(f"{values.mean():.2f}" for values in (placed.best == 0, placed.probability, placed.weight)),
                        f"{(sure.best == 0).sum()} of {len(sure)}",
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


def beside_other_build(arguments: str, runs: int = 3) -> tuple[Cost, list[str]]:
    """Our cost on one thread, and cells for it and for the other build's."""
    ours = measure(f"{RANKSEQ} place -t 1 {arguments}", "out.jplace", runs=runs)
    cells = [f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}"]
    if OTHER_BUILD:
        other = measure(f"{OTHER_BUILD} place -t 1 {arguments}", "out.jplace", runs=runs)
        cells += [f"{other.seconds / ours.seconds:.2f}", f"{other.megabytes:.0f}"]
    return ours, cells


COSTS = ["seconds", "peak MB", *(["other build, times ours", "its peak MB"] if OTHER_BUILD else [])]


def references_of(marker: str) -> str:
    return f"'{FOLDER}/{marker}/p1/tree.nwk' '{FOLDER}/{marker}/p1/refs.aln.fa.gz'"


def reads_of(marker: str) -> str:
    return made(
        f"{marker}.reads.fa",
        lambda path: simulated_reads(path, genomes.load(FOLDER / marker / "p1/queries.fa.gz"), READS),
    )


def speed(markers: Sequence[str] = MARKERS) -> None:
    with_peer = have("hmmalign") and have("run_apples.py")
    peer_column = [f"hmmalign and APPLES, from {PEER_READS:,} reads, times ours"] * with_peer
    table = Table(f"{READS:,} distinct reads, with set-up", ["marker", *COSTS, *peer_column])
    for marker in markers:
        ours, cells = beside_other_build(f"{references_of(marker)} {reads_of(marker)}", runs=2)
        if with_peer:
            cells.append(f"{peer_seconds(FOLDER / marker / 'p1', reads_of(marker)) / ours.seconds:.0f}")
        table.row([marker, *cells])


def strangers() -> None:
    rng = np.random.default_rng(13)
    fly = [codes for _, codes, _ in sample_reads(rng, genomes.load(genomes.chr2r()), [150] * 5000, Changes(0.01))]
    table = Table("Of 5,000 reads that do not belong, % placed", ["marker", "shuffled", "from the fly's chromosome 2R"])
    for marker in MARKERS:
        backbone = Backbone(FOLDER / marker / "p1/tree.nwk", FOLDER / marker / "p1/refs.aln.fa.gz")
        shuffled = [rng.permutation(codes) for codes in list(genomes.load(reads_of(marker)).values())[:5000]]
        placed = (place(backbone, queries=map(genomes.letters, reads)).placed / len(reads) for reads in (shuffled, fly))
        table.row([marker, *(f"{100 * share:.2f}" for share in placed)])


def simulated_references(path: Path, tips: int, length: int, is_ladder: bool) -> None:
    """Unaligned genes with uneven rates, and their tree."""
    rng = np.random.default_rng(14)
    rates = rng.gamma(0.5, 2, length)

    def evolved(codes: genomes.Codes, distance: float) -> genomes.Codes:
        changes = (rng.random(length) < distance * rates) * rng.integers(1, 4, length, dtype=np.uint8)
        return ((codes + changes) % 4).astype(np.uint8)

    # Each step splits a lineage: the newest for a ladder, and otherwise any.
    lineages = [(rng.integers(4, size=length, dtype=np.uint8), Clade())]
    root = lineages[0][1]
    while len(lineages) < tips:
        codes, clade = lineages.pop(-1 if is_ladder else rng.integers(len(lineages)))
        for distance in (0.01, 0.002) if is_ladder else rng.exponential(0.01, 2):
            clade.clades.append(Clade(distance))
            lineages.append((evolved(codes, distance), clade.clades[-1]))
    for number, (_, clade) in enumerate(lineages):
        clade.name = f"t{number}"
    genomes.write_fasta(path, ((f"t{number}", codes[number % 7 :]) for number, (codes, _) in enumerate(lineages)))
    Path(f"{path}.nwk").write_text(from_biopython(BioTree(root)).newick())


LARGE = {
    "4 genomes of 1 Mb": (4, 1_000_000, False),
    "10,000 genes of 1,500 bases": (10_000, 1500, False),
    "a ladder of 100,000 of 300": (100_000, 300, True),
}


def set_up(names: Sequence[str] = (*MARKERS, *LARGE)) -> None:
    table = Table("Set-up, with calibration, and one read", ["references", *COSTS])
    for name in names:
        references = references_of(name)
        if name in LARGE:
            tips, length, is_ladder = LARGE[name]
            genes = made(
                f"genes{tips}.fa",
                functools.partial(simulated_references, tips=tips, length=length, is_ladder=is_ladder),
            )
            references = f"{genes}.nwk {genes}"
        table.row([name, *beside_other_build(f"{references} <(head -n 2 {reads_of('ssu')})")[1]])


def main() -> None:
    accuracy()
    left_out_genomes()
    strangers()
    speed()
    set_up()
