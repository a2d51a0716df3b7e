"""Gene finding beside SNAP and Augustus."""

import json
import sys

from benchmarks.harness import COST_COLUMNS, RANKSEQ, Table, cost_cells, have, made, measure, shell
from benchmarks.plant_dna import REGIONS, copies, unpacked

#: Where Debian has them.
SNAP_MODELS = "/usr/share/snap/HMM"
SPECIES = {"ath_test": ("arabidopsis", "A.thaliana.hmm"), "osa_test": ("rice", "O.sativa.hmm")}


def f1(region: str, predicted: str) -> list[str]:
    scores = json.loads(
        shell(f"{sys.executable} {REGIONS}/score_genes.py {REGIONS}/{region}.gff3.gz {predicted} --json")
    )
    return [f"{scores[level]['f1']:.1f}" for level in ("nucleotide", "exon", "gene")]


def main() -> None:
    table = Table("Genes in 2 Mb", ["region", "tool", "base F1", "exon F1", "gene F1", *COST_COLUMNS])
    for region, (species, snap_model) in SPECIES.items():
        dna = unpacked(f"{region}.fa")
        ours = measure(f"{RANKSEQ} genes {dna}", "genes.gff3")
        table.row([region, "rankseq", *f1(region, "genes.gff3"), *cost_cells(ours, ours)])
        if have("snap-hmm"):
            cost = measure(f"snap-hmm -gff -quiet {SNAP_MODELS}/{snap_model} {dna}", "snap.gff", runs=1)
            # The scorer does not read SNAP's dialect.
            shell(f"{RANKSEQ} genes {dna} --annotation snap.gff -o snap.gff3")
            table.row([region, "SNAP", *f1(region, "snap.gff3"), *cost_cells(cost, ours)])
        if have("augustus"):
            fast = "--softmasking=0 --gff3=on --UTR=off --sample=0"
            cost = measure(f"augustus --species={species} {fast} {dna}", "augustus.gff3", runs=1)
            table.row([region, "Augustus, fast", *f1(region, "augustus.gff3"), *cost_cells(cost, ours)])

    table = Table("Genes in more DNA", ["DNA", "tool", *COST_COLUMNS])
    ours = measure(f"{RANKSEQ} genes {copies(5)}")
    table.row(["30 Mb", "rankseq", *cost_cells(ours, ours)])
    if have("snap-hmm"):
        table.row(
            [
                "30 Mb",
                "SNAP",
                *cost_cells(measure(f"snap-hmm -gff -quiet {SNAP_MODELS}/A.thaliana.hmm {copies(5)}"), ours),
            ]
        )
    chromosome = made("chromosome.fa", f"sed '2,${{/>/d}}' {copies(50)} > chromosome.fa")
    single, double = (measure(f"{RANKSEQ} genes {chromosome}", cores=cores, runs=1) for cores in (1, 2))
    table.row(["one record of 301 Mb", "rankseq", *cost_cells(single, single)])
    table.row(["one record of 301 Mb", "rankseq, two threads", *cost_cells(double, single)])
