"""Which genome do these reads come from?"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

from rankseq import _core
from rankseq.draw.page import Page
from rankseq.errors import few, warn_of
from rankseq.index import Index, as_index
from rankseq.io.genomes import Genomes
from rankseq.io.output import Destination
from rankseq.io.reads import open_reads
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path, Sequences, is_path
from rankseq.io.table import open_streamed_table
from rankseq.io.taxonomy import Taxonomy, least_identity, read_taxonomy
from rankseq.settings import check_seed, thread_count

Mode: TypeAlias = Literal["auto", "fast", "sensitive", "exact"]

# A taxon needs this share of the reads that tell it from all other taxa.
_LEAST_AGREEMENT = 0.8


@dataclass(frozen=True, slots=True)
class GenomeScore:
    genome: str
    #: "winner", "present" for a further source in a mixture, or "". If nothing beats chance, "no match".
    call: str
    #: The sum of each read's least LRD. Lower is better.
    score: int
    score_per_base: float
    #: The reads that are found here; that fit no other genome better; that fit none as well. A pair counts once.
    reads_found: int
    reads_best: int
    reads_only: int
    #: From gapped alignments of a sample of the reads that were found.
    identity: float | None
    #: The share of the genome that those reads cover.
    breadth: float
    #: For the sources: their share of the reads that were found.
    share: float | None
    #: For the winner: the share of resampled read sets in which it wins.
    support: float | None
    #: For the sources, given a taxonomy: the deepest rank that the reads support, and the taxon there.
    rank: str | None = None
    taxon: str | None = None


@dataclass(frozen=True, repr=False)
class GenomeScores(Result):
    """The result of `score_genomes`."""

    #: Best first.
    rows: list[GenomeScore]
    reads: int
    reads_found: int
    #: The mode that was used.
    mode: str
    index: Index
    files: list[object]

    @property
    def winner(self) -> str | None:
        """None if no genome beats chance."""
        return self.rows[0].genome if self.rows[0].call == "winner" else None

    @property
    def mixture(self) -> dict[str, float]:
        """The share of each source: the winner's is 1 unless the sample is mixed."""
        return {row.genome: row.share for row in self.rows if row.share is not None}

    def to_columns(self) -> Columns:
        return {each.name: [getattr(row, each.name) for row in self.rows] for each in dataclasses.fields(GenomeScore)}

    def describe(self) -> str:
        best = self.rows[0]
        lines = [f"{self.index.describe()}; {self.reads_found:,} of {self.reads:,} reads found, in {self.mode} mode"]
        if self.winner is None:
            return f"{lines[0]}\nno match: no genome fits these reads better than chance"
        fit = f"identity {best.identity or 0:.1%}, breadth {best.breadth:.0%}"
        lines.append(f"winner: {best.genome}, support {best.support:.0%}, {fit}")
        if len(self.mixture) > 1:
            lines.append(
                "the sample is a mixture: " + ", ".join(f"{name} {share:.0%}" for name, share in self.mixture.items())
            )
        if best.taxon:
            lines.append(f"deepest rank that the reads support: {best.rank} {best.taxon}")
        return "\n".join(lines)

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_bars

        best = self.rows[0]
        if self.winner is None:
            answer = "No genome fits these reads better than chance."
        elif len(self.mixture) > 1:
            sources = [f"{name} ({share:.0%})" for name, share in self.mixture.items()]
            answer = f"The reads are a mixture of {few(sources)}."
        else:
            answer = f"The reads fit {best.genome} best, with {best.identity or 0:.1%} identity."
        table = self.to_frame().dropna(axis=1, how="all")
        distances = table.set_index("genome").score_per_base
        paint = partial(paint_bars, values=distances, title="distance to the reads (LRD a base)")
        caption = "The shorter the bar, the better the fit."
        return Page("Which genome", answer, paint, caption, self.describe().splitlines(), {"Genomes": table})


def score_genomes(
    genomes: Index | Genomes,
    reads: Sequences,
    mates: Sequences | None = None,
    *,
    mode: Mode = "auto",
    taxonomy: Path | None = None,
    assignments: Destination | None = None,
    interleaved: bool | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> GenomeScores:
    """Ranks genomes by the sum, over the reads, of each read's least LRD to them.

    `genomes` is an `Index` or anything that `Index` takes. `reads` and `mates` are paths, or iterables of
    sequences; a `str` on its own is a path. `mode` is by default fast or sensitive, as the first reads need.
    `assignments` gets a table of each read's best genomes.
    """
    index = as_index(genomes, threads)
    names = list(index.genomes)
    taxa = None if taxonomy is None else read_taxonomy(taxonomy, names)
    options: dict[str, object] = {
        "mode": mode,
        "interleaved": interleaved,
        "seed": check_seed(seed),
        "threads": thread_count(threads),
    }
    with contextlib.ExitStack() as stack:
        inputs = [reads, mates, taxonomy, *index.files]
        file = (
            None
            if assignments is None
            else stack.enter_context(open_streamed_table(assignments, inputs, numbers=(2, 3)))
        )
        found = _core.score_genomes(index._core, *open_reads(reads, mates), options | {"assignments": file}, progress)
    warn_of(found["notes"])
    rows: list[GenomeScore] = []
    sources = {row["genome"] for row in found["rows"] if row["call"]}
    for row in found["rows"]:
        number, is_winner = row["genome"], row["call"] == "winner"
        row |= {"genome": names[number], "score_per_base": row["score"] / max(found["bases"], 1)}
        if taxa and number in sources:
            # The reads of a mixture's other sources do not speak against this one.
            ties = [(best, count) for best, count in found["ties"] if number in best or sources.isdisjoint(best)]
            row["rank"], row["taxon"] = _deepest_taxon(taxa, number, row["identity"] or 0, ties)
        if found["support"] is None and not rows:
            row["call"] = "no match"
        rows.append(GenomeScore(**row, support=found["support"] if is_winner else None))
    return GenomeScores(rows, found["reads"], found["reads_found"], found["mode"], index, list(filter(is_path, inputs)))


def _deepest_taxon(
    taxonomy: Taxonomy, genome: int, identity: float, ties: list[tuple[list[int], int]]
) -> tuple[str | None, str | None]:
    for level, rank in reversed(list(enumerate(taxonomy.ranks))):
        taxon = taxonomy.lineages[genome][level]
        votes = [0, 0]
        for best, count in ties:
            inside = {taxonomy.lineages[other][level] == taxon for other in best}
            if len(inside) == 1:
                votes[inside.pop()] += count
        if taxon and identity >= least_identity(rank) and votes[True] >= max(1, _LEAST_AGREEMENT * sum(votes)):
            return rank, taxon
    return None, None
