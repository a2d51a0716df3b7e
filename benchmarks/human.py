"""Where the survey's reads are placed: on human DNA with its old repeats, and on tandem repeats."""

from benchmarks.aligners import available, command, compare
from benchmarks.simulate import wgsim
from benchmarks.survey import inputs
from benchmarks.survey.reads import REFERENCE


def main() -> None:
    for label, reference, count in [
        ("20 Mb of chromosome X", inputs.human(REFERENCE), 500_000),
        ("tandem repeats", inputs.tandem(), 50_000),
    ]:
        for kind, reads in [("reads", wgsim(reference, count)[0]), ("pairs", " ".join(wgsim(reference, count // 2)))]:
            commands = {tool: command(tool, reference, reads) for tool in available("SNAP", "minimap2")}
            compare(f"{count // (1 + (kind == 'pairs')):,} {kind} on {label}", commands)
