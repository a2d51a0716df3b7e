"""One read's alignment."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True)
class Alignment:
    """Where a read lies, as `Aligner.align` returns it. Positions count from 0, and ends are exclusive.

    Attributes
    ----------
    contig : str
    start, end : int
        The aligned part of the contig.
    strand : {"+", "-"}
    read_start, read_end : int
        The aligned part of the read, counted on the read as it was given.
    cigar : str
        As in SAM: along the contig, with soft clips.
    mapq : int
        The Phred-scaled chance that the place is wrong, from 0 to 60.
    score : int
        The alignment score, as in SAM's AS.
    edits : int
        Mismatches and gap bases, as in SAM's NM.
    lrd : int
        The Local Rank Distance of the read and its window of the contig.
    proper_pair : bool
    supplementary : tuple of Alignment
        The other parts of a read that is split, or that crosses the origin of a circular contig.

    Examples
    --------
    >>> import rankseq
    >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
    >>> hit = rankseq.Aligner({"MT": genome}).align(genome[10:70])
    >>> hit.start, hit.end, hit.strand, hit.edits, hit.mapq
    (10, 70, '+', 0, 60)
    """

    contig: str
    start: int
    end: int
    strand: Literal["+", "-"]
    read_start: int
    read_end: int
    cigar: str
    mapq: int
    score: int
    edits: int
    lrd: int
    proper_pair: bool
    supplementary: tuple[Alignment, ...] = ()
