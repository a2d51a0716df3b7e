"""Each command of the demo meets each fault. None may leave a traceback, or touch the earlier output."""

import gzip
import os
import resource
import shlex
import shutil
import signal
import threading

import pytest
from forking import run_forked

from rankseq.cli.demo import TOUR

LINES = [
    *(line.partition(" --report")[0] for line in TOUR.values()),
    *("index human.fa -o human.rsi", "cohort sample -o cohort.tsv", "align human.fa human_reads.fq -o human.bam"),
    *("tag proteins.faa -o tags.xlsx", "codons human.fa -o codons.csv.gz", "tree distances.tsv -o again.nwk"),
]
each_command = pytest.mark.parametrize("line", LINES)


@pytest.fixture(scope="module")
def tour(demo, tmp_path_factory):
    folder = shutil.copytree(demo, tmp_path_factory.mktemp("faults"), dirs_exist_ok=True)
    (folder / "sample").mkdir()
    shutil.copy(folder / "scores.tsv", folder / "sample")
    for name in ("human_reads.fq", "orangutan_reads.fq"):
        (folder / name).write_text("".join((folder / name).read_text().splitlines(keepends=True)[:400]))
    for line in LINES[-6:]:
        assert run_forked(shlex.split(line), folder).returncode == 0
    return folder


def snapshot(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def with_each_input(line, folder, new):
    """The arguments, with one input file after the other replaced, and that file's content."""
    words = shlex.split(line)
    for at, word in enumerate(words[: words.index("-o")]):
        if (folder / word).is_file():
            yield [*words[:at], new, *words[at + 1 :]], (folder / word).read_bytes()


def allow_bytes(count):
    resource.setrlimit(resource.RLIMIT_FSIZE, (count, count))


@each_command
def test_a_full_disk(tour, line):
    before = snapshot(tour)
    done = run_forked(shlex.split(line), tour, lambda: allow_bytes(40))
    assert done.returncode == 1
    assert f"error: {line.split()[-1]}: File too large" in done.stderr
    assert snapshot(tour) == before


@each_command
def test_a_kill_in_mid_write(tour, line):
    def die_at_a_write():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        allow_bytes(40)

    before = snapshot(tour)
    assert run_forked(shlex.split(line), tour, die_at_a_write).returncode == -signal.SIGXFSZ
    after = snapshot(tour)
    assert after.items() >= before.items()
    assert all(".tmp" in str(path) for path in after.keys() - before.keys())


@pytest.mark.parametrize("line", [line for line in LINES if not line.startswith("segment")])
def test_a_closed_pipe_and_a_full_device(tour, line):
    def close_the_pipe():
        reading, writing = os.pipe()
        os.dup2(writing, 1)
        os.close(reading)

    arguments = [*shlex.split(line), "-o", "-"]
    done = run_forked(arguments, tour, close_the_pipe)
    assert (done.returncode, "error" in done.stderr) == (141, False)
    done = run_forked(arguments, tour, lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1))
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "error: standard output: No space left on device")


@each_command
def test_ctrl_c_while_an_input_stalls(tour, tmp_path, line):
    def interrupt_the_reader():
        with open(tmp_path / "stalled", "wb"):
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()

    os.mkfifo(tmp_path / "stalled")
    before = snapshot(tour)
    for arguments, content in with_each_input(line, tour, tmp_path / "stalled"):
        done = run_forked(arguments, tour, lambda: threading.Thread(target=interrupt_the_reader, daemon=True).start())
        # A stored file cannot come through a pipe.
        assert done.returncode in ((1, 130) if content.startswith(b"RANKSEQ") else (130,)), done.stderr
    assert snapshot(tour) == before


@each_command
@pytest.mark.parametrize("fault", ["absent", "unreadable", "truncated", "web page"])
def test_a_bad_file_in_place_of_each_input(tour, tmp_path, line, fault):
    # This one opens, and then fails to be read, even for root.
    bad, before = "/proc/self/mem" if fault == "unreadable" else tmp_path / "download.gz", snapshot(tour)
    for arguments, content in with_each_input(line, tour, bad):
        if fault in ("truncated", "web page"):
            packed = gzip.compress(content, 1)
            bad.write_bytes(packed[: len(packed) * 3 // 4] if fault == "truncated" else b"<!DOCTYPE html>\n<p>404\n")
        done = run_forked(arguments, tour)
        assert (done.returncode, f"error: {bad}" in done.stderr) == (1, True), done.stderr
    assert snapshot(tour) == before
