"""What each heuristic of the search for actuators earns: the search is run without each in turn."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from math import inf

import numpy
import pandas
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import DATA, Table
from rankseq.breeding import Actuators, find_actuators
from rankseq.breeding.actuators.parameters import DEFAULTS, ActuatorParameters
from tests.synthetic import NOISES, barren_trial, planted_series, planted_trial
from tests.trials import read_trial

#: Each heuristic, with its stage and the values that switch it off.
ROW_HEURISTICS = {
    "jitter of scores": ("rows", {"jitter_steps": 0}),
    "axes as on or off": ("rows", {"max_state_noise": 0}),
    "mean exposure restored": ("rows", {"min_exposure_variance": inf}),
    "that only if exposure is random": ("rows", {"min_exposure_variance": -1}),
    "states overrule the mixture": ("rows", {"min_combination_share": 1}),
    "second start": ("mixture", {"restart_from_best": False}),
    "splits and merges": ("mixture", {"moves": 0}),
    "a covariance for each cluster": ("mixture", {"untied_iterations": 0}),
    "tube about the valley": ("valleys", {"tube_width": inf}),
    "wide gaps": ("valleys", {"max_gap_p": 0}),
    "least share of all minor modes": ("valleys", {"min_minor_modes_share": 1e-9}),
    "weak components left out": ("axes", {"min_component_variance": 1e-4}),
    "outliers left out": ("axes", {"outlier_offset": inf}),
    "least drop in kurtosis": ("axes", {"min_drop": 0}),
    "lower bar for further axes": ("axes", {"further_axes_share": 1}),
    "two traits to an axis": ("axes", {"min_traits": 0}),
}
TRIAL_HEURISTICS = {
    "least share of the variance": ("trials", {"min_variance_share": 0}),
    "rotation to on or off": ("trials", {"max_two_state_kurtosis": 0}),
    "least trials for that": ("trials", {"min_trials_per_axis": 0}),
    "means if they are clear": ("trials", {"min_means_silhouette": inf}),
    "responses if they are not": ("trials", {"min_means_silhouette": -inf}),
    "unstable clusters dropped": ("trials", {"min_stability": 0}),
}


@cache
def real_trial(crop: str) -> tuple[pandas.DataFrame, list[str]]:
    return read_trial(DATA / "breeding" / crop)


def worst_axis(truth: numpy.ndarray, found: Actuators) -> float:
    """The correlation of the planted axis that was found least well."""
    correlations = abs(numpy.corrcoef(truth.T, found.exposures.T))[: truth.shape[1], truth.shape[1] :]
    return correlations.max(axis=1, initial=0).min()


def real_samples(lines: tuple[int, ...], count: int) -> Iterator[tuple[pandas.DataFrame, list[str]]]:
    """Random lines in two to six random environments."""
    rng = numpy.random.default_rng(len(lines))
    for at in range(count):
        rows, traits = real_trial(("maize", "soybean")[at % 2])
        rows = rows[rows.env.isin(rng.choice(rows.env.unique(), rng.integers(2, 7), replace=False))]
        yield rows[rows.line.isin(rng.choice(rows.line.unique(), rng.choice(lines), replace=False))], traits


def score_rows(parameters: ActuatorParameters) -> dict[str, str]:
    def rand_index(samples: Iterator[tuple[pandas.DataFrame, list[str]]]) -> str:
        scores = [
            adjusted_rand_score(rows.env, find_actuators(rows, "line", traits, seed=seed, parameters=parameters).labels)
            for seed, (rows, traits) in enumerate(samples)
        ]
        return f"{numpy.mean(scores):.3f}"

    axes = []
    clusters = []
    for seed in range(36):
        rows, truth = planted_trial(seed, repeats=(4, 6, 10)[seed % 3], noise=(0.3, 0.4, 0.5, 0.6)[seed % 4])
        if seed >= 24:
            rng = numpy.random.default_rng(seed)
            rows.iloc[:, 1:] += (rng.random((len(rows), 1)) < 0.01) * rng.normal(0, 6, (len(rows), rows.shape[1] - 1))
        found = find_actuators(rows, parameters=parameters)
        axes.append(worst_axis(truth, found))
        clusters.append(adjusted_rand_score(truth @ [1, 2, 4], found.labels))
    barren = [barren_trial(seed, noise) for noise in NOISES for seed in range(1000, 1025)]
    alarms = sum(len(find_actuators(rows.drop(columns="env"), parameters=parameters).summary) > 0 for rows in barren)
    return {
        "maize": rand_index(real_trial("maize") for _ in range(3)),
        "soybean": rand_index(real_trial("soybean") for _ in range(3)),
        "parts": rand_index(real_samples((50, 100, 200), 30)),
        "small parts": rand_index(real_samples((15, 25), 40)),
        "planted clusters": f"{numpy.mean(clusters):.3f}",
        "worst axis": f"{numpy.mean(axes):.3f}",
        f"alarms in {len(barren)}": str(alarms),
    }


def score_trials(parameters: ActuatorParameters) -> dict[str, str]:
    def search(seed: int, **design: float) -> tuple[Actuators, numpy.ndarray, numpy.ndarray]:
        rows, stresses, regions = planted_series(seed, trials=(6, 12, 24)[seed % 3], **design)
        return find_actuators(rows, trial="trial", parameters=parameters), stresses, regions

    stressed = [search(seed, stress=3, interaction=0) for seed in range(30)]
    mixed = [search(seed, stress=3, interaction=0.5) for seed in range(30)]
    regional = [search(seed, stress=0, interaction=0.7, scatter=1) for seed in range(30)]
    faint = [search(seed, stress=0, interaction=0, scatter=0.15) for seed in range(30)]

    maize, traits = real_trial("maize")

    def mean(scores: list[float]) -> str:
        return f"{numpy.mean(scores):.3f}"

    return {
        "axes in maize": str(len(find_actuators(maize, "line", traits, trial="env", parameters=parameters).axes)),
        "worst axis": mean([worst_axis(stresses, found) for found, stresses, _ in stressed]),
        "stress clusters": mean([adjusted_rand_score(stresses @ [1, 2], found.labels) for found, stresses, _ in mixed]),
        "regions": mean([adjusted_rand_score(regions, found.labels) for found, _, regions in regional]),
        "clusters in scatter": mean([len(found.clusters) for found, _, _ in faint]),
    }


def compare(
    title: str, score: Callable[[ActuatorParameters], dict[str, str]], heuristics: dict[str, tuple[str, dict]]
) -> None:
    scores = score(DEFAULTS)
    table = Table(title, ["without", *scores])
    table.row(["(nothing left out)", *scores.values()])
    for name, (stage, values) in heuristics.items():
        parameters = replace(DEFAULTS, **{stage: replace(getattr(DEFAULTS, stage), **values)})
        table.row([name, *score(parameters).values()])


def main() -> None:
    compare("The search among rows, without each heuristic", score_rows, ROW_HEURISTICS)
    compare("The search among trials, without each heuristic", score_trials, TRIAL_HEURISTICS)
