import numpy
import pandas
import pytest
from sklearn.metrics import adjusted_rand_score
from synthetic import NOISES, barren_trial, dna, mutate, planted_trial
from trials import read_trial, without_environments

from rankseq import InputError
from rankseq.breeding import find_actuators


def recovered(truth, found):
    assert found.exposures.shape[1] == truth.shape[1]
    return abs(numpy.corrcoef(truth.T, found.exposures.T)[: truth.shape[1], truth.shape[1] :]).max(axis=1).min()


@pytest.mark.parametrize(("crop", "least"), [("maize", 0.72), ("soybean", 0.70)])
def test_real_environments_are_recovered_and_erased_ones_are_not(breeding, crop, least):
    rows, traits = read_trial(breeding / crop)
    rows = rows.sample(frac=1, random_state=1)
    found = find_actuators(rows, id="line", traits=traits)
    assert adjusted_rand_score(rows.env, found.labels) >= least
    assert found.clusters.stability.between(0, 1).all()
    nothing = find_actuators(without_environments(rows, traits), id="line", traits=traits)
    assert (nothing.labels == -1).all()
    assert nothing.summary.empty


def test_heat_and_soil_water_are_separate_axes_of_the_maize_trials(breeding):
    rows, traits = read_trial(breeding / "maize")
    named = find_actuators(
        rows, id="line", traits=traits, trial="env", factors=breeding / "maize/environments.tsv"
    ).axes.factor
    heat, water = (set(named.index[named.str.contains(factor)]) for factor in ("tmax", "psi"))
    assert heat
    assert water
    assert not heat & water


@pytest.mark.parametrize("trial", [None, "env"])
def test_noise_of_any_shape_seldom_shows_an_actuator(trial):
    tables = [barren_trial(seed, noise) for noise in NOISES for seed in range(100, 108)]
    alarms = [not find_actuators(table, traits=list(table)[:-1], trial=trial).summary.empty for table in tables]
    assert sum(alarms) <= 0.05 * len(alarms)


@pytest.mark.parametrize("labels", [False, True])
def test_overlapping_actuators_are_separated_and_named(rng, labels):
    table, truth = planted_trial(7, labels=labels)
    traits, table = list(table)[1:], table.assign(salt=truth[:, 0], moon=rng.choices("abc", k=len(table)))
    found = find_actuators(table, traits=traits, factors=["salt", "moon"])
    assert recovered(truth, found) >= 0.9
    assert sorted(found.axes.factor.str.split().str[0]) == ["salt", "unexplained", "unexplained"]
    assert adjusted_rand_score(truth @ [1, 2, 4], found.labels) > 0.8
    assert all(found.axes.signature.str.contains("gained|lost" if labels else "up|down"))

    genes = {line: dna(rng, 600) for line in table.line}
    sequences = {f"allele {row}": mutate(rng, genes[line], 0.01) for row, line in enumerate(table.line)}
    renamed = find_actuators(table.assign(line=list(sequences)), traits=traits, sequences=sequences)
    assert adjusted_rand_score(table.line, renamed.inputs.group) == 1
    assert recovered(truth, renamed) >= 0.9
    inline = table.assign(line=list(sequences), letters=list(sequences.values()))[:60]
    assert find_actuators(inline, traits=traits, sequences="letters").inputs.group.nunique() == 10


def test_lines_that_are_close_by_markers_are_one_input():
    rng, (table, _) = numpy.random.default_rng(3), planted_trial(3, lines=30)
    markers = 2 * rng.integers(2, size=(30, 500)).repeat(6, axis=0)
    names = [f"plant {row}" for row in range(len(table))]
    markers = pandas.DataFrame(numpy.where(rng.random(markers.shape) < 0.005, 2 - markers, markers), names)
    assert (
        adjusted_rand_score(table.line, find_actuators(table.assign(line=names), markers=markers[::-1]).inputs.group)
        == 1
    )
    with pytest.raises(InputError, match="no line occurs in two rows"):
        find_actuators(table.assign(line=names))


def test_blocks_are_not_actuators_and_rows_with_gaps_get_labels():
    table = barren_trial(1, "normal").reset_index()
    traits, table["field"] = list(table.filter(like="trait")), table.env % 2
    table[traits] += 12 * table[["field"]].to_numpy()
    assert find_actuators(table, traits=traits, block="field").summary.empty
    table.loc[::17, traits[0]] = numpy.nan
    assert adjusted_rand_score(table.field, find_actuators(table, traits=traits).labels) > 0.95


def test_a_factor_of_trials_is_not_tested_row_by_row():
    """Of 20 factors that are noise, tests of rows would name most."""
    rng, (table, _) = numpy.random.default_rng(2), planted_trial(2, lines=60, repeats=12)
    trial = numpy.tile(range(12), 60)
    table = table.assign(trial=trial, **{"trait 0": table["trait 0"] + 9 * (trial % 2)})
    factors = pandas.DataFrame(rng.normal(size=(12, 20))).add_prefix("noise ").rename_axis("trial")
    found = find_actuators(table, traits=list(table)[1:-1], factors=factors)
    assert len(found.summary)
    assert set(found.summary.factor) == {"unexplained"}


def test_the_command_finds_the_programmes_stresses(programme, cli, tmp_path):
    folder, truth = programme
    cli(
        "actuators",
        folder / "plots.tsv",
        "--trial",
        "trial",
        "--factors",
        folder / "weather.tsv",
        "-o",
        "found.tsv",
        "--assignments",
        "rows.tsv",
    )
    found, rows = (pandas.read_csv(tmp_path / name, sep="\t") for name in ("found.tsv", "rows.tsv"))
    assert sorted(found.factor[found.actuator.str.startswith("axis")].str.split().str[0]) == ["rain", "tmax"]
    assert adjusted_rand_score(truth.stresses.loc[rows.trial] @ [1, 2], rows.cluster) == 1
    assert "trial could be part of the design" in cli("actuators", folder / "plots.tsv", status=1).stderr


def test_one_label_a_row_is_no_set_of_labels_that_go_together(rng):
    table = pandas.DataFrame(
        {"line": [f"L{at // 4}" for at in range(400)], "grade": rng.choices(["good", "fair", "bad"], k=400)}
    )
    assert find_actuators(table, traits="grade").summary.empty
    assert find_actuators(pandas.get_dummies(table, columns=["grade"])).summary.empty


def test_a_small_trial_shows_environments_that_lie_far_apart():
    rng, (line, place) = numpy.random.default_rng(0), numpy.divmod(range(48), 4)
    values = rng.normal(0, 3, (12, 3))[line] + rng.normal(0, 12, (4, 3))[place] + rng.normal(size=(48, 3))
    table = pandas.DataFrame(values, pandas.Index(line, name="line")).add_prefix("trait ")
    assert adjusted_rand_score(place, find_actuators(table).labels) == 1


@pytest.fixture(scope="module")
def series():
    """Plots of 12 trials, of which every other is dry, and their weather."""
    rng = numpy.random.default_rng(0)
    weather = pandas.DataFrame([(site, year) for site in ("North", "Low Hill", "East") for year in range(2020, 2024)])
    weather = weather.set_axis(["site", "year"], axis=1).assign(stress=["none", "drought"] * 6)
    line, trial = numpy.divmod(range(20 * 12), 12)
    plots = weather.loc[trial, ["site", "year"]].assign(line=[f"L{at}" for at in line]).reset_index(drop=True)
    plots["yield"] = rng.normal(9, 1, 20)[line] - 3 * (trial % 2) + rng.normal(0, 0.5, len(line))
    return plots, weather


@pytest.mark.parametrize(
    "reshape",
    [
        lambda table: table[::-1].reset_index(drop=True),
        lambda table: table[["stress", "year", "site"]].rename(columns=str.title),
        lambda table: table.assign(site=table.site.str.upper(), stress=["none", "drought"] * 5 + ["None", "Drought"]),
        lambda table: pandas.DataFrame({"trial": table.site + "_" + table.year.astype(str), "stress": table.stress}),
    ],
)
def test_factors_join_by_site_and_year(series, reshape):
    plots, weather = series
    found = find_actuators(plots, "line", "yield", trial=["site", "year"], factors=reshape(weather))
    assert sorted(found.clusters.factor.str.lower()) == ["stress drought", "stress none"]


def test_factors_join_by_their_leading_columns_if_no_trial_is_named(series):
    plots, weather = series
    assert "stress drought" in set(find_actuators(plots, "line", "yield", factors=weather).clusters.factor)


def test_long_tables_and_missing_codes_are_read(series):
    plots, weather = series
    options = {"id": "line", "traits": "yield", "trial": ["site", "year"], "factors": weather}
    gaps = plots.index % 17 == 0
    expected = find_actuators(plots.assign(**{"yield": plots["yield"].mask(gaps)}), **options).to_frame()
    long = plots.drop(columns="yield").assign(trait="yield", value=plots["yield"].mask(gaps, -999))
    pandas.testing.assert_frame_equal(find_actuators(long, missing=-999, **options).to_frame(), expected)
    with pytest.raises(InputError, match="-999"):
        find_actuators(long, **options)
