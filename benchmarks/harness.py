"""Times whole processes and prints the results as Markdown tables."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rankseq import _core

Returned = TypeVar("Returned")

ROOT = Path(__file__).parent.parent
#: Simulated inputs, indexes and outputs. Inputs and peers' indexes are kept for the next run.
WORK = Path(os.environ.get("RANKSEQ_BENCH_WORK", ROOT / "benchmarks" / "work"))
DATA = Path(os.environ.get("RANKSEQ_SHARED", ROOT.parent / "shared")) / "data"
RANKSEQ = shlex.quote(str(Path(sys.executable).parent / "rankseq"))
#: While tuning, RANKSEQ_BENCH_PEERS=minimap2,bwa runs only those peers.
ONLY_PEERS = os.environ.get("RANKSEQ_BENCH_PEERS")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def describe_machine() -> str:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    cpu = models[0].partition(": ")[2] if models else platform.machine()
    return f"rankseq {_core.__version__} on {cpu}, {len(os.sched_getaffinity(0))} cores, {_core.simd_level()}"


def have(program: str) -> bool:
    """Whether a peer can run. One that is missing is named, so that its absence from a table is plain."""
    if ONLY_PEERS is not None and program not in ONLY_PEERS.split(","):
        return False
    if not shutil.which(program):
        print(f"({program} is not on PATH and is left out)")
    return bool(shutil.which(program))


def shell(command: str) -> str:
    """Runs a command in the work folder and returns its output."""
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=WORK, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command}\n{done.stderr[-2000:]}")
    return done.stdout


def measure(
    command: str, output: str | None = None, cores: int = 1, runs: int = 5, budget: float = 10, patience: float = 0
) -> Cost:
    """Wall time and peak memory of a command that is pinned to `cores`, with standard output to `output`.

    The best of up to `runs` runs: it stops repeating once they have taken `budget` seconds. Given `patience`, a run
    is stopped after so many seconds.
    """
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    costs: list[Cost] = []
    while len(costs) < runs and sum(cost.seconds for cost in costs) < budget:
        if output:
            (WORK / output).unlink(missing_ok=True)
        # Otherwise the kernel writes back the last run's output during this one.
        os.sync()
        stopping = ["timeout", str(patience)] if patience else []
        timed = ["time", "-q", "-f", "%M", "-o", "peak.txt", *stopping, "bash", "-o", "pipefail", "-c", command]
        with open(WORK / output if output else os.devnull, "wb") as out:
            started = time.perf_counter()
            done = subprocess.run(
                ["taskset", "-c", ",".join(map(str, allowed)), *timed],
                cwd=WORK,
                stdout=out,
                stderr=subprocess.PIPE,
            )
            seconds = time.perf_counter() - started
        if done.returncode and not 0 < patience <= seconds:
            raise RuntimeError(f"{command}\n{done.stderr[-2000:].decode()}")
        costs.append(Cost(seconds, int((WORK / "peak.txt").read_text()) / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def timed(call: Callable[[], Returned], runs: int = 5, budget: float = 10) -> tuple[float, Returned]:
    """The seconds that a call takes in this process, pinned to one core, and its result. Runs as in `measure`."""
    from threadpoolctl import threadpool_limits

    allowed, times = os.sched_getaffinity(0), list[float]()
    os.sched_setaffinity(0, {max(allowed)})
    try:
        with threadpool_limits(1):
            while len(times) < runs and sum(times) < budget:
                started = time.perf_counter()
                result = call()
                times.append(time.perf_counter() - started)
    finally:
        os.sched_setaffinity(0, allowed)
    return min(times), result


def python(script: str, *arguments: str) -> str:
    """A command that runs Python source."""
    return shlex.join([sys.executable, "-c", textwrap.dedent(script), *arguments])


def made(name: str, make: Callable[[Path], object] | str) -> str:
    """The name of a file in the work folder, made by a function or a command unless it is there already."""
    path, mark = WORK / name, WORK / f"{name}.made"
    if not mark.exists():
        shell(make) if isinstance(make, str) else make(path)
        mark.touch()
    return name


class Table:
    """Prints each row as it comes."""

    def __init__(self, title: str, columns: Sequence[str]) -> None:
        print(f"\n### {title}\n")
        self.row(columns)
        self.row(["---"] * len(columns))

    def row(self, cells: Iterable[object]) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


COST_COLUMNS = ["seconds", "times ours", "peak MB"]


def cost_cells(cost: Cost, ours: Cost) -> list[str]:
    return [f"{cost.seconds:.2f}", f"{cost.seconds / ours.seconds:.1f}", f"{cost.megabytes:.0f}"]
