"""Runs the manual's examples in the demo's folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import RANKSEQ, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([*RANKSEQ, "demo", "-o", folder], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(demo, page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in EXAMPLE.findall(page.read_text()):
        command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        done = subprocess.run([*command, "-c", code], cwd=demo, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
