"""Distances and trees: accuracy on real and simulated genomes, and speed beside mash and scikit-bio."""

import json
import sys

import numpy as np

from benchmarks import genome_sets, genomes
from benchmarks.harness import COST_COLUMNS, DATA, RANKSEQ, WORK, Table, cost_cells, have, measure, shell
from benchmarks.simulate import Changes, mutate
from rankseq.phylo import distance_matrix

SETS = {"fish_mito": "reference.nwk", "mammal_mito": "taxonomy.tsv", "grass_plastomes": "taxonomy.tsv"}
MASH = {"mash, defaults": "", "mash -k 11 -s 5000": "-k 11 -s 5000"}


def real_trees() -> None:
    rng, rows = np.random.default_rng(9), dict[str, list[str]]()
    commands = {"rankseq": f"{RANKSEQ} tree set.fa"}
    if have("mash"):
        commands |= {
            label: f"mash triangle -i {options} set.fa | {RANKSEQ} tree --method nj -"
            for label, options in MASH.items()
        }
    for name, answer in SETS.items():
        deposited = genomes.load(DATA / "genomes" / name / "genomes.fa.gz")
        rotated = {name: np.roll(codes, rng.integers(len(codes))) for name, codes in deposited.items()}
        turned = {
            name: genomes.reverse_complement(codes) if rng.random() < 0.5 else codes for name, codes in rotated.items()
        }
        for state, records in [("as deposited", deposited), ("rotated and reversed", turned)]:
            genomes.write_fasta(WORK / "set.fa", records.items())
            for tool, line in commands.items():
                scorer = f"{sys.executable} -B '{DATA}/genomes/score_tree.py' set.nwk '{DATA}/genomes/{name}/{answer}'"
                score = json.loads(shell(f"{line} > set.nwk && {scorer}"))
                rows.setdefault(f"{tool}, {state}", []).append(
                    f"{score['nrf']:.3f}" if "nrf" in score else f"{score['recovered']} of {score['groups']}"
                )
    table = Table("Trees of real genomes", ["tool", "fish, nRF", "mammals, groups", "grasses, groups"])
    for label, cells in rows.items():
        table.row([label, *cells])


def calibration() -> None:
    truths, rng = [0.001, 0.01, 0.05, 0.1, 0.2], np.random.default_rng(10)
    table = Table(
        "Estimated over true distance (Jukes-Cantor, an indel for every 20 substitutions)",
        ["genome", *(f"{truth:.1%}" for truth in truths)],
    )
    for fasta in (genomes.mitogenome(), genomes.plastome(), genomes.ecoli()):
        ancestor, ratios = genome_sets.only_contig(fasta), []
        for truth in truths:
            substituted, _ = mutate(rng, ancestor, Changes(0.75 * -np.expm1(-truth / 0.75), indels=0))
            realised = -0.75 * np.log1p(-np.mean(substituted != ancestor) / 0.75)
            copy, _ = mutate(rng, substituted, Changes(truth / 20, indels=1, mean_indel=3))
            pair = {
                "a": genomes.letters(ancestor),
                "b": genomes.letters(genomes.reverse_complement(np.roll(copy, 5000))),
            }
            ratios.append(f"{distance_matrix(pair).values[0, 1] / realised:.3f}")
        table.row([fasta.removesuffix(".fa"), *ratios])


def speed() -> None:
    table = Table("Speed beside mash triangle -s 5000, which builds no tree", ["genomes", "tool", *COST_COLUMNS])
    jobs = [
        ("400 mitogenomes", "tree", genome_sets.mitogenomes(400)),
        ("2,000 mitogenomes", "tree", genome_sets.mitogenomes(2000)),
        ("50 bacteria, about 5% apart", "dist", genome_sets.bacteria(50, 0.005)),
        ("50 strains, about 0.02% apart", "dist", genome_sets.bacteria(50, 2e-5)),
    ]
    for label, command, fasta in jobs:
        ours = measure(f"{RANKSEQ} {command} -t 1 {fasta}", runs=2)
        table.row([label, f"rankseq {command}", *cost_cells(ours, ours)])
        if have("mash"):
            table.row([label, "mash", *cost_cells(measure(f"mash triangle -i -p 1 -s 5000 {fasta}", runs=2), ours)])


def main() -> None:
    real_trees()
    calibration()
    speed()
