"""New genotypes in the terms of a model's: its markers, its alleles and its coding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Booleans, Floats32, Indices
from rankseq.errors import InputError, few, warn_of
from rankseq.io.genotypes import Genotypes
from rankseq.variants.coding import Scale, refuse_other_alleles, scales_of
from rankseq.variants.orientation import MarkerMatch, match_markers

#: Of the model's markers that vary, the share that new genotypes must have.
_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Conversion:
    new: Genotypes
    #: The columns of the shared markers in the model's genotypes and in the new ones.
    ours: Indices
    theirs: Indices
    #: For each shared marker, the model's value is `offset + slope * theirs`.
    offsets: Floats32
    slopes: Floats32

    @classmethod
    def of(cls, model: Genotypes, means: Floats32, new: Genotypes) -> Conversion:
        """`means` are those of the model's markers. What is dropped or converted is counted in a note."""
        match = _match(model, new)
        scales = scales_of(model, new)
        # Values that are no counts stay as they are.
        ours, theirs = scales or (Scale(0, 2), Scale(0, 2))
        slope = (ours.high - ours.low) / (theirs.high - theirs.low)
        slopes = numpy.where(match.are_swapped, -slope, slope).astype(numpy.float32)
        offsets = (numpy.where(match.are_swapped, ours.high, ours.low) - slopes * theirs.low).astype(numpy.float32)
        _account_for(match, model, new, is_informative=~numpy.isin(means, (ours.low, ours.high)) & (means == means))
        if ours != theirs:
            warn_of([f"{new.label}: its calls are coded from {theirs}, and were converted to the model's {ours}"])
        if scales and not (model.markers.have_alleles and new.markers.have_alleles):
            refuse_other_alleles(means[match.ours], offsets + slopes * new.dosages.means()[match.theirs], ours, new)
        return cls(new, match.ours, match.theirs, offsets, slopes)

    def floats(self, span: slice) -> Floats32:
        """The new lines by a run of the shared markers."""
        floats = self.new.dosages.floats(self.theirs[span])
        floats *= self.slopes[span]
        floats += self.offsets[span]
        return floats


def _match(model: Genotypes, new: Genotypes) -> MarkerMatch:
    if model.markers.are_named and new.markers.are_named:
        return match_markers(model.markers, new.markers)
    if len(new.markers) != len(model.markers):
        raise InputError(
            f"it has {len(new.markers):,} unnamed markers, and the model {len(model.markers):,}", new.label
        )
    return MarkerMatch.of([(at, at, False) for at in range(len(new.markers))], {})


def _account_for(match: MarkerMatch, model: Genotypes, new: Genotypes, is_informative: Booleans) -> None:
    notes = [
        f"{len(lost):,} of the model's markers {why}: {few([model.markers.names[at] for at in lost])}"
        for why, lost in match.dropped.items()
        if lost
    ]
    shared = is_informative[match.ours].sum()
    if shared < max(_LEAST_OVERLAP * is_informative.sum(), 1):
        found = f"only {shared:,} of the model's {is_informative.sum():,} markers are in it with the same alleles"
        raise InputError(f"{found}, and half are needed. {'; '.join(notes)}", new.label)
    if match.complemented:
        notes.append(f"{match.complemented:,} markers are on the other strand, and were complemented")
    warn_of(f"{new.label}: {note}" for note in notes)
