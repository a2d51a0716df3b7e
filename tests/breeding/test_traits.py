import pickle

import numpy
import pandas
import pytest
from conftest import CASES, ROOT
from scipy.optimize import minimize
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from trials import read_folds

from rankseq import InputError, InputWarning
from rankseq.breeding import TraitPredictor, evaluate_trait
from rankseq.io import read_genotypes, read_phenotypes


@pytest.fixture(scope="module")
def lines():
    """Markers, true values, and records with a heritability of a half."""
    rng = numpy.random.default_rng(4)
    markers = (
        pandas.DataFrame(rng.binomial(2, rng.uniform(0.1, 0.6, 80), (700, 80))).add_prefix("m").add_prefix("L", axis=0)
    )
    values = markers @ rng.normal(size=80)
    values = (values - values.mean()) / values.std()
    return markers, values, values + rng.normal(size=700)


def test_reml_equals_its_definition(lines):
    markers, _, records = lines
    centred, y = (markers[:120] - markers[:120].mean()).to_numpy(), records[:120].to_numpy()
    kernel = centred @ centred.T / centred.var(axis=0).sum()

    def solve(logs):
        inverse = numpy.linalg.inv(numpy.exp(logs[0]) * kernel + numpy.exp(logs[1]) * numpy.eye(120))
        mean = inverse.sum(axis=0) @ y / inverse.sum()
        deviance = (y - mean) @ inverse @ (y - mean) - numpy.linalg.slogdet(inverse)[1] + numpy.log(inverse.sum())
        return deviance, mean + numpy.exp(logs[0]) * kernel @ inverse @ (y - mean)

    logs = minimize(lambda logs: solve(logs)[0], [0, 0]).x
    for model, given in ((TraitPredictor("gblup"), markers[:120]), (TraitPredictor("precomputed"), kernel)):
        assert model.fit(given, y).variances_.iloc[0].tolist() == pytest.approx(numpy.exp(logs), rel=0.03)
        assert model.predict(given) == pytest.approx(solve(logs)[1], abs=0.02)


@pytest.mark.parametrize("joint", [False, True])
def test_heritability_and_standard_errors_are_true(lines, joint):
    markers, values, records = lines
    for kernel in ("rkhs", "gblup"):
        model = TraitPredictor(kernel).fit(markers[:400], records[:400], environments=["one"] * 400 if joint else None)
        assert model.heritability_ == pytest.approx(0.5, abs=0.1)
    ranked = model.rank(markers[400:], best="low")
    assert ranked.predicted.is_monotonic_increasing
    assert ((ranked.predicted - values[ranked.index]) / ranked.standard_error).std() == pytest.approx(
        1, abs=0.3 if joint else 0.2
    )


def test_blocks_are_random_effects_and_confounding_is_noted(lines):
    markers, values, records = lines
    blocks = numpy.arange(700) % 35
    records = records + numpy.random.default_rng(1).normal(0, 3, 35)[blocks]
    plain, blocked = (TraitPredictor("gblup").fit(markers, records, blocks=given) for given in (None, blocks))
    assert blocked.variances_.blocks.iloc[0] == pytest.approx(9, rel=0.4)
    assert (
        values.corr(pandas.Series(blocked.predict(markers), values.index))
        > 0.9
        > numpy.corrcoef(plain.predict(markers), values)[0, 1]
    )
    with pytest.warns(InputWarning, match="confounded with families"):
        TraitPredictor().fit(markers.add(blocks % 2, axis=0).clip(0, 2), records, blocks=blocks)


def test_everything_joins_by_name(lines):
    markers, _, records = lines
    expected = TraitPredictor().fit(markers[:200], records[:200]).predict(markers[200:])
    with pytest.warns(InputWarning, match="500 name.s. without markers: L699"):
        model = TraitPredictor().fit(markers[:200], records[::-1])
    assert model.predict(markers.iloc[200:, ::-1]) == pytest.approx(expected, abs=1e-3)
    with pytest.warns(InputWarning, match="10 of the model's markers are missing"):
        assert numpy.corrcoef(model.predict(markers.iloc[200:, 10:]), expected)[0, 1] > 0.8
    with pytest.raises(InputError, match="only 30 of the model's 80 markers"):
        model.predict(markers.iloc[200:, 50:])
    with pytest.raises(InputError, match="the other allele"):
        model.predict(2 - markers[200:])
    assert cross_val_score(make_pipeline(StandardScaler(), TraitPredictor()), markers, records).mean() > 0.3
    assert cross_val_score(TraitPredictor(), markers.to_numpy(), records.to_numpy()).mean() > 0.3


def test_a_saved_model_flips_swapped_alleles(tmp_path):
    genotypes, trait = CASES / "table/geno.vcf", read_phenotypes(CASES / "table/pheno_clean.csv")["height"]
    model = TraitPredictor().fit(genotypes, trait + 90 * read_genotypes(genotypes).snp3)
    model.save(tmp_path / "height.rsm")
    hapmap = (CASES / "table/geno.hmp.txt").read_text()
    (tmp_path / "swapped.hmp.txt").write_text(
        hapmap.replace("snp3\tA/G", "snp3\tG/A").replace("snp1\tC/G", "snp1\tG/C")
    )
    expected = model.predict(genotypes)
    assert expected.std() > 1
    assert TraitPredictor.load(tmp_path / "height.rsm").predict(tmp_path / "swapped.hmp.txt") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "predicted", "errors", "variances"),
    [
        ("trait_v1.rsm", [6.20558, 2.97464, -0.16656], [0.0717, 0.06605, 0.06275], [5.67934, 0.00518]),
        ("trait_joint_v1.rsm", [8.70828, 5.58888, 2.34404], [0.20908, 0.18378, 0.16387], [5.66858, 0.08428, 0]),
        ("trait_v2.rsm", [298.36978, 203.15139, 216.49401], [2.70116, 2.70019, 81.81487], [4300.12262, 7.30418]),
    ],
)
def test_every_stored_version_gives_its_values(name, predicted, errors, variances):
    model = TraitPredictor.load(ROOT / "tests/fixtures/stored" / name)
    ranked = model.rank(CASES / "table/geno.vcf").loc[["B73", "Farmer's", "7"]]
    assert ranked.predicted.tolist() == pytest.approx(predicted, rel=1e-4, abs=1e-4)
    assert ranked.standard_error.tolist() == pytest.approx(errors, rel=1e-4, abs=1e-4)
    assert model.variances_.iloc[0].tolist() == pytest.approx(variances, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("kernel", ["auto", "precomputed"])
def test_it_passes_the_checks_of_scikit_learn(kernel):
    exempt = {"check_methods_subset_invariance": "kinship has 32 bits, so the next test allows for its rounding"}
    check_estimator(TraitPredictor(kernel), expected_failed_checks=exempt, on_skip=None)


def test_a_prediction_does_not_depend_on_the_other_candidates(lines):
    markers, _, records = lines
    model = TraitPredictor().fit(markers[:100], records[:100])
    apart = [model.predict(markers[at : at + 1])[0] for at in range(100, 110)]
    assert apart == pytest.approx(model.predict(markers[100:110]), abs=1e-5)


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
def test_score_joins_by_name_and_skips_missing_records(lines):
    markers, _, records = lines
    model = TraitPredictor().fit(markers[:200], records[:200])
    expected = r2_score(records[200:300], model.predict(markers[200:300]))
    shuffled = records.mask(records.index.isin(markers.index[300:320])).sample(frac=1, random_state=0)
    assert model.score(markers[200:320], shuffled) == pytest.approx(expected, abs=1e-5)
    assert cross_val_score(TraitPredictor(), markers, shuffled, cv=2, error_score="raise").mean() > 0.25


@pytest.mark.parametrize("random_state", [None, numpy.random.RandomState(1)])
def test_any_random_state_fits_and_is_pickled_and_saved(lines, tmp_path, random_state):
    markers, records = lines[0][:150], lines[2][:150]
    data = markers, pandas.concat([records, records + 2]), ["north"] * 150 + ["south"] * 150
    model = TraitPredictor(random_state=random_state).fit(*data)
    predicted = model.predict(markers)
    assert numpy.corrcoef(predicted, TraitPredictor().fit(*data).predict(markers))[0, 1] > 0.98
    model.save(tmp_path / "model.rsm")
    for copy in (model, TraitPredictor.load(tmp_path / "model.rsm")):
        assert pickle.loads(pickle.dumps(copy)).predict(markers) == pytest.approx(predicted)


@pytest.mark.parametrize(
    ("crop", "trait", "best"), [("wheat", "yield", 0.511), ("maize", "yield", 0.577), ("soybean", "oil", 0.432)]
)
def test_new_lines_of_real_trials(breeding, crop, trait, best):
    table = read_phenotypes(next((breeding / crop).glob("phenotypes*")))
    result = evaluate_trait(
        breeding / crop / "markers.tsv.gz", table[trait], table.environment, folds=read_folds(breeding / crop)
    )
    assert result.r >= best - 0.005


def test_lines_seen_in_other_environments_are_predicted_better(breeding):
    markers, table = (
        read_genotypes(breeding / "wheat/markers.tsv.gz"),
        read_phenotypes(breeding / "wheat/phenotypes.tsv"),
    )
    held = numpy.random.default_rng(0).random(len(table)) < 0.2
    joint, gains = TraitPredictor().fit(markers, table["yield"][~held], table.environment[~held]), []
    for environment, new in table[held].groupby("environment"):
        single = TraitPredictor().fit(markers, table["yield"][~held & (table.environment == environment)])
        guesses = joint.predict(markers.loc[new.index], environment), single.predict(markers.loc[new.index])
        gains.append(numpy.subtract(*numpy.corrcoef(new["yield"], guesses)[0, 1:]))
    assert numpy.mean(gains) >= 0.08


def test_the_commands_rank_the_programmes_candidates(programme, cli, tmp_path):
    folder, truth = programme
    given = folder / "markers.tsv", folder / "plots.tsv", "--environment", "trial"
    assert "name one of its traits" in cli("effects", "train", *given, "-o", "yield.rsm", status=1).stderr
    cli("effects", "train", *given, "--trait", "yield", "-o", "yield.rsm")
    cli("effects", "predict", "yield.rsm", folder / "candidates.tsv", "-o", "ranked.xlsx")
    assert pandas.read_excel(tmp_path / "ranked.xlsx", index_col="id").predicted.corr(truth.values["yield"]) > 0.85
    assert "rmse_of_the_mean" in cli("effects", "evaluate", *given, "--trait", "height", "--folds", 2).stdout
