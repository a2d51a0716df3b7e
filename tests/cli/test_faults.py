"""What happens when the world does not cooperate."""

import multiprocessing
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import CASES, RANKSEQ

from rankseq import Aligner, Index

REFERENCE, READS = CASES / "fasta/clean.fa", CASES / "fastq/clean.fq"


@pytest.fixture
def many_reads(tmp_path):
    (tmp_path / "many.fq").write_bytes(READS.read_bytes() * 2000)
    return tmp_path / "many.fq"


def test_a_full_disk_keeps_the_earlier_output(cli, tmp_path, many_reads):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (tmp_path / "out.sam").write_text("earlier")
    assert (
        "out.sam" in cli("align", REFERENCE, many_reads, "-o", "out.sam", status=1, preexec_fn=limit_file_size).stderr
    )
    assert (tmp_path / "out.sam").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.fq", "out.sam"]
    with open("/dev/full", "w") as full:
        assert "No space" in cli("align", REFERENCE, READS, status=1, stdout=full).stderr


def test_a_closed_pipe_is_quiet(many_reads):
    with subprocess.Popen(
        [*RANKSEQ, "align", REFERENCE, many_reads], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_a_job_that_waits_for_input(tmp_path, number):
    command = [*RANKSEQ, "align", REFERENCE, "-", "-o", "out.bam"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **pipes
    ) as process:
        process.stdin.write(READS.read_bytes() * 500)
        process.stdin.flush()
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert not list(tmp_path.iterdir())


def test_a_job_under_nohup_outlives_its_terminal(tmp_path):
    command = ["nohup", *RANKSEQ, "align", REFERENCE, "-", "-o", "out.sam"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(READS.read_bytes() * 500)
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("{} > out 2>&-", 0, ""),
        ("{} > out 2> /dev/full", 0, ""),
        ("{} -o out <&- >&- 2>&-", 0, ""),
        ("{} >&-", 1, "error: standard output: it is closed"),
        ("{} -o /dev/stdout >&-", 1, "error: /dev/stdout"),
    ],
)
def test_standard_streams_may_be_closed(cli, tmp_path, line, status, message):
    command = line.format(shlex.join([*RANKSEQ, "codons", str(REFERENCE)]))
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr[: len(message)]) == (status, message)
    assert status or (tmp_path / "out").read_text() == cli("codons", REFERENCE).stdout


def test_a_link_to_a_stream_writes_to_the_stream(cli, tmp_path):
    os.symlink("/dev/stdout", tmp_path / "inner")
    os.symlink("inner", tmp_path / "link")
    with open(tmp_path / "log", "wb", buffering=0) as log:
        log.write(b"before\n")
        cli("codons", REFERENCE, "-o", "link", stdout=log)
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == f"before\n{cli('codons', REFERENCE).stdout}after\n"


def test_an_index_that_is_overwritten_while_open_gives_the_same_answers(tmp_path, human):
    Index({"MT": human}).save(tmp_path / "index.rsi")
    aligner = Aligner(Index(tmp_path / "index.rsi"))
    (tmp_path / "index.rsi").write_bytes(b"")
    assert aligner.align(human[500:600]) == Aligner({"MT": human}).align(human[500:600])


def test_a_stray_error_is_reported_as_our_bug():
    script = (
        "import rankseq.cli.codons as codons; codons.write_codons = lambda *_, **__: int('x');"
        "from rankseq.cli import main; main(['codons', '-'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 70
    assert "ValueError" in done.stderr
    assert "bug in rankseq" in done.stderr


def test_ctrl_c_interrupts_a_python_call():
    script = (
        "import rankseq, random; dna = lambda n: ''.join(random.choices('ACGT', k=n));"
        "aligner = rankseq.Aligner({'g': dna(500_000)}, 'exact', m=500); read = dna(100_000);"
        "print(flush=True); aligner.align(read)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")


def test_an_input_is_never_overwritten(cli, tmp_path, many_reads):
    os.symlink(many_reads, tmp_path / "link.sam")
    for options in (["-o", "link.sam"], ["--stats", many_reads]):
        assert "also an input" in cli("align", REFERENCE, many_reads, *options, status=1).stderr
    assert many_reads.read_bytes() == READS.read_bytes() * 2000


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([REFERENCE, "absent.fq"], 1, "absent.fq: there is no such file"),
        ([REFERENCE, "."], 1, "directory"),
        ([REFERENCE, "/dev/zero"], 1, "binary"),
        ([REFERENCE, READS, "-o", "absent/out.sam"], 1, "absent/out.sam"),
        ([REFERENCE, READS, READS], 1, "both"),
        (["-", "-"], 2, "standard input"),
        ([REFERENCE, READS, "-t", "0"], 2, "threads"),
        ([REFERENCE, READS, "-p", "0"], 2, "p must"),
        ([REFERENCE, READS, "--stats", "-"], 2, "same place"),
    ],
)
def test_mistakes_get_a_message(cli, arguments, status, message):
    assert message in cli("align", *arguments, status=status).stderr


def test_an_aligner_works_after_a_fork_and_from_many_threads(human):
    aligner, reads = Aligner({"MT": human}), [human[start : start + 100] for start in range(0, 9000, 10)]
    expected = list(aligner.align(reads))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(aligner.align, reads)) == expected
        assert list(pool.map(lambda _: list(aligner.align(reads)), range(4))) == [expected] * 4
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(list(aligner.align(reads)) != expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0
