"""One row of the survey."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Size = TypeVar("Size")


@dataclass(frozen=True)
class Job:
    input: str
    #: The arguments of `rankseq`, and the same work as a call. Both run in the work folder.
    command: str | None
    call: Callable[[], object] | None
    #: Commands or, beside a job that is only a call, calls.
    peers: Mapping[str, str | Callable[[], object]] = field(default_factory=dict)
    #: The peers' programs, unless each is the first word of its command.
    needs: Sequence[str] = ()


Jobs = Callable[[], Iterator[Job]]


def at_sizes(make: Callable[[Size], Job], *sizes: Size) -> Jobs:
    """Inputs are made only when their job is reached."""
    return lambda: map(make, sizes)
