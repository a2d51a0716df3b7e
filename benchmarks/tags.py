"""The built-in classes on reversed proteins, and learned families."""

import random
import statistics

import rankseq
from benchmarks.harness import DATA, Table
from benchmarks.plant_dna import REGIONS
from rankseq.segment import learn_families, tag

PROTEOMES = {"Arabidopsis": REGIONS / "proteins/ath.faa.gz", "rice": DATA / "breeding/rice/proteins.fasta.gz"}


def kinase_f1(proteins: list, kinases: set[str], seed: int) -> float:
    shuffled = random.Random(seed).sample(proteins, len(proteins))
    learned, unseen = learn_families(shuffled[::2]), shuffled[1::2]
    family = max(learned.families, key=lambda family: len(kinases.intersection(family.members)))
    found = {each.protein for each in tag(unseen, learned.patterns) if each.name == family.name}
    true = kinases & {protein.id for protein in unseen}
    return 2 * len(found & true) / (len(found) + len(true))


def main() -> None:
    columns = ["proteins", "built-in tags", "when reversed", "Pfam kinases", "F1 of the learned family", "its least"]
    table = Table("Classes", columns)
    for name, path in PROTEOMES.items():
        proteins = rankseq.io.read_records(path, "protein")
        kinases = {each.protein for each in tag(path, hmm=REGIONS / "proteins/pfam5.hmm.gz") if each.name == "Pkinase"}
        scores = [kinase_f1(proteins, kinases, seed) for seed in range(100, 110)]
        counts = len(tag(proteins)), len(tag([protein.seq[::-1] for protein in proteins])), len(kinases)
        table.row([f"{len(proteins):,} of {name}", *counts, f"{statistics.mean(scores):.3f}", f"{min(scores):.3f}"])
