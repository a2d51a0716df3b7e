"""What the command does about its process: closed standard streams, and signals."""

import os
import signal
import sys
from typing import NoReturn

#: A closed terminal, and what schedulers send when they end a job. By default each would leave temporary files.
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU)


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def occupy_closed_streams() -> None:
    """Keeps the next file that is opened from becoming a standard stream.

    Input and output are opened the wrong way round, so that using them still fails. Messages are dropped.
    """
    for descriptor, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def unwind_on_signals() -> None:
    """Makes each signal that ends a job an exception, so that temporary files are removed."""
    for number in _ENDING_SIGNALS:
        # One that is ignored stays so, as under nohup.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _terminate)


def _terminate(number: int, _frame: object) -> NoReturn:
    # A closing terminal and its shell each send one, and the second must not cut the clean-up short.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise Terminated(number)
