"""Segments as a result, and the queries that select them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy

from rankseq.draw.page import Page
from rankseq.errors import UsageError, few
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_folder, open_output
from rankseq.io.results import Columns, Result, write_columns
from rankseq.io.sequences import Path
from rankseq.query import Query
from rankseq.segment.index.contents import IndexContents
from rankseq.segment.index.files import index_paths, read_index, write_index
from rankseq.segment.index.table import SegmentTable

if TYPE_CHECKING:
    import pandas
    from Bio.SeqFeature import SeqFeature
    from matplotlib.figure import Figure

_REGION = re.compile(r"(.+):(\d[\d,]{0,18})(?:-|\.\.)(\d[\d,]{0,18})")
_FASTA_SUFFIXES = ("fa", "fasta", "fna", "faa")
#: The kinds whose own ID is unique, so that it can name them in BED and FASTA.
_NAMED_KINDS = ("gene", "mRNA", "protein", "orf")


@dataclass(frozen=True, repr=False)
class Segments(Result):
    """All the segments of some DNA, or those that `find` has selected.

    Examples
    --------
    >>> from rankseq.segment import segment
    >>> with open("genes.gff3", "w") as file:
    ...     print("c . CDS 6 14 . + 0 ID=a".replace(" ", "\\t"), file=file)
    >>> _ = segment({"c": "TATAAATGAAATAA"}, "segments", annotation="genes.gff3")
    >>> Segments.open("segments").find("promoter", regex="TAW").to_frame()[["start", "end", "gene", "name"]]
       start  end gene name
    0      1    3    a  TAT
    1      3    5    a  TAA
    """

    _table: SegmentTable
    _index: IndexContents
    files: list[object]

    @classmethod
    def open(cls, folder: Path) -> Segments:
        """Opens the folder that `rankseq segment` made. Its DNA is read only when sequences are needed."""
        index = read_index(folder)
        return cls(index.table, index, [*index_paths(folder)])

    def save(self, folder: Path) -> None:
        """Writes the whole index, which `open` reads."""
        with open_folder(folder) as staging:
            write_index(self._index, staging)

    @property
    def kinds(self) -> list[str]:
        return self._index.kinds

    @property
    def classes(self) -> list[str]:
        """All the classes of protein that were looked for."""
        return self._index.classes

    def __len__(self) -> int:
        return len(self._table)

    def find(
        self,
        kind: str | Sequence[str] | None = None,
        *,
        region: str | None = None,
        where: str | None = None,
        genes: Iterable[str] | None = None,
        regex: str | None = None,
    ) -> Segments:
        """Selects the segments that meet every condition.

        Parameters
        ----------
        kind : str or sequence of str, optional
            By default, all kinds but `codon`.
        region : str, optional
            A contig, or `contig:start-end`, counted from 1. Segments that overlap it are kept.
        where : str, optional
            A Boolean expression over the classes and levels that a segment's gene has.
        genes : iterable of str, optional
        regex : str, optional
            Give its matches within the segments, which are read from 5' to 3'. In DNA it may have IUPAC letters.

        Returns
        -------
        Segments
        """
        names = [kind] if isinstance(kind, str) else kind or []
        kinds = [_known(name, [*self.kinds, "codon"], "kind of segment") for name in names]
        if regex is not None and not kinds:
            raise UsageError("a regular expression needs a kind of segment to be looked for in")
        table = self._table
        if kinds:
            table = table.of_kind(*kinds, *["protein"] * ("codon" in kinds))
        table = self._overlapping(table, region)
        if where is not None:
            table = table.take(table.has("gene", self._genes_where(where)))
        if genes is not None:
            wanted = {genes} if isinstance(genes, str) else set(genes)
            if unknown := sorted(wanted - self._index.table.distinct("gene")):
                raise UsageError(f"there is no gene {few(unknown)}")
            table = table.take(table.has("gene", wanted))
        if "codon" in kinds:
            table = table.followed_by(self._index.codons(table.of_kind("protein"))).of_kind(*kinds)
        if regex is not None:
            table = self._index.matches(table, regex)
        return replace(self, _table=self._overlapping(table, region))

    def _overlapping(self, table: SegmentTable, region: str | None) -> SegmentTable:
        if region is None:
            return table
        lengths = self._index.contigs
        contig = region.strip()
        start, end = 1, numpy.inf
        if contig not in lengths and (found := _REGION.fullmatch(contig)):
            contig = found[1]
            start, end = (int(number.replace(",", "")) for number in (found[2], found[3]))
        if contig not in lengths or start > end:
            raise UsageError(f"{region!r} is not a contig, nor contig:start-end. The contigs are {few(list(lengths))}")
        starts, ends = table.rows["start"], table.rows["end"]
        # What lies past the end of a circle is also at its beginning.
        wraps_into_region = ends - lengths[contig] >= start
        return table.take(table.has("contig", [contig]) & ((starts < end) & (ends >= start) | wraps_into_region))

    def _genes_where(self, expression: str) -> set[str]:
        whole = self._index.table
        domains = whole.of_kind("domain")

        def genes_with(term: str) -> set[str]:
            name = _known(term, [*self.kinds, *self.classes], "class")
            classed = domains.take(domains.has("name", [name]))
            return (classed if len(classed) else whole.of_kind(name)).distinct("gene")

        return Query(expression).evaluate(genes_with, whole.distinct("gene"))

    def sequences(self) -> list[str]:
        """From 5' to 3'. An mRNA is spliced, and a protein or a domain is amino acids."""
        return [letters.decode() for letters in self._index.letters(self._table)]

    def to_columns(self, sequences: bool = False) -> Columns:
        """Starts and ends are on the contig, 1-based and inclusive."""
        table = self._table
        return {
            **{name: table.text(name) for name in ("kind", "contig")},
            "start": table.rows["start"] + 1,
            "end": table.rows["end"],
            **{name: table.text(name) for name in ("strand", "gene", "transcript", "name")},
            "score": table.rows["score"],
            **({"sequence": self.sequences()} if sequences else {}),
        }

    def to_frame(self, sequences: bool = False) -> pandas.DataFrame:
        """The table, with a column of letters if `sequences` is set."""
        import pandas

        columns = self.to_columns(sequences)
        # Without rows, pandas could not tell that a list is text.
        return pandas.DataFrame(dict(columns)).astype(
            {name: str for name in columns if isinstance(columns[name], list)}
        )

    def features(self) -> list[SeqFeature]:
        """As Biopython's. Their `extract` takes the record that the qualifier `contig` names."""
        from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation

        labels = {name: self._table.text(name) for name in ("contig", "gene", "transcript", "name")}
        rows = zip(self._table.text("kind"), self._table.text("strand"), self._ids(), strict=True)
        features = []
        for at, ((kind, strand, name), pieces) in enumerate(zip(rows, self._index.pieces(self._table), strict=True)):
            parts = [SimpleLocation(*piece, 1 if strand == "+" else -1) for piece in pieces]
            qualifiers = {key: [column[at]] for key, column in labels.items() if column[at]}
            features.append(SeqFeature(CompoundLocation(parts) if parts[1:] else parts[0], kind, name, qualifiers))
        return features

    def _rows(self, *names: str) -> Iterator[tuple[object, ...]]:
        columns = self.to_columns()
        return zip(*(columns[name] for name in names), strict=True)

    def _ids(self) -> Iterator[str]:
        """A word that names each segment."""
        rows = self._rows("kind", "contig", "start", "end", "strand", "gene", "transcript", "name")
        for kind, contig, start, end, strand, gene, transcript, name in rows:
            owner = transcript or gene
            text = f"{owner or name}" if kind in _NAMED_KINDS else f"{owner} {kind} {contig}:{start}-{end}({strand})"
            yield "_".join(text.split())

    def _bed_lines(self) -> Iterator[str]:
        starts = self._table.rows["start"].tolist()
        for (contig, end, strand), start, name in zip(
            self._rows("contig", "end", "strand"), starts, self._ids(), strict=True
        ):
            yield f"{contig}\t{start}\t{end}\t{name}\t0\t{strand}\n"

    def _fasta_records(self) -> Iterator[str]:
        for name, gene, letters in zip(self._ids(), self._table.text("gene"), self.sequences(), strict=True):
            comment = f" gene={'_'.join(gene.split())}" if gene else ""
            yield f">{name}{comment}\n{letters}\n"

    def write(self, destination: Destination, sequences: bool = False) -> None:
        """Writes the table, with a column of letters if `sequences` is set; or, by the suffix, BED or FASTA."""
        suffix = suffix_of(destination)
        if suffix == "bed" and sequences:
            raise UsageError("BED has no column for sequences. Write a table or FASTA")
        if suffix not in ("bed", *_FASTA_SUFFIXES):
            return write_columns(destination, self.to_columns(sequences), self.files)
        with open_output(destination, self.files) as file:
            file.writelines(text.encode() for text in (self._bed_lines() if suffix == "bed" else self._fasta_records()))

    def describe(self) -> str:
        kinds, first_rows, counts = numpy.unique(self._table.rows["kind"], return_index=True, return_counts=True)
        each = ", ".join(f"{counts[at]:,} {self._table.labels['kind'][kinds[at]]}" for at in first_rows.argsort())
        return f"{len(self):,} segments: {each}" if each else "0 segments"

    def _paint(self, figure: Figure) -> None:
        from rankseq.draw.genes import paint_genes

        drawn = self._index.table.of_kind("gene", "exon", "CDS", "domain")
        paint_genes(
            figure, replace(self, _table=drawn.take(drawn.has("gene", self._table.distinct("gene")))).to_frame()
        )

    def page(self) -> Page:
        import pandas

        domains = replace(self, _table=self._table.of_kind("domain")).to_frame()
        genes = domains.groupby("name").gene.unique()
        classes = pandas.DataFrame({"genes": genes.map(len), "examples": [few(list(ids), 6) for ids in genes]})
        table = classes.sort_values("genes", ascending=False, kind="stable").rename_axis("class").reset_index()
        found = f"{sum(self._index.contigs.values()):,} bases hold {len(self._table.of_kind('gene')):,} genes"
        answer = f"{found}, of which {domains.gene.nunique():,} have a known class of protein."
        caption = "Blue is genes, or their coding parts. Red is those that have a class, or where it was found."
        return Page("Segments", answer, self._paint, caption, [self.describe()], {"Classes": table})


def _known(name: str, names: list[str], what: str) -> str:
    """The one of `names` that is meant, whatever its case."""
    if name in names:
        return name
    if alike := [known for known in names if known.lower() == name.lower()]:
        return alike[0]
    closest = ", ".join(difflib.get_close_matches(name, names, 5, 0))
    raise UsageError(f"there is no {what} {name!r}. The most alike are {closest}")
