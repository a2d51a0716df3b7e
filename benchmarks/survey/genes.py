"""From codons to the index of segments."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.gene_finding import SNAP_MODELS
from benchmarks.harness import RANKSEQ, made
from benchmarks.plant_dna import REGIONS, copies
from benchmarks.survey import inputs
from benchmarks.survey.job import Job, at_sizes
from rankseq import segment

LENGTHS = (60_000, 20_000_000, 200_000_000)
PROSITE = REGIONS / "proteins/prosite_1995.tsv"


def six_frames(length: int) -> Job:
    dna = inputs.human(length)
    return Job(
        inputs.bases(length),
        f"codons {dna} --frame all --translate",
        lambda: segment.write_codons(dna, "out.faa", (1, 2, 3, -1, -2, -3)),
        {"transeq": f"transeq {dna} stdout -frame 6"},
    )


def orfs(label: str, dna: str) -> Job:
    peers = {"getorf": f"getorf {dna} stdout -find 1 -minsize 297"}
    return Job(label, f"orfs {dna} --format faa", lambda: segment.find_orfs(dna, output="out.faa"), peers)


def genes(label: str, dna: str) -> Job:
    peers = {"SNAP": f"snap-hmm -gff -quiet {SNAP_MODELS}/O.sativa.hmm {dna}"}
    return Job(label, f"genes {dna} --model rice", lambda: segment.find_genes(dna, "rice", output="out.gff3"), peers)


def awkward() -> Iterator[Job]:
    for job in (orfs, genes):
        yield job(f"{job.__name__}, tandem repeats", inputs.tandem())
        yield job(f"{job.__name__}, 100,000 contigs", inputs.fragmented())


def rice(count: int) -> tuple[str, str, str]:
    """Its size, its DNA and its annotation."""
    return f"{2 * count} Mb", copies(count, "fa", "osa_test"), copies(count, "gff3", "osa_test")


def annotated(count: int) -> Job:
    label, dna, annotation = rice(count)
    return Job(
        label,
        f"genes {dna} --annotation {annotation} --format faa",
        lambda: segment.read_genes(dna, annotation, output="out.faa"),
        {"gffread": f"gffread -g {dna} -y - {annotation}"},
    )


def for_fuzzpro(path: Path) -> None:
    # It has no syntax for an end within brackets.
    path.write_text(
        "".join(f">{name}\n{pattern.replace('[G>]', 'G')}\n" for name, pattern in segment.read_patterns(PROSITE))
    )


def tag(count: int) -> Job:
    proteins, patterns = inputs.proteins(count), made("prosite.fuzzpro", for_fuzzpro)
    return Job(
        f"{count:,} proteins",
        f"tag {proteins} --patterns {PROSITE}",
        lambda: segment.tag(proteins, PROSITE).write("out.tsv"),
        {"fuzzpro": f"fuzzpro {proteins} -pattern @{patterns} -rformat excel -outfile stdout"},
    )


def segmenting(count: int) -> Job:
    label, dna, _ = rice(count)
    return Job(label, f"segment {dna} -o segments", lambda: segment.segment(dna, "segments"))


def find(count: int) -> Job:
    label, dna, _ = rice(count)
    folder = made(f"segments{count}", f"{RANKSEQ} segment {dna} -o segments{count}")
    return Job(
        f"a motif in the promoters of {label}",
        f"find {folder} --kind promoter --regex TTGACY",
        lambda: segment.Segments.open(folder).find("promoter", regex="TTGACY").write("out.tsv"),
    )


JOBS = {
    "codons, six frames": at_sizes(six_frames, *LENGTHS),
    "orfs": at_sizes(lambda length: orfs(inputs.bases(length), inputs.human(length)), *LENGTHS),
    "genes": at_sizes(lambda length: genes(inputs.bases(length), inputs.human(length)), 60_000, 6_000_000, 60_000_000),
    "genes, awkward": awkward,
    "genes, annotated": at_sizes(annotated, 1, 15, 150),
    "tag": at_sizes(tag, 20, 2000, 20_000),
    "segment": at_sizes(segmenting, 1, 15, 150),
    "find": at_sizes(find, 1, 15, 150),
}
