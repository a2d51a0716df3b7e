import os

import pytest

from rankseq import InputError, InputWarning
from rankseq.io.samples import find_samples


def found_in(folder, names, sheet=None):
    for name in names.split():
        (folder / name).touch()
    if sheet:
        (folder / "sheet.csv").write_text(sheet)
    samples = find_samples(folder / "sheet.csv" if sheet else folder)
    return {each.name: ["+".join(map(os.path.basename, filter(None, lane))) for lane in each.lanes] for each in samples}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("x_1.fq x_2.fq y.fa.gz notes.txt ._x_1.fq", {"x": ["x_1.fq+x_2.fq"], "y": ["y.fa.gz"]}),
        ("x.fq x_1.fq x_2.fq", {"x": ["x.fq", "x_1.fq+x_2.fq"]}),
        ("p_1.fq p_2.fq p_3.fq", {"p_1": ["p_1.fq"], "p_2": ["p_2.fq"], "p_3": ["p_3.fq"]}),
        ("p_1_1.fq p_1_2.fq p_2_1.fq p_2_2.fq", {"p_1": ["p_1_1.fq+p_1_2.fq"], "p_2": ["p_2_1.fq+p_2_2.fq"]}),
        ("a_S1_R1.fq a_S2_R1.fq", {"a_S1": ["a_S1_R1.fq"], "a_S2": ["a_S2_R1.fq"]}),
        ("x.R1.trim.fq x.R2.trim.fq", {"x": ["x.R1.trim.fq+x.R2.trim.fq"]}),
        ("x_R1_R1.fq x_R1_R2.fq", {"x_R1": ["x_R1_R1.fq+x_R1_R2.fq"]}),
        (
            "x_S1_L001_R1_001.fq x_S1_L001_R2_001.fq x_S1_L001_I1_001.fq x_S1_L002_R1_001.fq x_S1_L002_R2_001.fq",
            {"x": ["x_S1_L001_R1_001.fq+x_S1_L001_R2_001.fq", "x_S1_L002_R1_001.fq+x_S1_L002_R2_001.fq"]},
        ),
    ],
)
def test_names_in_a_folder_tell_samples_mates_and_lanes(tmp_path, names, expected):
    assert found_in(tmp_path, names) == expected


def test_reads_of_no_sample_are_left_out_with_a_note(tmp_path):
    with pytest.warns(InputWarning, match="belong to no sample"):
        assert list(found_in(tmp_path, "Undetermined_S0_L001_R1_001.fq x.fq")) == ["x"]


def test_a_sheet_keeps_its_order_and_its_names_and_joins_lanes(tmp_path):
    sheet = "sample,fastq_1,fastq_2\n7,a.fq,b.fq\n007,c.fq,\n7,d.fq,\n"
    assert [*found_in(tmp_path, "a.fq b.fq c.fq d.fq", sheet).items()] == [
        ("7", ["a.fq+b.fq", "d.fq"]),
        ("007", ["c.fq"]),
    ]


@pytest.mark.parametrize(
    ("names", "sheet", "message"),
    [
        ("notes.txt", None, "no read files"),
        ("x.fq x.fq.gz", None, "same name"),
        ("x_R2.fq", None, "first is missing"),
        ("a.fq", "sample,reads\nx,a.fq\ny,a.fq\n", "line 3.*listed twice"),
        ("a.fq", "sample,reads\nx,b.fq\n", "no file b.fq"),
        ("a.fq", "sample,file\nx,a.fq\n", "needs the columns"),
    ],
)
def test_doubtful_samples_are_refused(tmp_path, names, sheet, message):
    with pytest.raises(InputError, match=message):
        found_in(tmp_path, names, sheet)
