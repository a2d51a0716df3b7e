"""Distances, trees and placement."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import genomes
from benchmarks.harness import WORK, made
from benchmarks.joining import noisy_distances
from benchmarks.simulate import Changes, mutate, sample_reads
from benchmarks.survey import inputs
from benchmarks.survey.job import Job, at_sizes
from rankseq.phylo import build_tree, distance_matrix, place

MASH = "mash triangle -p 1 -s 5000"


def distances(label: str, genomes: str) -> Job:
    peer = f"{MASH} {genomes}/*" if (WORK / genomes).is_dir() else f"{MASH} -i {genomes}"
    return Job(label, f"dist {genomes}", lambda: distance_matrix(genomes).write("out.tsv"), {"mash": peer})


def dist() -> Iterator[Job]:
    yield distances("10 genomes of 16 kb", inputs.relatives(10, 16_000, 0.01))
    yield distances("16 real bacteria", inputs.strains())
    for count in (20, 200):
        yield distances(f"{count} genomes of 1.6 Mb", inputs.relatives(count, 1_600_000, 0.005))


def awkward_dist() -> Iterator[Job]:
    yield distances("100 strains, 0.02% apart", inputs.relatives(100, 1_600_000, 2e-5))
    files = f"{inputs.fragmented()} {inputs.human(60_000_000)}"
    yield distances(
        "60 Mb, whole and in 100,000 contigs", made("assemblies", f"mkdir -p assemblies; cp {files} assemblies")
    )

    def copies(path: Path) -> None:
        rng, (codes,) = np.random.default_rng(27), genomes.load(inputs.tandem()).values()
        genomes.write_fasta(path, ((f"t{at}", mutate(rng, codes, Changes(0.01))[0]) for at in range(20)))

    yield distances("20 genomes of tandem repeats", made("tandems.fa", copies))


def tree(count: int) -> Job:
    fasta = inputs.relatives(count, 16_000, 0.01)
    peers = {"mash, QuickTree": f"{MASH} -i {fasta} > out.phy && quicktree -in m out.phy"}
    return Job(f"{count:,} genomes of 16 kb", f"tree {fasta}", lambda: build_tree(fasta), peers, ["mash", "quicktree"])


def ladder_distances(taxa: int) -> np.ndarray:
    steps = np.arange(taxa) / taxa
    return abs(steps - steps[:, None]) + 0.02 * (1 - np.eye(taxa))


def of_matrix(size: tuple[int, str]) -> Job:
    taxa, shape = size

    def write(path: Path) -> None:
        values = ladder_distances(taxa) if shape == "ladder" else noisy_distances(taxa)
        with path.open("w") as file:
            print(taxa, file=file)
            for number, row in enumerate(values.tolist()):
                print(f"t{number:<9}", " ".join(f"{value:.6f}" for value in row), file=file)

    matrix = made(f"{shape}{taxa}.phy", write)
    peers = {"QuickTree": f"quicktree -in m {matrix}"}
    return Job(f"{taxa:,} taxa, {shape}", f"tree {matrix}", lambda: build_tree(matrix), peers)


def ribosomal_backbone() -> tuple[str, str]:
    """500 aligned genes, without their empty columns, and our tree of them."""

    def write(path: Path) -> None:
        names = {name for name, _, _ in inputs.ribosomal()[:500]}
        records = [
            each
            for each in rankseq.io.read_records(f"{inputs.RIBOSOMAL}.NAST_ALIGNED.fasta", "aligned")
            if each.id in names
        ]
        rows = np.array([np.frombuffer(bytes(each.seq), np.uint8) for each in records])
        rows = rows[:, (rows != ord("-")).any(axis=0)]
        path.write_bytes(b"".join(b">t%d\n%s\n" % (at, row.tobytes()) for at, row in enumerate(rows)))
        build_tree(path, bootstrap=0).write(WORK / "gold.nwk")

    return "gold.nwk", made("gold.aln.fa", write)


def reads_of(name: str, sources: dict[str, genomes.Codes], count: int) -> str:
    def write(path: Path) -> None:
        drawn = sample_reads(np.random.default_rng(28), sources, [150] * count, Changes(0.01))
        genomes.write_fasta(path, ((f"r{at}", codes) for at, (_, codes, _) in enumerate(drawn)))

    return made(f"{name}{count}.fa", write)


def placing(count: int) -> Job:
    tree, references = ribosomal_backbone()
    others = made(
        "gold_rest.fa",
        lambda path: path.write_text("".join(f">{name}\n{gene}\n" for name, _, gene in inputs.ribosomal()[500:])),
    )
    reads = reads_of("gold_reads", genomes.load(others), count)
    peer = (
        f"hmmbuild --cpu 0 --dna --symfrac 0 gold.hmm {references}"
        f" && hmmalign --outformat A2M gold.hmm {reads} | sed '/^>/!s/[a-z.]//g' > reads.aln.fa"
        f" && run_apples.py -T 1 -s {references} -t {tree} -q reads.aln.fa -o apples.jplace"
    )
    return Job(
        f"{count:,} reads on 500 16S genes",
        f"place {tree} {references} {reads}",
        lambda: place(tree, references, reads, output="out.jplace"),
        {"hmmalign, APPLES": peer},
        ["hmmalign", "run_apples.py"],
    )


def on_a_ladder(tips: int) -> Job:
    def write(path: Path) -> None:
        rng = np.random.default_rng(29)
        lineages = [rng.integers(4, size=300, dtype=np.uint8)]
        for _ in range(tips - 1):
            lineages.append(mutate(rng, lineages[-1], Changes(0.005, indels=0))[0])
        genomes.write_fasta(path, ((f"t{at}", codes) for at, codes in enumerate(lineages)))
        rungs = "".join(f",t{at}:0.001):0.005" for at in range(1, tips))
        path.with_suffix(".nwk").write_text("(" * (tips - 1) + f"t0:0.001{rungs};")

    references, tree = made(f"ladder{tips}.fa", write), f"ladder{tips}.nwk"
    reads = reads_of(f"ladder{tips}_reads", genomes.load(references), 1000)
    label = f"1,000 reads on a ladder of {tips:,}"
    return Job(label, f"place {tree} {references} {reads}", None)


JOBS = {
    "dist": dist,
    "dist, awkward": awkward_dist,
    "tree": at_sizes(tree, 10, 100, 1000),
    "tree of a matrix": at_sizes(of_matrix, (40, "random"), (400, "random"), (4000, "random"), (4000, "ladder")),
    "place": at_sizes(placing, 100, 10_000, 100_000),
    "place, awkward": at_sizes(on_a_ladder, 10_000, 100_000),
}
