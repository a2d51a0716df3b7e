"""Ontologies, actuators, effects, and the table of a cohort. The trials and the labels are simulated."""

import random
import shlex
from pathlib import Path

import numpy as np
import pandas

from benchmarks.harness import RANKSEQ, WORK, made, python
from benchmarks.simulate import wgsim
from benchmarks.survey import inputs
from benchmarks.survey.job import Job, at_sizes
from rankseq import breeding, report
from rankseq.io import read_phenotypes, read_strings
from tests.synthetic import planted_trial

MIXTURES = """
import sys, pandas
from sklearn.mixture import GaussianMixture
rows = pandas.read_csv(sys.argv[1], index_col=0)
points = rows - rows.groupby(level=0).transform("mean")
fits = [GaussianMixture(count, covariance_type="tied", n_init=5, random_state=0).fit(points) for count in range(1, 17)]
print(*min(fits, key=lambda fit: fit.bic(points)).predict(points))
"""
RRBLUP = """library(rrBLUP); files <- commandArgs(TRUE); y <- read.delim(files[2])$yield
markers <- as.matrix(data.table::fread(files[1]), rownames = 1) - 1
cat(mixed.solve(y, K = A.mat(markers))$u)"""


def ontology(count: int) -> Job:
    rng, features = random.Random(30), [["f0"]]
    features += ([f"f{at}", *features[rng.randrange(at)]] for at in range(1, count))
    given = {f"effect {at}": own for at, own in enumerate(features)}
    rows = "".join(f"{label}\t{';'.join(own)}\n" for label, own in given.items())
    table = made(f"effects{count}.tsv", lambda path: path.write_text(f"label\tfeatures\n{rows}"))
    return Job(f"{count:,} labels", f"ontology {table}", lambda: breeding.build_ontology(given).write("out.obo"))


def actuators(lines: int) -> Job:
    table = made(f"plots{lines}.csv", lambda path: planted_trial(31, lines)[0].round(3).to_csv(path, index=False))
    peers = {"scikit-learn": python(MIXTURES, table)}
    return Job(f"{6 * lines:,} plots", f"actuators {table}", lambda: breeding.find_actuators(table), peers)


def panel(lines: int, markers: int, seed: int = 32) -> tuple[str, str]:
    def write(path: Path) -> None:
        rng, names = np.random.default_rng(seed), pandas.Index([f"L{seed}_{at}" for at in range(lines)], name="id")
        dosages = rng.integers(3, size=(lines, markers), dtype=np.int8)
        pandas.DataFrame(dosages, names).add_prefix("m").to_csv(path, sep="\t")
        values = dosages @ rng.normal(size=markers) + rng.normal(0, markers**0.5 / 2, lines)
        pandas.Series(values.round(2), names, name="yield").to_csv(f"{path}.yield.tsv", sep="\t")

    name = made(f"panel{lines}x{markers}_{seed}.tsv", write)
    return name, f"{name}.yield.tsv"


def train(size: tuple[int, int]) -> Job:
    markers, values = panel(*size)
    return Job(
        "{:,} lines, {:,} markers".format(*size),
        f"effects train {markers} {values} -o out.rsm",
        lambda: breeding.TraitPredictor().fit(markers, read_phenotypes(values)["yield"]).save("out.rsm"),
        {"rrBLUP": shlex.join(["Rscript", "-e", RRBLUP, markers, values])},
    )


def predict(size: tuple[int, int]) -> Job:
    (markers, values), (new, _) = panel(*size), panel(*size, seed=33)
    model = made(f"{markers}.rsm", f"{RANKSEQ} effects train {markers} {values} -o {markers}.rsm")
    label = "{:,} lines, {:,} markers".format(*size)
    return Job(label, f"effects predict {model} {new}", lambda: breeding.TraitPredictor.load(model).rank(new))


def evaluate(count: int) -> Job:
    proteins, rng = inputs.proteins(count), random.Random(34)
    labels = {name: [f"trait {rng.randrange(20)}" for _ in range(2)] for name in read_strings(WORK / proteins).names()}
    rows = "".join(f"{name}\t{';'.join(own)}\n" for name, own in labels.items())
    table = made(f"labels{count}.tsv", lambda path: path.write_text(f"id\tlabels\n{rows}"))
    blast = f"makeblastdb -in {proteins} -dbtype prot && blastp -query {proteins} -db {proteins} -evalue 1e-3 -outfmt 6"
    return Job(
        f"{count:,} proteins",
        f"effects evaluate {proteins} {table}",
        lambda: breeding.evaluate_effects(proteins, labels),
        {"BLAST's search alone": blast},
    )


def cohort(count: int) -> Job:
    reference = inputs.human(60_000)
    given = f"{reference} {wgsim(reference, 1000)[0]}"
    one = (
        f"mkdir -p sample && {RANKSEQ} score {given} -o sample/scores.tsv && {RANKSEQ} align {given} --stats "
        "sample/align.json"
    )
    folder = made(
        f"cohort{count}", f"{one} && mkdir -p cohort{count} && seq {count} | xargs -I N cp -r sample cohort{count}/N"
    )
    return Job(
        f"{count:,} samples", f"cohort {folder}/*", lambda: report.read_cohort(Path(folder).iterdir()).write("out.tsv")
    )


PANELS = (50, 500), (400, 10_000), (4000, 10_000)
JOBS = {
    "ontology": at_sizes(ontology, 50, 2000, 20_000),
    "actuators": at_sizes(actuators, 30, 500, 5000),
    "effects train": at_sizes(train, *PANELS),
    "effects predict": at_sizes(predict, *PANELS),
    "effects evaluate": at_sizes(evaluate, 50, 400, 4000),
    "cohort": at_sizes(cohort, 3, 100, 1000),
}
