"""Open reading frames and pattern matches, as their definitions read."""

import re

from Bio.Seq import Seq


def orfs(dna, min_length, starts=("ATG",), nested=False, partial=False, table=1):
    """Each as its 0-based start, its end and its strand."""
    found = set()
    for strand, bases in (("+", dna), ("-", str(Seq(dna).reverse_complement()))):
        for run in re.finditer("[^N]+", bases):
            for first in range(run.start(), run.start() + 3):
                begun = [first] if partial else []
                for at in range(first, run.end() - 2, 3):
                    if bases[at : at + 3] in starts and (nested or not begun):
                        begun.append(at)
                    is_stop = Seq(bases[at : at + 3]).translate(table) == "*"
                    if is_stop or (partial and at + 6 > run.end()):
                        spans = [(start, at + 3) for start in begun if at + 3 - start >= min_length]
                        found |= {(s, e, "+") if strand == "+" else (len(dna) - e, len(dna) - s, "-") for s, e in spans}
                        begun = []
    return found


def matches(regex, protein):
    """The greedy match from each start, unless it lies inside another."""
    spans = [found.span() for at in range(len(protein)) if (found := re.compile(regex).match(protein, at))]
    return [span for span in spans if not any(other[0] < span[0] and other[1] >= span[1] for other in spans)]
