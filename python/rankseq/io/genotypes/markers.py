"""Where markers lie, and which alleles they have."""

from __future__ import annotations

import collections
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy

from rankseq.arrays import Booleans, Floats, Indices

if TYPE_CHECKING:
    import pandas

_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A"}


def complement(alleles: str) -> str:
    """Of single bases that are split by commas. Other alleles stay as they are."""
    return ",".join(_COMPLEMENTS.get(allele, allele) for allele in alleles.split(","))


@dataclass(frozen=True)
class Markers:
    """What a file says of its markers. Each field has an item for each marker.

    Parameters
    ----------
    ids : list of str
        As the file has them, so they may repeat. A record without one is `CHROM_POS`. They are empty for an array.
    contigs : list of str
        Empty where unknown.
    positions : array of int
        From 1, and 0 where unknown.
    refs, alts : list of str
        The other allele and the counted one, or several split by commas. Empty where unknown, as the second is at a
        monomorphic marker.
    centimorgans : array of float
        NaN where unknown.
    were_reversed : array of bool
        Whether the file gave the alleles on the minus strand. They have been complemented.

    Examples
    --------
    >>> Markers.of(["snp1", "snp1", "snp2"], contigs=["1"] * 3, positions=[50, 90, 120]).names
    ['snp1:1:50', 'snp1:1:90', 'snp2']
    """

    ids: list[str]
    contigs: list[str]
    positions: Indices
    refs: list[str]
    alts: list[str]
    centimorgans: Floats
    were_reversed: Booleans

    @classmethod
    def of(
        cls,
        ids: Sequence[str],
        *,
        contigs: Sequence[str] | None = None,
        positions: Sequence[int] | Indices | None = None,
        refs: Sequence[str] | None = None,
        alts: Sequence[str] | None = None,
        centimorgans: Sequence[float] | Floats | None = None,
        were_reversed: Sequence[bool] | Booleans | None = None,
    ) -> Markers:
        """What is not given is unknown."""
        unknown = [""] * len(ids)
        return cls(
            list(ids),
            list(contigs or unknown),
            numpy.zeros(len(ids), numpy.int64) if positions is None else numpy.asarray(positions, numpy.int64),
            list(refs or unknown),
            list(alts or unknown),
            numpy.full(len(ids), numpy.nan) if centimorgans is None else numpy.asarray(centimorgans, float),
            numpy.zeros(len(ids), bool) if were_reversed is None else numpy.asarray(were_reversed, bool),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @functools.cached_property
    def are_named(self) -> bool:
        return any(self.ids)

    @functools.cached_property
    def have_alleles(self) -> bool:
        return any(self.refs) or any(self.alts)

    @functools.cached_property
    def names(self) -> list[str]:
        """The IDs, made distinct. Those that repeat get their place, then their alleles, and then a number."""
        names = list(self.ids)
        for addition in ("{0}:{1}", "{2}:{3}", "{4}"):
            counts = collections.Counter(names)
            if len(counts) == len(names):
                break
            seen = collections.Counter[str]()
            for at, name in enumerate(names):
                if counts[name] > 1:
                    seen[name] += 1
                    fields = self.contigs[at], self.positions[at], self.refs[at], self.alts[at], seen[name]
                    names[at] = f"{name}:{addition.format(*fields)}"
        return names

    def take(self, chosen: Indices) -> Markers:
        def of(items: list[str]) -> list[str]:
            return [items[at] for at in chosen.tolist()]

        return Markers(
            of(self.ids),
            of(self.contigs),
            self.positions[chosen],
            of(self.refs),
            of(self.alts),
            self.centimorgans[chosen],
            self.were_reversed[chosen],
        )

    def to_frame(self) -> pandas.DataFrame:
        """A row for each marker: `contig`, `position`, `ref`, `alt` and `cM`."""
        import pandas

        columns = {"contig": self.contigs, "position": self.positions, "ref": self.refs, "alt": self.alts}
        return pandas.DataFrame(columns | {"cM": self.centimorgans}, pandas.Index(self.names, name="marker"))
