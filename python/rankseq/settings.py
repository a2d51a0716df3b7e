"""The settings that every job shares: its threads and its seed."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, TypeAlias

from rankseq.errors import UsageError

if TYPE_CHECKING:
    import numpy

RandomStateLike: TypeAlias = "int | numpy.random.RandomState | None"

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


def seed_of(random_state: RandomStateLike) -> int:
    """The seed that an estimator's `random_state` stands for. As in scikit-learn, None is NumPy's global generator."""
    import numpy

    if random_state is None or isinstance(random_state, numpy.random.RandomState):
        return int((random_state or numpy.random).randint(2**31))
    return check_seed(operator.index(random_state))
