"""How each aligner is run, on one thread and writing SAM, and how its placements are scored."""

from collections.abc import Iterator
from dataclasses import dataclass

import pysam

from benchmarks.harness import COST_COLUMNS, RANKSEQ, WORK, Table, cost_cells, have, made, measure

PROGRAMS = {"SNAP": "snap-aligner", "bwa mem": "bwa", "LAST": "lastal"}
SAM = "out.sam"


def command(tool: str, reference: str, reads: str, options: str = "") -> str:
    """bwa, bowtie2, SNAP and LAST get their index beforehand, untimed. The others build theirs in the run."""
    match tool:
        case "rankseq":
            return f"{RANKSEQ} align -t 1 {options} {reference} {reads}"
        case "minimap2":
            return f"minimap2 -t 1 -a --secondary=no {options or '-x sr'} {reference} {reads}"
        case "strobealign":
            return f"strobealign -t 1 {reference} {reads}"
        case "bwa mem":
            index = made(f"{reference}.bwa", f"bwa index -p {reference}.bwa {reference}")
            return f"bwa mem -t 1 {options} {index} {reads}"
        case "bowtie2":
            index = made(f"{reference}.bt2", f"bowtie2-build {reference} {reference}.bt2")
            files = "-1 {} -2 {} -X 1000".format(*reads.split()) if " " in reads else f"-U {reads}"
            return f"bowtie2 -p 1 {options} -x {index} {files}"
        case "SNAP":
            index = made(f"{reference}.snap", f"snap-aligner index {reference} {reference}.snap -bSpace")
            return f"snap-aligner {'paired' if ' ' in reads else 'single'} {index} {reads} -t 1 -o -sam -"
        case "LAST":
            index = made(f"{reference}.last", f"lastdb {reference}.last {reference}")
            # -Q0 ignores the qualities, which would switch LAST to scores for close reads.
            return f"lastal -Q0 -f TAB {options} {index} {reads}"
    raise ValueError(tool)


def available(*peers: str) -> list[str]:
    return ["rankseq", *(peer for peer in peers if have(PROGRAMS.get(peer, peer)))]


def primaries(sam: str = SAM) -> Iterator[pysam.AlignedSegment]:
    with pysam.AlignmentFile(str(WORK / sam), check_sq=False) as file:
        yield from (record for record in file if not record.flag & 0x900)


def is_right(name: str, contig: str | None, start: int, end: int) -> bool:
    """Whether an alignment, stretched over its clips, has an end within 20 bases of the fragment's."""
    true_contig, first, last, *_ = name.rsplit("_", 5)
    return contig == true_contig and (abs(start + 1 - int(first)) <= 20 or abs(end - int(last)) <= 20)


def record_is_right(record: pysam.AlignedSegment) -> bool:
    if record.is_unmapped:
        return False
    start = record.reference_start - record.query_alignment_start
    end = (record.reference_end or 0) + record.query_length - record.query_alignment_end
    return is_right(str(record.query_name), record.reference_name, start, end)


@dataclass
class Accuracy:
    reads: int = 0
    mapped: int = 0
    right: int = 0
    confident: int = 0
    confident_wrong: int = 0

    def cells(self) -> list[str]:
        shares = (f"{100 * count / self.reads:.2f}" for count in (self.mapped, self.right, self.confident))
        return [*shares, f"{1e4 * self.confident_wrong / max(self.confident, 1):.2f}"]


def accuracy() -> Accuracy:
    counts = Accuracy()
    for record in primaries():
        right, confident = record_is_right(record), not record.is_unmapped and record.mapping_quality >= 30
        counts.reads += 1
        counts.mapped += not record.is_unmapped
        counts.right += right
        counts.confident += confident
        counts.confident_wrong += confident and not right
    return counts


def compare(title: str, commands: dict[str, str]) -> None:
    """Our command comes first."""
    columns = ["% mapped", "% right", "% at MAPQ 30+", "of those, wrong per 10,000"]
    table, costs = Table(title, ["tool", *COST_COLUMNS, *columns]), []
    for tool, line in commands.items():
        costs.append(measure(line, SAM))
        table.row([tool, *cost_cells(costs[-1], costs[0]), *accuracy().cells()])
