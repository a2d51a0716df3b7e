"""The defining experiment: align reads of many mammals to the human mitogenome, and keep the human ones by score."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn import metrics

from benchmarks import genomes
from benchmarks.aligners import SAM, available, command, primaries
from benchmarks.harness import DATA, WORK, Table, have, made, measure
from benchmarks.simulate import Changes, sample_reads, write_fastq

ERROR_RATES = [0.01, 0.03, 0.05, 0.10, 0.15]
PLOTTED = [0.01, 0.05, 0.15]
HUMAN_READS, READS_PER_OTHER = 5000, 500
UNMAPPED = -1e6


def simulate(path: Path, mammals: dict[str, genomes.Codes], rate: float) -> None:
    rng, reads = np.random.default_rng(5), []
    for name, codes in mammals.items():
        lengths = [100] * (HUMAN_READS if name == "human" else READS_PER_OTHER)
        reads += [read[:2] for read in sample_reads(rng, {name: codes}, lengths, Changes(rate))]
    write_fastq(path, reads)
    genomes.write_fasta(path.with_suffix(".fa"), reads)


def scores_of(reference: str, reads: str) -> dict[str, tuple[float, dict[str, float]]]:
    """For each tool and score: the seconds taken, and the score of each mapped read. Higher is more human."""
    results = {}
    runs = [
        ("rankseq", "--mode sensitive"),
        ("rankseq", ""),
        ("bwa mem", ""),
        ("bowtie2", "--very-sensitive"),
        ("minimap2", ""),
    ]
    tools = available("bwa mem", "bowtie2", "minimap2")
    for tool, options in (run for run in runs if run[0] in tools):
        seconds = measure(command(tool, reference, reads, options), SAM, runs=1).seconds
        mapped = [record for record in primaries() if not record.is_unmapped]
        label = f"{tool} {options}".strip()
        results[f"{label}: AS"] = (
            seconds,
            {str(record.query_name): float(record.get_tag("AS")) for record in mapped},
        )
        if options == "--mode sensitive":
            results[f"{label}: LRD"] = (
                seconds,
                {str(record.query_name): -float(record.get_tag("lr")) for record in mapped},
            )
            edits = {
                str(r.query_name): r.query_alignment_length - r.query_length - float(r.get_tag("NM")) for r in mapped
            }
            results[f"{label}: edits"] = seconds, edits
    if have("blastn"):
        database = made("human.blast", f"makeblastdb -dbtype nucl -in {reference} -out human.blast")
        blast = f"blastn -task blastn -db {database} -query {Path(reads).stem}.fa -max_hsps 1 -outfmt '6 qseqid score'"
        seconds = measure(blast, "out.tsv", runs=1).seconds
        rows = (line.split() for line in (WORK / "out.tsv").read_text().splitlines())
        results["blastn: score"] = seconds, {name: float(score) for name, score in rows}
    return results


def main() -> None:
    mammals = genomes.load(DATA / "genomes/mammal_mito/genomes.fa.gz")
    reference = made("human.fa", lambda path: genomes.write_fasta(path, [("human", mammals["human"])]))
    figure, axes = plt.subplots(2, len(PLOTTED), figsize=(12, 7), sharey="row", layout="constrained")
    rows: dict[str, list[str]] = {}
    for rate in ERROR_RATES:
        reads = made(f"mammals{rate}.fq", lambda path, rate=rate: simulate(path, mammals, rate))
        names = [line[1:] for line in (WORK / reads).read_text().splitlines()[::4]]
        is_human = [name.startswith("human_") for name in names]
        for label, (seconds, by_name) in scores_of(reference, reads).items():
            scores = [by_name.get(name, UNMAPPED) for name in names]
            areas = metrics.roc_auc_score(is_human, scores), metrics.average_precision_score(is_human, scores)
            rows.setdefault(label, [f"{seconds:.2f}"]).append("{:.4f} / {:.4f}".format(*areas))
            if rate in PLOTTED:
                top, bottom = axes[:, PLOTTED.index(rate)]
                style = {"label": label, "linestyle": "-" if label.startswith("rankseq") else "--"}
                precision, recall, _ = metrics.precision_recall_curve(is_human, scores)
                top.plot(recall, precision, **style)
                bottom.plot(*metrics.roc_curve(is_human, scores)[:2], **style)
                bottom.locator_params(axis="x", nbins=4)
                top.set(title=f"{rate:.0%} read error", xlabel="recall", ylabel="precision", ylim=(0.4, 1.01))
                bottom.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 0.2), ylim=(0, 1.01))
    table = Table(
        "Human against other mammals: area under ROC / precision-recall",
        ["tool: score", "seconds at 1%", *(f"{rate:.0%} error" for rate in ERROR_RATES)],
    )
    for label, cells in rows.items():
        table.row([label, *cells])
    axes[1, 0].legend(loc="lower right", fontsize=9)
    figure.savefig(WORK / "human_filter.png", dpi=90)
