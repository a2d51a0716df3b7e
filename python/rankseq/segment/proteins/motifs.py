"""The pattern that the members of a family share, and other proteins lack.

A gapped word that most members have anchors them to each other. The columns around it that stay within a group of
similar amino acids then become the pattern's positions, the most specific first, until chance would hardly match it.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy
from Bio.Align import substitution_matrices

from rankseq.arrays import Floats, Indices

_LETTERS = "ACDEFGHIKLMNPQRSTVWY"
_OTHER = len(_LETTERS)
_CODES = bytes(_LETTERS.find(chr(byte)) % (_OTHER + 1) for byte in range(256))
#: A gapped word is three letters within so many positions.
_WORD_SPAN = 7
_SHAPES = [(0, *rest) for rest in itertools.combinations(range(1, _WORD_SPAN), 2)]
#: The columns on either side of the word that a pattern may use.
_FLANK = 12
#: These bound the time: the words that are tried, and the members and proteins that are sampled.
_MOST_ANCHORS = 40
_MOST_MEMBERS = 200
_BACKGROUND_PROTEINS = 5000
_MOST_PATTERNS = 3
#: A pattern must match this share of its family.
_LEAST_SHARE = 0.4
#: Anchors that lie closer than this are in one motif.
_SAME_MOTIF = 8
#: A position must be worth so many nats, and may allow so many letters.
_LEAST_GAIN = 0.5
_WIDEST_CLASS = 10
#: Each column gets the weight of so many more sequences, whose letters BLOSUM62 suggests.
_PSEUDOCOUNTS = 2


def _encode(protein: bytes) -> Indices:
    return numpy.frombuffer(protein.translate(_CODES), numpy.uint8).astype(numpy.intp)


class MotifFinder:
    def __init__(self, proteins: Sequence[bytes]) -> None:
        counts = (
            numpy.bincount(_encode(b"".join(proteins[:: len(proteins) // _BACKGROUND_PROTEINS + 1])), minlength=_OTHER)[
                :_OTHER
            ]
            + 100
        )
        self.background = counts / counts.sum()
        blosum = substitution_matrices.load("BLOSUM62")
        odds = 2 ** (numpy.array([[blosum[a][b] for b in _LETTERS] for a in _LETTERS]) / 2) * self.background
        #: For each letter, the chance of each other in its place.
        self.replacements = odds / odds.sum(axis=1, keepdims=True)

    def find(self, members: Sequence[bytes], weights: Floats, chance: float) -> list[str]:
        """Patterns in PROSITE's syntax, each with at most this `chance` of a match at a random place.

        After the best come a few that most members have too, but elsewhere, since a new member may lack any one.
        `weights` keep many near copies from outweighing the rest.
        """
        step = len(members) // _MOST_MEMBERS + 1
        padded = [numpy.pad(_encode(member), _FLANK + _WORD_SPAN, constant_values=_OTHER) for member in members[::step]]
        letters = numpy.concatenate(padded)
        owners = numpy.repeat(range(len(padded)), list(map(len, padded)))
        weights = weights[::step]
        starts = numpy.unique(owners, return_index=True)[1]
        windows = numpy.lib.stride_tricks.sliding_window_view(letters, 2 * _FLANK + _WORD_SPAN)
        found: list[tuple[float, list[str], Indices]] = []
        for anchors in self._anchors(letters, owners, weights)[: min(2 * len(padded), _MOST_ANCHORS)]:
            # Many words lie in one motif, and two tries at it are enough.
            if (
                sum(numpy.median(abs(anchors - _FLANK - other[owners[anchors]])) < _SAME_MOTIF for *_, other in found)
                >= 2
            ):
                continue
            places = self._align(windows, starts, anchors, weights[owners[anchors]], weights)
            found.append((*self._positions(windows[places], weights, chance), places))
        chosen: list[tuple[list[str], Indices]] = []
        for share, classes, places in sorted(found, key=lambda motif: -motif[0]):
            is_elsewhere = all(numpy.median(abs(places - other)) > _FLANK for _, other in chosen)
            if share >= _LEAST_SHARE and is_elsewhere and len(chosen) < _MOST_PATTERNS:
                chosen.append((classes, places))
        return [_as_prosite(classes) for classes, _ in chosen]

    def _anchors(self, letters: Indices, owners: Indices, weights: Floats) -> list[Indices]:
        """For each of the words that most members have beyond chance, its first place in each of them."""
        found = []
        size = len(letters) - _WORD_SPAN
        chances = numpy.append(self.background, numpy.inf)
        usual = numpy.einsum("i,j,k", chances, chances, chances).ravel() * size / len(weights)
        for shape in _SHAPES:
            words = numpy.ravel_multi_index([letters[offset:][:size] for offset in shape], [_OTHER + 1] * 3)
            _, places = numpy.unique(words * len(weights) + owners[:size], return_index=True)
            shares = numpy.bincount(words[places], weights[owners[places]], len(usual)) / weights.sum()
            surprise = numpy.where(
                shares > usual, shares * numpy.log(numpy.maximum(shares / usual, 1)) - shares + usual, 0
            )
            found += [
                (surprise[word], places[words[places] == word]) for word in surprise.argsort()[-3:] if surprise[word]
            ]
        return [places for _, places in sorted(found, key=lambda anchor: -anchor[0])]

    def _profile(self, windows: Indices, weights: Floats) -> Floats:
        counts = numpy.array([numpy.bincount(column, weights, _OTHER + 1)[:_OTHER] for column in windows.T]) + 1e-9
        suggested = counts @ self.replacements / counts.sum(axis=1, keepdims=True)
        profile: Floats = (counts + _PSEUDOCOUNTS * suggested) / (weights.sum() + _PSEUDOCOUNTS)
        return profile

    def _align(self, windows: Indices, starts: Indices, anchors: Indices, counted: Floats, weights: Floats) -> Indices:
        """Each member's window that best fits the profile of the anchored ones, and then of all."""
        places = anchors - _FLANK
        for _ in range(3):
            odds = numpy.pad(numpy.log(self._profile(windows[places], counted) / self.background), ((0, 0), (0, 1)))
            scores = sum(column[windows[:, offset]] for offset, column in enumerate(odds))
            pieces = numpy.split(
                numpy.roll(numpy.pad(scores, (0, windows.shape[1] - 1), "minimum"), _FLANK), starts[1:]
            )
            places = (starts + [piece.argmax() for piece in pieces] - _FLANK).clip(0, len(windows) - 1)
            counted = weights
        return places

    def _positions(self, windows: Indices, weights: Floats, most_chance: float) -> tuple[float, list[str]]:
        """The share of the family that the pattern should match, and each column's letters, or none for any."""
        profile = self._profile(windows, weights)
        order = numpy.argsort(-profile / self.background, axis=1, kind="stable")[:, :_WIDEST_CLASS]
        kept = numpy.log(numpy.take_along_axis(profile, order, 1).cumsum(axis=1))
        chance = numpy.log(self.background[order].cumsum(axis=1))
        # A higher penalty for a missed member widens the classes. Take the highest that keeps the pattern rare enough.
        for penalty in numpy.geomspace(200, 1, 60):
            gains = penalty * kept - chance
            columns = numpy.flatnonzero(gains.max(axis=1) > _LEAST_GAIN)
            lasts = gains[columns].argmax(axis=1)
            if chance[columns, lasts].sum() <= numpy.log(most_chance):
                classes = [""] * len(order)
                fits = numpy.ones(len(windows), bool)
                for column, last in zip(columns, lasts, strict=True):
                    classes[column] = "".join(_LETTERS[letter] for letter in sorted(order[column, : last + 1]))
                    fits &= numpy.isin(windows[:, column], order[column, : last + 1])
                return (numpy.exp(kept[columns, lasts].sum()) + numpy.average(fits, weights=weights)) / 2, classes
        return 0.0, []


def _as_prosite(classes: list[str]) -> str:
    elements = []
    for letters, run in itertools.groupby(classes):
        element = f"[{letters}]" if letters[1:] else letters or "x"
        count = len(list(run))
        elements.append(element + (f"({count})" if count > 1 else ""))
    return "-".join(elements[not classes[0] : len(elements) - (not classes[-1])])
