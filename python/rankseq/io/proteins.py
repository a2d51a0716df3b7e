"""Proteins, each with the gene that its header names."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

from rankseq.errors import InputError, UsageError, warn_of
from rankseq.io.sequences import Letters, Path, Sequences, is_dna, is_one_sequence, is_path, open_sequences
from rankseq.io.strings import Strings, read_strings

# In order of trust: our own and Ensembl's field, NCBI's, the loci of Arabidopsis and rice, and UniProt's.
_GENE_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"\s(?:gene|locus)[=:](\S+)",
        r"\[locus_tag=([^\]]+)",
        r"\b(AT[1-5CM]G\d{5}|LOC_Os\d\dg\d{5}|Os\d\dg\d{7})\b",
        r"(?:\[gene=|\sGN=)([^\]\s]+)",
    )
]


class Protein(NamedTuple):
    name: str
    gene: str
    #: In upper case, without a closing stop.
    letters: bytes


def iter_proteins(proteins: Sequences, gene_pattern: str | None = None, *, dna_too: bool = False) -> Iterator[Protein]:
    """The gene is the first group of `gene_pattern` in the header. Where none is named, it is the protein."""
    try:
        patterns = [re.compile(gene_pattern)] if gene_pattern else _GENE_PATTERNS
    except re.error as error:
        raise UsageError(f"the gene pattern is not a regular expression: {error}") from error
    label = str(proteins) if is_path(proteins) else "the proteins"
    headers: dict[str, str] = {}
    if not (is_path(proteins) or isinstance(proteins, Mapping)):
        proteins = cast("list[Letters]", [proteins] if is_one_sequence(proteins) else list(proteins))  # type: ignore[arg-type]
        described = (record for record in proteins if hasattr(record, "id") and hasattr(record, "description"))
        headers = {str(record.id): f"{record.id} {record.description}" for record in described}
    reader = open_sequences(proteins, label, "protein")
    while batch := reader.next_batch():
        sample = [letters[:200].decode() for _, letters, _ in batch[:200]]
        if not dna_too and sum(map(len, sample)) >= 60 and is_dna(sample):
            raise InputError("this is DNA, not protein. `rankseq genes -o FILE.faa` gives its proteins", label)
        for title, letters, _ in batch:
            name = title.replace("\t", " ").partition(" ")[0]
            gene = next(filter(None, (pattern.search(headers.get(name, title)) for pattern in patterns)), None)
            yield Protein(name, gene[gene.lastindex or 0] if gene else name, letters.removesuffix(b"*"))
    warn_of(reader.notes())


def key_by_gene(proteins: Iterable[Protein], path: Path, known: Container[str]) -> Strings:
    """Sequences under the names that a table knows: their own, or else their genes'. A gene gets its longest."""
    chosen: dict[str, bytes] = {}
    for name, gene, letters in proteins:
        if name in chosen and name in known and gene == name:
            raise InputError("two records have this name", str(path), f"record {name}")
        key = name if name in known else gene
        chosen[key] = max(chosen.get(key, b""), letters, key=len)
    return replace(read_strings(chosen, str(path)), file=path)
