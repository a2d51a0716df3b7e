"""One table of many samples, from the files that each one's jobs left in its folder."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rankseq.errors import InputError
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path
from rankseq.io.table import check_distinct, read_table

FILES = ("align.json", "scores.tsv", "placement.tsv")


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    columns: ClassVar = (
        "sample",
        "reads",
        "mapped_percent",
        "identity_percent",
        "genome",
        "genome_share",
        "genome_taxon",
        "edge",
        "nearest_tip",
    )

    #: By sample, whatever is known of the other columns.
    samples: dict[str, dict[str, Any]]
    files: list[object]

    def rows(self) -> Iterator[list[object]]:
        return ([name, *map(known.get, self.columns[1:])] for name, known in self.samples.items())

    def write_multiqc(self, destination: Destination) -> None:
        """As MultiQC's custom content, which it finds by a name that ends in `_mqc.json`."""
        data = {
            _inert(name): {key: _inert(value) for key, value in known.items()} for name, known in self.samples.items()
        }
        content = {
            "id": "rankseq",
            "section_name": "rankseq",
            "plot_type": "table",
            "pconfig": {"id": "rankseq_table", "title": "rankseq: samples"},
        }
        with open_output(destination, self.files) as file:
            file.write(json.dumps(content | {"data": data}, indent=2).encode() + b"\n")

    def describe(self) -> str:
        genomes = {known["genome"] for known in self.samples.values() if "genome" in known}
        return f"{len(self.samples):,} samples, which come from {len(genomes):,} genome(s)"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def _inert(value: object) -> object:
    """MultiQC puts names and cells into its page as they are."""
    return html.escape(value) if isinstance(value, str) else value


def read_cohort(folders: Iterable[Path]) -> Cohort:
    """A folder is named for its sample. It has any of align.json, from `align --stats`; scores.tsv, from `score`; and
    placement.tsv, from `place --sample`."""
    paths = [os.fspath(folder) for folder in folders]
    names = [os.path.basename(os.path.abspath(path)) for path in paths]
    check_distinct(names, "samples", "the cohort")
    samples: dict[str, dict[str, Any]] = {}
    for name, folder in zip(names, paths, strict=True):
        files = {
            os.path.join(folder, file): read
            for file, read in zip(FILES, (_alignment, _scores, _placement), strict=True)
        }
        if not any(map(os.path.exists, files)):
            raise InputError(f"it has none of {', '.join(FILES)}", folder)
        found = (item for file, read in files.items() if os.path.exists(file) for item in read(file).items())
        samples[name] = {key: value for key, value in found if value is not None and value == value}
    return Cohort(samples, [os.path.join(folder, file) for folder in paths for file in FILES])


def _alignment(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            counts = json.load(file)
        identity = counts["identity"] and round(100 * counts["identity"], 2)
        return {
            "reads": counts["reads"],
            "mapped_percent": round(100 * counts["mapped"] / max(counts["reads"], 1), 2),
            "identity_percent": identity,
        }
    except (ValueError, KeyError, TypeError) as error:
        raise InputError("it is not what `rankseq align --stats` writes", path) from error


def _scores(path: str) -> dict[str, Any]:
    frame = read_table(path)
    if not len(frame) or frame.text("call", optional=True)[0] != "winner":
        return {}
    return {
        "genome": frame.text("genome")[0],
        "genome_share": frame.numbers("share")[0],
        "genome_taxon": frame.categories("taxon")[0],
    }


def _placement(path: str) -> dict[str, Any]:
    frame = read_table(path)
    return (
        {"edge": int(frame.numbers("best_edge")[0]), "nearest_tip": frame.text("tip", optional=True)[0]}
        if len(frame)
        else {}
    )
