"""Reading a large VCF beside bcftools, and training a model on a large PLINK bed."""

from pathlib import Path

import numpy

from benchmarks.harness import COST_COLUMNS, RANKSEQ, Table, cost_cells, have, made, measure, python

VCF_SHAPE = (1_000, 100_000)
BED_SHAPE = (5_000, 500_000)
FORMAT_FIELDS = (
    ("GT", 1, "String"),
    ("AD", "R", "Integer"),
    ("DP", 1, "Integer"),
    ("GQ", 1, "Integer"),
    ("PL", "G", "Integer"),
)


def write_vcf(path: Path) -> None:
    """Calls as GATK writes them, with depths and likelihoods that vary."""
    rng = numpy.random.default_rng(0)
    samples, records = VCF_SHAPE
    calls = []
    for genotype, copies in (("0/0", 0), ("0/1", 1), ("1/1", 2)):
        for depth in rng.poisson(12, 200) + 1:
            alternative = rng.binomial(depth, (0.01, 0.5, 0.99)[copies])
            likelihoods = ",".join(str(abs(other - copies) * rng.integers(20, 300)) for other in range(3))
            calls.append(
                f"{genotype}:{depth - alternative},{alternative}:{depth}:{rng.integers(20, 100)}:{likelihoods}"
            )
    texts = numpy.array([*calls, "./.:0,0:0:.:0,0,0"], object)
    with path.open("w") as file:
        file.write("##fileformat=VCFv4.2\n##contig=<ID=1>\n")
        file.writelines(
            f'##FORMAT=<ID={id},Number={number},Type={kind},Description="">\n' for id, number, kind in FORMAT_FIELDS
        )
        file.write(
            "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *(f"L{at}" for at in range(samples))])
            + "\n"
        )
        for record in range(records):
            chosen = rng.binomial(2, rng.uniform(0.05, 0.6), samples) * 200 + rng.integers(200, size=samples)
            chosen[rng.random(samples) < 0.03] = -1
            file.write(
                f"1\t{100 * record + 1}\t.\tA\tG\t900\tPASS\t.\tGT:AD:DP:GQ:PL\t"
                + "\t".join(texts[chosen].tolist())
                + "\n"
            )


def write_bed(path: Path) -> None:
    """A tenth of the lines have no record, so the model must pick the others out."""
    rng = numpy.random.default_rng(0)
    lines, markers = BED_SHAPE
    path.with_suffix(".fam").write_text("".join(f"0 L{at} 0 0 0 -9\n" for at in range(lines)))
    path.with_suffix(".bim").write_text("".join(f"1 m{at} 0 {100 * at + 1} G A\n" for at in range(markers)))
    records = (f"L{at}\t{rng.normal(7):.2f}\n" for at in rng.permutation(lines)[: lines * 9 // 10])
    path.with_suffix(".tsv").write_text("line\tyield\n" + "".join(records))
    with path.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for _ in range(markers // 10_000):
            file.write(rng.bytes(10_000 * lines // 4))


def time_vcf() -> None:
    vcf = made("calls.vcf", write_vcf)
    table = Table("A VCF of {:,} samples by {:,} records".format(*VCF_SHAPE), ["reader", *COST_COLUMNS])
    ours = measure(python("import sys, rankseq; rankseq.variants.read_genotypes(sys.argv[1], threads=1)", vcf), runs=2)
    table.row(["rankseq", *cost_cells(ours, ours)])
    if have("bcftools"):
        table.row(["bcftools query", *cost_cells(measure(f"bcftools query -f '[%GT]' {vcf}", runs=2), ours)])


def time_bed() -> None:
    bed = made("panel.bed", write_bed)
    table = Table("A PLINK bed of {:,} lines by {:,} markers".format(*BED_SHAPE), ["command", "seconds", "peak MB"])
    cost = measure(f"{RANKSEQ} effects train {bed} panel.tsv -t 1 -o panel.rsm", runs=1)
    table.row(["effects train", f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"])


def main() -> None:
    time_vcf()
    time_bed()
