"""The classes of proteins, by patterns and by profile HMMs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from rankseq.draw.counts import paint_bars
from rankseq.draw.page import Page, sentence
from rankseq.io.names import paths_among
from rankseq.io.proteins import Protein, iter_proteins
from rankseq.io.results import Columns, Result
from rankseq.io.sequences import Path, Sequences
from rankseq.segment.proteins.patterns import CATALOGUE, CompiledPatterns, PatternsLike, compile_patterns
from rankseq.settings import thread_count


class Tag(NamedTuple):
    protein: str
    gene: str
    #: Of the class.
    name: str
    #: In the protein, 1-based and inclusive.
    start: int
    end: int
    #: How many such matches a random protein of this length would have.
    expected: float
    match: str


@dataclass(frozen=True, repr=False)
class Tags(Result):
    """The classes that were found in proteins. Iterating gives each `Tag`, in the order of the proteins.

    Examples
    --------
    >>> tag({"p": "MKNGSAWRKYGQK"}, {"sugar": "N-{P}-[ST]-{P}"}).by_gene()
    {'p': {'sugar'}}
    """

    digits: ClassVar = 3

    _columns: Columns
    #: How many were searched.
    proteins: int
    files: list[object]

    def to_columns(self) -> Columns:
        return self._columns

    def __iter__(self) -> Iterator[Tag]:
        return map(Tag._make, zip(*self._columns.values(), strict=True))

    def __len__(self) -> int:
        return len(self._columns["class"])

    @property
    def tags(self) -> list[Tag]:
        return list(self)

    def by_gene(self) -> dict[str, set[str]]:
        """The classes of each gene that has any."""
        classes: dict[str, set[str]] = {}
        for each in self:
            classes.setdefault(each.gene, set()).add(each.name)
        return classes

    def describe(self) -> str:
        tagged, classes = (len(set(self._columns[name])) for name in ("protein", "class"))
        return f"{len(self):,} tags of {classes:,} classes, on {tagged:,} of {self.proteins:,} proteins"

    def page(self) -> Page:
        genes = Counter(name for classes in self.by_gene().values() for name in sorted(classes))
        return Page(
            "Protein classes",
            sentence(self.describe()),
            lambda figure: paint_bars(figure, dict(genes.most_common()), "genes"),
            "The commonest classes.",
            tables={"Tags": self.to_frame()},
        )


def tag(
    proteins: Sequences,
    patterns: PatternsLike | None = None,
    *,
    hmm: Path | None = None,
    gene_pattern: str | None = None,
    threads: int | None = None,
) -> Tags:
    """Finds classes in proteins. With neither `patterns` nor `hmm`, they are the built-in classes of plants.

    Parameters
    ----------
    proteins : path or sequences
        A `str` on its own is a path.
    patterns : path, mapping or iterable of Pattern, optional
        A file that `read_patterns` reads, or the pattern for each name.
    hmm : path, optional
        HMMER's profiles, such as Pfam's.
    gene_pattern : str, optional
        A regular expression whose first group is the gene's ID in a header. By default, `gene=ID` or the like.
    threads : int, optional

    Returns
    -------
    Tags

    Examples
    --------
    >>> [(each.name, each.start, each.end) for each in tag([b"MKNGSAWRKYGQK"], {"sugar": "N-{P}-[ST]-{P}"})]
    [('sugar', 3, 6)]
    """
    compiled = compile_patterns(default_patterns(patterns, hmm))
    tags = tag_proteins(list(iter_proteins(proteins, gene_pattern)), compiled, hmm, thread_count(threads))
    return replace(tags, files=paths_among([proteins, patterns, hmm]))


def default_patterns(patterns: PatternsLike | None, hmm: Path | None) -> PatternsLike:
    return patterns if patterns is not None else [] if hmm else CATALOGUE


def tag_proteins(proteins: Sequence[Protein], compiled: CompiledPatterns, hmm: Path | None, threads: int) -> Tags:
    letters = [protein.letters for protein in proteins]
    owners, starts, ends, numbers, expected = compiled.searcher.find(letters, threads)
    classes = [compiled.patterns[number].name for number in numbers]
    if hmm:
        from rankseq.segment.proteins.profiles import search_profiles

        found = sorted(
            [*zip(owners, starts, ends, classes, expected, strict=True), *search_profiles(hmm, letters, threads)]
        )
        if found:
            owners, starts, ends, classes, expected = map(list, zip(*found, strict=True))
    columns: Columns = {
        "protein": [proteins[owner].name for owner in owners],
        "gene": [proteins[owner].gene for owner in owners],
        "class": classes,
        "start": [start + 1 for start in starts],
        "end": ends,
        "expected": expected,
        "match": [letters[owner][start:end].decode() for owner, start, end in zip(owners, starts, ends, strict=True)],
    }
    return Tags(columns, len(proteins), [])
