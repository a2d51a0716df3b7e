"""The classes of proteins, by patterns and by profile HMMs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from rankseq.io.proteins import Protein, iter_proteins
from rankseq.io.results import Columns, Result, columns_of_rows
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.patterns import CATALOGUE, Compiled, PatternsLike, compile_patterns
from rankseq.settings import thread_count


class Tag(NamedTuple):
    protein: str
    gene: str
    name: str
    #: In the protein, 1-based and inclusive.
    start: int
    end: int
    #: How many such matches a random protein of this length would have.
    expected: float
    match: str


@dataclass(frozen=True, repr=False)
class Tags(Result):
    """The result of `tag`. Iterating gives each `Tag`, in the order of the proteins."""

    columns: ClassVar = ("protein", "gene", "class", "start", "end", "expected", "match")
    digits: ClassVar = 3

    tags: list[Tag]
    proteins: int
    files: list[object]

    def rows(self) -> list[Tag]:
        return self.tags

    def __iter__(self) -> Iterator[Tag]:
        return iter(self.tags)

    def __len__(self) -> int:
        return len(self.tags)

    def by_gene(self) -> dict[str, set[str]]:
        """The classes of each gene that has any."""
        classes: dict[str, set[str]] = {}
        for each in self.tags:
            classes.setdefault(each.gene, set()).add(each.name)
        return classes

    def describe(self) -> str:
        tagged, classes = {each.protein for each in self.tags}, {each.name for each in self.tags}
        return f"{len(self):,} tags of {len(classes):,} classes, on {len(tagged):,} of {self.proteins:,} proteins"

    def to_columns(self) -> Columns:
        return columns_of_rows(self.columns, self.rows())


def tag(
    proteins: Sequences,
    patterns: PatternsLike | None = None,
    *,
    hmm: Path | None = None,
    gene_pattern: str | None = None,
    threads: int | None = None,
) -> Tags:
    """Finds classes in proteins. A `str` on its own is a path.

    `patterns` is a file that `read_patterns` reads, or a mapping from names to patterns. `hmm` is a file of HMMER's
    profiles, such as Pfam's. With neither, the classes are the built-in ones. A gene's ID is taken from the header:
    `gene=ID` or the like, or the first group of `gene_pattern`.

    >>> [(each.name, each.start, each.end) for each in tag([b"MKNGSAWRKYGQK"], {"sugar": "N-{P}-[ST]-{P}"})]
    [('sugar', 3, 6)]
    """
    compiled = compile_patterns(default_patterns(patterns, hmm))
    tags = tag_proteins(iter_proteins(proteins, gene_pattern), compiled, hmm, thread_count(threads))
    return replace(tags, files=[proteins, patterns, hmm])


def default_patterns(patterns: PatternsLike | None, hmm: Path | None) -> PatternsLike:
    return patterns if patterns is not None else [] if hmm else CATALOGUE


def tag_proteins(proteins: Iterable[Protein], patterns: Compiled, hmm: Path | None, threads: int) -> Tags:
    listed, compiled = patterns
    tags, kept = list[Tag](), list(proteins)
    hits = compiled.find([protein.letters for protein in kept], threads)
    found = [(number, start, end, listed[pattern].name, expected) for number, start, end, pattern, expected in hits]
    if hmm:
        from rankseq.segment.profiles import search_profiles

        found = sorted([*found, *search_profiles(hmm, [protein.letters for protein in kept], threads)])
    for number, start, end, name, expected in found:
        protein, gene, letters = kept[number]
        tags.append(Tag(protein, gene, name, start + 1, end, expected, letters[start:end].decode()))
    return Tags(tags, len(kept), [])
