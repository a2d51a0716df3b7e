"""Tables of many samples, from the files that each one's jobs left in its folder."""

from __future__ import annotations

import html
import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from rankseq.draw.page import Page, sentence
from rankseq.errors import InputError, UsageError
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path
from rankseq.io.table import Table, check_distinct, read_table, write_table

if TYPE_CHECKING:
    import pandas

FILES = ("align.json", "scores.tsv", "placement.tsv")
_COLUMNS = (
    *("reads", "mapped_percent", "identity_percent"),
    *("genome", "genome_share", "genome_taxon", "edge", "nearest_tip", "sources", "unexplained"),
)

Measure: TypeAlias = Literal["share", "abundance"]
Cells: TypeAlias = dict[str, str | float | None]


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """The result of `read_cohort`. Its table has a row for each sample.

    Attributes
    ----------
    samples : dict
        By sample, whatever is known of the table's other columns.
    sources : dict
        By sample that was scored, and then by "share" or "abundance": that figure for each of its sources.

    Examples
    --------
    >>> Cohort({"leaf": {"reads": 20}}, {}, []).to_columns()["reads"]
    [20]
    """

    samples: dict[str, Cells]
    sources: dict[str, dict[str, dict[str, float]]]
    files: list[object]

    def to_columns(self) -> Columns:
        others = {column: [cells.get(column) for cells in self.samples.values()] for column in _COLUMNS}
        return {"sample": list(self.samples), **others}

    def by_source(self, measure: Measure = "share") -> pandas.DataFrame:
        """A row for each sample that was scored, and a column for each source, the commonest first.

        A source that the set of genomes lacks is named "relative of" its nearest genome.
        """
        import pandas

        if measure not in ("share", "abundance"):
            raise UsageError(f"the measure is share or abundance, not {measure!r}")
        if outdated := [sample for sample, measures in self.sources.items() if measure not in measures]:
            raise InputError(f"its scores have no column {measure}. Run score again", outdated[0])
        rows = [measures[measure] for measures in self.sources.values()]
        table = pandas.DataFrame(rows, pandas.Index(list(self.sources), name="sample"), dtype=float).fillna(0)
        totals = table.sum()
        return table[sorted(table.columns, key=lambda source: (-totals[source], source))]

    def write_sources(self, destination: Destination, measure: Measure = "share") -> None:
        """Writes `by_source` as TSV or, by the suffix, as CSV or a workbook."""
        table = self.by_source(measure)
        write_table(destination, ["sample", *table.columns], table.itertuples(), self.files)

    def write_multiqc(self, destination: Destination) -> None:
        """As MultiQC's custom content, which it finds by a name that ends in `_mqc.json`."""
        data = {
            _inert(name): {key: _inert(value) for key, value in cells.items()} for name, cells in self.samples.items()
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
        counts = Counter(source for measures in self.sources.values() for source in measures["share"])
        mixed = sum(len(measures["share"]) > 1 for measures in self.sources.values())
        return f"{len(self.samples):,} samples, which come from {len(counts):,} genome(s); {mixed:,} are mixtures"

    def page(self) -> Page:
        from rankseq.draw.sources import paint_samples

        shares = self.by_source()
        paint = None if shares.empty else partial(paint_samples, shares=shares)
        tables = {
            "Samples": self.to_frame().dropna(axis=1, how="all"),
            "Sources": shares.reset_index(allow_duplicates=True),
        }
        caption = "Each sample's sources, by their shares of the reads that were found."
        return Page("Cohort", sentence(self.describe()), paint, caption, tables=tables)


def _inert(value: object) -> object:
    """MultiQC puts names and cells into its page as they are."""
    return html.escape(value) if isinstance(value, str) else value


def read_cohort(folders: Iterable[Path]) -> Cohort:
    """Gathers the results of many samples.

    Parameters
    ----------
    folders : iterable of paths
        Each is named for its sample. It has any of align.json, from `align --stats`; scores.tsv, from `score`; and
        placement.tsv, from `place --sample`.

    Returns
    -------
    Cohort

    Examples
    --------
    >>> import os, random, rankseq
    >>> genomes = {name: "".join(random.Random(name).choices("ACGT", k=1000)) for name in ("cow", "pig")}
    >>> for sample, genome in [("burger", "cow"), ("ham", "pig")]:
    ...     os.mkdir(sample)
    ...     rankseq.score_genomes(genomes, [genomes[genome][:150]]).write(f"{sample}/scores.tsv")
    >>> read_cohort(["burger", "ham"]).by_source().to_dict("index")
    {'burger': {'cow': 1.0, 'pig': 0.0}, 'ham': {'cow': 0.0, 'pig': 1.0}}
    """
    paths = [os.fspath(folder) for folder in folders]
    names = [os.path.basename(os.path.abspath(path)) for path in paths]
    check_distinct(names, "samples", "the cohort")
    cohort = Cohort({}, {}, [os.path.join(folder, file) for folder in paths for file in FILES])
    for name, folder in zip(names, paths, strict=True):
        alignment, scores, placement = files = [os.path.join(folder, file) for file in FILES]
        if not any(map(os.path.exists, files)):
            raise InputError(f"it has none of {', '.join(FILES)}", folder)
        cells = _alignment(alignment) if os.path.exists(alignment) else {}
        if os.path.exists(scores):
            table = read_table(scores)
            cohort.sources[name] = _sources(table)
            cells |= _winner(table) | {"sources": len(cohort.sources[name]["share"])}
        if os.path.exists(placement):
            cells |= _placement(read_table(placement))
        cohort.samples[name] = {key: value for key, value in cells.items() if value is not None and value == value}
    return cohort


def _alignment(path: str) -> Cells:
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


def _winner(scores: Table) -> Cells:
    cells: Cells = {}
    if len(scores) and "unexplained" in scores.columns:
        cells["unexplained"] = scores.numbers("unexplained")[0]
    if len(scores) and scores.text("call", optional=True)[0] == "winner":
        cells["genome"] = scores.text("genome")[0]
        cells["genome_share"] = scores.numbers("share")[0]
        cells["genome_taxon"] = scores.categories("taxon")[0]
    return cells


def _sources(scores: Table) -> dict[str, dict[str, float]]:
    calls = scores.text("call", optional=True)
    genomes = scores.text("genome")
    names = genomes.mask(calls == "relative", "relative of " + genomes)
    is_source = calls.isin(["winner", "present", "relative"])
    measures = ["share", "abundance"] if "abundance" in scores.columns else ["share"]
    return {it: dict(zip(names[is_source], scores.numbers(it)[is_source], strict=True)) for it in measures}


def _placement(placements: Table) -> Cells:
    if not len(placements):
        return {}
    return {"edge": int(placements.numbers("best_edge")[0]), "nearest_tip": placements.text("tip", optional=True)[0]}
