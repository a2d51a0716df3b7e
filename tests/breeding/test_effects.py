import numpy
import pandas
import pytest
from conftest import ROOT
from sklearn.model_selection import cross_val_score
from synthetic import dna, mutate
from trials import rice_proteins

from rankseq import InputError
from rankseq.breeding import EffectClassifier, build_ontology, evaluate_effects
from rankseq.breeding.effects.representations import REPRESENTATIONS
from rankseq.breeding.programme import EFFECTS
from rankseq.io import read_records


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
    cells = pandas.DataFrame({"said": result.chances["random"].ravel(), "true": truth.to_numpy().ravel()})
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
    assert result.chances["random"][held] == pytest.approx(apart)


def test_version_1_still_opens(human):
    model = EffectClassifier.load(ROOT / "tests/fixtures/stored/effects_v1.rsm")
    assert model.predict([human[20:180], human[1020:1180]]).tolist() == ["first", "second"]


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
