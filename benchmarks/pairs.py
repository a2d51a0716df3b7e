"""Pairs on a real chromosome arm."""

from benchmarks import genomes
from benchmarks.aligners import available, command, compare
from benchmarks.simulate import wgsim


def main() -> None:
    reference = genomes.chr2r()
    reads = " ".join(wgsim(reference, 500_000))
    commands = {tool: command(tool, reference, reads) for tool in available("minimap2", "strobealign")}
    compare("500,000 pairs on chr2R of the fruit fly", commands)
