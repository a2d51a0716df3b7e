"""SNPs and indels that bcftools calls from each aligner's output, against those that were planted."""

from pathlib import Path

import numpy as np

from benchmarks import genomes
from benchmarks.aligners import available, command
from benchmarks.harness import Table, made, shell
from benchmarks.simulate import Changes

LENGTH, DEPTH = 2_000_000, 30
CHANGES = Changes(0.004, indels=0.15, transitions=0.66, mean_indel=3)


def plant(reference: str, path: Path) -> None:
    """Writes the variants as VCF, at least ten bases apart."""
    rng, ((contig, codes),) = np.random.default_rng(4), genomes.load(reference).items()
    lines = [
        "##fileformat=VCFv4.2",
        f"##contig=<ID={contig}>",
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
    ]
    position = 1000
    while (position := position + 10 + rng.geometric(CHANGES.rate)) < len(codes) - 1000:
        ref = alt = codes[position : position + 1]
        length = rng.geometric(1 / CHANGES.mean_indel)
        if rng.random() > CHANGES.indels:
            alt = ref ^ (2 if rng.random() < CHANGES.transitions else int(rng.choice([1, 3])))
        elif rng.random() < 0.5:
            ref = codes[position : position + 1 + length]
        else:
            alt = np.append(ref, rng.integers(4, size=length))
        if ref.max() < 4:
            alleles = "\t".join(genomes.letters(allele).decode() for allele in (ref, alt))
            lines.append(f"{contig}\t{position + 1}\t.\t{alleles}\t.\t.\t.")
        position += len(ref)
    path.write_text("\n".join(lines) + "\n")


def normalised(reference: str, vcf_command: str) -> set[tuple[str, ...]]:
    text = shell(f"{vcf_command} | bcftools norm -m - -f {reference} | bcftools query -f '%POS %REF %ALT\\n'")
    return {tuple(line.upper().split()) for line in text.splitlines()}


def main() -> None:
    arm = genomes.chr2r()
    reference = made(
        "region.fa",
        lambda path: genomes.write_fasta(path, [("region", genomes.load(arm)["chr2R"][2_000_000:][:LENGTH])]),
    )
    truth = normalised(reference, f"cat {made('planted.vcf', lambda path: plant(reference, path))}")
    made(
        "sample_1.fq",
        f"bcftools view -Oz -o planted.vcf.gz planted.vcf && bcftools index -f planted.vcf.gz && "
        f"bcftools consensus -f {reference} planted.vcf.gz > sample.fa && "
        f"wgsim -S 1 -N {LENGTH * DEPTH // 300} -1 150 -2 150 -e .005 -r 0 sample.fa sample_1.fq sample_2.fq",
    )
    table = Table(f"Variants in {LENGTH // 10**6} Mb of chr2R at depth {DEPTH}", ["tool", "SNP F1, %", "indel F1, %"])
    for tool in available("bwa mem", "minimap2"):
        options = "--format bam" if tool == "rankseq" else ""
        shell(f"{command(tool, reference, 'sample_1.fq sample_2.fq', options)} | samtools sort -l 1 -o sample.bam")
        calls = f"bcftools mpileup -Ou -f {reference} sample.bam | bcftools call -mv --ploidy 1"
        called = normalised(reference, f"{calls} | bcftools view -i 'QUAL>=20'")
        scores = []
        for snps in (True, False):
            ours, true = (
                {site for site in sites if (len(site[1]) == len(site[2])) == snps} for sites in (called, truth)
            )
            scores.append(f"{200 * len(ours & true) / (len(ours) + len(true)):.2f}")
        table.row([tool, *scores])
