import gzip
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import rankseq

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "fixtures" / "cases"
RANKSEQ = [sys.executable, "-m", "rankseq"]
#: With the commands of this environment first.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture
def rng():
    return random.Random(2027)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("RANKSEQ_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the real data is absent; set RANKSEQ_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def human():
    return str(rankseq.io.read_records(ROOT / "python/rankseq/data/human.fa.gz")[0].seq)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def cli(tmp_path):
    """Runs the command in a scratch folder, and checks its exit status and that it left no traceback."""

    def run(*arguments, status=0, **options):
        command = [*RANKSEQ, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "text": True, "timeout": 120} | options
        done = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, **options)
        assert "Traceback" not in str(done.stderr)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that the demo leaves. A test that writes there takes a copy."""
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([*RANKSEQ, "demo", "-o", folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def lexicon(shared):
    return gzip.decompress((shared / "data/strings/english.txt.gz").read_bytes()).decode().split()


@pytest.fixture(scope="session")
def annotated(shared):
    return shared / "data/annotation"


@pytest.fixture(scope="session")
def breeding(shared):
    return shared / "data/breeding"


@pytest.fixture(scope="session")
def programme(tmp_path_factory):
    """The folder of a simulated programme, segmented, and its truth."""
    folder = tmp_path_factory.mktemp("programme")
    truth = rankseq.breeding.simulate_programme(folder, seed=5)
    rankseq.segment.segment(folder / "genome.fa", folder / "segments", annotation=folder / "genome.gff3")
    return folder, truth
