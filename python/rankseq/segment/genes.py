"""Genes from three sources: open reading frames, a model, and an annotation."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, TypedDict, Unpack

from rankseq import _core
from rankseq.errors import UsageError, warn_of
from rankseq.io.names import names_a_table, suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path, Sequences, open_sequences
from rankseq.settings import thread_count

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

MODELS = ("arabidopsis", "rice")
Format = Literal["gff3", "gtf", "bed", "fna", "faa"]
_FORMATS: dict[str, Format] = {"gtf": "gtf", "bed": "bed", "bed12": "bed", "faa": "faa", "pep": "faa"}
_FORMATS |= dict.fromkeys(("fna", "ffn", "fa", "fasta", "cds"), "fna")
# In nats a base. The benchmarks page has the fits of plants and of other DNA.
_LEAST_FIT = 0.005


class Transcript(NamedTuple):
    """A coding transcript. Spans are 0-based and half-open, and go from left to right on either strand."""

    id: str
    gene: str
    contig: str
    strand: Literal["+", "-"]
    exons: list[tuple[int, int]]
    #: With the stop codon.
    cds: list[tuple[int, int]]
    #: The bases of `coding` before its first whole codon.
    phase: int
    has_start: bool
    has_stop: bool
    #: For a prediction, its weighted log-odds against there being no gene.
    score: float | None
    coding: str
    #: Without the stop.
    protein: str

    @property
    def introns(self) -> list[tuple[int, int]]:
        return [(end, start) for (_, end), (start, _) in zip(self.exons, self.exons[1:], strict=False)]


class ScanOptions(TypedDict, total=False):
    #: Only the records of these names.
    contigs: Sequence[str] | None
    #: Write the genes here as they are found, in bounded memory. The result then has only their counts.
    output: Destination | None
    #: By default the suffix of `output` says, and else it is GFF3.
    format: Format | None
    keep_dna: bool
    threads: int | None
    progress: Callable[[int], object] | None


@dataclass(frozen=True, repr=False)
class Genes(Result):
    """Iterating gives each `Transcript`, in the order of the DNA. As a table, it has a row for each, whose start and
    end are 1-based and inclusive."""

    columns: ClassVar = ("id", "gene", "contig", "start", "end", "strand", "exons", "complete", "score", "protein")

    _core: _core.Genes
    files: list[object]
    are_orfs: bool = False
    #: The model that predicted them.
    model: str | None = None

    @cached_property
    def transcripts(self) -> list[Transcript]:
        fields = self._core.transcripts()
        if len(fields) < len(self):
            raise UsageError("these genes were written to `output`, and not kept")
        return list(map(Transcript._make, fields))

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    def __len__(self) -> int:
        return self._core.counts[3]

    @property
    def contigs(self) -> dict[str, int]:
        """Each record's length."""
        return dict(self._core.contigs())

    @property
    def dna(self) -> bytes:
        """The records back to back, if `keep_dna` was set."""
        return self._core.dna

    def proteins(self) -> list[SeqRecord]:
        from Bio.Seq import Seq
        from Bio.SeqRecord import SeqRecord

        return [SeqRecord(Seq(each.protein), each.id, description=f"{each.id} gene={each.gene}") for each in self]

    def rows(self) -> Iterator[tuple[object, ...]]:
        for each in self:
            place = each.contig, each.exons[0][0] + 1, each.exons[-1][1], each.strand
            yield (
                each.id,
                each.gene,
                *place,
                len(each.exons),
                each.has_start and each.has_stop,
                each.score,
                each.protein,
            )

    def write(self, destination: Destination, format: Format | None = None) -> None:
        """GFF3 or, by the suffix, GTF, BED12, CDS (`.fna`), proteins (`.faa`) or a table."""
        if _is_table(destination, format):
            return super().write(destination)
        with open_output(destination, self.files) as file:
            self._core.write(file, _format_of(destination, format, self.are_orfs))

    def describe(self) -> str:
        records, bases, genes, transcripts = self._core.counts
        found = f"{genes:,} open reading frames" if self.are_orfs else f"{genes:,} genes"
        found += f" with {transcripts:,} transcripts" if transcripts > genes else ""
        return f"{found} in {bases:,} bases of {records:,} record(s)" + (
            f", by the {self.model} model" if self.model else ""
        )

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def _is_table(destination: Destination, format: Format | None) -> bool:
    return format is None and names_a_table(destination)


def _format_of(destination: Destination, format: Format | None, are_orfs: bool) -> str:
    if format not in (None, "gff3", *_FORMATS.values()):
        raise UsageError(f"the format is gff3, gtf, bed, fna or faa, not {format!r}")
    format = format or _FORMATS.get(suffix_of(destination), "gff3")
    return "flat" if are_orfs and format == "gff3" else format


def _scan(
    source: _core.GeneSource, dna: Sequences, other: object, options: ScanOptions, are_orfs: bool = False
) -> Genes:
    if unknown := options.keys() - ScanOptions.__annotations__:
        raise TypeError(f"there is no option {unknown.pop()!r}")
    output, format, only = options.get("output"), options.get("format"), options.get("contigs")
    only = [only] if isinstance(only, str) else only
    with contextlib.ExitStack() as stack:
        stream = None
        if output is not None and not _is_table(output, format):
            stream = stack.enter_context(open_output(output, [dna, other])), _format_of(output, format, are_orfs)
        reader, threads = open_sequences(dna, "the DNA"), thread_count(options.get("threads"))
        found = source.scan(reader, only, stream, options.get("keep_dna", False), threads, options.get("progress"))
    warn_of(found.notes)
    genes = Genes(found, [dna, other], are_orfs)
    if output is not None and not stream:
        genes.write(output)
    return genes


def find_orfs(
    dna: Sequences,
    *,
    min_length: int = 300,
    starts: Sequence[str] | None = ("ATG",),
    nested: bool = False,
    partial: bool = False,
    circular: bool = False,
    code: int = 1,
    **options: Unpack[ScanOptions],
) -> Genes:
    """From a start to the next stop in its frame, on both strands. A `str` on its own is a path.

    `min_length` is in bases, with the stop. `starts` are codons, or None for all those of the genetic code. With
    `nested`, every start gives a frame, and not only the first. An N ends a frame as the end of a record does, and
    with `partial`, frames that are cut off so are kept. On a `circular` record, an end may lie past the length.

    >>> [orf.protein for orf in find_orfs([b"ccATGAAATGAcc"], min_length=9)]
    ['MK']
    """
    if min_length < 0:
        raise UsageError("the least length cannot be negative")
    codons = starts.split(",") if isinstance(starts, str) else starts
    source = _core.GeneSource.orfs(code, codons, min(min_length, 2**40), nested, partial, circular)
    return _scan(source, dna, None, options, are_orfs=True)


def find_genes(dna: Sequences, model: Path | None = None, **options: Unpack[ScanOptions]) -> Genes:
    """Predicts genes from the DNA alone. A `str` on its own is a path.

    `model` is one of `MODELS`, or the file of a trained one. By default it is whichever of `MODELS` fits a sample of
    the first records best.
    """
    names = list(MODELS) if model is None else [os.fspath(model)]
    if names[0] not in MODELS and not os.path.exists(names[0]):
        raise UsageError(f"the model is {', '.join(MODELS)} or a file, and there is no file {names[0]}")
    folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data")
    paths = [os.path.join(folder, f"{name}.rsg") if name in MODELS else name for name in names]
    genes = _scan(_core.GeneSource.models(paths), dna, paths[0], options)
    fits = genes._core.fits
    chosen = names[fits.index(max(fits))]
    if max(fits) < _LEAST_FIT:
        which = f"the {chosen} model does not fit" if model else "neither shipped model fits"
        warn_of([f"{which} this DNA, so doubt these genes. `rankseq genes --train` makes a model from an annotation"])
    return replace(genes, model=chosen)


def read_genes(dna: Sequences, annotation: Path, *, code: int = 1, **options: Unpack[ScanOptions]) -> Genes:
    """The coding genes of a GFF3, GTF, GenBank or EMBL file, with their sequences from `dna`.

    A `str` on its own is a path. `code` is for transcripts that name no genetic code.
    """
    source = _core.Source(annotation)
    if source.format in ("genbank", "embl"):
        from rankseq.segment.feature_tables import read_feature_tables

        return _scan(read_feature_tables(source, code), dna, annotation, options)
    return _scan(_core.GeneSource.gff(source, code), dna, annotation, options)
