"""All levels in one run: from DNA to an index of its segments."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy

from rankseq import _core
from rankseq.errors import UsageError
from rankseq.io.names import paths_among
from rankseq.io.output import check_writable, open_folder, open_output
from rankseq.io.proteins import Protein
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.genes.codons import CodonUsage
from rankseq.segment.genes.sources import LONGER_THAN_ANY_RECORD, SHORTEST_ORF, ScanOptions, find_genes, read_genes
from rankseq.segment.genes.transcripts import Genes
from rankseq.segment.index.contents import IndexContents
from rankseq.segment.index.files import INDEX_FILES, write_index
from rankseq.segment.index.segments import Segments
from rankseq.segment.index.table import ROW, STRANDS, SegmentTable
from rankseq.segment.proteins.patterns import PatternsLike, compile_patterns
from rankseq.segment.proteins.tags import Tags, default_patterns, tag_proteins
from rankseq.settings import thread_count

FILES = ("genes.gff3", "proteins.faa", "tags.tsv", "codon_usage.tsv", "orfs.gff3", *INDEX_FILES)


def segment(
    dna: Sequences,
    folder: Path | None = None,
    *,
    model: Path | None = None,
    annotation: Path | None = None,
    code: int = 1,
    patterns: PatternsLike | None = None,
    hmm: Path | None = None,
    levels: Mapping[str, tuple[str, str]] | None = None,
    promoter: int = 1000,
    contigs: Sequence[str] | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Segments:
    """Finds genes or reads them, tags their proteins, and indexes all the parts of the DNA.

    Parameters
    ----------
    dna : path or sequences
        A `str` on its own is a path.
    folder : path, optional
        Where to write the index, the genes, the proteins, their tags, the codon usage and the open reading frames.
    model : {"arabidopsis", "rice"} or path, optional
        As for `find_genes`.
    annotation : path, optional
        Take the genes from this file instead.
    code : int
        With `annotation`: the genetic code of the transcripts that name none, and of the open reading frames.
    patterns, hmm : optional
        The classes of protein, as for `tag`.
    levels : mapping, optional
        Kinds of segment of your own. Each has a name, the kind that it lies within, and a regular expression.
    promoter : int
        How many bases before a gene count as its promoter.
    contigs : sequence of str, optional
        Use only the records of these names.
    threads : int, optional
    progress : callable, optional
        Is called now and then with the number of bases whose genes are known.

    Returns
    -------
    Segments

    Examples
    --------
    >>> with open("genes.gff3", "w") as file:
    ...     print("c . CDS 8 16 . + 0 ID=a".replace(" ", "\\t"), file=file)
    >>> found = segment({"c": "TATAAAAATGAAATAA"}, annotation="genes.gff3", levels={"tata": ("promoter", "TATAWAW")})
    >>> found.find("protein", where="tata").sequences()
    ['MK']
    """
    if model is not None and annotation is not None:
        raise UsageError("genes come from a model or from an annotation, not both")
    if annotation is None and code != 1:
        raise UsageError("a genetic code is for an annotation. The models know only the standard code")
    if promoter < 1:
        raise UsageError("a promoter must have at least one base")
    files = paths_among([dna, annotation, model, patterns, hmm])
    if folder is not None and os.path.isdir(folder):
        for name in FILES:
            check_writable(os.path.join(folder, name), files)
    compiled = compile_patterns(default_patterns(patterns, hmm))
    options = ScanOptions(contigs=contigs, keep_dna=True, threads=threads, progress=progress)
    genes = (
        find_genes(dna, model, **options) if annotation is None else read_genes(dna, annotation, code=code, **options)
    )
    names = genes._genes.names()
    proteins = dict(zip(names["id"], genes._genes.proteins(), strict=True))
    named = (
        Protein(name, gene, proteins[name].encode()) for name, gene in zip(names["id"], names["gene"], strict=True)
    )
    tags = tag_proteins([protein for protein in named if protein.letters], compiled, hmm, thread_count(threads))
    classes = sorted({each.name for each in (*compiled.patterns, *tags)})

    with contextlib.nullcontext() if folder is None else open_folder(folder) as staging:
        with open_output(os.path.join(staging, "orfs.gff3")) if staging else contextlib.nullcontext() as orfs_file:
            table = _table(genes, tags, classes, promoter, code, orfs_file, thread_count(threads))
        index = IndexContents(table, genes.contigs, genes.dna, proteins, table.labels["kind"], classes)
        for name, (kind, regex) in (levels or {}).items():
            index = _with_level(index, name, kind, regex)
        if staging:
            write_index(index, staging)
            usage = CodonUsage.from_core(genes._genes.codon_usage(code), [])
            results = {"genes.gff3": genes, "proteins.faa": genes, "tags.tsv": tags, "codon_usage.tsv": usage}
            for name, result in results.items():
                result.write(os.path.join(staging, name))
    return Segments(index.table, index, files)


def _table(
    genes: Genes, tags: Tags, classes: list[str], promoter: int, code: int, orfs_file: BinaryIO | None, threads: int
) -> SegmentTable:
    transcript_numbers = {name: number for number, name in enumerate(genes._genes.names()["id"])}
    class_numbers = {name: number for number, name in enumerate(classes)}
    domains = (
        [transcript_numbers[each.protein] for each in tags],
        [each.start - 1 for each in tags],
        [each.end for each in tags],
        [class_numbers[each.name] for each in tags],
        [each.expected for each in tags],
    )
    promoter = min(promoter, LONGER_THAN_ANY_RECORD)
    rows, *lists = _core.index_segments(
        genes._genes, genes.dna, classes, domains, promoter, SHORTEST_ORF, code, orfs_file, threads
    )
    labels = dict(zip(("kind", "gene", "transcript", "name"), lists, strict=True))
    return SegmentTable(numpy.frombuffer(rows, ROW), labels | {"contig": list(genes.contigs), "strand": STRANDS})


def _with_level(index: IndexContents, name: str, kind: str, regex: str) -> IndexContents:
    if name.lower() in (known.lower() for known in (*index.kinds, *index.classes, "codon", "match")):
        raise UsageError(f"a level cannot be named {name}, since a kind or a class is")
    found = Segments(index.table, index, []).find(kind, regex=regex)._table.labelled("kind", [name])
    return replace(index, table=index.table.followed_by(found).in_order(), kinds=[*index.kinds, name])
