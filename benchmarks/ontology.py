"""Ontologies of the rice labels against the curated ones, and the time of a large one."""

import random

from benchmarks.harness import DATA, Table, timed
from rankseq.breeding import build_ontology
from tests.trials import rice_labels


def main() -> None:
    table = Table("Ancestor pairs of rice labels", ["labels", "evidence", "edges", "precision", "recall"])
    for column, obo in (("traits", "traits.obo"), ("go_function", "go_function.obo")):
        genes, classes, curated = rice_labels(DATA / "breeding/rice", column, obo)
        for evidence in ("auto", "shared-classes", "genes", "all-classes"):
            ontology = build_ontology(genes=genes, classes=classes, evidence=evidence)
            edges = sum(len(term.parents) for term in ontology.terms)
            agreement = ontology.compare(curated)
            scores = (agreement.precision, agreement.recall)
            table.row(
                [f"{len(genes)} of {column}", evidence, edges, *(f"{score:.3f}" if edges else "" for score in scores)]
            )

    table, rng, features = Table("A planted hierarchy", ["labels", "seconds"]), random.Random(0), [{0}]
    for count in (2000, 20_000, 100_000):
        features += [{at} | features[rng.randrange(min(at, len(features)))] for at in range(len(features), count)]
        seconds, _ = timed(lambda f=features: build_ontology({f"effect {at}": own for at, own in enumerate(f)}), runs=1)
        table.row([f"{count:,}", f"{seconds:.1f}"])
