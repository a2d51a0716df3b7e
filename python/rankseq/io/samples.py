"""Which read files belong to which sample: from the names in a folder, or from a sample sheet."""

from __future__ import annotations

import collections
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rankseq.errors import InputError, few, warn_of
from rankseq.io.names import COMPRESSIONS
from rankseq.io.sequences import Path, is_path

if TYPE_CHECKING:
    import pandas

    from rankseq.io.table import Table

#: A folder of read files, or a sample sheet.
Samples: TypeAlias = "Path | pandas.DataFrame"

_READ_FILE = re.compile(rf"(?P<stem>.+)\.(fq|fastq|fa|fas|fasta|fna)(\.({'|'.join(COMPRESSIONS)}))?", re.IGNORECASE)
# As Illumina's software names files, with any of the parts around the read's number left out.
_ILLUMINA = re.compile(
    r"(?P<sample>.+?)(?P<lane>(_S\d+(?=_L\d{3}|_[RI]\d_\d{3}))?(_L\d{3})?)[._-](?P<read>[RI][12])"
    r"(?P<rest>(_\d{3})?([._-][A-Za-z]+)*)"
)
_NUMBERED = re.compile(r"(?P<sample>.+)[._](?P<number>\d+)")
# Illumina's name for the reads whose barcode is of no sample.
_NO_SAMPLE = "Undetermined_S0_"
# Our own headers first, then those of nf-core and QIIME 2.
_SAMPLE_HEADERS = ("sample", "sample-id", "sampleid", "sample_id", "id", "name")
_READS_HEADERS = ("reads", "fastq_1", "forward-absolute-filepath", "absolute-filepath", "r1", "fq1")
_MATES_HEADERS = ("mates", "fastq_2", "reverse-absolute-filepath", "r2", "fq2")


class Lane(NamedTuple):
    reads: str
    mates: str | None


@dataclass(frozen=True)
class Sample:
    name: str
    lanes: tuple[Lane, ...]

    @property
    def files(self) -> list[str]:
        return [path for lane in self.lanes for path in lane if path is not None]


def find_samples(samples: Samples) -> list[Sample]:
    """The samples of a folder, by name, or those of a sheet, in its order."""
    return (
        _samples_in_folder(os.fspath(samples)) if is_path(samples) and os.path.isdir(samples) else _read_sheet(samples)
    )


def _samples_in_folder(folder: str) -> list[Sample]:
    samples = group_read_files(os.path.join(folder, name) for name in sorted(os.listdir(folder)))
    if not samples:
        raise InputError("the folder has no read files (.fq, .fastq, .fa, .fasta, ...)", folder)
    return samples


def group_read_files(paths: Iterable[str]) -> list[Sample]:
    """The samples of those files that are named as reads are, by name."""
    stems: dict[str, str] = {}
    for path in paths:
        name = os.path.basename(path)
        match = _READ_FILE.fullmatch(os.fsencode(name).decode(errors="replace"))
        if match is None or name.startswith(".") or os.path.isdir(path):
            continue
        if name.startswith(_NO_SAMPLE):
            warn_of([f"{path}: left out, since these reads belong to no sample"])
        elif stems.setdefault(match["stem"], path) != path:
            raise InputError(f"it has the same name as {stems[match['stem']]}. Keep one of them", path)
    lanes: dict[str, dict[str, dict[str, str]]] = collections.defaultdict(lambda: collections.defaultdict(dict))
    paired = _numbered_pairs(stems)
    for stem, path in stems.items():
        sample, lane, read = _parse_stem(stem, paired)
        if not read.startswith("I") and lanes[sample][lane].setdefault(read, path) != path:
            raise InputError(f"it stands for the same reads as {lanes[sample][lane][read]}. Use a sample sheet", path)
    return [Sample(name, _as_lanes(lanes[name])) for name in sorted(lanes)]


def _numbered_pairs(stems: Iterable[str]) -> set[str]:
    """The names that come with just the numbers 1 and 2. With a `plot_3`, `plot_1` and `plot_2` are no mates."""
    numbers = collections.defaultdict(set)
    for match in filter(None, map(_NUMBERED.fullmatch, stems)):
        numbers[match["sample"]].add(match["number"])
    return {name for name, found in numbers.items() if found == {"1", "2"}}


def _parse_stem(stem: str, paired: set[str]) -> tuple[str, str, str]:
    """The sample, the lane, and which read it is: R1, R2, or I1 or I2 for barcodes."""
    if (match := _NUMBERED.fullmatch(stem)) and match["sample"] in paired:
        name = re.sub(r"(_S\d+)?_L\d{3}$", "", match["sample"])
        return name, match["sample"], f"R{match['number']}"
    # Alone, `x_I1` may well be a sample's name.
    if (match := _ILLUMINA.fullmatch(stem)) and (match["read"][0] == "R" or match["lane"]):
        return match["sample"], match["sample"] + match["lane"] + match["rest"], match["read"]
    return stem, "", "R1"


def _as_lanes(files: dict[str, dict[str, str]]) -> tuple[Lane, ...]:
    for reads in files.values():
        if "R1" not in reads:
            raise InputError("it holds second mates, and the file of the first is missing", reads["R2"])
    return tuple(Lane(reads["R1"], reads.get("R2")) for _, reads in sorted(files.items()))


def _read_sheet(sheet: Samples) -> list[Sample]:
    """Rows of one name are the lanes of a sample."""
    from rankseq.io.table import read_table

    table = read_table(sheet, label="the sample sheet")
    sample_column, reads_column, mates_column = (
        _column_among(table, headers) for headers in (_SAMPLE_HEADERS, _READS_HEADERS, _MATES_HEADERS)
    )
    if sample_column is None or reads_column is None:
        cause = f"a sample sheet needs the columns sample and reads, and it has {few(table.columns)}"
        raise InputError(cause, table.label)
    if not len(table):
        raise InputError("it lists no sample", table.label)
    mates = [""] * len(table) if mates_column is None else list(table.text(mates_column, optional=True))
    folder = os.path.dirname(sheet) if is_path(sheet) else ""
    seen: set[str] = set()

    def locate(row: int, cell: str) -> str:
        """A relative path starts at the sheet's folder or, if there is no such file, at the working folder."""
        path = next(filter(os.path.exists, (os.path.join(folder, cell), cell)), None)
        if path is None:
            raise table.fault(row, f"there is no file {cell}")
        if os.path.realpath(path) in seen:
            raise table.fault(row, f"{cell} is listed twice")
        seen.add(os.path.realpath(path))
        return path

    lanes: dict[str, list[Lane]] = collections.defaultdict(list)
    for row, (name, first, second) in enumerate(
        zip(table.text(sample_column), table.text(reads_column), mates, strict=True)
    ):
        lanes[name].append(Lane(locate(row, first), None if second in ("", "NA") else locate(row, second)))
    return [Sample(name, tuple(own)) for name, own in lanes.items()]


def _column_among(table: Table, headers: Iterable[str]) -> str | None:
    present = {column.lower(): column for column in table.columns}
    return next((present[header] for header in headers if header in present), None)
