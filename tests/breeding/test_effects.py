import pickle
import warnings

import numpy
import pandas
import pytest
from conftest import ROOT
from scipy.sparse import issparse
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from synthetic import dna, mutate
from trials import NAMESAKES, rice_proteins, write_obo

from rankseq import InputError, InputWarning
from rankseq.breeding import EffectClassifier, build_ontology, evaluate_effects
from rankseq.breeding.effects.representations import REPRESENTATIONS
from rankseq.breeding.programme import EFFECTS
from rankseq.io import read_records
from rankseq.io.strings import Strings


@pytest.fixture(scope="module")
def genes(programme):
    proteins = {
        record.id[:-2]: str(record.seq) for record in read_records(programme[0] / "segments/proteins.faa", "protein")
    }
    effects = pandas.read_csv(programme[0] / "effects.tsv", sep="\t", index_col=0).effects
    return [proteins[gene] for gene in effects.index], effects.tolist()


def test_rice_traits_beat_the_baselines_and_are_calibrated(breeding):
    proteins, truth, folds, ontology = rice_proteins(breeding / "rice")
    result = evaluate_effects(proteins, truth, EffectClassifier(ontology), folds=folds)
    scores = result.to_frame().set_index(["folds", "predictor"])
    assert (scores.loc[("random", "rankseq"), ["fmax", "auroc"]] > [0.523, 0.688]).all()
    assert scores.fmax["random", "label frequency"] == pytest.approx(0.425, abs=0.001)
    assert (scores.loc[("homology", "rankseq")] >= scores.loc[("homology", "label frequency")])[["fmax", "auroc"]].all()
    cells = pandas.DataFrame({"said": result.probabilities["random"].ravel(), "true": truth.to_numpy().ravel()})
    bins = cells.groupby((cells.said * 10).astype(int)).transform("mean")
    assert (bins.said - bins.true).abs().mean() < 0.015


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_each_representation_learns_and_is_saved(genes, tmp_path, representation):
    proteins, effects = genes
    model = EffectClassifier(representations=[representation]).fit(proteins[:54], effects[:54])
    assert model.score(proteins[54:], effects[54:]) > (0.4 if representation == "word2vec" else 0.9)
    model.save(tmp_path / "effects.rsm")
    assert EffectClassifier.load(tmp_path / "effects.rsm").predict_proba(proteins) == pytest.approx(
        model.predict_proba(proteins)
    )


def test_no_label_is_likelier_than_its_ancestors(genes):
    proteins, effects = genes
    ontology = build_ontology(EFFECTS)
    model = EffectClassifier(ontology).fit(proteins, [[effect] if effect != "signalling" else [] for effect in effects])
    chances = pandas.DataFrame(model.predict_proba([protein[:150] for protein in proteins]), columns=model.classes_)
    assert all(
        (chances[ancestor] >= chances[label]).all() for label in EFFECTS for ancestor in ontology.ancestors(label)
    )
    best = model.explain([proteins[effects.index("deep rooting")]]).set_index("label").loc["deep rooting"]
    assert (effects[int(best.neighbours.split()[1]) - 1], best.classes) == ("deep rooting", "AP2 aquaporin dehydrin")


def test_dna_families_are_kept_together_in_homology_folds(rng):
    families = [(dna(rng, 500), rng.choice("xy")) for _ in range(40)]
    sequences, labels = zip(*((mutate(rng, gene, 0.05), label) for gene, label in families * 4), strict=True)
    scores = evaluate_effects(sequences, labels).to_frame().set_index(["folds", "predictor"]).auroc
    assert scores["random", "rankseq"] > 0.97 > 0.75 > scores["homology", "rankseq"]
    assert cross_val_score(EffectClassifier(), numpy.array(sequences), labels, cv=4).mean() > 0.9
    with pytest.raises(InputError, match="the model is of DNA"):
        EffectClassifier().fit(sequences, labels).predict(["MKWVTFISLLFLFSSAYS" * 9])


def test_a_fold_predicts_as_a_model_that_never_saw_it(genes):
    proteins, labels = map(numpy.array, genes)
    result = evaluate_effects(proteins, labels, folds=2)
    held, truth = result.folds["random"] == 0, result.truth.to_numpy()
    apart = EffectClassifier().fit(proteins[~held], truth[~held]).predict_proba(proteins[held])
    assert result.probabilities["random"][held] == pytest.approx(apart)


def test_version_1_still_opens(human):
    model = EffectClassifier.load(ROOT / "tests/fixtures/stored/effects_v1.rsm")
    sequences = [human[20:180], human[1020:1180], human[5000:5160]]
    assert model.classes_.tolist() == ["first", "second"]
    assert model.predict_proba(sequences)[:, 0] == pytest.approx([0.8891649, 0.1108043, 0.5], abs=1e-6)
    assert model.weights_.to_numpy().ravel() == pytest.approx([1.127487, 0.098958, 0.405235, 0, 0, 0], abs=1e-6)
    assert model.explain(sequences[:1]).neighbours.tolist() == ["3 4 2"]


def test_the_commands_join_proteins_with_their_genes(programme, cli, tmp_path):
    folder, _ = programme
    proteins = folder / "segments/proteins.faa"
    assert (
        "24 name(s) without labels"
        in cli("effects", "train", proteins, folder / "effects.tsv", "-o", "effects.rsm").stderr
    )
    cli("effects", "predict", "effects.rsm", proteins, "--least", 0.5, "-o", "labels.tsv")
    assert pandas.read_csv(tmp_path / "labels.tsv", sep="\t").label.value_counts().to_dict() == dict.fromkeys(
        EFFECTS, 12
    )
    assert "homology\tlabel frequency" in cli("effects", "evaluate", proteins, folder / "effects.tsv").stdout


@pytest.mark.parametrize("order", [1, -1])
def test_a_label_gets_its_own_ancestors_and_not_a_namesakes(genes, tmp_path, order):
    proteins = genes[0][:12]
    ontology = write_obo(tmp_path / "terms.obo", NAMESAKES[::order])
    assert set(EffectClassifier(ontology).fit(proteins, ["X:5", "X:6"] * 6).classes_) == {"X:1", "X:3", "X:5", "X:6"}
    by_name = EffectClassifier(ontology).fit(proteins, ["flag leaf angle", "NADPH use", "NAD(P)H use"] * 4)
    assert set(by_name.classes_) == {"angle", "leaf angle (X:3)", "flag leaf angle", "NADPH use", "NAD(P)H use"}
    with pytest.warns(InputWarning, match="X:3 or X:4"):
        assert set(EffectClassifier(ontology).fit(proteins, ["leaf angle", "X:6"] * 6).classes_) == {
            "leaf angle",
            "X:6",
        }


def test_measurements_are_not_learned_as_classes(genes, rng):
    proteins = genes[0][:30]
    measured = [rng.gauss(5, 1) for _ in proteins]
    for y in (measured, [[f"{value:.3f}".replace(".", ",")] for value in measured]):
        with pytest.raises(InputError, match="Measurements"):
            EffectClassifier().fit(proteins, y)
    with pytest.warns(InputWarning, match="30 different numbers"):
        EffectClassifier().fit(proteins, range(100, 130))
    with warnings.catch_warnings(action="error"):
        assert EffectClassifier().fit(proteins, [1.0, 2.0, 3.0] * 10).classes_.tolist() == [1, 2, 3]


@pytest.mark.parametrize("shape", [pandas.Series, dict, pandas.get_dummies])
def test_fit_and_score_join_by_name(genes, shape):
    names = [f"G{at}" for at in range(len(genes[0]))]
    proteins, effects = (pandas.Series(column, names) for column in genes)
    effects[:9] = effects.iloc[9]
    model = EffectClassifier(random_state=None).fit(proteins[9:], shape(effects[::-1]))
    wrong = (effects[:9] != genes[1][:9]).sum()
    assert wrong > 0
    for X in (proteins, dict(proteins)):
        assert model.score(X, shape(effects.sample(frac=1, random_state=0))) == pytest.approx(1 - wrong / len(names))
    assert model.score(proteins, shape(effects[::-1]), sample_weight=effects == genes[1]) == 1


def test_a_fitted_classifier_can_be_pickled(genes):
    model = EffectClassifier(build_ontology(EFFECTS), ["neighbours", "embedding"], random_state=None).fit(*genes)
    assert pickle.loads(pickle.dumps(model)).explain(genes[0]).equals(model.explain(genes[0]))


class OnNumbers(EffectClassifier):
    """Spells each row of numbers as a protein, since scikit-learn's checks give no strings."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        tags.no_validation = True
        tags.classifier_tags.poor_score = True
        return tags

    @staticmethod
    def spell(X):
        if issparse(X):
            raise TypeError("sparse input is not supported")
        rows = numpy.asarray(X, float)
        letters = "DEFHIKLMPQRSVWY"
        return ["M" + "".join(letters[int(2 * value % 15)] * 3 for value in numpy.atleast_1d(row)) for row in rows]

    def fit(self, X, y):
        return super().fit(self.spell(X), y)

    def predict_proba(self, X):
        return super().predict_proba(X if isinstance(X, Strings) else self.spell(X))

    def score(self, X, y):
        return super().score(self.spell(X), y)


def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(EffectClassifier())
    results = check_estimator(OnNumbers(threads=1), on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert failed == {}
    assert len(results) > 30
