"""Which genomes do these reads come from, and in what shares?"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from rankseq import _core
from rankseq.draw.page import Page
from rankseq.errors import few, warn_of
from rankseq.index import GenomeDatabase, Index
from rankseq.io.genomes import Genomes
from rankseq.io.output import Destination
from rankseq.io.reads import open_reads
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Sequences, is_path
from rankseq.io.table import open_streamed_table
from rankseq.io.taxonomy import read_taxonomy
from rankseq.settings import check_seed, thread_count

if TYPE_CHECKING:
    from rankseq.io.table import TableLike

ScoreMode: TypeAlias = Literal["auto", "fast", "sensitive", "exact"]

# The summary describes this many sources. The table has all.
_MOST_DESCRIBED = 10
_SOURCE_COLUMNS = ["genome", "call", "share", "abundance", "depth", "identity", "ani", "breadth", "support"]
_SOURCE_COLUMNS += ["rank", "taxon", "new_rank", "indistinguishable"]
_GENOME_COLUMNS = ["genome", "score_per_base", "reads_found", "reads_best", "reads_only", "identity", "breadth"]


@dataclass(frozen=True, slots=True)
class GenomeScore:
    """A row of `GenomeScores`. The fields from `share` on are None unless the genome is a source.

    Examples
    --------
    >>> import random
    >>> genome = "".join(random.Random(1).choices("ACGT", k=1000))
    >>> row = score_genomes({"virus": genome}, [genome[:100], genome[300:400]]).rows[0]
    >>> row.genome, row.call, row.reads_found, row.identity, row.depth
    ('virus', 'winner', 2, 1.0, 0.2)
    """

    genome: str
    #: "winner"; "present" for a further source; "relative" for the nearest genome to a source that the set lacks;
    #: or "". If nothing beats chance, the first row has "no match".
    call: str
    #: The sum of each read's least LRD. Lower is better.
    score: int
    score_per_base: float
    #: The reads that are found here; that fit no other genome better; that fit none as well. A pair counts once.
    reads_found: int
    reads_best: int
    reads_only: int
    #: From gapped alignments of a sample of the reads that were found or, for a source, of its own.
    identity: float | None
    #: The share of the genome that the reads that were found cover.
    breadth: float
    #: Its share of the reads that were found.
    share: float | None = None
    #: The share of resampled read sets in which this genome fits the source's reads best.
    support: float | None = None
    #: Given a taxonomy: the deepest rank that can be named, and the taxon there.
    rank: str | None = None
    taxon: str | None = None
    #: Its share of the sources' genome copies: `share`, corrected for genome size.
    abundance: float | None = None
    depth: float | None = None
    #: The identity without sequencing errors and indels.
    ani: float | None = None
    #: Given a taxonomy: the highest rank at which the source is of a taxon that the set lacks.
    new_rank: str | None = None
    #: The genomes that the reads cannot tell from this one, with commas between them.
    indistinguishable: str | None = None
    #: In the first row: the share of all reads that no source explains.
    unexplained: float | None = None


@dataclass(frozen=True, repr=False)
class GenomeScores(Result):
    """The result of `score_genomes`.

    Attributes
    ----------
    rows : list of GenomeScore
        The winner, the other sources by share, and then the other genomes by score.
    reads, reads_found : int
        A pair counts once.
    sampled : int or None
        If the counts and scores are scaled from a sample of the reads, its size.
    searched : int
        How many genomes survived the screen. The others have no reads, and the highest score.
    mode : str
        The mode that was used.

    Examples
    --------
    >>> import random
    >>> genome = "".join(random.Random(1).choices("ACGT", k=1000))
    >>> scores = score_genomes({"virus": genome}, [genome[:100], genome[300:400], "G" * 100, "CA" * 50])
    >>> scores.winner, scores.unexplained
    ('virus', 0.5)
    """

    rows: list[GenomeScore]
    reads: int
    reads_found: int
    sampled: int | None
    searched: int
    mode: str
    #: The size of the set of genomes, in words.
    genome_set: str
    files: list[object]

    @property
    def sources(self) -> list[GenomeScore]:
        """The rows of the winner and the other sources."""
        return [row for row in self.rows if row.share is not None]

    @property
    def winner(self) -> str | None:
        """None if no genome beats chance."""
        return self.rows[0].genome if self.rows[0].call == "winner" else None

    @property
    def mixture(self) -> dict[str, float]:
        """The share of each source: the winner's is 1 unless the sample is mixed."""
        return {row.genome: row.share for row in self.rows if row.share is not None}

    @property
    def unexplained(self) -> float:
        """The share of all reads that no source explains."""
        return self.rows[0].unexplained or 0.0

    def to_columns(self) -> Columns:
        return {each.name: [getattr(row, each.name) for row in self.rows] for each in dataclasses.fields(GenomeScore)}

    def describe(self) -> str:
        lines = [f"{self.genome_set}; {self.reads_found:,} of {self.reads:,} reads found, in {self.mode} mode"]
        if self.searched < len(self.rows):
            lines.append(f"{self.searched:,} genome(s) survived the screen and were aligned to")
        if self.sampled is not None:
            lines.append(f"counts and scores are scaled from a sample of {self.sampled:,} reads")
        sources = self.sources
        if not sources:
            return "\n".join([*lines, "no match: no genome fits these reads better than chance"])
        lines += [_describe_source(row) for row in sources[:_MOST_DESCRIBED]]
        if len(sources) > 1:
            lines.append(f"the sample is a mixture: {self._list_sources()}")
        return "\n".join([*lines, f"no source explains {self.unexplained:.1%} of the reads"])

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars
        from rankseq.draw.sources import paint_sources

        frame = self.to_frame()
        sources = frame.loc[frame.share.notna(), _SOURCE_COLUMNS]
        tables = {"Sources": sources.dropna(axis=1, how="all"), "Genomes": frame[_GENOME_COLUMNS]}
        details = self.describe().splitlines()
        if len(sources) > 1:
            answer = f"The reads are a mixture of {self._list_sources()}."
            caption = (
                "Each source's share of the reads that were found, and of the genome copies. "
                f"No source explains {self.unexplained:.1%} of all reads."
            )
            return Page("Which genomes", answer, partial(paint_sources, sources=sources), caption, details, tables)
        best = self.rows[0]
        answer = "No genome fits these reads better than chance."
        if self.winner is not None:
            answer = f"The reads fit {best.genome} best, with {best.identity or 0:.1%} identity."
        distances = frame.set_index("genome").score_per_base
        paint = partial(paint_bars, values=distances, title="distance to the reads (LRD a base)")
        return Page("Which genome", answer, paint, "The shorter the bar, the better the fit.", details, tables)

    def _list_sources(self) -> str:
        kinds = {"relative": "a relative of "}
        return few([f"{kinds.get(row.call, '')}{row.genome} ({_percent(row.share or 0)})" for row in self.sources])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def _describe_source(row: GenomeScore) -> str:
    fit = f"support {row.support:.0%}, identity {row.identity or 0:.1%}, breadth {row.breadth:.0%}"
    parts = [f"{row.call}: {row.genome}, {fit}"]
    if row.indistinguishable:
        parts.append(f"the reads cannot tell it from {few(row.indistinguishable.split(','))}")
    if row.taxon:
        parts.append(f"{row.rank} {row.taxon}")
    if row.new_rank:
        parts.append(f"the set lacks its {row.new_rank}")
    return "; ".join(parts)


def score_genomes(
    genomes: GenomeDatabase | Index | Genomes,
    reads: Sequences,
    mates: Sequences | None = None,
    *,
    mode: ScoreMode = "auto",
    taxonomy: TableLike | None = None,
    assignments: Destination | None = None,
    interleaved: bool | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> GenomeScores:
    """Finds the sources of a sample among some genomes, and scores each genome by the reads' LRDs to it.

    Parameters
    ----------
    genomes : GenomeDatabase, Index, or anything that `Index` takes
    reads, mates : path, or iterable of sequences
        A `str` on its own is a path.
    mode : {"auto", "fast", "sensitive", "exact"}
        "auto" is fast or sensitive, as a sample of the reads needs. "exact" compares every window.
    taxonomy : path or DataFrame, optional
        A table of each genome's taxa, by which the sources are named.
    assignments : path or binary file, optional
        Gets a table of each read's best genomes. Every read is then aligned.
    interleaved : bool, optional
        Whether `reads` alone holds pairs. By default its names tell.
    seed : int
        For the resampling behind `support`.
    threads : int, optional
        By default, all.
    progress : callable, optional
        Is told now and then how many reads have been read.

    Returns
    -------
    GenomeScores

    Examples
    --------
    >>> import random
    >>> genomes = {name: "".join(random.Random(name).choices("ACGT", k=6100)) for name in ("cow", "pig", "hen")}
    >>> reads = [genomes["cow"][start : start + 100] for start in range(0, 6000, 20)]
    >>> reads += [genomes["pig"][start : start + 100] for start in range(0, 6000, 60)]
    >>> score_genomes(genomes, reads).mixture
    {'cow': 0.75, 'pig': 0.25}
    """
    database = genomes if isinstance(genomes, GenomeDatabase) else GenomeDatabase(genomes, threads=threads)
    names = list(database.genomes)
    taxa = None if taxonomy is None else read_taxonomy(taxonomy, names)
    options: dict[str, object] = {
        "mode": mode,
        "interleaved": interleaved,
        "ranks": taxa and taxa.ranks,
        "lineages": taxa.lineages if taxa else [],
        "assignments": None,
        "seed": check_seed(seed),
        "threads": thread_count(threads),
    }
    inputs: list[object] = [*filter(is_path, [reads, mates, taxonomy]), *database.files]
    with contextlib.ExitStack() as stack:
        if assignments is not None:
            options["assignments"] = stack.enter_context(open_streamed_table(assignments, inputs, numbers=(2, 3)))
        found = _core.score_genomes(database._core, *open_reads(reads, mates), options, progress)
    warn_of(found["notes"])
    return GenomeScores(
        rows=_rows(found, names),
        reads=found["reads"],
        reads_found=found["reads_found"],
        sampled=found["sampled"],
        searched=found["searched"],
        mode=found["mode"],
        genome_set=database.describe(),
        files=inputs,
    )


def _rows(found: _core.ScoreFields, names: list[str]) -> list[GenomeScore]:
    columns = found["genomes"]
    others = {
        number: GenomeScore(
            genome=name,
            call="",
            score=columns["score"][number],
            score_per_base=columns["score"][number] / max(found["bases"], 1),
            reads_found=columns["reads_found"][number],
            reads_best=columns["reads_best"][number],
            reads_only=columns["reads_only"][number],
            identity=columns["identity"][number],
            breadth=columns["breadth"][number],
        )
        for number, name in enumerate(names)
    }
    rows = [
        dataclasses.replace(
            others.pop(source["genome"]),
            call=source["call"],
            share=source["share"],
            support=source["support"],
            rank=source["rank"],
            taxon=source["taxon"],
            abundance=source["abundance"],
            depth=source["depth"],
            ani=source["ani"],
            new_rank=source["new_rank"],
            indistinguishable=",".join(names[other] for other in source["indistinguishable"]) or None,
        )
        for source in found["sources"]
    ]
    rows += sorted(others.values(), key=lambda row: row.score)
    explained = sum(source["of_all_reads"] for source in found["sources"])
    unexplained = round(1 - min(explained, 1), 9) if found["reads"] else None
    rows[0] = dataclasses.replace(rows[0], call=rows[0].call or "no match", unexplained=unexplained)
    return rows
