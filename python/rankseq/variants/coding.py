"""The numbers that stand for the two homozygotes, such as 0 and 2 or -1 and 1, and conversion between them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from rankseq.arrays import Booleans, Floats, Floats32, Indices
from rankseq.errors import InputError, warn_of
from rankseq.io.genotypes import Genotypes

#: Imputed dosages are counts if at least this share of them lies this near a whole or half number.
_LEAST_ON_GRID = 0.6
_NEAR_GRID = 0.1
#: Imputation may overshoot the homozygotes by this much.
_OVERSHOOT = 0.45
#: A value that should have come this often, and never does, is not in the coding.
_EXPECTED_OFTEN = 30
#: A marker has a clear major allele if that has this frequency.
_CLEAR_FREQUENCY = 0.7
#: Over so many such markers, a mean frequency below the first figure shows that the other allele is counted, and one
#: below the second that it may be for some.
_FEWEST_CLEAR_MARKERS = 15
_MIRRORED = 0.35
_DOUBTFUL = 0.55


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


#: The narrowest first.
_USUAL_SCALES = (
    Scale(0, 1),
    Scale(0, 2),
    Scale(-1, 1),
    Scale(1, 3),
    Scale(-2, 2),
    *(Scale(0, top) for top in range(3, 17)),
)


@dataclass(frozen=True)
class _CallValues:
    """The distinct values of a set of genotypes, in order, and how often each occurs."""

    values: Floats
    counts: Indices

    def __str__(self) -> str:
        return f"{self.values[0]:.3g} to {self.values[-1]:.3g}"

    def share(self, chosen: Booleans) -> float:
        return float(self.counts[chosen].sum() / self.counts.sum())

    @property
    def are_counts(self) -> bool:
        return self.share(abs(2 * self.values - numpy.rint(2 * self.values)) <= 2 * _NEAR_GRID) >= _LEAST_ON_GRID

    @property
    def are_halved(self) -> bool:
        """TASSEL and others write a heterozygote as 0.5."""
        return self.fit(Scale(0, 1)) and self.are_counts and 0.5 in self.values

    def fit(self, scale: Scale) -> bool:
        return bool(scale.low - _OVERSHOOT <= self.values[0] and self.values[-1] <= scale.high + _OVERSHOOT)

    def scale(self, ploidy: int) -> Scale | None:
        """The narrowest coding that holds them. None if they have been centred or scaled."""
        if ploidy:
            return Scale(0, ploidy)
        are_imputed = self.values[0] >= 0 and self.values[-1] > 1
        return next((scale for scale in _USUAL_SCALES if self.fit(scale) and (self.are_counts or are_imputed)), None)

    def lack_an_end(self, model: _CallValues, scale: Scale) -> bool:
        """Whether they never pass the middle of the scale on a side where the model's often do."""
        middle = (scale.low + scale.high) / 2
        sides = ((self.values > middle, model.values > middle), (self.values < middle, model.values < middle))
        expected = (self.counts.sum() * model.share(theirs) for ours, theirs in sides if not ours.any())
        return len(self.values) > 1 and max(expected, default=0) > _EXPECTED_OFTEN


def scales_of(model: Genotypes, new: Genotypes) -> tuple[Scale, Scale] | None:
    """The codings of both, or None if they are not counts and must be taken as they are."""
    if model.ploidy and new.ploidy:
        # Inbred lines are often called as haploids.
        if model.ploidy != new.ploidy and {model.ploidy, new.ploidy} != {1, 2}:
            raise InputError(f"its ploidy is {new.ploidy}, and the model's {model.ploidy}", new.label)
        return Scale(0, model.ploidy), Scale(0, new.ploidy)
    known = _CallValues(*model.dosages.distinct_values())
    given = _CallValues(*new.dosages.distinct_values())
    if not len(given.values):
        return None
    ours = known.scale(model.ploidy)
    theirs = given.scale(new.ploidy)
    if not ours:
        # Counts are a mistake beside scaled markers, but a few lines' scaled markers may happen to look like counts.
        is_mistake = theirs and given.counts.sum() > _EXPECTED_OFTEN and given.are_counts and not known.fit(theirs)
        if not is_mistake:
            return None
    elif given.fit(ours) and not new.ploidy and not given.lack_an_end(known, ours):
        return ours, ours
    elif theirs and _is_same_in_other_terms(ours, theirs, known.are_halved or given.are_halved or new.ploidy == 1):
        return ours, theirs
    cause = f"its calls are coded from {given}, and the model's from {known}. Code both alike, or give VCF"
    raise InputError(cause, new.label)


def _is_same_in_other_terms(ours: Scale, theirs: Scale, one_is_homozygote: bool) -> bool:
    """0 and 1 alone may be the two genotypes of a backcross as well as those of inbred lines."""
    widths = sorted(scale.high - scale.low for scale in (ours, theirs))
    return widths[0] == widths[1] or (widths == [1, 2] and one_is_homozygote)


def refuse_other_alleles(
    model_means: Floats32, new_means: Floats32, scale: Scale, new: Genotypes, are_of_one_kind: bool
) -> None:
    """Plain numbers do not say which allele they count, but the frequencies show if it is often the other one."""
    ours, theirs = ((means - scale.low) / (scale.high - scale.low) for means in (model_means, new_means))
    shares = []
    for model_frequencies, frequencies in ((ours, theirs), (1 - ours, 1 - theirs)):
        clear = frequencies[(model_frequencies >= _CLEAR_FREQUENCY) & ~numpy.isnan(frequencies)]
        if len(clear) >= _FEWEST_CLEAR_MARKERS:
            shares.append(clear.mean())
    # Two tables of numbers mostly have one source, and then it is likelier that the lines are unrelated.
    if min(shares, default=1) < (_MIRRORED if are_of_one_kind else _DOUBTFUL):
        cause = "it seems to count the other allele of many markers than the model does"
        raise InputError(f"{cause}. Give both in a format that names the alleles, such as VCF", new.label)
    if min(shares, default=1) < _DOUBTFUL:
        cause = "its allele frequencies hardly follow the model's. Its lines are unrelated, or it counts other alleles"
        warn_of([f"{new.label}: {cause}"])
