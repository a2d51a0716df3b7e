"""Genomic prediction on the real trials, beside rrBLUP."""

from pathlib import Path

import numpy
import pandas

from benchmarks.harness import DATA, RANKSEQ, WORK, Table, have, made, measure, shell, timed
from rankseq.breeding import TraitPredictor, evaluate_trait
from rankseq.io import read_genotypes, read_phenotypes
from tests.trials import read_folds

SETS = (("wheat", "yield"), ("maize", "yield"), ("soybean", "oil"))
RRBLUP = """library(rrBLUP); K <- as.matrix(read.table("kernel.txt")); Y <- as.matrix(read.table("values.txt"))
fit <- function() for (j in seq_len(ncol(Y))) mixed.solve(Y[, j], K = K)
cat(min(replicate(3, system.time(fit())[["elapsed"]])))"""


def by_environment(markers: pandas.DataFrame, values: pandas.DataFrame, folds: pandas.Series, kernel: str) -> float:
    scores = []
    for held in (folds[markers.index] == fold for fold in folds.unique()):
        predicted = TraitPredictor(kernel).fit(markers[~held], values[~held]).predict(markers[held])
        scores.append(values[held].corrwith(pandas.DataFrame(predicted, markers.index[held], values.columns)).mean())
    return float(numpy.mean(scores))


def seen_elsewhere(markers: pandas.DataFrame, table: pandas.DataFrame) -> list[float]:
    folds, scores = numpy.random.default_rng(0).permutation(len(table)) % 5, []
    for held in (folds == fold for fold in range(5)):
        joint = TraitPredictor().fit(markers, table["yield"][~held], table.environment[~held])
        for environment, new in table[held].groupby("environment"):
            single = TraitPredictor().fit(markers, table["yield"][~held & (table.environment == environment)])
            guesses = single.predict(markers.loc[new.index]), joint.predict(markers.loc[new.index], environment)
            scores.append(numpy.corrcoef(new["yield"], guesses)[0, 1:])
    return numpy.mean(scores, axis=0).tolist()


def write_large_panel(path: Path) -> None:
    rng, row = numpy.random.default_rng(0), numpy.full(100_000, ord("\t"), numpy.uint8)
    effects, values = rng.normal(size=50_000), ["id\tyield\n"]
    with path.open("wb") as file:
        file.write("\t".join(["id", *(f"m{at}" for at in range(50_000))]).encode() + b"\n")
        for line in range(5000):
            row[1::2] = (dosages := rng.integers(3, size=50_000)) + ord("0")
            file.write(b"L%d%s\n" % (line, row.tobytes()))
            values.append(f"L{line}\t{dosages @ effects + rng.normal(0, 100):.1f}\n")
    path.with_name("panel_yield.tsv").write_text("".join(values))


def main() -> None:
    accuracy, times = (
        Table("r for new lines", ["trial", "gblup", "rkhs", "default", "default, all environments in one model"]),
        [],
    )
    for crop, trait in SETS:
        folder = DATA / "breeding" / crop
        markers, table, folds = (
            read_genotypes(folder / "markers.tsv.gz"),
            read_phenotypes(next(folder.glob("phenotypes*"))),
            read_folds(folder),
        )
        values = table.pivot_table(trait, "line", "environment").reindex(markers.index)
        scores = [by_environment(markers, values, folds, kernel) for kernel in ("gblup", "rkhs", "auto")]
        accuracy.row(
            [
                f"{crop} {trait}",
                *(
                    f"{r:.3f}"
                    for r in (*scores, evaluate_trait(markers, table[trait], table.environment, folds=folds).r)
                ),
            ]
        )

        training = folds[markers.index] != folds.iloc[0]
        centred, known = (markers[training] - markers.mean()).fillna(0).to_numpy(float), values[training].to_numpy()
        kernel = centred @ centred.T / centred.var(axis=0).sum()
        apart, _ = timed(lambda k=kernel, y=known: [TraitPredictor("precomputed").fit(k, column) for column in y.T])
        together, _ = timed(lambda k=kernel, y=known: TraitPredictor("precomputed").fit(k, y))
        times.append((f"{crop}, {len(kernel)} lines", kernel, known, apart, together))

    table = Table(
        "Milliseconds a model, given the kernel",
        ["trial", "rrBLUP", "one at a time", "times", "all environments at once", "times"],
    )
    for name, kernel, known, *ours in times if have("Rscript") else ():
        numpy.savetxt(WORK / "kernel.txt", kernel)
        pandas.DataFrame(known).to_csv(WORK / "values.txt", sep=" ", na_rep="NA", header=False, index=False)
        theirs = float(shell(f"OPENBLAS_NUM_THREADS=1 taskset -c 0 Rscript -e '{RRBLUP}'"))
        cells = (
            cell for seconds in ours for cell in (f"{1000 * seconds / known.shape[1]:.1f}", f"{theirs / seconds:.1f}")
        )
        table.row([name, f"{1000 * theirs / known.shape[1]:.1f}", *cells])

    wheat = (
        read_genotypes(DATA / "breeding/wheat/markers.tsv.gz"),
        read_phenotypes(DATA / "breeding/wheat/phenotypes.tsv"),
    )
    Table("r for wheat lines seen in other environments", ["one environment", "all in one model"]).row(
        f"{r:.3f}" for r in seen_elsewhere(*wheat)
    )

    cost = measure(
        f"{RANKSEQ} effects train {made('panel.tsv', write_large_panel)} panel_yield.tsv -o panel.rsm", runs=1
    )
    Table("Training on 5,000 lines by 50,000 markers", ["seconds", "peak MB"]).row(
        [f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"]
    )
