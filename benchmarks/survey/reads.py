"""Indexing, aligning and scoring."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import genomes
from benchmarks.aligners import command
from benchmarks.harness import WORK, have, made
from benchmarks.simulate import Changes, sample_reads, wgsim, write_fastq
from benchmarks.survey import inputs
from benchmarks.survey.job import Job, at_sizes

REFERENCE = 20_000_000


def index(length: int) -> Job:
    dna = inputs.human(length)
    peers = {"minimap2": f"minimap2 -t 1 -x sr -d out.mmi {dna}"}
    return Job(inputs.bases(length), f"index {dna} -o out.rsi", lambda: rankseq.Index(dna).save("out.rsi"), peers)


def aligning(label: str, reference: str, *reads: str, preset: str = "") -> Job:
    files = " ".join(reads)
    peers = {"minimap2": command("minimap2", reference, files, preset)}
    if not preset and have("snap-aligner"):
        peers["SNAP"] = command("SNAP", reference, files)

    def call() -> object:
        return rankseq.Aligner(reference).align_file(*reads, output="out.sam")

    return Job(label, f"align {reference} {files}", call, peers)


def single(size: tuple[int, int]) -> Job:
    count, reference = size[0], inputs.human(size[1])
    return aligning(f"{count:,} reads on {inputs.bases(size[1])}", reference, wgsim(reference, count)[0])


def paired(count: int) -> Job:
    return aligning(f"{count:,} pairs on 20 Mb", inputs.human(REFERENCE), *wgsim(inputs.human(REFERENCE), count))


def long_reads(reference: str, count: int) -> str:
    def write(path: Path) -> None:
        drawn = sample_reads(np.random.default_rng(25), genomes.load(reference), [10_000] * count, Changes(0.05, 0.55))
        write_fastq(path, (read[:2] for read in drawn))

    return made(f"{reference}.{count}_long.fq", write)


def long(count: int) -> Job:
    reference = inputs.human(REFERENCE)
    return aligning(f"{count:,} reads of 10 kb on 20 Mb", reference, long_reads(reference, count), preset="-x map-ont")


def awkward() -> Iterator[Job]:
    reference, tandem = inputs.human(REFERENCE), inputs.tandem()
    reads = wgsim(reference, 200_000)[0]

    def with_tails(path: Path) -> None:
        rng = np.random.default_rng(26)
        drawn = sample_reads(rng, genomes.load(reference), [150] * 200_000, Changes(0.01))
        write_fastq(
            path, ((name, codes * (np.arange(len(codes)) < rng.integers(-30, 120))) for name, codes, _ in drawn)
        )

    yield aligning("200,000 reads that end in poly-A", reference, made("poly_a.fq", with_tails))
    yield aligning("200,000 reads on tandem repeats", tandem, wgsim(tandem, 200_000)[0])
    yield aligning("100,000 pairs on tandem repeats", tandem, *wgsim(tandem, 100_000))
    yield aligning("500 reads of 10 kb on tandem repeats", tandem, long_reads(tandem, 500), preset="-x map-ont")
    yield aligning("200,000 reads on 100,000 contigs", inputs.fragmented(), wgsim(inputs.human(60_000_000), 200_000)[0])
    yield aligning("200,000 gzipped reads", reference, made(f"{reads}.gz", f"gzip -k {reads}"))
    yield Job(
        "200,000 reads, to BAM",
        f"align {reference} {reads} -o out.bam",
        lambda: rankseq.Aligner(reference).align_file(reads, output="out.bam"),
        {"minimap2, samtools -1": f"{command('minimap2', reference, reads)} | samtools view -1"},
    )


def one_call_a_read() -> Iterator[Job]:
    import mappy

    reference = str(WORK / inputs.human(REFERENCE))
    reads = (WORK / wgsim(inputs.human(REFERENCE), 200_000)[0]).read_text().splitlines()[1:200_000:4]
    ours, theirs = rankseq.Aligner(reference), mappy.Aligner(reference, preset="sr")
    peers = {"mappy": lambda: [next(theirs.map(read), None) for read in reads]}
    yield Job("50,000 reads", None, lambda: [ours.align(read) for read in reads], peers)


def score(count: int) -> Job:
    folder = inputs.strains()
    source = made("n315.fa", f"sed '1s/.*/>N315/' {folder}/N315.fasta > n315.fa")
    reads = wgsim(source, count)[0]
    peers = {"mash": f"mash sketch -o strains {folder}/* && mash screen strains.msh {reads}"}
    label = f"{count:,} reads, {len(os.listdir(WORK / folder))} bacteria"
    return Job(label, f"score {folder} {reads}", lambda: rankseq.score_genomes(folder, reads), peers)


JOBS = {
    "index": at_sizes(index, 60_000, 6_000_000, 60_000_000),
    "align": at_sizes(single, (1000, 60_000), (200_000, REFERENCE), (2_000_000, REFERENCE)),
    "align, pairs": at_sizes(paired, 100_000, 1_000_000),
    "align, long": at_sizes(long, 2000, 20_000),
    "align, awkward": awkward,
    "align, one call a read": one_call_a_read,
    "score": at_sizes(score, 1000, 100_000, 1_000_000),
}
