"""All levels in one run: from DNA to an index of its segments."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas

from rankseq.errors import UsageError
from rankseq.io.output import check_writable, open_folder
from rankseq.io.proteins import Protein
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.codons import codon_usage
from rankseq.segment.genes import Genes, Transcript, find_genes, find_orfs, read_genes
from rankseq.segment.index import Segments
from rankseq.segment.letters import IN_MRNA, IN_PROTEIN, Letters, Row, as_table
from rankseq.segment.patterns import PatternsLike, compile_patterns
from rankseq.segment.tags import Tags, default_patterns, tag_proteins
from rankseq.settings import thread_count

KINDS = (
    "contig",
    "gene",
    "promoter",
    "mRNA",
    "exon",
    "intron",
    "CDS",
    "protein",
    "start_codon",
    "stop_codon",
    "domain",
    "orf",
)
FILES = ("genes.gff3", "proteins.faa", "tags.tsv", "codon_usage.tsv", "orfs.gff3", "dna.rsx", "segments.rsx")


def segment(
    dna: Sequences,
    folder: Path | None = None,
    *,
    model: Path | None = None,
    annotation: Path | None = None,
    patterns: PatternsLike | None = None,
    hmm: Path | None = None,
    levels: Mapping[str, tuple[str, str]] | None = None,
    promoter: int = 1000,
    contigs: Sequence[str] | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Segments:
    """Finds genes, or takes those of `annotation`; tags their proteins; and indexes it all, in `folder` if given.

    A `str` on its own is a path. A promoter is so many bases before a gene. Each of `levels` is a kind of segment of
    your own: its name, the kind that it lies within, and a regular expression, as in `{"tata": ("promoter",
    "TATAWAW")}`.
    """
    if model and annotation:
        raise UsageError("genes come from a model or from an annotation, not both")
    if promoter < 1:
        raise UsageError("a promoter must have at least one base")
    for name in FILES if folder is not None and os.path.isdir(folder) else ():
        check_writable(os.path.join(folder, name), [dna, annotation, model, patterns, hmm])  # type: ignore[arg-type]
    listed, compiled = compile_patterns(default_patterns(patterns, hmm))
    if annotation:
        genes = read_genes(dna, annotation, contigs=contigs, keep_dna=True, threads=threads, progress=progress)
    else:
        genes = find_genes(dna, model, contigs=contigs, keep_dna=True, threads=threads, progress=progress)
    # From here on the DNA comes from memory, since its file may have been a pipe.
    bases, lengths = memoryview(genes.dna), genes.contigs
    letters = Letters(
        as_table(_gene_rows(genes, promoter)), lengths, lambda: bases, {each.id: each.protein for each in genes}
    )
    whole = letters.table[(letters.table.kind == "contig") & (letters.table.strand == "+")]
    orfs = find_orfs(dict(zip(lengths, letters.of(whole), strict=True)), threads=threads)
    proteins = (Protein(each.id, each.gene, each.protein.encode()) for each in genes if each.protein)
    tags = tag_proteins(proteins, (listed, compiled), hmm, thread_count(threads))
    orf_rows = (Row("orf", orf.contig, orf.strand, orf.cds[0][0] + 1, orf.cds[0][1], name=orf.id) for orf in orfs)
    letters = _with(letters, as_table([*_coded_rows(letters, genes, tags), *orf_rows]))
    classes = sorted({each.name for each in (*listed, *tags)})
    segments = Segments(letters.table, letters, list(KINDS), classes, [dna, annotation, model, patterns, hmm])
    for name, (kind, regex) in (levels or {}).items():
        if name.lower() in (known.lower() for known in (*segments.kinds, *classes, "codon", "match")):
            raise UsageError(f"a level cannot be named {name}, since a kind or a class is")
        letters = _with(letters, segments.find(kind, regex=regex).table.assign(kind=name))
        segments = replace(segments, table=letters.table, letters=letters, kinds=[*segments.kinds, name])
    if folder is not None:
        usage = codon_usage([each.coding[each.phase :] for each in genes if each.protein])
        with open_folder(folder) as staging:
            segments._write_index(staging)
            for name, result in zip(FILES, (genes, genes, tags, usage, orfs), strict=False):
                result.write(os.path.join(staging, name))
    return segments


def _with(letters: Letters, more: pandas.DataFrame) -> Letters:
    table = pandas.concat([letters.table, more], ignore_index=True)
    order = table.contig.map({name: at for at, name in enumerate(letters.contigs)})
    return replace(
        letters,
        table=table.assign(order=order)
        .sort_values(["order", "start"], kind="stable", ignore_index=True)
        .drop(columns="order"),
    )


def _gene_rows(genes: Genes, promoter: int) -> Iterator[Row]:
    lengths, by_gene = genes.contigs, dict[str, list[Transcript]]()
    yield from (Row("contig", name, strand, 1, length) for name, length in lengths.items() for strand in "+-")
    for each in genes:
        by_gene.setdefault(each.gene, []).append(each)
    for gene, transcripts in by_gene.items():
        start, end = min(each.exons[0][0] for each in transcripts), max(each.exons[-1][1] for each in transcripts)
        contig, strand, score = transcripts[0].contig, transcripts[0].strand, transcripts[0].score
        yield Row("gene", contig, strand, start + 1, end, gene, score=math.nan if score is None else score)
        start, end = (max(start - promoter, 0), start) if strand == "+" else (end, min(end + promoter, lengths[contig]))
        yield from [Row("promoter", contig, strand, start + 1, end, gene)] if start < end else []
        for each in transcripts:
            whole = Row("mRNA", contig, each.strand, each.exons[0][0] + 1, each.exons[-1][1], gene, each.id)
            yield whole._replace(within=IN_MRNA, last=sum(end - start for start, end in each.exons))
            for kind, spans in (("exon", each.exons), ("intron", each.introns), ("CDS", each.cds)):
                yield from (Row(kind, contig, each.strand, start + 1, end, gene, each.id) for start, end in spans)


def _coded_rows(letters: Letters, genes: Genes, tags: Tags) -> Iterator[Row]:
    proteins = {}
    for each in (each for each in genes if each.protein):
        protein = proteins[each.id] = Row(
            "protein", each.contig, each.strand, 0, 0, each.gene, each.id, within=IN_PROTEIN, phase=each.phase
        )
        size = len(each.protein)
        yield letters.part_of(protein, 0, size)
        yield from [letters.part_of(protein, 0, 1, kind="start_codon")] if each.has_start else []
        yield from [letters.part_of(protein, size, size + 1, kind="stop_codon")] if each.has_stop else []
    for found in tags:
        yield letters.part_of(
            proteins[found.protein], found.start - 1, found.end, kind="domain", name=found.name, score=found.expected
        )
