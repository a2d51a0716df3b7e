"""Aligning reads to a reference."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from typing import Literal, TypeAlias, overload

from rankseq import _core
from rankseq.draw.page import Page
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.index import Index, as_index
from rankseq.io.genomes import Genomes
from rankseq.io.names import compression_of, suffix_of
from rankseq.io.output import Destination, open_output, open_plain
from rankseq.io.reads import estimate_bases, open_reads
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Letters, Sequences, as_bytes, is_one_sequence, is_path, name_of
from rankseq.settings import thread_count

Mode: TypeAlias = Literal["fast", "sensitive", "exact"]
Format: TypeAlias = Literal["sam", "bam", "paf"]

# An iterable is aligned in batches of about this many bases.
_BATCH_BASES = 2_000_000


@dataclass(slots=True)
class Alignment:
    """Where a read lies. Positions count from 0, and ends are exclusive."""

    contig: str
    start: int
    end: int
    strand: Literal["+", "-"]
    #: The aligned part of the read, counted on the read as it was given.
    read_start: int
    read_end: int
    #: As in SAM: along the contig, with soft clips.
    cigar: str
    mapq: int
    score: int
    #: Mismatches and gap bases, as in SAM's NM.
    edits: int
    lrd: int
    proper_pair: bool
    #: The other parts of a read that is split, or that crosses the origin of a circular contig.
    supplementary: tuple[Alignment, ...] = ()


@dataclass(frozen=True, slots=True)
class Coverage:
    #: Their lengths. They are laid end to end, and cut into bins of `width` bases.
    contigs: dict[str, int]
    #: For each bin, the reference bases that alignments span in it. Empty if nothing is mapped.
    bases: list[int]
    #: The alignments at each whole percent of identity.
    identities: list[int]
    width: int


@dataclass(frozen=True, repr=False)
class AlignSummary(Result):
    """What `Aligner.align_file` counted. Mates count singly."""

    reads: int
    bases: int
    mapped: int
    #: Mapped with a MAPQ of 30 or more.
    confident: int
    properly_paired: int
    supplementary: int
    aligned_bases: int
    #: The share of all alignment columns that match.
    identity: float | None
    paired: bool
    #: The median, if there were enough pairs to learn it. Negative if the mates face away from each other.
    insert_size: int | None
    insert_deviation: float | None
    #: If fast mode left over a fifth unmapped: the share of a sample of those that sensitive mode maps.
    sensitive_gain: float | None
    #: If it was asked for.
    coverage: Coverage | None = None
    files: list[object] = field(default_factory=list)

    def counts(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name not in ("coverage", "files")}

    def describe(self) -> str:
        def percent(count: int) -> str:
            return f"{count:,} ({count / max(self.reads, 1):.1%})"

        lines = [f"{self.reads:,} reads: {percent(self.mapped)} mapped, {percent(self.confident)} at MAPQ 30 or more"]
        if self.identity is not None:
            lines[0] += f", {self.identity:.1%} identity"
        if self.paired:
            learned = f"insert size {self.insert_size} +/- {self.insert_deviation or 0:.0f}"
            sizes = "too few sure pairs to learn insert sizes" if self.insert_size is None else learned
            lines.append(f"{percent(self.properly_paired)} in proper pairs; {sizes}")
        if self.sensitive_gain is not None:
            gain = self.sensitive_gain * (self.reads - self.mapped) / self.reads
            more = f"about {gain:.0%} more of the reads" if gain >= 0.01 else "hardly any more reads"
            lines.append(f"judging by a sample, --mode sensitive would map {more}")
        return "\n".join(lines)

    def to_columns(self) -> Columns:
        return {name: [value] for name, value in self.counts().items()}

    def page(self) -> Page:
        from rankseq.draw.coverage import paint_coverage

        answer = f"{self.mapped / max(self.reads, 1):.1%} of {self.reads:,} reads align"
        details = self.describe().splitlines()
        if self.coverage is None:
            return Page("Alignment", f"{answer}.", details=details)
        if self.identity is not None:
            depth = sum(self.coverage.bases) / sum(self.coverage.contigs.values())
            answer += f", with {self.identity:.1%} identity and a mean depth of {depth:,.1f}"
        paint = partial(paint_coverage, **asdict(self.coverage))
        caption = "How many reads cover each part of the reference, and how closely they match it."
        return Page("Alignment", f"{answer}.", paint, caption, details)


class Aligner:
    """Aligns short reads, pairs, long reads and contigs. Python threads may share one.

    `reference` is an `Index` or anything that `Index` takes; a `str` is a path. `circular` is true for all
    contigs, or names some. `p` and `m` define the LRD that is reported and that exact mode minimises. In exact
    mode, `max_lrd` replaces the test against chance. `max_divergence` drops alignments with more edits per column.

    >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
    >>> hit = Aligner({"MT": genome}).align(genome[10:40] + genome[42:80])
    >>> hit.contig, hit.start, hit.cigar
    ('MT', 10, '28M2D40M')
    """

    def __init__(
        self,
        reference: Index | Genomes,
        mode: Mode = "fast",
        *,
        circular: bool | str | Iterable[str] = False,
        p: int = 3,
        m: int = 4,
        max_lrd: int | None = None,
        max_divergence: float = 1.0,
        threads: int | None = None,
    ) -> None:
        if max_lrd is not None and mode != "exact":
            raise UsageError("a maximum LRD applies to exact mode only; other modes take a maximum divergence")
        if not 0 <= max_divergence <= 1:
            raise UsageError(f"the maximum divergence is a share from 0 to 1, not {max_divergence}")
        if min(p, m, max_lrd or 0) < 0 or max(p, m, max_lrd or 0) >= 2**63:
            raise UsageError("p, m and the maximum LRD must be positive and below 2^63")
        if not isinstance(circular, bool):
            circular = [circular] if isinstance(circular, str) else list(circular)
        self.mode = mode
        self.threads = thread_count(threads)
        self.index = as_index(reference, threads)
        options = {"mode": mode, "circular": circular, "p": p, "m": m}
        limits = {"max_lrd": max_lrd, "max_divergence": max_divergence}
        self._core = _core.Aligner(self.index._core, options | limits, self.threads)

    @overload
    def align(self, reads: Letters) -> Alignment | None: ...  # type: ignore[overload-overlap]
    @overload
    def align(self, reads: Iterable[Letters]) -> Iterator[Alignment | None]: ...
    def align(self, reads: Letters | Iterable[Letters]) -> Alignment | Iterator[Alignment | None] | None:
        """The alignment of one read, or None. For an iterable of reads, those of each in turn, on all threads.

        A `str` is a sequence.
        """
        if is_one_sequence(reads):
            return _primary(self._core.align_one(as_bytes(reads)))
        return self._align_lazily(([read] for read in reads), paired=False)  # type: ignore[list-item]

    def align_pairs(
        self, pairs: Iterable[tuple[Letters, Letters]]
    ) -> Iterator[tuple[Alignment | None, Alignment | None]]:
        """The alignments of each pair of mates. A `str` is a sequence. Insert sizes are learned from the pairs."""
        mates = self._align_lazily(([first, second] for first, second in pairs), paired=True)
        return zip(mates, mates, strict=True)

    def _align_lazily(self, fragments: Iterator[list[Letters]], paired: bool) -> Iterator[Alignment | None]:
        numbers = itertools.count(1)
        while True:
            batch, size = [], 0
            for fragment in fragments:
                for read in fragment:
                    batch.append((name_of(read, next(numbers)), as_bytes(read)))
                    size += len(batch[-1][1]) + 1
                if size >= _BATCH_BASES:
                    break
            if not batch:
                return
            yield from map(_primary, self._core.align_all(_core.Reader.from_memory("the reads", batch, "dna"), paired))

    def align_file(
        self,
        reads: Sequences,
        mates: Sequences | None = None,
        output: Destination = "-",
        *,
        format: Format | None = None,
        interleaved: bool | None = None,
        read_group: str | None = None,
        mapped_only: bool = False,
        force: bool = False,
        coverage: bool = False,
        command_line: str | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> AlignSummary:
        """Streams reads to SAM, BAM or PAF, in input order and constant memory. A `str` is a path.

        The format follows the suffix of `output` unless it is given; `.gz` compresses. One file holds pairs if
        `interleaved` says so or, by default, if its first names come in twos. `force` runs an exact job even if
        it may take hours. `coverage` also keeps the depths and identities that a report draws.
        `progress` is called now and then with the number of reads done.
        """
        suffix, is_bgzf = suffix_of(output), compression_of(output) in ("gz", "bgz")
        if format is None and suffix == "cram":
            raise UsageError("CRAM is not supported: write SAM and pipe it through 'samtools view -C'")
        options = {
            "format": format or (suffix if suffix in ("bam", "paf") else "sam"),
            "gzip": is_bgzf,
            "coverage": coverage,
            "read_group": read_group,
            "mapped_only": mapped_only,
            "command_line": command_line,
        }
        if self.mode == "exact" and not force:
            self._refuse_hours_of_work([reads, mates])
        with (open_plain if is_bgzf else open_output)(output, [reads, mates, *self.index.files]) as file:
            counts, notes = self._core.align_stream(*open_reads(reads, mates), interleaved, options, file, progress)
        warn_of(notes)
        counts["coverage"] = Coverage(self.index.contigs, *counts["coverage"]) if coverage else None
        return AlignSummary(**counts, files=list(filter(is_path, [reads, mates, *self.index.files])))

    def _refuse_hours_of_work(self, files: list[Sequences | None]) -> None:
        # A read that matches nowhere is the slowest kind.
        probe = bytes(b"ACGT"[(7**position % 1009) % 4] for position in range(100))
        started = time.process_time()
        self._core.align_one(probe)
        seconds_per_base = (time.process_time() - started) / len(probe) / self.threads
        sizes = [estimate_bases(file) for file in files if is_path(file)]
        hours = seconds_per_base * sum(size or 0 for size in sizes) / 3600
        if hours > 1:
            raise InputError(
                f"exact mode compares each read with every window, which could take {hours:,.0f} hour(s) here. "
                "It is meant for organelles: use the sensitive mode, or --force to go ahead",
                str(files[0]),
            )
        if None in sizes and (hours := seconds_per_base * 1e8 / 3600) > 1:
            warn_of([f"on this reference, exact mode could take {hours:,.0f} hour(s) for each million reads"])


def _primary(parts: list[_core.AlignmentFields]) -> Alignment | None:
    if not parts:
        return None
    primary = Alignment(*parts[0])
    if len(parts) > 1:
        primary.supplementary = tuple(Alignment(*part) for part in parts[1:])
    return primary
