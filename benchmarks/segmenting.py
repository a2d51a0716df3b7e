"""`segment` on 300 Mb, beside the first release, whose output it must repeat."""

import filecmp
import os
import shlex
import sys

from benchmarks.harness import COST_COLUMNS, ROOT, WORK, Table, cost_cells, measure
from benchmarks.plant_dna import copies
from rankseq.segment import Segments
from scripts.compare_commits import built_tree

#: A commit, or the folder of a source tree that is built already.
BASELINE = os.environ.get("RANKSEQ_BENCH_BASELINE", "5ac546d")
SAME_BYTES = ["genes.gff3", "proteins.faa", "tags.tsv", "codon_usage.tsv", "orfs.gff3", "dna.rsx"]


def is_same(ours: str, theirs: str) -> bool:
    """The files byte for byte, and the index row for row."""
    same, _, _ = filecmp.cmpfiles(WORK / ours, WORK / theirs, SAME_BYTES, shallow=False)
    first, second = (Segments.open(WORK / folder).to_frame() for folder in (ours, theirs))
    return same == SAME_BYTES and first.equals(second)


def main() -> None:
    dna = copies(150, "fa", "osa_test")
    costs = {}
    for folder, tree in (("segments_now", ROOT), ("segments_before", built_tree(BASELINE))):
        python = f"PYTHONPATH={shlex.quote(str(tree / 'python'))} {shlex.quote(sys.executable)}"
        costs[folder] = measure(f"{python} -m rankseq segment {dna} -o {folder}", runs=2, budget=100)
    now, before = costs.values()
    table = Table("Segments of 300 Mb", ["version", *COST_COLUMNS, "same output"])
    table.row(["this one", *cost_cells(now, now), "yes" if is_same(*costs) else "no"])
    table.row(["0.1.0", *cost_cells(before, now), ""])
