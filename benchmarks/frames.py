"""Open reading frames, translation and annotated proteins, beside EMBOSS and gffread."""

from benchmarks.harness import COST_COLUMNS, RANKSEQ, Table, cost_cells, have, measure
from benchmarks.plant_dna import copies


def main() -> None:
    table = Table("From DNA to proteins", ["job", "Mb", "tool", *COST_COLUMNS])
    for count in (5, 20):
        dna, annotation = copies(count), copies(count, "gff3")
        jobs = {
            "open reading frames": (f"orfs {dna} --format faa", f"getorf {dna} stdout -find 1 -minsize 297"),
            "six frames": (f"codons {dna} --frame all --translate", f"transeq {dna} stdout -frame 6"),
            "annotated proteins": (
                f"genes {dna} --annotation {annotation} --format faa",
                f"gffread -g {dna} -y - {annotation}",
            ),
        }
        for job, (own, peer) in jobs.items():
            ours = measure(f"{RANKSEQ} {own}", "proteins.faa")
            table.row([job, 6 * count, "rankseq", *cost_cells(ours, ours)])
            if have(program := peer.split()[0]):
                table.row([job, 6 * count, program, *cost_cells(measure(peer, "proteins.faa"), ours)])
