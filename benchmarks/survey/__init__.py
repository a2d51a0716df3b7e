"""Every command and its Python function, at three sizes and on awkward input, beside the fastest peer.

RANKSEQ_BENCH_JOBS=align,dist runs only the jobs whose names begin so.
"""

import contextlib
import os
from collections.abc import Iterator

import numpy

from benchmarks.harness import RANKSEQ, WORK, Cost, Table, have, measure, timed
from benchmarks.survey import breeding, genes, genomes, reads, strings
from benchmarks.survey.job import Job

#: A peer is stopped after so many seconds, or after so many times ours if that is more.
PATIENCE, TIMES_OURS = 20, 6
#: Runs are repeated until they have taken so many seconds.
BUDGET = 2.5


def fastest_peer(job: Job, ours: float) -> Iterator[tuple[float, str, str]]:
    """Each peer's seconds, its name, and ">" if it was stopped."""
    patience = max(PATIENCE, TIMES_OURS * ours)
    for name, peer in job.peers.items():
        if callable(peer):
            yield timed(peer, budget=BUDGET)[0], name, ""
        elif all(map(have, job.needs or peer.split()[:1])):
            seconds = measure(peer, "survey.out", budget=BUDGET, patience=patience).seconds
            yield min(seconds, patience), name, "> " * (seconds >= patience)


def figure(seconds: float) -> str:
    return f"{seconds:.2f}" if seconds >= 0.1 else numpy.format_float_positional(seconds, 2, fractional=False)


def cells(job: Job) -> list[str]:
    command: Cost | None = measure(f"{RANKSEQ} {job.command}", "survey.out", budget=BUDGET) if job.command else None
    with contextlib.chdir(WORK):
        call = timed(job.call, budget=BUDGET)[0] if job.call else None
        ours = command.seconds if command else call or 0
        peer = min(fastest_peer(job, ours), default=None)
    own = [figure(command.seconds), f"{command.megabytes:.0f}"] if command else ["", ""]
    own.append("" if call is None else figure(call))
    if peer is None:
        return [*own, "", "", ""]
    seconds, name, stopped = peer
    ratio = f"{stopped}{seconds / ours:.1f}"
    return [
        *own,
        name,
        stopped + figure(seconds),
        ratio if seconds >= 2 * ours else f"**{ratio}**",
    ]


def main() -> None:
    columns = ["job", "input", "command, s", "peak MB", "Python, s", "peer", "peer, s", "times ours"]
    table, wanted = Table("Every command", columns), tuple(os.environ.get("RANKSEQ_BENCH_JOBS", "").split(","))
    for module in (reads, genomes, genes, strings, breeding):
        for name, jobs in module.JOBS.items():
            for job in jobs() if name.startswith(wanted) else ():
                table.row([name, job.input, *cells(job)])
