import pickle

import pandas
import pytest

from rankseq import InputError, UsageError, breeding
from rankseq.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::rankseq.InputWarning")


@pytest.fixture(scope="module")
def files(programme, tmp_path_factory):
    """For each kind of input: the data, the options that they need, and a saved model."""
    folder, models = programme[0], tmp_path_factory.mktemp("models")
    kinds = {
        "trait": ((folder / "markers.tsv", folder / "plots.tsv"), {"trait": "yield", "environment": "trial"}),
        "labels": ((folder / "segments/proteins.faa", folder / "effects.tsv"), {}),
    }
    for kind, (data, options) in kinds.items():
        breeding.train_effects(*data, **options).write(models / f"{kind}.rsm")
    return {kind: (data, options, models / f"{kind}.rsm") for kind, (data, options) in kinds.items()}


def test_every_result_has_a_table_and_a_page_and_can_be_pickled(files, programme, tmp_path):
    folder, truth = programme
    ontology = breeding.ontology_from_table(folder / "effects.tsv", genes="gene", tags=folder / "segments/tags.tsv")
    actuators = breeding.find_actuators(folder / "plots.tsv", trial="trial", factors=folder / "weather.tsv")
    results = [truth, ontology, ontology.compare(ontology), actuators]
    for data, options, model in files.values():
        training = breeding.train_effects(*data, folds=2, **options)
        results += [training, training.evaluation, breeding.predict_effects(model, data[0])]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert copy.describe() == result.describe()
        assert len(result.to_frame())
        pandas.testing.assert_frame_equal(copy.to_frame(), result.to_frame())
        assert copy.page().answer == result.page().answer
        copy.write(tmp_path / "result")
    write_report(actuators, tmp_path / "actuators.html")
    assert "T12" in (tmp_path / "actuators.html").read_text()


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        ("labels", "kernel", "auto"),
        ("labels", "block", "gene"),
        ("labels", "trait", "effects"),
        ("trait", "representations", ["kmers"]),
        ("trait", "labels", "yield"),
    ],
)
def test_training_refuses_an_option_of_the_other_kind(files, kind, option, value):
    data, options, _ = files[kind]
    for function in (breeding.train_effects, breeding.cross_validate_effects):
        with pytest.raises(UsageError, match=f"{option} is for"):
            function(*data, **options, **{option: value})


@pytest.mark.parametrize(
    ("kind", "option", "value"), [("labels", "best", "high"), ("labels", "environment", "T01"), ("trait", "least", 0.2)]
)
def test_prediction_refuses_an_option_of_the_other_kind(files, cli, kind, option, value):
    data, _, model = files[kind]
    assert f"{option} is for" in cli("effects", "predict", model, data[0], f"--{option}", value, status=2).stderr


def test_a_misspelt_option_is_refused(files):
    with pytest.raises(TypeError, match="kernal"):
        breeding.train_effects(*files["trait"][0], kernal="rkhs")


def test_a_model_never_replaces_its_input(files):
    data, _, _ = files["labels"]
    with pytest.raises(InputError, match="also an input"):
        breeding.train_effects(*data).write(data[1])


def test_missing_codes_reach_the_table_and_the_genotypes(files, tmp_path):
    (markers, plots), options, _ = files["trait"]
    calls, records = (pandas.read_csv(path, sep="\t", index_col=0) for path in (markers, plots))
    calls = calls.astype(float)
    rankings = []
    for call, record, missing in ((None, None, None), (9, -999, [9, -999])):
        calls.iloc[::7, ::11] = call
        records.iloc[::13, records.columns.get_loc("yield")] = record
        calls.to_csv(tmp_path / "calls.csv")
        training = breeding.train_effects(tmp_path / "calls.csv", records, missing=missing, **options)
        training.write(tmp_path / "model.rsm")
        rankings.append(breeding.predict_effects(tmp_path / "model.rsm", tmp_path / "calls.csv", missing=missing))
    pandas.testing.assert_frame_equal(*(ranking.to_frame() for ranking in rankings))
    assert all("180 lines and 400 markers" in result.describe() for result in (training, rankings[1]))


def test_a_table_of_labels_needs_no_header(files, tmp_path):
    (proteins, labels), _, _ = files["labels"]
    (tmp_path / "bare.tsv").write_text(labels.read_text().partition("\n")[2])
    assert "8 labels of 72 sequences" in breeding.train_effects(proteins, tmp_path / "bare.tsv").describe()
