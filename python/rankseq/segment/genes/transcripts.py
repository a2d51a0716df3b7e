"""Genes as a result: their transcripts, their table and their files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, get_args

from rankseq import _core
from rankseq.draw.counts import paint_histogram
from rankseq.draw.page import Page, sentence
from rankseq.errors import UsageError
from rankseq.io.names import names_a_table, suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

GeneFormat: TypeAlias = Literal["gff3", "gtf", "bed", "fna", "faa"]
_FORMAT_OF_SUFFIX: dict[str, GeneFormat] = {"gtf": "gtf", "bed": "bed", "bed12": "bed", "faa": "faa", "pep": "faa"}
_FORMAT_OF_SUFFIX |= dict.fromkeys(("fna", "ffn", "fa", "fasta", "cds"), "fna")


class Transcript(NamedTuple):
    """A coding transcript. Spans are 0-based and half-open, and go from left to right on either strand.

    Attributes
    ----------
    id, gene, contig : str
    strand : {"+", "-"}
    exons, cds : list of (int, int)
        The CDS includes the stop codon.
    phase : int
        The number of bases of `coding` before its first whole codon.
    has_start, has_stop : bool
    score : float or None
        For a prediction, its weighted log-odds against there being no gene.
    coding : str
        The spliced CDS, from 5' to 3'.
    protein : str
        Without the closing stop.

    Examples
    --------
    >>> from rankseq.segment import find_orfs
    >>> (orf,) = find_orfs([b"ccATGAAATGAcc"], min_length=9)
    >>> orf.cds, orf.coding, orf.protein
    ([(2, 11)], 'ATGAAATGA', 'MK')
    """

    id: str
    gene: str
    contig: str
    strand: Literal["+", "-"]
    exons: list[tuple[int, int]]
    cds: list[tuple[int, int]]
    phase: int
    has_start: bool
    has_stop: bool
    score: float | None
    coding: str
    protein: str

    @property
    def introns(self) -> list[tuple[int, int]]:
        return [(end, start) for (_, end), (start, _) in pairwise(self.exons)]


class GeneCounts(NamedTuple):
    records: int
    bases: int
    genes: int
    transcripts: int


@dataclass(frozen=True, repr=False)
class Genes(Result):
    """Genes or open reading frames. Iterating gives each `Transcript`, in the order of the DNA.

    The table has a row for each transcript, whose start and end are 1-based and inclusive.

    Examples
    --------
    >>> from rankseq.segment import find_orfs
    >>> find_orfs({"c": "ccATGAAATGAcc"}, min_length=9).to_frame()[["id", "start", "end", "protein"]]
           id  start  end protein
    0  c_orf1      3   11      MK
    """

    _genes: _core.Genes
    counts: GeneCounts
    files: list[object]
    #: The records back to back, if `keep_dna` was set.
    dna: bytes = b""
    are_orfs: bool = False
    #: The model that predicted them.
    model: str | None = None
    #: Whether they were written as they were found, so that only their counts are left.
    were_streamed: bool = False

    @property
    def _kept(self) -> _core.Genes:
        if self.were_streamed:
            raise UsageError("these genes were written to `output`, and not kept. Leave `output` out to keep them")
        return self._genes

    @cached_property
    def transcripts(self) -> list[Transcript]:
        columns = self._kept.fields()
        return list(map(Transcript._make, zip(*(columns[name] for name in Transcript._fields), strict=True)))

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    def __len__(self) -> int:
        return self.counts.transcripts

    @property
    def contigs(self) -> dict[str, int]:
        """Each record's length."""
        return dict((self._genes if self.dna else self._kept).contigs())

    def proteins(self) -> list[SeqRecord]:
        """As Biopython's records, whose descriptions name their genes."""
        from Bio.Seq import Seq
        from Bio.SeqRecord import SeqRecord

        names = self._kept.names()
        rows = zip(names["id"], names["gene"], self._kept.proteins(), strict=True)
        return [SeqRecord(Seq(protein), name, description=f"{name} gene={gene}") for name, gene, protein in rows]

    def to_columns(self) -> Columns:
        return self._kept.table()

    def write(self, destination: Destination, format: GeneFormat | None = None) -> None:
        """Writes GFF3 or, by `format` or the suffix, GTF, BED12, CDSs (`.fna`), proteins (`.faa`) or the table."""
        kept = self._kept
        if writes_a_table(destination, format):
            return super().write(destination)
        with open_output(destination, self.files) as file:
            kept.write(file, core_format(destination, format, self.are_orfs))

    def describe(self) -> str:
        records, bases, genes, transcripts = self.counts
        found = f"{genes:,} open reading frames" if self.are_orfs else f"{genes:,} genes"
        if transcripts > genes:
            found += f" with {transcripts:,} transcripts"
        model = f", by the {self.model} model" if self.model else ""
        return f"{found} in {bases:,} bases of {records:,} record(s){model}"

    def page(self) -> Page:
        lengths = list(map(len, self._kept.proteins()))
        return Page(
            "Open reading frames" if self.are_orfs else "Genes",
            sentence(self.describe()),
            lambda figure: paint_histogram(figure, lengths, "amino acids", "proteins"),
            "The lengths of their proteins.",
            tables={"Transcripts": self.to_frame().drop(columns="protein")},
        )


def writes_a_table(destination: Destination, format: GeneFormat | None) -> bool:
    return format is None and names_a_table(destination)


def core_format(destination: Destination, format: GeneFormat | None, are_orfs: bool) -> str:
    """The core's name for the format. Open reading frames take one GFF3 row each."""
    if format is not None and format not in get_args(GeneFormat):
        raise UsageError(f"the format is gff3, gtf, bed, fna or faa, not {format!r}")
    format = format or _FORMAT_OF_SUFFIX.get(suffix_of(destination), "gff3")
    return "flat" if are_orfs and format == "gff3" else format
