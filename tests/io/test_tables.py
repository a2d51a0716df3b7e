import numpy
import openpyxl
import pandas
import pysam
import pytest
from cases import EXPECTED, assert_mentions, each_case
from conftest import CASES

from rankseq import InputError, InputWarning, UsageError
from rankseq.io import read_genotypes, read_phenotypes


def read(case):
    return (read_phenotypes if "pheno" in case["file"] else read_genotypes)(CASES / case["file"])


@each_case("table", "same")
def test_tables_are_read(case):
    expected = EXPECTED[case["like"]]
    expected = pandas.DataFrame.from_dict(expected["rows"], "index", float, expected["columns"])
    pandas.testing.assert_frame_equal(read(case), expected, check_like=True, check_dtype=False, check_names=False)


@each_case("table", "error")
def test_bad_tables_are_refused(case):
    with pytest.raises(InputError) as refusal:
        read(case)
    assert_mentions(case, str(refusal.value))


@pytest.mark.parametrize(
    "text",
    [
        "Trial of 2026\n\nid,yield\na,1234.5\nb,2\n",
        "sep=;\nid;yield\na;1.234,5\nb;2\n",
        'id,yield\na,"1,234.5"\nb,2\n',
        ",id,yield\n0,a,1234.5\n1,b,2\n",
        "# by hand\nid yield\na 1234.5\nid yield\nb 2\n",
    ],
)
def test_tables_as_people_save_them(saved, text):
    assert read_phenotypes(saved(text)).to_dict() == {"yield": {"a": 1234.5, "b": 2}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,year,yield\na,1,5\nb,2,6\n", "year could be part of the design"),
        ("id,Rep No,yield\na,1,5\nb,2,6\n", "Rep No could be"),
        ("id,sown,yield\na,2020,5\nb,2020,6\nc,2021,5\nd,2021,3\n", "sown could be"),
        ("id,r,yield\na,1,5\na,2,6\nb,1,5\nb,2,3\n", "r could be"),
        ("id,farm,yield\na,x,5\na,y,6\n", "farm could be"),
        ("plot,cross,yield\n1,a,5\n2,b,6\n", "name the column of IDs"),
        ("id;yield\na;1,234\nb;2\n", "line 2.*decimal comma or a thousands"),
        ("id,yield\na,5\nb,7\nMean,6\n", "last row.*summary"),
        ("a,5.5\nb,7000\n", "header missing"),
        ("id,yield\na,5\n,7\n", "line 3.*empty"),
    ],
)
def test_a_table_in_doubt_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_phenotypes(saved(text))


def test_an_environment_without_its_role_gets_a_note(saved):
    with pytest.warns(InputWarning, match="If year is their environment"):
        assert list(read_phenotypes(saved("id,year,yield\na,2020,5\na,2021,6\n"), traits="yield")) == ["yield"]


def test_options_name_the_sheet_and_the_roles(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["notes"])
    sheet = workbook.create_sheet("plots")
    for row in (["site", "year", "rep", "line", "yield"], ["Ames", 2026, 1, 7, 5.5], [None, 2026, 2, "007", 6]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    workbook.save(tmp_path / "trial.xlsx")
    with pytest.raises(InputError, match="name one of its sheets: Sheet, plots"):
        read_phenotypes(tmp_path / "trial.xlsx")
    with pytest.raises(UsageError, match="is no workbook"):
        read_phenotypes(CASES / "table/pheno_clean.csv", sheet="plots")
    table = read_phenotypes(tmp_path / "trial.xlsx", sheet="plots", environment=["site", "year"], block="rep")
    assert table.reset_index().to_numpy().tolist() == [["7", "Ames 2026", "1", 5.5], ["007", "Ames 2026", "2", 6]]


@pytest.mark.parametrize(("ploidy", "extra"), [(2, ""), (2, ":7"), (4, ""), (6, ":12")])
def test_vcf_of_any_ploidy_agrees_with_pysam(rng, saved, ploidy, extra):
    head = "##fileformat=VCFv4.2\n##contig=<ID=1>\n"
    head += '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    head += '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">\n'
    lines = ["\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *"abc"])]
    for at in range(1, 80):
        calls = (rng.choice("/|").join(rng.choices("012.", [9, 9, 1, 1], k=ploidy)) + extra for _ in range(3))
        lines.append("\t".join([f"1\t{at}\t.\tA\tC,G\t.\t.\t.\tGT{':DP' * bool(extra)}", *calls]))
    path = saved(head + "\n".join(lines) + "\n", "calls.vcf")
    calls = [[call["GT"] for call in record.samples.values()] for record in pysam.VariantFile(path)]
    expected = [[numpy.nan if None in call else numpy.count_nonzero(call) for call in row] for row in calls]
    table = read_genotypes(path)
    numpy.testing.assert_array_equal(table.T, expected)
    assert (table.columns[0], table.attrs["coding"].ploidy) == ("1_1", ploidy)


def test_tables_of_calls_in_other_shapes(rng, saved):
    assert read_genotypes(saved("id,m1,m2\na,AA,C/T\nb,GG,--\n")).fillna(-1).to_numpy().tolist() == [[0, 1], [2, -1]]
    assert read_genotypes(saved("marker;a;b\nm1;0,5;-1\n")).to_dict() == {"m1": {"a": 0.5, "b": -1}}
    assert read_genotypes(saved("m1,id,m2\n1,a,2\n")).to_dict() == {"m1": {"a": 1}, "m2": {"a": 2}}
    with pytest.raises(InputError, match="summary"):
        read_genotypes(saved("id,m1\na,1\nb,2\nTotal,3\n"))
    with pytest.raises(InputError, match="line b, marker m1: -9 is not a count"):
        read_genotypes(saved("id,m1\na,1\nb,-9\n"))
    long = pandas.DataFrame([rng.choices([0, 1, 2, None], k=5) for _ in range(200)], dtype="Int8").add_prefix("m")
    text = long.to_csv(na_rep="NA")
    numpy.testing.assert_array_equal(read_genotypes(saved(text)), long.astype(float))
    with pytest.raises(InputError, match="line 202: it has 3 cells"):
        read_genotypes(saved(text + "200,1,2\n"))


def test_a_cell_may_list_thousands_of_genes(cli, tmp_path):
    genes = ";".join(f"LOC_Os01g{number:05}" for number in range(20_000))
    (tmp_path / "labels.tsv").write_text(f"label\tgenes\nany\t{genes[:99]}\nmany\t{genes};{genes[:99]}\n")
    assert "is_a" in cli("ontology", "labels.tsv").stdout


@pytest.mark.parametrize(
    "change",
    [lambda text: text.replace("\n", "\t\n"), lambda text: f"Panel of 2026\n\n{text}", lambda text: f"```\n{text}```"],
)
def test_hapmap_as_people_save_it(tmp_path, change):
    (tmp_path / "calls.txt").write_text(change((CASES / "table/geno.hmp.txt").read_text()))
    pandas.testing.assert_frame_equal(
        read_genotypes(tmp_path / "calls.txt"), read_genotypes(CASES / "table/geno.hmp.txt")
    )
