"""Runs the manual's examples in the demo's folder."""

import operator
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ENVIRONMENT, ROOT

import rankseq
from rankseq.cli import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(demo, tmp_path, page):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    environment = ENVIRONMENT | {"WORKFLOWS": str(ROOT / "workflows")}
    for language, code in EXAMPLE.findall(page.read_text()):
        command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        done = subprocess.run([*command, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_reference_has_every_command_and_its_names_exist():
    text = (ROOT / "docs/reference.md").read_text().partition("## What they share")[0]
    assert set(re.findall(r"\| `rankseq (\w+)", text)) == set(COMMANDS)
    for row in text.splitlines()[7:]:
        for name in re.findall(r"`([\w.]+)`", row.partition(" | ")[2].partition(" | ")[0]):
            assert name.startswith(".") or operator.attrgetter(name)(rankseq)
