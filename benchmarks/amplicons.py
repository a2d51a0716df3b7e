"""Names and samples in placement: 16S genes that are left out of the gold set, beside SINTAX and scikit-bio."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, RANKSEQ, WORK, Table, have, made, shell
from rankseq.io import read_records
from rankseq.phylo import Backbone, build_tree, place_samples

#: From Debian's microbiomeutil-data.
GOLD = Path("/usr/share/microbiomeutil-data/RESOURCES/rRNA16S.gold")
RANKS = ["domain", "phylum", "class", "order", "family", "genus", "species"]
LEFT_OUT = 500
#: What lies between the primers 515F and 806R.
V4 = re.compile("GTG[CT]CAGC[AC]GCCGCGGTAA(.{240,270})ATTAGA[AT]ACCC")


@dataclass(frozen=True)
class Gene:
    bases: str
    aligned: str
    #: The species is empty where the gene has none, as for `Vibrio sp.`.
    lineage: list[str]


def read_gold() -> dict[str, Gene]:
    def records(suffix: str) -> list[list[str]]:
        text = Path(f"{GOLD}{suffix}").read_text("latin-1")
        return [record.splitlines() for record in text.removeprefix(">").split("\n>")]

    aligned = {lines[0].split()[0]: "".join(lines[1:]) for lines in records(".NAST_ALIGNED.fasta")}
    genes = {}
    for header, *lines in records(".fasta"):
        name, *binomial = header.split()[:3]
        species = " ".join(binomial).rstrip(";,")
        species = species if re.fullmatch("[A-Z][a-z]+ [a-z]{3,}", species) else ""
        lineage = [*header.split("\t")[-1].split("; "), species]
        genes[name] = Gene("".join(lines).upper(), aligned[name].upper().replace(".", "-"), lineage)
    return genes


def write_references(stem: Path, genes: dict[str, Gene]) -> None:
    """The alignment without its empty columns, its tree by neighbour joining, the taxonomy, and SINTAX's file."""
    rows = np.array([np.frombuffer(gene.aligned.encode(), np.uint8) for gene in genes.values()])
    rows = rows[:, (rows != ord("-")).any(axis=0)]
    stem.write_text("".join(f">{name}\n{row.tobytes().decode()}\n" for name, row in zip(genes, rows, strict=True)))
    rows = rows[:, (rows != ord("-")).mean(axis=0) > 0.5]
    bases = [(rows == base).astype(np.float32) for base in b"ACGT"]
    known = sum(bases[1:], bases[0])
    differences = 1 - sum(base @ base.T for base in bases) / (known @ known.T)
    build_tree(-0.75 * np.log1p(-differences.clip(0, 0.7) / 0.75), genes, method="nj").write(f"{stem}.nwk")
    pd.DataFrame([gene.lineage for gene in genes.values()], list(genes), RANKS).to_csv(
        f"{stem}.tsv", sep="\t", index_label="id"
    )

    def tax(gene: Gene) -> str:
        return ",".join(
            f"{rank[0]}:{taxon.replace(' ', '_')}" for rank, taxon in zip(RANKS, gene.lineage, strict=True) if taxon
        )

    Path(f"{stem}.sintax").write_text(
        "".join(f">{name};tax={tax(gene)}\n{gene.bases}\n" for name, gene in genes.items())
    )


def our_names(references: str, queries: str, genes: dict[str, Gene]) -> dict[str, dict[str, str]]:
    shell(f"{RANKSEQ} place {references}.nwk {references} {queries} --taxonomy {references}.tsv -o named.tsv")
    genus_of = {gene.lineage[6]: gene.lineage[5] for gene in genes.values()}
    table = pd.read_csv(WORK / "named.tsv", sep="\t", dtype=str, keep_default_na=False)
    return {
        query: {"genus": genus_of[taxon], "species": taxon} if rank == "species" else {rank: taxon}
        for query, rank, taxon in zip(table["query"], table["rank"], table["taxon"], strict=True)
    }


def sintax_names(references: str, queries: str) -> dict[str, dict[str, str]]:
    text = shell(
        f"vsearch --sintax {queries} --db {references}.sintax --sintax_cutoff 0.8 --randseed 1 --threads 1 --quiet "
        "--tabbedout /dev/stdout"
    )
    rank_of = {rank[0]: rank for rank in RANKS}
    rows = (line.split("\t") for line in text.splitlines())
    return {row[0]: {rank_of[item[0]]: item[2:] for item in row[-1].split(",") if item} for row in rows}


def names(seed: int = 1) -> None:
    genes = read_gold()
    with_v4 = {name: found[1] for name, gene in genes.items() if (found := V4.search(gene.bases))}
    left_out = np.random.default_rng(seed).choice(list(with_v4), LEFT_OUT, replace=False).tolist()
    kept = {name: gene for name, gene in genes.items() if name not in left_out}
    references = made(f"gold{seed}", lambda path: write_references(path, kept))
    regions = {"V4": with_v4, "whole": {name: genes[name].bases for name in left_out}}
    queries = f"{references}.queries.fa"
    (WORK / queries).write_text(
        "".join(f">{region}|{name}\n{bases[name]}\n" for region, bases in regions.items() for name in left_out)
    )
    tools = {"rankseq": our_names(references, queries, kept)}
    if have("vsearch"):
        tools["vsearch --sintax"] = sintax_names(references, queries)
    columns = ["region", "tool", "genera right", "wrong", "species right", "wrong"]
    table = Table(f"{LEFT_OUT} genes left out of the 16S gold set", columns)
    for region in regions:
        for tool, named in tools.items():
            cells = []
            for rank in ("genus", "species"):
                pairs = (
                    (named.get(f"{region}|{name}", {}).get(rank), genes[name].lineage[RANKS.index(rank)])
                    for name in left_out
                )
                verdicts = [given.replace("_", " ") == true for given, true in pairs if given and true]
                cells += [sum(verdicts), len(verdicts) - sum(verdicts)]
            table.row([region, tool, *cells])


def unifrac() -> None:
    import skbio

    pruning = DATA / "placement/rbcl/p1"
    tips = {str(record.id): record.seq for record in read_records(pruning / "refs.aln.fa.gz")}
    rng = np.random.default_rng(2)
    counts = rng.poisson(20 * rng.gamma(0.1, size=(12, len(tips))))
    folder = WORK / "tip_samples"
    folder.mkdir(exist_ok=True)
    for number, own in enumerate(counts):
        records = (f">{name};size={count}\n{tips[name]}\n" for name, count in zip(tips, own, strict=True) if count)
        (folder / f"s{number:02}.fa").write_text("".join(records))
    table = Table(
        "12 samples of the tips of rbcl, against scikit-bio's weighted UniFrac", ["method", "largest difference, %"]
    )
    for method, nearest in [("likelihood", False), ("--nearest", True)]:
        backbone = Backbone(pruning / "tree.nwk", pruning / "refs.aln.fa.gz", nearest=nearest)
        ours = place_samples(backbone, samples=folder).distances.values
        # scikit-bio wants a root with two children, and its place does not matter.
        tree = skbio.TreeNode.read(io.StringIO(backbone.tree.newick), convert_underscores=False).root_at_midpoint()
        theirs = skbio.diversity.beta_diversity(
            "weighted_unifrac", counts, taxa=list(tips), tree=tree, validate=False
        ).data
        table.row([method, f"{100 * np.abs(ours[theirs > 0] / theirs[theirs > 0] - 1).max():.3f}"])


def main() -> None:
    names()
    unifrac()
