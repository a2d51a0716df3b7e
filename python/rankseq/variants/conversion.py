"""New genotypes in the terms of a model's: its markers, its alleles and its coding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Booleans, Floats32, Indices
from rankseq.errors import InputError, few, warn_of
from rankseq.io.genotypes import Genotypes
from rankseq.io.genotypes.dosages import spans
from rankseq.variants.coding import Scale, refuse_other_alleles, scales_of
from rankseq.variants.orientation import MarkerMatch, match_markers

#: Of the model's markers that vary, the share that new genotypes must have.
_LEAST_OVERLAP = 0.5
#: So many shared lines show which allele a marker counts, if one reading leaves this many times fewer differences.
_FEWEST_TWINS = 5
_CLEAR_RATIO = 10
#: They are the same lines if this share of the markers is clear. Of those, this share may be mirrored by mistakes.
_LEAST_CLEAR = 0.85
_MOST_MIRRORED = 0.02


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
        conversion = cls(new, match.ours, match.theirs, offsets, slopes)
        if scales and not (model.markers.have_alleles and new.markers.have_alleles):
            new_means = offsets + slopes * new.dosages.means()[match.theirs]
            are_of_one_kind = model.markers.have_alleles == new.markers.have_alleles and model.ploidy == new.ploidy
            refuse_other_alleles(means[match.ours], new_means, ours, new, are_of_one_kind)
            _refuse_mirrored_twins(model, conversion, ours)
        return conversion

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


def _refuse_mirrored_twins(model: Genotypes, conversion: Conversion, scale: Scale) -> None:
    """Lines that both have, such as checks, show any marker that counts the other allele."""
    row_of = {line: row for row, line in enumerate(model.lines or ())}
    twins = [(row_of[line], row) for row, line in enumerate(conversion.new.lines or ()) if line in row_of]
    if len(twins) < _FEWEST_TWINS:
        return
    ours, theirs = numpy.array(twins).T
    equal = mirrored = 0
    for span in spans(len(conversion.ours), max(len(model), len(conversion.new))):
        known = model.dosages.floats(conversion.ours[span])[ours]
        given = conversion.floats(span)[theirs]
        same, opposite = (numpy.nansum(abs(known - other), axis=0) for other in (given, scale.low + scale.high - given))
        equal += (same * _CLEAR_RATIO < opposite).sum()
        mirrored += (opposite * _CLEAR_RATIO < same).sum()
    # Other lines of the same names would leave most markers unclear.
    if equal + mirrored > _LEAST_CLEAR * len(conversion.ours) and mirrored > _MOST_MIRRORED * equal:
        cause = f"{len(twins):,} lines that the model has too show the other allele counted at {mirrored:,} markers"
        raise InputError(f"{cause}. Give both in a format that names the alleles, such as VCF", conversion.new.label)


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
