"""The table of input cases in fixtures/cases."""

import csv
import json
import re

import pytest
from conftest import CASES

EXPECTED = json.loads((CASES / "expected.json").read_text())
with (CASES / "cases.tsv").open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def each_case(folder, expect):
    rows = [row for row in ROWS if row["file"].startswith(folder + "/") and row["expect"] == expect]
    return pytest.mark.parametrize("case", rows, ids=[row["file"] for row in rows])


def assert_mentions(case, message):
    path = str(CASES / case["file"])
    if case["must_mention"]:
        assert path in message
        words = (re.escape(word) + r"(?!\d)" for word in case["must_mention"].split("|"))
        assert re.search("|".join(words), message.replace(path, ""), re.IGNORECASE), message


def placements(file):
    return [[read[field] for field in ("name", "ref", "pos", "strand")] for read in EXPECTED[file]["reads"]]
