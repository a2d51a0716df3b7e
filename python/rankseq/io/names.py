"""What the name of a file says about it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rankseq.errors import UsageError
from rankseq.io.sequences import Path, is_path

COMPRESSIONS = ("gz", "bgz", "bz2", "xz", "zst")
WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")


def label_of(path: Path) -> str:
    """What stands for an input in messages."""
    return "standard input" if path == "-" else os.fspath(path)


def data_file(name: str) -> str:
    """The path of a file that is shipped with the package."""
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", name)


def paths_among(inputs: Iterable[object]) -> list[object]:
    """The inputs that are files. A result keeps only these, since the others may be large or not be picklable."""
    return [each for each in inputs if is_path(each)]


def _suffixes(path: object) -> tuple[str, str]:
    stem, last = os.path.splitext(os.fspath(path).lower() if is_path(path) else "")
    return (os.path.splitext(stem)[1][1:], last[1:]) if last[1:] in COMPRESSIONS else (last[1:], "")


def suffix_of(path: object) -> str:
    """The format's suffix in lower case, or "" for what is no path.

    >>> suffix_of("calls.VCF.gz"), compression_of("calls.VCF.gz")
    ('vcf', 'gz')
    """
    return _suffixes(path)[0]


def compression_of(path: object) -> str:
    return _suffixes(path)[1]


def is_workbook(path: object) -> bool:
    return suffix_of(path) in WORKBOOKS


def names_a_table(path: object) -> bool:
    return suffix_of(path) in ("tsv", "csv", "xlsx")


def check_drawing(path: Path) -> str:
    """The format of a drawing."""
    if suffix_of(path) not in ("svg", "pdf", "png"):
        raise UsageError(f"a drawing is .svg, .pdf or .png, which {os.fspath(path)} is not")
    return suffix_of(path)
