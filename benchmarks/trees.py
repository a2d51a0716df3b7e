"""Trees: accuracy on real genomes, how often support values are true, and speed beside MAFFT with FastTree."""

import io
import json
import sys
from dataclasses import dataclass

import numpy as np
from Bio import Phylo

from benchmarks import genome_sets, genomes
from benchmarks.harness import COST_COLUMNS, DATA, RANKSEQ, WORK, Table, cost_cells, have, measure, shell
from benchmarks.simulate import Rng
from rankseq.phylo import build_tree
from rankseq.phylo.trees import Method

SETS = DATA / "genomes"
ORGANELLES = {"fish_mito": "reference.nwk", "mammal_mito": "taxonomy.tsv", "grass_plastomes": "taxonomy.tsv"}
METHODS: tuple[Method, ...] = ("ml", "bme")
ROTATIONS = 5
SIMULATED_TREES = 6


def score(scorer: str, newick: str, answer: str) -> dict[str, float]:
    (WORK / "set.nwk").write_text(newick)
    scores: dict[str, float] = json.loads(shell(f"{sys.executable} -B '{SETS / scorer}' set.nwk '{SETS / answer}'"))
    return scores


def score_cell(newicks: list[str], answer: str) -> str:
    """The range of the scores of these trees."""
    scores = [score("score_tree.py", newick, answer) for newick in newicks]
    cells = sorted({f"{one['nrf']:.3f}" if "nrf" in one else f"{one['recovered']}" for one in scores})
    return " to ".join(dict.fromkeys([cells[0], cells[-1]])) + (
        f" of {scores[0]['groups']}" if "groups" in scores[0] else ""
    )


def turned(rng: Rng, records: dict[str, genomes.Codes]) -> dict[str, bytes]:
    rotated = {name: np.roll(codes, rng.integers(len(codes))) for name, codes in records.items()}
    return {
        name: genomes.letters(genomes.reverse_complement(codes) if rng.random() < 0.5 else codes)
        for name, codes in rotated.items()
    }


def real_trees() -> None:
    rng = np.random.default_rng(9)
    table = Table(
        "Trees of real genomes", ["method", "fish, nRF", "mammals, groups", "grasses, groups", "bacteria, groups"]
    )
    deposited = {f"{name}/{answer}": SETS / name / "genomes.fa.gz" for name, answer in ORGANELLES.items()}
    bacteria = score_cell([build_tree(SETS / "bacteria/genomes").newick], "bacteria/taxonomy.tsv")
    for method in METHODS:
        cells = [
            score_cell([build_tree(path, method=method, bootstrap=0).newick], answer)
            for answer, path in deposited.items()
        ]
        table.row([f"{method}, as deposited", *cells, bacteria if method == "bme" else ""])
        cells = [
            score_cell(
                [
                    build_tree(turned(rng, genomes.load(path)), method=method, bootstrap=0).newick
                    for _ in range(ROTATIONS)
                ],
                answer,
            )
            for answer, path in deposited.items()
        ]
        table.row([f"{method}, rotated and reversed {ROTATIONS} times", *cells, ""])
    if have("mash"):
        joining = f"| {RANKSEQ} tree --method nj -"
        cells = [
            score_cell([shell(f"mash triangle -i -k 11 -s 5000 '{path}' {joining}")], answer)
            for answer, path in deposited.items()
        ]
        table.row(["mash -k 11 -s 5000, as deposited", *cells, ""])


def viruses() -> None:
    columns = ["set", "tool", "strong edges found", "edges at 90 and above", "contradicted", *COST_COLUMNS]
    table = Table("Viruses, against the strong edges of a likelihood tree", columns)
    for name in ("dengue", "metapneumovirus"):
        fasta = SETS / name / "genomes.fa.gz"
        commands = {f"rankseq {method}": f"{RANKSEQ} tree -t 1 --method {method} '{fasta}'" for method in METHODS}
        if have("mafft") and have("fasttree"):
            aligning = f"zcat '{fasta}' > set.fa && mafft --quiet --auto --adjustdirection set.fa | sed 's/^>_R_/>/'"
            commands["MAFFT, FastTree"] = f"{aligning} | fasttree -quiet -nt -gtr -gamma"
        ours = None
        for tool, command in commands.items():
            cost = measure(command, "virus.nwk", runs=3)
            ours = ours or cost
            found = score("score_support.py", (WORK / "virus.nwk").read_text(), f"{name}/fasttree.nwk")
            sure = [found["sure"], found["sure_and_wrong"]] if tool.startswith("rankseq") else ["", ""]
            table.row([name, tool, f"{found['found']} of {found['strong']}", *sure, *cost_cells(cost, ours)])


@dataclass(frozen=True)
class Scenario:
    length: int
    #: The mean length of an edge. A third of the inner edges are ten times shorter.
    step: float
    fragments: float = 0
    taxa: int = 24


SCENARIOS = {
    "genes": Scenario(1200, 0.015),
    "close genomes": Scenario(12_000, 0.0004),
    "far genomes": Scenario(8000, 0.04),
    "half of them fragments": Scenario(10_000, 0.01, fragments=0.5),
}


def simulated_set(rng: Rng, scenario: Scenario) -> tuple[dict[str, bytes], set[frozenset[str]]]:
    """Genomes and their true groups. Rates vary by region, by codon position and by lineage, and there are indels."""
    ancestor = genome_sets.only_contig(genomes.mitogenome())[: scenario.length]
    rates = np.repeat(rng.gamma(3, size=scenario.length // 100), 100) * np.resize([1, 0.4, 4], scenario.length)
    rates *= rng.gamma(1, size=scenario.length)
    records: dict[str, bytes] = {}
    groups = set()

    def grow(parent: genome_sets.Lineage, names: list[str], speed: float) -> None:
        speed *= rng.lognormal(0, 0.3)
        length = speed * rng.exponential(scenario.step) / (10 if len(names) > 1 and rng.random() < 1 / 3 else 1)
        child = parent.evolved(rng, length, indels=0.03, genes=0)
        groups.add(frozenset(names))
        if len(names) > 1:
            left = rng.integers(1, len(names))
            grow(child, names[:left], speed)
            grow(child, names[left:], speed)
            return
        bases = child.bases()
        kept = int(len(bases) * rng.uniform(0.05, 0.4)) if rng.random() < scenario.fragments else len(bases)
        start = rng.integers(len(bases) - kept + 1)
        records[names[0]] = genomes.letters(bases[start : start + kept])

    first = genome_sets.Lineage(ancestor & 3, np.ones(scenario.length, np.uint16), rates / rates.sum())
    grow(first, [f"t{number}" for number in rng.permutation(scenario.taxa)], 1)
    return dict(sorted(records.items())), groups


def support() -> None:
    bands = [(90, 101), (70, 90), (50, 70), (0, 50)]
    columns = ["simulation", "method", "true edges", "true at 90 and above", "70 to 89", "50 to 69", "below 50"]
    table = Table(
        f"How often an edge is true, by its support, in {SIMULATED_TREES} simulated trees of each kind", columns
    )
    for label, scenario in SCENARIOS.items():
        rng = np.random.default_rng(15)
        sets = [simulated_set(rng, scenario) for _ in range(SIMULATED_TREES)]
        for method in METHODS:
            edges = []
            for records, groups in sets:
                for clade in Phylo.read(
                    io.StringIO(build_tree(records, method=method).newick), "newick"
                ).get_nonterminals():
                    side = frozenset(tip.name for tip in clade.get_terminals())
                    if clade.confidence is not None:
                        edges.append((clade.confidence, side in groups or frozenset(records) - side in groups))
            by_band = [[is_true for value, is_true in edges if least <= value < most] for least, most in bands]
            cells = [f"{np.mean(band):.0%} of {len(band)}" if band else "" for band in by_band]
            table.row([label, method, f"{np.mean([is_true for _, is_true in edges]):.0%}", *cells])


def speed() -> None:
    table = Table("Trees of many mitogenomes", ["genomes", "tool", *COST_COLUMNS])
    for count in (200, 400, 2000):
        fasta = genome_sets.mitogenomes(count)
        ours = measure(f"{RANKSEQ} tree -t 1 {fasta}", runs=2)
        table.row([f"{count:,}", "rankseq", *cost_cells(ours, ours)])
        if have("mash"):
            table.row(
                [
                    f"{count:,}",
                    "mash -s 5000, distances alone",
                    *cost_cells(measure(f"mash triangle -i -p 1 -s 5000 {fasta}", runs=1), ours),
                ]
            )


def main() -> None:
    real_trees()
    viruses()
    support()
    speed()
