"""Genes from three sources: open reading frames, a model, and an annotation."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from rankseq import _core
from rankseq.errors import UsageError, warn_of
from rankseq.io.flatfile import FLAT_FILE_FORMATS
from rankseq.io.names import data_file, paths_among
from rankseq.io.output import Destination, open_output
from rankseq.io.sequences import Path, Sequences, open_sequences
from rankseq.segment.genes.codons import check_code
from rankseq.segment.genes.transcripts import GeneCounts, GeneFormat, Genes, core_format, writes_a_table
from rankseq.settings import thread_count

MODELS = ("arabidopsis", "rice")
#: In bases, with the stop: 100 codons, which chance seldom leaves without a stop.
SHORTEST_ORF = 300
#: More bases than any record has, for lengths that the core could not hold.
LONGER_THAN_ANY_RECORD = 2**40
#: A model that fits worse than this, in nats a base, gets a note. Plants lie above it, and other DNA below.
_LEAST_FIT = 0.005


class ScanOptions(TypedDict, total=False):
    """What `find_orfs`, `find_genes` and `read_genes` all take. `find_orfs` explains each."""

    contigs: Sequence[str] | None
    output: Destination | None
    format: GeneFormat | None
    keep_dna: bool
    threads: int | None
    progress: Callable[[int], object] | None


def find_orfs(
    dna: Sequences,
    *,
    min_length: int = SHORTEST_ORF,
    starts: Sequence[str] | None = ("ATG",),
    nested: bool = False,
    partial: bool = False,
    circular: bool = False,
    code: int = 1,
    **options: Unpack[ScanOptions],
) -> Genes:
    """Finds open reading frames on both strands: from a start to the next stop in its reading frame.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    min_length : int
        In bases, with the stop.
    starts : sequence of str, or None
        The start codons, or None for all those of the genetic code.
    nested : bool
        Give one from every start, and not only from the first.
    partial : bool
        Keep those that an N or the end of the record cuts off.
    circular : bool
        Let them run through the origin. An end may then lie past the record's length.
    code : int
        The number of NCBI's genetic code.
    contigs : sequence of str, optional
        Use only the records of these names.
    output : path or binary file, optional
        Write them here as they are found, in bounded memory. The result then has only their counts.
    format : {"gff3", "gtf", "bed", "fna", "faa"}, optional
        Of `output`. By default its suffix says, and else it is GFF3.
    keep_dna : bool
        Keep the records' bases in the result's `dna`.
    threads : int, optional
    progress : callable, optional
        Is called now and then with the number of bases done.

    Returns
    -------
    Genes

    Examples
    --------
    >>> [orf.protein for orf in find_orfs([b"ccATGAAATGAcc"], min_length=9)]
    ['MK']
    """
    if min_length < 0:
        raise UsageError("the least length cannot be negative")
    codons = starts.split(",") if isinstance(starts, str) else starts
    min_length = min(min_length, LONGER_THAN_ANY_RECORD)
    source = _core.GeneSource.orfs(check_code(code), codons, min_length, nested, partial, circular)
    return _scan(source, dna, None, options, are_orfs=True)[0]


def find_genes(dna: Sequences, model: Path | None = None, **options: Unpack[ScanOptions]) -> Genes:
    """Predicts genes from the DNA alone.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    model : {"arabidopsis", "rice"} or path, optional
        A shipped model, or the file of a trained one. By default, the shipped one that fits the first records better.
    **options
        `contigs`, `output`, `format`, `keep_dna`, `threads` and `progress`, as for `find_orfs`.

    Returns
    -------
    Genes

    Examples
    --------
    >>> import warnings
    >>> cds = "ATG" + "GAGAAGCTTGATGCTGTTGGAAAGATCTCTGAAGCTCCTAACTTCGATGAG" * 12 + "TAA"
    >>> with warnings.catch_warnings(action="ignore"):
    ...     (gene,) = find_genes({"c": "TTATA" * 60 + "AAAA" + cds + "TTATA" * 60}, "arabidopsis")
    >>> gene.id, gene.cds, gene.protein[:12]
    ('c_g1.t1', [(304, 922)], 'MEKLDAVGKISE')
    """
    names = list(MODELS) if model is None else [os.fspath(model)]
    if names[0] not in MODELS and not os.path.exists(names[0]):
        raise UsageError(f"the model is {', '.join(MODELS)} or a file, and there is no file {names[0]!r}")
    paths = [data_file(f"{name}.rsg") if name in MODELS else name for name in names]
    genes, fits = _scan(_core.GeneSource.models(paths), dna, paths[0], options)
    if max(fits) < _LEAST_FIT:
        which = f"the {names[0]} model does not fit" if model else "neither shipped model fits"
        warn_of([f"{which} this DNA, so doubt these genes. `rankseq genes --train` makes a model from an annotation"])
    return replace(genes, model=names[fits.index(max(fits))])


def read_genes(dna: Sequences, annotation: Path, *, code: int = 1, **options: Unpack[ScanOptions]) -> Genes:
    """Reads the coding genes of an annotation, and takes their sequences from the DNA.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    annotation : path
        GFF3, GTF, GFF2, GenBank or EMBL.
    code : int
        The number of NCBI's genetic code, for the transcripts that name none.
    **options
        `contigs`, `output`, `format`, `keep_dna`, `threads` and `progress`, as for `find_orfs`.

    Returns
    -------
    Genes

    Examples
    --------
    >>> with open("genes.gff3", "w") as file:
    ...     print("c . CDS 1 4 . + 0 ID=a".replace(" ", "\\t"), file=file)
    ...     print("c . CDS 11 15 . + 2 ID=a".replace(" ", "\\t"), file=file)
    >>> [(gene.protein, gene.introns) for gene in read_genes({"c": "ATGAgtccagAATAA"}, "genes.gff3")]
    [('MK', [(4, 10)])]
    """
    check_code(code)
    file = _core.Source(annotation)
    if file.format in FLAT_FILE_FORMATS:
        from rankseq.segment.genes.feature_tables import read_feature_tables

        source = read_feature_tables(file, code)
    else:
        source = _core.GeneSource.gff(file, code)
    return _scan(source, dna, annotation, options)[0]


def _scan(
    source: _core.GeneSource, dna: Sequences, source_file: Path | None, options: ScanOptions, are_orfs: bool = False
) -> tuple[Genes, list[float]]:
    """The genes, and how well each model fits."""
    if unknown := options.keys() - ScanOptions.__annotations__:
        raise TypeError(f"there is no option {unknown.pop()!r}")
    output = options.get("output")
    format = options.get("format")
    if format is not None and output is None:
        raise UsageError("`format` is that of `output`. Give both, or give the format to the result's `write`")
    contigs = options.get("contigs")
    if isinstance(contigs, str):
        contigs = [contigs]
    if contigs is not None and not len(contigs):
        raise UsageError("`contigs` names no record. Leave it out to use all")
    files: list[object] = [dna, source_file]
    threads = thread_count(options.get("threads"))
    # Its value is had without a copy.
    kept = io.BytesIO()
    with contextlib.ExitStack() as stack:
        stream = None
        if output is not None and not writes_a_table(output, format):
            stream = stack.enter_context(open_output(output, files)), core_format(output, format, are_orfs)
        reader = open_sequences(dna, "the DNA")
        scan = source.scan(
            reader, contigs, stream, kept if options.get("keep_dna") else None, threads, options.get("progress")
        )
    warn_of(scan.notes)
    genes = Genes(
        scan.genes, GeneCounts(*scan.counts), paths_among(files), kept.getvalue(), are_orfs, None, bool(stream)
    )
    if output is not None and not stream:
        genes.write(output)
    return genes, scan.fits
