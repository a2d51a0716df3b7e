"""Runs commands in forks of this process, so that hundreds of them need only one round of imports."""

import importlib
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings

import rankseq
from rankseq.cli import main

for module in pkgutil.walk_packages(rankseq.__path__, "rankseq."):
    importlib.import_module(module.name)


def _become(arguments, folder, streams, prepare):
    os.chdir(folder)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", 1, closefd=False) for number in (1, 2))
    sys.argv[1:], sys.unraisablehook = arguments, sys.__unraisablehook__
    warnings.resetwarnings()
    # A hang ends as a failure.
    signal.alarm(120)
    prepare()
    try:
        main(arguments, prog_name="rankseq")
    except SystemExit as stop:
        sys.stdout.flush()
        return stop.code


def run_forked(arguments, folder, prepare=lambda: None):
    """`prepare` is called in the fork, before the command. No command may leave a traceback."""
    arguments = list(map(str, arguments))
    reading, writing = os.pipe()
    with tempfile.TemporaryFile() as out, open(reading, errors="replace") as err:
        if not (child := os.fork()):
            status = 99
            try:
                status = _become(arguments, folder, (out.fileno(), writing), prepare)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        os.close(writing)
        stderr, status = err.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout = os.pread(out.fileno(), os.fstat(out.fileno()).st_size, 0).decode(errors="replace")
    assert "Traceback" not in stderr, stderr
    assert "panicked" not in stderr, stderr
    return subprocess.CompletedProcess(arguments, status, stdout, stderr)
