"""What a run of the aligner counted."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from functools import partial

from rankseq.draw.page import Page
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result

# A smaller gain from sensitive mode is within the error of the sample that measures it.
_MIN_SENSITIVE_GAIN = 0.01


@dataclass(frozen=True, slots=True)
class Coverage:
    """The depths and identities that a report draws."""

    #: The length of each contig. They are laid end to end, and cut into bins of `width` bases.
    contigs: dict[str, int]
    #: For each bin, the reference bases that alignments span in it. Empty if nothing is mapped.
    bases: list[int]
    #: The alignments at each whole percent of identity.
    identities: list[int]
    width: int


@dataclass(frozen=True, repr=False)
class AlignSummary(Result):
    """What `Aligner.align_file` counted. Each mate of a pair counts as a read.

    Attributes
    ----------
    reads, bases, mapped, properly_paired, supplementary, aligned_bases : int
    confident : int
        The reads that are mapped with a MAPQ of 30 or more.
    identity : float or None
        The fraction of all alignment columns that match.
    paired : bool
    insert_size, insert_deviation : number or None
        The median and its standard deviation, if there were enough pairs to learn them. The size is negative if the
        mates face away from each other.
    sensitive_gain : float or None
        If fast mode left over a fifth of the reads unmapped: the fraction of a sample of those that sensitive
        mode maps.
    coverage : Coverage or None
        If it was asked for.

    Examples
    --------
    >>> import rankseq
    >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
    >>> summary = rankseq.Aligner({"MT": genome}).align_file({"read": genome[10:70]}, output="out.sam")
    >>> summary.reads, summary.mapped, summary.identity
    (1, 1, 1.0)
    """

    reads: int
    bases: int
    mapped: int
    confident: int
    properly_paired: int
    supplementary: int
    aligned_bases: int
    identity: float | None
    paired: bool
    insert_size: int | None
    insert_deviation: float | None
    sensitive_gain: float | None
    coverage: Coverage | None = None
    files: list[object] = field(default_factory=list)

    def counts(self) -> dict[str, float | None]:
        """Every attribute but the coverage, by name."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name not in ("coverage", "files")}

    def describe(self) -> str:
        def percent(count: int) -> str:
            return f"{count:,} ({count / max(self.reads, 1):.1%})"

        lines = [f"{self.reads:,} reads: {percent(self.mapped)} mapped, {percent(self.confident)} at MAPQ 30 or more"]
        if self.identity is not None:
            lines[0] += f", {self.identity:.1%} identity"
        if self.paired:
            learned = f"insert size {self.insert_size} +/- {self.insert_deviation or 0:.0f}"
            sizes = "too few uniquely placed pairs to learn insert sizes" if self.insert_size is None else learned
            lines.append(f"{percent(self.properly_paired)} in proper pairs; {sizes}")
        if self.sensitive_gain is not None:
            gain = self.sensitive_gain * (self.reads - self.mapped) / self.reads
            more = f"about {gain:.0%} more of the reads" if gain >= _MIN_SENSITIVE_GAIN else "hardly any more reads"
            lines.append(f"judging by a sample, --mode sensitive would map {more}")
        return "\n".join(lines)

    def to_columns(self) -> Columns:
        return {name: [value] for name, value in self.counts().items()}

    def to_json(self) -> str:
        """The counts, as `--stats` writes them."""
        import json

        return json.dumps(self.counts(), indent=2) + "\n"

    def write(self, destination: Destination) -> None:
        """Writes the counts as JSON if the name ends in .json, and otherwise as a table of one row."""
        if suffix_of(destination) != "json":
            return super().write(destination)
        with open_output(destination, self.files) as file:
            file.write(self.to_json().encode())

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
