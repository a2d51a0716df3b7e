"""Tables in the shapes that breeders' and biologists' tools give them, and values that cannot be data."""

import warnings

import numpy
import pandas
import pytest

from rankseq import InputError, InputWarning
from rankseq.io import read_genotypes, read_phenotypes
from rankseq.io.labels import read_labels
from rankseq.io.table import read_table
from rankseq.io.taxonomy import read_taxonomy
from rankseq.phylo import build_tree
from rankseq.retrieve import read_features
from rankseq.segment import Pattern, read_patterns

YIELDS = [3.1, 9.8, 7.4, 5.5, 6.2, 8.1]


def column(values):
    return pandas.DataFrame({"line": [f"L{at}" for at in range(len(values))], "value": values})


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*YIELDS, -999], -999),
        ([*YIELDS, -9], -9),
        ([*YIELDS, -1], -1),
        ([*YIELDS, 99.9], 99.9),
        ([*YIELDS, 9999], 9999),
        ([20, 200, 90, 150, 110, -9], -9),
        ([2100, 6900, 4000, 5200, 3300, 9999, 9999, 9999], 9999),
        ([-4.2, 12.5, 3.3, 0.1, -1.5, -99], -99),
        ([0, 1, 2, 1, 0, 9], 9),
    ],
)
def test_a_code_far_outside_the_rest_is_refused_until_declared(values, code):
    with pytest.raises(InputError, match=f"column value: . cell.s. hold {code}, .* add --missing={code}"):
        read_phenotypes(column(values))
    read = read_phenotypes(column(values), missing=code).value
    assert read.dropna().tolist() == [value for value in values if value != code]
    assert read_phenotypes(column(values), missing="NA").value.tolist() == values


@pytest.mark.parametrize(
    "values",
    [[1, 3, 5, 7, 9, 9], [-1, 0, 1, 1, 0, -1], [-1, 0, 2, 5, 3, 8], [60, 85, 99, 72, 91, 80], [-9, -4, 3, 12, -7, 0]],
)
def test_nines_and_minus_one_may_be_data(values):
    assert read_phenotypes(column(values)).value.tolist() == values


def test_one_code_does_not_hide_another_and_that_of_calls_spares_yields():
    with pytest.raises(InputError, match="hold -9,"):
        read_phenotypes(column([*YIELDS, -9, -999]), missing=-999)
    with pytest.warns(InputWarning, match="9 stays a value"):
        assert read_phenotypes(column([*YIELDS, 9]), missing=9).value.notna().all()
    with pytest.raises(InputError, match="hold -999"):
        read_features(column([*YIELDS, -999]))


def test_none_and_a_dash_may_be_levels():
    table = read_table(
        pandas.DataFrame({"stress": ["none", "drought", "NA"], "N": list("+-+"), "x": ["1", "None", "2"]})
    )
    assert table.categories("stress").fillna("").tolist() == ["none", "drought", ""]
    assert table.categories("N").tolist() == list("+-+")
    assert table.numbers("x").isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("line\tyield\tplots\nA\t7.486\t1,2\nB\t6.120\t3,4\n", [7.486, 6.12]),
        ("line;yield;oil\nA;7.486;12,5\nB;6.120;9,1\n", [7486, 6120]),
        ("line\tyield\toil\nA\t1.486\t12,5\nB\t950\t9,1\n", [1486, 950]),
        ("line;yield;oil\nA;7,5;12.5\nB;6,120;9.1\n", [7.5, 6.12]),
    ],
)
def test_the_decimal_mark_belongs_to_a_column(saved, text, expected):
    assert read_phenotypes(saved(text), traits="yield")["yield"].tolist() == expected


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
@pytest.mark.parametrize(
    "text",
    [
        "line,trait,value\nL1,yield,7.5\nL1,height,180\nL2,height,171\nL2,Yield,NA\nL3,yield,6\n",
        "plot_id,accession_name,trait,value,timestamp,person,location,number\n"
        "p1,L1,yield,7.5,10:01,Ann,1;2,1\np1,L1,height,180,10:02,Ann,1;3,1\np2,L2,height,171,10:03,Ann,1;4,1\n"
        "p3,L3,yield,6,10:04,Ann,1;5,1\n",
        '"Date of Download: 2026-10-01"\n"Search Parameters: Trait List"\n\n'
        "studyYear,germplasmDbId,germplasmName,yield|CO_321:1,height|CO_321:2\n"
        "2026,51,L1,7.5,180\n2026,52,L2,,171\n2026,53,L3,6,\n",
        "<Phenotype>\ntaxa\tdata\tdata\nTaxa\tyield\theight\nL1\t7.5\t180\nL2\tNaN\t171\nL3\t6\t-999\n",
        "<Trait> yield height\nL1 7.5\t180\nL2 -999 171\nL3 6 -999\n",
        "line,yield,height\n,t/ha,cm\nL1,7.5,180\nL2,,171\nL3,6,\n",
        "Entry,Traits,\nline,yield,height\n,-,-\nL1,7.5,180\nL2,,171\nL3,6,\n",
        "line,yield,height\nname,(t/ha),(cm)\nL1,7.5,180\nL2,,171\nL3,6,\n",
    ],
)
def test_other_layouts_give_the_plain_table(saved, text):
    table = read_phenotypes(saved(text), traits=["yield", "height"])
    assert table.index.tolist() == ["L1", "L2", "L3"]
    numpy.testing.assert_array_equal(table, [[7.5, 180], [numpy.nan, 171], [6, numpy.nan]])


def test_traits_of_a_long_table_are_not_pooled(saved):
    path = saved("line,trait,value\nL1,yield,7.5\nL1,height,180\n")
    with pytest.raises(InputError, match=r"column trait tells apart\. Name one of yield, height"):
        read_phenotypes(path, traits="value")
    assert read_phenotypes(path, environment="trait").environment.tolist() == ["yield", "height"]


def test_a_failed_plot_is_no_row_of_units(saved):
    with pytest.raises(InputError, match=r"'dead' .* --missing=dead"):
        read_phenotypes(saved("line,yield\nL1,dead\nL2,7.5\nL3,6\n"))


def test_tassels_factors_and_covariates_are_no_traits(saved):
    text = "<Phenotype>\ntaxa\tfactor\tdata\tcovariate\nTaxa\tlocation\tyield\tQ1\nL1\tA\t7\t0.1\nL1\tB\t6\t0.1\n"
    with pytest.warns(InputWarning):
        assert list(read_phenotypes(saved(text))) == ["yield"]


def test_tassels_environments_and_letter_case(saved):
    table = read_phenotypes(saved("<Trait>\tyield\tyield\n<Header name=env>\tNorth\tSouth\nL1\t7.5\t6\nL2\t7\t-999\n"))
    assert table.dropna().to_numpy().tolist() == [["North", 7.5], ["North", 7], ["South", 6]]
    table = read_phenotypes(saved("line,site,yield\na,North,1\nb,north,2\nc,North,3\n"), environment="site")
    assert table.environment.tolist() == ["North"] * 3


@pytest.mark.parametrize(
    "text", ["B73,7.5\nMo17,6\nOh43,8.25\n", "L1 75\nL2 60\nL3 82\n", "1001\t7.5\n1002\t6\n1003\t8\n"]
)
def test_phenotypes_without_a_header_keep_their_first_row(saved, text):
    with pytest.warns(InputWarning, match="no header"):
        assert read_phenotypes(saved(text)).shape == (3, 1)


@pytest.mark.parametrize("header", ["Var,2019,2020", "line,1500,2500", "Cross,y1,y2"])
def test_numbers_may_name_columns(saved, header):
    assert list(read_phenotypes(saved(f"{header}\nB73,2100,1900\nMo17,2500,1700\n"))) == header.split(",")[1:]


def test_labels_without_a_header_and_measurements(saved):
    with pytest.warns(InputWarning, match="no header"):
        assert read_labels(saved("rice\tgrass\nbean\tlegume\n"), known=["rice", "bean"]) == {
            "rice": "grass",
            "bean": "legume",
        }
    assert read_labels(saved("kind,seq\ngrass,rice\n"), known=["rice"]) == {"rice": "grass"}
    with pytest.raises(InputError, match="Measurements are no labels"):
        read_labels(column(YIELDS))
    with warnings.catch_warnings(action="error"):
        assert set(read_labels(column([1, 2, 3] * 9)).values()) == {"1", "2", "3"}


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
@pytest.mark.parametrize(
    "text",
    [
        "Feature ID\tTaxon\n#q2:types\tcategorical\na\tf__Poaceae; g__Oryza; s__sativa\nb\tf__Poaceae; g__Zea; s__\n",
        "a\tf__Poaceae;g__Oryza;s__Oryza sativa\nb\tf__Poaceae;g__Zea;s__\n",
        "a\tPoales;Poaceae;Oryza;Oryza sativa\nb\tPoales;Poaceae;Zea;uncultured organism\n",
        "id\ttaxonomy\na\tPoaceae(100);Oryza(99);Oryza sativa(97);\nb\tPoaceae(100);Zea(99);\n",
        "id\tlineage\na\tf:Poaceae,g:Oryza,s:Oryza sativa\nb\tf:Poaceae,g:Zea\n",
        "family,genus,species,genome\nPoaceae,g__Oryza,Oryza sativa,a\nPoaceae,Zea,NaN,b\n",
        "id,family,genus,species\na,Poaceae,Oryza,Oryza sativa\nb,Poaceae,Zea,?\n",
    ],
)
def test_lineages_in_any_dialect(saved, text):
    taxonomy = read_taxonomy(saved(text), ["b", "a"])
    assert taxonomy.ranks[-3:] == ["family", "genus", "species"]
    assert [lineage[-3:] for lineage in taxonomy.lineages] == [
        ["Poaceae", "Zea", None],
        ["Poaceae", "Oryza", "Oryza sativa"],
    ]


def test_a_taxonomy_may_be_a_data_frame():
    frame = pandas.DataFrame({"genus": ["Oryza", None]}, ["a", "b"])
    assert read_taxonomy(frame, ["b", "a"]).lineages == [[None], ["Oryza"]]


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
@pytest.mark.parametrize(
    "text",
    [
        "A title,,,\n,,,\ngenome,a.fa,b.fa,c.fa\na.fa,0,0.04,0.2\nb.fa,0.04,0,0.2\nc.fa,0.2,0.2,0\n",
        "a.fa,b.fa,c.fa\n0,0.04,0.2\n0.04,0,0.2\n0.2,0.2,0\n",
        "a.fa b.fa c.fa\na.fa 0 0.04 0.2\nb.fa 0.04 0 0.2\nc.fa 0.2 0.2 0\n",
        "3\na.fa\nb.fa 0.04\nc.fa 0.2\n 0.2\n",
        "3\na.fa\nb.fa\t96.00\nc.fa\t80.00\t80.00\n",
        ";a.fa;b.fa;c.fa\na.fa;100;96;80\nb.fa;96;100;80,0\nc.fa;80;80;100\n",
    ],
)
def test_matrices_in_any_layout(saved, text):
    assert build_tree(saved(text), method="upgma").newick == "(c.fa:0.1,(b.fa:0.02,a.fa:0.02):0.08);"


@pytest.mark.parametrize(
    "text", ["3\na\nb 96.0\nc 80.1 80.2\n", "3\na\nb 0.96\nc 0.8 0.8\n", ",a,b\na,1,0.9\nb,0.9,1\n"]
)
def test_what_may_be_similarities_is_refused(saved, text):
    with pytest.raises(InputError, match=r"identities|similarities"):
        build_tree(saved(text))


def test_patterns_as_papers_write_them(saved):
    assert [Pattern("", text).regex for text in ("GxGxxG", "Cx(2)C", "[DE]x{2}K", "XXX")] == [
        "G.G..G",
        "C.{2}C",
        "[DE].{2}K",
        "XXX",
    ]
    assert read_patterns(saved("loop\tG-x-G\nzinc\tCxxC\n")) == [("loop", "G-x-G"), ("zinc", "CxxC")]


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_scrambled_tables_are_read_or_refused(saved, rng):
    words = [
        "",
        "",
        "NA",
        "0",
        "1",
        "2",
        "-9",
        "7,5",
        "1e999",
        "AG",
        "A",
        "-",
        "H",
        "L1",
        "L2",
        "g__a;s__b",
        '"',
        "#x",
        "-999",
    ]
    headers = [
        "",
        "id",
        "line",
        "marker",
        "chrom",
        "pos",
        "ref",
        "counted",
        "strand",
        "alleles",
        "trait",
        "value",
        "call",
        "genus",
    ]
    headers += ["FID", "IID", "rs#", "<Trait>", "<Phenotype>", "[Header]", "[Data]", "L1", "3", "cM"]
    readers = (read_genotypes, read_phenotypes, read_labels, build_tree, lambda path: read_taxonomy(path, ["L1"]))
    outcomes = set()
    for _ in range(300):
        width, some = rng.randint(1, 5), rng.sample(words, 4)
        rows = [
            rng.choices(headers, k=width),
            *([f"L{at}", *rng.choices(some, k=width - 1)] for at in range(rng.choice([0, 1, 4, 60]))),
        ]
        path = saved("\n".join(map(rng.choice(",\t ").join, rows)))
        for read in readers:
            try:
                read(path)
                outcomes.add(read)
            except InputError:
                outcomes.add(InputError)
    assert outcomes >= {*readers[:3], InputError}
