"""The settings that every job shares: its threads and its seed."""

import os

from rankseq.errors import UsageError

MOST_THREADS = 1024


def thread_count(requested: int | None) -> int:
    """The number asked for or, by default, the cores that this process may use."""
    if requested is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= requested <= MOST_THREADS:
        raise UsageError(f"threads must be from 1 to {MOST_THREADS}, not {requested}")
    return requested


def check_seed(seed: int) -> int:
    if not 0 <= seed < 2**64:
        raise UsageError(f"the seed must be from 0 to 2^64 - 1, not {seed}")
    return seed
