"""Hidden environments beside scikit-learn's mixtures, false alarms, and planted actuators."""

import numpy
import pandas
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from benchmarks.harness import DATA, Table, timed
from rankseq.breeding import find_actuators
from tests.synthetic import NOISES, barren_trial, planted_trial
from tests.trials import read_trial, without_environments


def with_scikit_learn(rows: pandas.DataFrame, traits: list[str]) -> numpy.ndarray:
    residuals = rows[traits] - rows.groupby("line")[traits].transform("mean")
    points, fits = (residuals / residuals.std()).to_numpy(), []
    for count in range(1, rows.env.nunique() + 9):
        mixture = GaussianMixture(count, covariance_type="tied", n_init=5, random_state=0).fit(points)
        chances = mixture.predict_proba(points)
        fits.append((mixture.bic(points) - 2 * (chances * numpy.log(chances + 1e-300)).sum(), chances.argmax(axis=1)))
    return min(fits, key=lambda fit: fit[0])[1]


def main() -> None:
    columns = ["trial", "tool", "adjusted Rand index", "over 10 seeds", "seconds", "times ours", "alarms once erased"]
    table = Table("Environments from unlabelled rows", columns)
    for crop in ("maize", "soybean"):
        rows, traits = read_trial(DATA / "breeding" / crop)
        rows = rows.sample(frac=1, random_state=0)
        ours, found = timed(lambda r=rows, t=traits: find_actuators(r, "line", t).labels)
        scores = [
            adjusted_rand_score(rows.env, find_actuators(rows, "line", traits, seed=seed).labels) for seed in range(10)
        ]
        alarms = sum(
            len(find_actuators(without_environments(rows, traits), "line", traits, seed=seed).summary) > 0
            for seed in range(20)
        )
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        table.row(
            [
                crop,
                "rankseq",
                f"{adjusted_rand_score(rows.env, found):.3f}",
                spread,
                f"{ours:.2f}",
                "1.0",
                f"{alarms} of 20",
            ]
        )
        theirs, found = timed(lambda r=rows, t=traits: with_scikit_learn(r, t), runs=1)
        table.row(
            [
                crop,
                "scikit-learn",
                f"{adjusted_rand_score(rows.env, found):.3f}",
                "",
                f"{theirs:.2f}",
                f"{theirs / ours:.1f}",
                "",
            ]
        )

    table = Table("False alarms in 40 simulated trials", ["noise", "by row", "by trial"])
    for noise in NOISES:
        trials = [barren_trial(seed, noise) for seed in range(1000, 1040)]
        table.row(
            [
                noise,
                *(
                    sum(len(find_actuators(each, traits=list(each)[:-1], trial=by).summary) > 0 for each in trials)
                    for by in (None, "env")
                ),
            ]
        )

    table = Table(
        "The worst of three planted axes: its correlation with the truth, mean of 5",
        ["rows a line", "measured", "labels"],
    )
    for repeats in (3, 4, 6, 10):
        cells = []
        for labels in (False, True):
            worst = []
            for rows, truth in (planted_trial(seed, repeats=repeats, labels=labels) for seed in range(1000, 1005)):
                exposures = find_actuators(rows, traits=list(rows)[1:]).exposures
                worst.append(abs(numpy.corrcoef(truth.T, exposures.T)[:3, 3:]).max(axis=1, initial=0).min())
            cells.append(f"{numpy.mean(worst):.2f}")
        table.row([repeats, *cells])
