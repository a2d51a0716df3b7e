"""Why one read went where it did."""

from __future__ import annotations

from dataclasses import dataclass, field

from rankseq.draw.page import Page, sentence
from rankseq.io.names import names_a_table
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result


@dataclass(frozen=True, repr=False)
class AlignTrace(Result):
    """Each step that the aligner took for one read or pair, in order. `Aligner.trace` returns it, and `print` shows it.

    Attributes
    ----------
    mate : list of int
        2 for a step of the second mate, and otherwise 1.
    stage : list of str
        `seed`, `verify`, `extend`, `chain`, `scan`, `pair`, `chance`, `mapq` or `result`.
    contig, position, strand : list
        The place that the step is about, or None. Positions count from 1, as in SAM.
    text : list of str
        What was found or decided.

    Examples
    --------
    >>> import rankseq
    >>> genome = "GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC"
    >>> rankseq.Aligner({"MT": genome}).trace(genome[10:70]).stage
    ['seed', 'seed', 'verify', 'seed', 'mapq', 'result']
    """

    mate: list[int]
    stage: list[str]
    contig: list[str | None]
    position: list[int | None]
    strand: list[str | None]
    text: list[str]
    files: list[object] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(self._line(step, f"{stage:<7}") for step, stage in enumerate(self.stage))

    def describe(self) -> str:
        """The alignments that the read ends up with."""
        return "\n".join(self._line(step) for step, stage in enumerate(self.stage) if stage == "result")

    def to_columns(self) -> Columns:
        return {name: getattr(self, name) for name in ("mate", "stage", "contig", "position", "strand", "text")}

    def write(self, destination: Destination) -> None:
        """Writes the steps as text, or as a table if the name ends in .tsv, .csv or .xlsx."""
        if names_a_table(destination):
            return super().write(destination)
        with open_output(destination, self.files) as file:
            file.write(f"{self}\n".encode())

    def page(self) -> Page:
        results = self.describe().replace("\n", "; ")
        reasons = [self._line(step) for step, stage in enumerate(self.stage) if stage in ("chance", "mapq")]
        return Page("Trace", sentence(f"result: {results}"), details=reasons, tables={"Steps": self.to_frame()})

    def _line(self, step: int, label: str = "") -> str:
        # The last step is the result of the last mate.
        mate = f"mate {self.mate[step]}  " if self.mate[-1] == 2 else ""
        contig = self.contig[step]
        place = "" if contig is None else f"{contig}:{self.position[step]} ({self.strand[step]})  "
        return f"{mate}{label}{place}{self.text[step]}"
