"""The aligner."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeAlias, get_args, overload

from rankseq import _core
from rankseq.align.alignment import Alignment
from rankseq.align.summary import AlignSummary, Coverage
from rankseq.align.trace import AlignTrace
from rankseq.errors import InputError, UsageError, warn_of
from rankseq.index import Index, as_index
from rankseq.io.genomes import Genomes
from rankseq.io.names import compression_of, suffix_of
from rankseq.io.output import Destination, open_output, open_plain
from rankseq.io.reads import estimate_bases, open_reads
from rankseq.io.sequences import Letters, Sequences, as_bytes, is_one_sequence, is_path, name_of, open_sequences
from rankseq.settings import thread_count

AlignMode: TypeAlias = Literal["fast", "sensitive", "exact"]
AlignmentFormat: TypeAlias = Literal["sam", "bam", "paf"]

# An iterable is aligned in batches of about this many bases.
_BATCH_BASES = 2_000_000
# Exact mode refuses a job that could take longer, unless it is forced.
_MAX_EXACT_HOURS = 1
# The size of a pipe is unknown, so its time is given for a million reads of this length.
_USUAL_READ_LENGTH = 100


class Aligner:
    """Aligns short reads, pairs, long reads and contigs. Python threads may share one.

    Parameters
    ----------
    reference : Index, or anything that `Index` takes
        A `str` is a path.
    mode : {"fast", "sensitive", "exact"}
        `fast` is for reads of the same species, and `sensitive` for up to about 30% divergence. `exact` finds the
        window of least LRD in an organelle-sized reference.
    circular : bool, str or iterable of str
        True if all contigs are circular, or the names of those that are.
    p, m : int
        The p-mer length, and the most that one p-mer costs, in the LRD that is reported and that exact mode minimises.
    max_lrd : int, optional
        In exact mode, map the reads up to this LRD. By default, those that beat chance.
    max_divergence : float
        Drop alignments with more edits per column.
    threads : int, optional
        By default, all that the process may use.

    Examples
    --------
    >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
    >>> hit = Aligner({"MT": genome}).align(genome[10:40] + genome[42:80])
    >>> hit.contig, hit.start, hit.cigar
    ('MT', 10, '28M2D40M')
    """

    def __init__(
        self,
        reference: Index | Genomes,
        mode: AlignMode = "fast",
        *,
        circular: bool | str | Iterable[str] = False,
        p: int = 3,
        m: int = 4,
        max_lrd: int | None = None,
        max_divergence: float = 1.0,
        threads: int | None = None,
    ) -> None:
        if mode not in get_args(AlignMode):
            raise UsageError(f"mode must be 'fast', 'sensitive' or 'exact', not {mode!r}")
        if max_lrd is not None and mode != "exact":
            raise UsageError("a maximum LRD applies to exact mode only; other modes take a maximum divergence")
        if not 0 <= max_divergence <= 1:
            raise UsageError(f"the maximum divergence is a fraction from 0 to 1, not {max_divergence}")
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
        """Aligns one read, or each of an iterable of reads on all threads.

        Parameters
        ----------
        reads : str, bytes, Seq or SeqRecord, or an iterable of them
            A `str` is a sequence.

        Returns
        -------
        Alignment or None, or an iterator of them
            The primary alignment, or None for a read that does not map.

        Examples
        --------
        >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
        >>> [hit and hit.start for hit in Aligner({"MT": genome}).align([genome[10:70], "ACGT" * 15])]
        [10, None]
        """
        if is_one_sequence(reads):
            return _primary(self._core.align_one(as_bytes(reads)))
        return self._align_lazily(([read] for read in reads), paired=False)  # type: ignore[list-item]

    def align_pairs(
        self, pairs: Iterable[tuple[Letters, Letters]]
    ) -> Iterator[tuple[Alignment | None, Alignment | None]]:
        """Aligns pairs of mates on all threads, and learns their insert sizes from them.

        Parameters
        ----------
        pairs : iterable of two reads each
            A `str` is a sequence.

        Returns
        -------
        iterator of two Alignments each
            None stands for a mate that does not map.

        Examples
        --------
        >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
        >>> mates = genome[:40], "GCGTGCATACCCCCCAGACGAAAATACCAAATGCATGGAG"
        >>> ((first, second),) = Aligner({"MT": genome}).align_pairs([mates])
        >>> second.start, second.strand, second.proper_pair
        (40, '-', True)
        """
        mates = self._align_lazily(([first, second] for first, second in pairs), paired=True)
        return zip(mates, mates, strict=True)

    def _align_lazily(self, fragments: Iterator[list[Letters]], paired: bool) -> Iterator[Alignment | None]:
        numbers = itertools.count(1)
        while True:
            batch = []
            size = 0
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
        format: AlignmentFormat | None = None,
        interleaved: bool | None = None,
        read_group: str | None = None,
        mapped_only: bool = False,
        force: bool = False,
        coverage: bool = False,
        command_line: str | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> AlignSummary:
        """Streams reads to SAM, BAM or PAF, in input order and constant memory.

        Parameters
        ----------
        reads : path, iterable of sequences, or mapping from names to sequences
            A `str` is the path of a FASTQ or FASTA file, and "-" is standard input.
        mates : the same, optional
            The second reads of pairs, in the same order.
        output : path or binary file
            "-" is standard output. A name that ends in .gz is compressed.
        format : {"sam", "bam", "paf"}, optional
            By default the suffix of `output` tells, or else it is SAM.
        interleaved : bool, optional
            Whether `reads` alone holds pairs. By default it does if its first names come in twos.
        read_group : str, optional
            A header line for SAM or BAM, such as ``"@RG\\tID:lane1\\tSM:B73"``.
        mapped_only : bool
            Leave out reads, or whole pairs, that do not map. PAF always does.
        force : bool
            In exact mode, start even if the job may take hours.
        coverage : bool
            Also keep the depths and identities that a report draws.
        command_line : str, optional
            The command that the header of SAM or BAM records.
        progress : callable, optional
            Is called now and then with the number of reads done.

        Returns
        -------
        AlignSummary

        Examples
        --------
        >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
        >>> print(Aligner({"MT": genome}).align_file({"read": genome[10:70]}, output="out.bam").describe())
        1 reads: 1 (100.0%) mapped, 1 (100.0%) at MAPQ 30 or more, 100.0% identity
        """
        format = format or _format_of(output)
        is_bgzf = compression_of(output) in ("gz", "bgz")
        if format == "paf" and read_group is not None:
            raise UsageError("PAF has no read groups: leave the read group out, or write SAM or BAM")
        if force and self.mode != "exact":
            raise UsageError("only a job in exact mode can be forced; other modes refuse none")
        _check_layout(mates, interleaved)
        options = {
            "format": format,
            "gzip": is_bgzf,
            "coverage": coverage,
            "read_group": read_group,
            "mapped_only": mapped_only,
            "command_line": command_line,
        }
        if self.mode == "exact" and not force:
            self._refuse_hours_of_work([reads, mates])
        with (open_plain if is_bgzf else open_output)(output, [reads, mates, *self.index.files]) as file:
            readers = open_reads(reads, mates)
            counts, depths, notes = self._core.align_stream(*readers, interleaved, options, file, progress)
        warn_of(notes)
        drawn = Coverage(self.index.contigs, *depths) if coverage else None
        return AlignSummary(**counts, coverage=drawn, files=self._files(reads, mates))

    def trace(self, read: Letters, mate: Letters | None = None) -> AlignTrace:
        """Tells a read's seeds, candidates and scores, and why its MAPQ is what it is.

        Parameters
        ----------
        read : str, bytes, Seq or SeqRecord
            A `str` is a sequence.
        mate : the same, optional
            Its mate. One pair cannot tell the insert sizes, so wide defaults are used. `trace_file` learns them.

        Returns
        -------
        AlignTrace

        Examples
        --------
        >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
        >>> print(Aligner({"MT": genome}).trace(genome[10:70]).describe())
        MT:11 (+)  primary: 60M over bases 0..60 of this strand of the read, score 60, 0 edit(s), MAPQ 60
        """
        reader = open_sequences([read] if mate is None else [read, mate], "the reads")
        return AlignTrace(**self._core.trace_reads(reader), files=self._files())

    def trace_file(
        self, name: str, reads: Sequences, mates: Sequences | None = None, *, interleaved: bool | None = None
    ) -> AlignTrace:
        """Traces one read or pair of a file, just as `align_file` aligns it.

        Parameters
        ----------
        name : str
            The read's name, up to the first blank. For a pair, /1 or /2 may be left out. If several reads have the
            name, the first is traced.
        reads, mates, interleaved
            As for `align_file`.

        Returns
        -------
        AlignTrace

        Examples
        --------
        >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
        >>> Aligner({"MT": genome}).trace_file("b", {"a": genome[10:70], "b": "ACGT" * 15}).describe()
        'unmapped'
        """
        _check_layout(mates, interleaved)
        steps = self._core.trace_named(os.fsencode(name), *open_reads(reads, mates), interleaved)
        if steps is None:
            cause = f"no read is named {name!r}. Give the name up to the first blank, without @ or >"
            raise InputError(cause, os.fspath(reads) if is_path(reads) else "the reads")
        return AlignTrace(**steps, files=self._files(reads, mates))

    def _files(self, *reads: Sequences | None) -> list[object]:
        return [*filter(is_path, reads), *self.index.files]

    def _refuse_hours_of_work(self, files: list[Sequences | None]) -> None:
        # A read that matches nowhere is the slowest kind.
        probe = bytes(b"ACGT"[(7**position % 1009) % 4] for position in range(_USUAL_READ_LENGTH))
        started = time.process_time()
        self._core.align_one(probe)
        seconds_per_base = (time.process_time() - started) / len(probe) / self.threads
        sizes = [estimate_bases(file) for file in files if is_path(file)]
        hours = seconds_per_base * sum(size or 0 for size in sizes) / 3600
        if hours > _MAX_EXACT_HOURS:
            raise InputError(
                f"exact mode compares each read with every window, which could take {hours:,.0f} hour(s) here. "
                "It is meant for organelles: use the sensitive mode, or --force to go ahead",
                str(files[0]),
            )
        if None in sizes and (hours := seconds_per_base * _USUAL_READ_LENGTH * 1e6 / 3600) > _MAX_EXACT_HOURS:
            warn_of([f"on this reference, exact mode could take {hours:,.0f} hour(s) for each million reads"])


def _format_of(output: Destination) -> AlignmentFormat:
    match suffix_of(output):
        case "cram":
            raise UsageError("CRAM is not supported: write SAM and pipe it through 'samtools view -C'")
        case "bam":
            return "bam"
        case "paf":
            return "paf"
    return "sam"


def _check_layout(mates: Sequences | None, interleaved: bool | None) -> None:
    if mates is not None and interleaved is not None:
        raise UsageError("two files always hold pairs: say interleaved or single only of one file")


def _primary(parts: list[_core.AlignmentFields]) -> Alignment | None:
    if not parts:
        return None
    primary = Alignment(*parts[0])
    if len(parts) > 1:
        primary.supplementary = tuple(Alignment(*part) for part in parts[1:])
    return primary
