"""Rice proteins to traits, beside a vote of BLAST's hits."""

import numpy
import pandas

from benchmarks.harness import DATA, WORK, Table, have, measure, timed
from rankseq.breeding import EffectClassifier, evaluate_effects
from rankseq.breeding.effects import EffectEvaluation
from tests.trials import rice_proteins


def blast_votes(proteins: list[str], truth: pandas.DataFrame, folds: dict) -> tuple[float, EffectEvaluation]:
    (WORK / "rice.faa").write_text("".join(f">{at}\n{protein}\n" for at, protein in enumerate(proteins)))
    search = (
        "blastp -query rice.faa -db rice.faa -evalue 1e-3 -max_target_seqs 2000 -max_hsps 1 -outfmt '6 qseqid "
        "sseqid bitscore'"
    )
    cost = measure(f"makeblastdb -in rice.faa -dbtype prot >/dev/null && {search}", "hits.tsv", runs=1)
    hits, bits, known = numpy.loadtxt(WORK / "hits.tsv"), numpy.zeros((len(proteins),) * 2), truth.to_numpy()
    bits[hits[:, 0].astype(int), hits[:, 1].astype(int)] = hits[:, 2]
    chances = {kind: numpy.zeros(known.shape) for kind in folds}
    for kind, split in folds.items():
        for held in (split == fold for fold in set(split)):
            votes = bits[held][:, ~held]
            chances[kind][held] = (votes @ known[~held] + 200 * known[~held].mean(axis=0)) / (
                votes.sum(axis=1, keepdims=True) + 200
            )
    return cost.seconds, EffectEvaluation(truth, folds, chances, [])


def main() -> None:
    proteins, truth, folds, ontology = rice_proteins(DATA / "breeding/rice")
    columns = ["predictor", "Fmax, random", "AUROC", "Brier", "Fmax, homology", "AUROC", "Brier", "seconds for 5 folds"]
    table = Table("191 traits of 1,171 rice proteins", columns)

    def add(name: str, result: EffectEvaluation, seconds: str, predictor: str = "rankseq") -> None:
        scores = result.to_frame().query("predictor == @predictor")[["fmax", "auroc", "brier"]].to_numpy().ravel()
        table.row([name, *(f"{score:.{4 if at % 3 == 2 else 3}f}" for at, score in enumerate(scores)), seconds])

    for name, extra in (("default", ()), ("with embedding and word2vec", ("embedding", "word2vec"))):
        classifier = EffectClassifier(ontology, ("neighbours", "kmers", "classes", *extra))
        seconds, result = timed(lambda c=classifier: evaluate_effects(proteins, truth, c, folds=folds), runs=1)
        add(name, result, f"{seconds / 2:.1f}")
        if not extra:
            add("label frequency", result, "", "label frequency")
    if have("blastp"):
        seconds, result = blast_votes(proteins, truth, folds)
        add("BLAST's vote, with a prior", result, f"{seconds:.1f}")
