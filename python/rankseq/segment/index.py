"""The stored index of segments, and the questions that it answers."""

from __future__ import annotations

import difflib
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy
import pandas
from numpy.typing import NDArray

from rankseq.draw.page import Page
from rankseq.errors import InputError, UsageError, few
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_folder, open_output
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.sequences import Path
from rankseq.io.stored import StoredKind
from rankseq.io.table import write_frame
from rankseq.query import Query
from rankseq.segment.letters import COLUMNS, Letters

if TYPE_CHECKING:
    from Bio.SeqFeature import SeqFeature
    from matplotlib.figure import Figure

_TABLE = StoredKind(b"SEGMENTS", 1, "an index of segments")
_DNA = StoredKind(b"SEGMTDNA", 1, "the DNA of an index of segments")
_TEXT_COLUMNS = ("kind", "contig", "strand", "gene", "transcript", "name")
_REGION = re.compile(r"(.+):([\d,]+)(?:-|\.\.)([\d,]+)")


@dataclass(frozen=True, repr=False)
class Segments(Result):
    """All the segments of some DNA, or those that `find` has selected."""

    table: pandas.DataFrame
    #: Of the whole index.
    letters: Letters
    kinds: list[str]
    #: All that were looked for.
    classes: list[str]
    files: list[object]

    @classmethod
    def open(cls, folder: Path) -> Segments:
        """The folder that `rankseq segment` made. Its DNA is read only when sequences are needed."""
        paths = [os.path.join(folder, name) for name in ("segments.rsx", "dna.rsx")]
        if not os.path.exists(paths[0]):
            raise InputError("it has no index of segments. `rankseq segment` makes one", os.fspath(folder))
        settings, arrays = _TABLE.load(paths[0])
        text = {name: pandas.Categorical.from_codes(arrays[name], settings["text"][name]) for name in _TEXT_COLUMNS}
        table = pandas.DataFrame({name: text[name] if name in text else arrays[name] for name in COLUMNS})

        @cache
        def dna() -> memoryview:
            own, stored = _DNA.load(paths[1])
            if own["checksum"] != settings["checksum"]:
                raise InputError("it is from another run than segments.rsx. Run `rankseq segment` again", paths[1])
            return stored["dna"].data

        letters = Letters(table, settings["contigs"], dna, settings["proteins"])
        return cls(table, letters, settings["kinds"], settings["classes"], list(paths))

    def save(self, folder: Path) -> None:
        with open_folder(folder) as staging:
            self._write_index(staging)

    def _write_index(self, folder: Path) -> None:
        whole, dna = self.letters.table, self.letters.dna()
        text = {name: pandas.Categorical(whole[name]) for name in _TEXT_COLUMNS}
        arrays = {name: text[name].codes if name in text else whole[name].to_numpy() for name in COLUMNS}
        settings = {"checksum": zlib.crc32(dna)}
        _DNA.save(os.path.join(folder, "dna.rsx"), settings, {"dna": numpy.frombuffer(dna, numpy.uint8)})
        described = {
            "contigs": self.letters.contigs,
            "proteins": self.letters.proteins,
            "kinds": self.kinds,
            "classes": self.classes,
        }
        categories = {name: list(column.categories) for name, column in text.items()}
        _TABLE.save(os.path.join(folder, "segments.rsx"), settings | described | {"text": categories}, arrays)

    def __len__(self) -> int:
        return len(self.table)

    def find(
        self,
        kind: str | Sequence[str] | None = None,
        *,
        region: str | None = None,
        where: str | None = None,
        genes: Iterable[str] | None = None,
        regex: str | None = None,
    ) -> Segments:
        """The segments that meet every condition.

        `region` is a contig, or `contig:start-end`, 1-based; segments that overlap it count. `where` is a Boolean
        expression over the classes and levels that a segment's gene has. With `regex`, the result is its matches
        within the segments, read from 5' to 3'; in DNA it may have IUPAC letters.
        """
        kinds = [self._kind_named(name) for name in ([kind] if isinstance(kind, str) else kind or [])]
        if regex is not None and not kinds:
            raise UsageError("a regular expression needs a kind of segment to be looked for in")
        table = self.table[self._overlapping(self.table, region)]
        if where is not None:
            table = table[table.gene.isin(self._genes_where(where))]
        if genes is not None:
            wanted = {genes} if isinstance(genes, str) else set(genes)
            if unknown := sorted(wanted.difference(self.letters.table.gene)):
                raise UsageError(f"there is no gene {few(unknown)}")
            table = table[table.gene.isin(wanted)]
        if "codon" in kinds:
            table = pandas.concat([table, self.letters.codons(table[table.kind == "protein"])], ignore_index=True)
        table = table[table.kind.isin(kinds)] if kinds else table
        if regex is not None:
            table = self.letters.matches(table, regex, "match")
        return replace(self, table=table[self._overlapping(table, region)])

    def _kind_named(self, name: str) -> str:
        return _known(name, [*self.kinds, "codon"], "kind of segment")

    def _overlapping(self, table: pandas.DataFrame, region: str | None) -> NDArray[numpy.bool_]:
        if region is None:
            return numpy.ones(len(table), bool)
        contig, start, end = region.strip(), 1, numpy.inf
        if contig not in self.letters.contigs and (found := _REGION.fullmatch(contig)):
            contig, start, end = found[1], int(found[2].replace(",", "")), int(found[3].replace(",", ""))
        if contig not in self.letters.contigs or start > end:
            contigs = few(list(self.letters.contigs))
            raise UsageError(f"{region!r} is not a contig, nor contig:start-end. The contigs are {contigs}")
        # What lies past the end of a circle is also at its beginning.
        wrapped = table.end - self.letters.contigs[contig] >= start
        return numpy.asarray((table.contig == contig) & ((table.start <= end) & (table.end >= start) | wrapped))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        whole = self.letters.table
        groups = whole[whole.kind == "domain"].groupby("name", observed=True), whole.groupby("kind", observed=True)
        found = {str(name): set(rows.gene) - {""} for group in reversed(groups) for name, rows in group}
        return {name: found.get(name, set()) for name in (*self.kinds, *self.classes)}

    def _genes_where(self, expression: str) -> set[str]:
        def holders(term: str) -> set[str]:
            return self._holders[_known(term, list(self._holders), "class")]

        return Query(expression).evaluate(holders, self._holders["gene"])

    def sequences(self) -> list[str]:
        """From 5' to 3'. An mRNA is spliced, and a protein or a domain is amino acids."""
        return [letters.decode() for letters in self.letters.of(self.table)]

    def to_frame(self, sequences: bool = False) -> pandas.DataFrame:
        """Starts and ends are on the contig, 1-based and inclusive."""
        frame = self.table[["kind", "contig", "start", "end", "strand", "gene", "transcript", "name", "score"]]
        frame = frame.astype(dict.fromkeys(_TEXT_COLUMNS, str)).reset_index(drop=True)
        return frame.assign(sequence=self.sequences()) if sequences else frame

    def features(self) -> list[SeqFeature]:
        """As Biopython's. Their `extract` takes the record that the qualifier `contig` names."""
        from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation

        features = []
        for row in self.table.itertuples():
            parts = [SimpleLocation(*span, 1 if row.strand == "+" else -1) for span in self.letters.pieces(row)]
            names = {key: [getattr(row, key)] for key in ("contig", "gene", "transcript", "name") if getattr(row, key)}
            features.append(SeqFeature(CompoundLocation(parts) if parts[1:] else parts[0], row.kind, _name(row), names))
        return features

    def write(self, destination: Destination, sequences: bool = False) -> None:
        """A table or, by the suffix, BED or FASTA."""
        rows: Iterable[Any] = self.table.itertuples()
        suffix = suffix_of(destination)
        if suffix == "bed":
            lines = (f"{row.contig}\t{row.start - 1}\t{row.end}\t{_name(row)}\t0\t{row.strand}\n" for row in rows)
        elif suffix in ("fa", "fasta", "fna", "faa"):
            headers = (f">{_name(row)}" + f" gene={'_'.join(str(row.gene).split())}" * bool(row.gene) for row in rows)
            lines = (f"{header}\n{letters}\n" for header, letters in zip(headers, self.sequences(), strict=True))
        else:
            return write_frame(destination, self.to_frame(sequences), self.files)
        with open_output(destination, self.files) as file:
            file.writelines(line.encode() for line in lines)

    def paint(self, figure: Figure) -> None:
        from rankseq.draw.genes import paint_genes

        whole = self.letters.table
        paint_genes(figure, whole[whole.gene.isin(set(self.table.gene) - {""})])

    def describe(self) -> str:
        counts = self.table.groupby("kind", sort=False, observed=True).size()
        return (
            f"{len(self):,} segments"
            + ": " * bool(len(self))
            + ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        )

    def to_columns(self) -> Columns:
        return columns_of_frame(self.to_frame())

    def page(self) -> Page:
        domains = self.table[self.table.kind == "domain"]
        holders = domains.astype({"name": str, "gene": str}).groupby("name").gene.unique()
        classes = pandas.DataFrame({"genes": holders.map(len), "examples": [few(list(ids), 6) for ids in holders]})
        table = classes.sort_values("genes", ascending=False, kind="stable").rename_axis("class").reset_index()
        genes = f"{sum(self.letters.contigs.values()):,} bases hold {(self.table.kind == 'gene').sum():,} genes"
        answer = f"{genes}, of which {domains.gene.nunique():,} have a known class of protein."
        caption = "Blue is genes, or their coding parts. Red is those that have a class, or where it was found."
        return Page("Segments", answer, self.paint, caption, [self.describe()], {"Classes": table})


def _name(row: Any) -> str:
    if row.kind in ("gene", "mRNA", "protein", "orf"):
        return "_".join(str(row.transcript or row.gene or row.name).split())
    return "_".join(f"{row.transcript or row.gene} {row.kind} {row.contig}:{row.start}-{row.end}({row.strand})".split())


def _known(name: str, names: list[str], what: str) -> str:
    if name in names:
        return name
    if alike := [known for known in names if known.lower() == name.lower()]:
        return alike[0]
    raise UsageError(
        f"there is no {what} {name!r}. The most alike are {', '.join(difflib.get_close_matches(name, names, 5, 0))}"
    )
