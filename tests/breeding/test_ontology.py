import pandas
import pronto
import pytest
from trials import NAMESAKES, rice_labels, write_obo

from rankseq import InputError, InputWarning, UsageError
from rankseq.breeding import build_ontology, ontology_from_table, read_obo
from rankseq.breeding.programme import EFFECTS


def planted(rng, count):
    """Each label has its parents' features, and one of its own."""
    features = {}
    for at in range(count):
        parents = (
            rng.sample(sorted(features), min(len(features), rng.choice([0, 1, 1, 2])))
            if at < 500
            else [f"effect {rng.randrange(at)}"]
        )
        features[f"effect {at}"] = {at}.union(*(features[parent] for parent in parents))
    return features


@pytest.mark.parametrize("tolerance", [0, 0.34])
def test_it_equals_the_naive_rule(rng, tolerance):
    sets = {f"label {at}": set(rng.sample(range(7), rng.randrange(6))) for at in range(90)}
    above = {
        b: {a for a in sets if 0 < len(sets[a]) < len(sets[b]) and len(sets[a] - sets[b]) <= tolerance * len(sets[a])}
        for b in sets
    }
    for label in sorted(sets, key=lambda label: len(sets[label])):
        above[label] = above[label].union(*(above[a] for a in above[label]))
    ontology = build_ontology(sets, tolerance=tolerance)
    for label in sets:
        assert ontology.ancestors(label) == above[label]
        assert ontology.parents(label) == above[label].difference(*(above[a] for a in above[label]))
        assert set(ontology.term(label).labels) == {
            other for other in sets if other == label or sets[other] == sets[label] != set()
        }


def test_a_large_planted_hierarchy_is_recovered(rng):
    features = planted(rng, 20_000)
    ontology = build_ontology(features)
    assert all(ontology.ancestors(label) == {f"effect {at}" for at in own} - {label} for label, own in features.items())
    assert ontology.typos == []


def test_spellings_merge_and_typos_are_only_listed():
    labels = [
        "Drought tolerance",
        "drought-tolerance ",
        "drought tolerence",
        "Na+ uptake",
        "Na uptake",
        "1.1",
        "11",
        "RNA binding",
        "DNA binding",
    ]
    ontology = build_ontology([*labels, "tolerance"])
    assert ontology.labels == [labels[0], *labels[2:], "tolerance"]
    assert ontology.typos == [("Drought tolerance", "drought tolerence")]
    assert (
        ontology.why("DROUGHT TOLERANCE", "tolerance")
        == "it has all the parent's 1 word(s) (tolerance), and also drought"
    )


def test_obo_is_read_back_with_its_names_intact(tmp_path):
    odd = 'a "b" {c} ! d \\ <script> é'
    ontology = build_ontology({odd: "x", "twin": "x", "[child]": ["x", "{y}!"]})
    ontology.write(tmp_path / "effects.obo")
    theirs = pronto.Ontology(tmp_path / "effects.obo", encoding="utf-8")
    assert {term.name: [up.name for up in term.superclasses(with_self=False)] for term in theirs.terms()} == {
        odd: [],
        "[child]": [odd],
    }
    assert read_obo(tmp_path / "effects.obo").term("twin").labels == [odd]
    agreement = ontology.compare(tmp_path / "effects.obo")
    assert (agreement.precision, agreement.recall) == (1, 1)
    (tmp_path / "broken.obo").write_text("format-version: 1.4\n\n[Term]\nname: no id\n")
    with pytest.raises(InputError, match=r"broken\.obo"):
        read_obo(tmp_path / "broken.obo")


@pytest.mark.parametrize(
    ("column", "obo", "least"), [("traits", "traits.obo", (0.79, 0.1)), ("go_function", "go_function.obo", (0.84, 0.2))]
)
def test_the_default_on_rice(breeding, column, obo, least):
    genes, classes, curated = rice_labels(breeding / "rice", column, obo)
    agreement = build_ontology(genes=genes, classes=classes).compare(curated)
    assert agreement.precision >= least[0]
    assert agreement.recall >= least[1]
    inherited = {
        label: own.union(*(genes[other] for other in genes if label in curated.ancestors(other)))
        for label, own in genes.items()
    }
    assert build_ontology(genes=inherited).compare(curated).recall > 0.99


def test_classes_that_are_chance_give_no_edges(rng):
    classes = {f"g{at}": set(rng.sample("abcdefgh", rng.randint(1, 4))) for at in range(300)}
    genes = {f"label {at}": rng.sample(sorted(classes), rng.randint(1, 3)) for at in range(100)}
    assert not any(
        term.parents for term in build_ontology(genes=genes, classes=classes, evidence="shared-classes").terms
    )


def test_the_command_finds_the_programmes_hierarchy(programme, cli, tmp_path):
    folder, _ = programme
    cli(
        "ontology",
        folder / "effects.tsv",
        "--genes",
        "gene",
        "--tags",
        folder / "segments/tags.tsv",
        "-o",
        "found.obo",
        "--draw",
        "found.svg",
    )
    found = read_obo(tmp_path / "found.obo")
    assert all(
        found.ancestors(effect) == {other for other in EFFECTS if set(EFFECTS[other]) < set(own)}
        for effect, own in EFFECTS.items()
    )
    assert "blast resistance" in (tmp_path / "found.svg").read_text()


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_that_two_terms_share_means_neither(tmp_path, order):
    curated = read_obo(write_obo(tmp_path / "terms.obo", NAMESAKES[::order]))
    assert "leaf angle" not in curated
    with pytest.raises(InputError, match="X:3 or X:4"):
        curated.ancestors("Leaf angle")
    assert curated.ancestors("X:5") == {"leaf angle (X:3)", "angle"}
    assert curated.parents("leaf angle (X:3)") == {"angle"}
    assert (curated.term("NAD(P)H use").id, curated.term("NADPH use").id, "nadph use" in curated) == (
        "X:6",
        "X:7",
        False,
    )
    with pytest.warns(InputWarning, match=r"leaf angle \(X:3 or X:4\)"):
        agreement = build_ontology(["angle", "leaf angle", "flag leaf angle"]).compare(curated)
    assert (agreement.precision, agreement.recall, agreement.unmapped) == (1, 1, ["leaf angle"])


def test_ids_in_a_table_keep_their_own_terms(tmp_path):
    table = pandas.DataFrame({"label": ["X:1", "X:3", "X:5", "X:6", "NADPH use"]})
    ontology = ontology_from_table(table, curated=write_obo(tmp_path / "terms.obo", NAMESAKES))
    assert list(ontology.agreement.mapped.values()) == ["X:1", "X:3", "X:5", "X:6", "X:7"]
    assert (ontology.agreement.precision, ontology.agreement.recall) == (1, 1)


def test_a_term_given_by_id_and_by_name_has_the_features_of_both(tmp_path):
    table = pandas.DataFrame({"label": ["X:1", "angle", "X:5"], "features": ["a", "b", "a;b;c"]})
    ontology = ontology_from_table(table, curated=write_obo(tmp_path / "terms.obo", NAMESAKES))
    assert "2 feature(s) (a, b)" in ontology.why("flag leaf angle", "angle")


def test_an_id_beats_a_name_and_stanzas_of_one_id_are_one_term(tmp_path):
    terms = [("X:1", "root", None), ("X:2", "x1", None), ("X:3", "leaf", "X:1"), ("X:3", "leaf", "X:2")]
    curated = read_obo(write_obo(tmp_path / "terms.obo", terms))
    assert curated.term("X:1").labels == ["root"]
    assert curated.parents("leaf") == {"root", "x1"}


def test_classes_without_genes_are_refused():
    with pytest.raises(UsageError, match="genes"):
        build_ontology(["height"], classes={"G1": ["kinase"]})
