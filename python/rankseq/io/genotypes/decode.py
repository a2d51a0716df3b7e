"""From the cells of a table to genotypes."""

from __future__ import annotations

import collections
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy
import pandas

from rankseq.arrays import Booleans, Floats, Indices
from rankseq.errors import InputError, few
from rankseq.io.genotypes import counts, letters
from rankseq.io.genotypes.dosages import NO_CALL, Dosages, spans
from rankseq.io.genotypes.grid import CallGrid
from rankseq.io.genotypes.markers import Markers
from rankseq.io.genotypes.model import Genotypes
from rankseq.io.table.numbers import looks_like_code
from rankseq.io.table.words import MISSING_NUMBERS, allows_any_number, as_number

#: A row or column of which more than this share is unlike the rest of the table is neither a marker nor a line.
_MOST_FOREIGN = 0.5
#: A marker whose missing calls were given its mean has one fraction. A measurement has more than this many.
_MOST_FRACTIONS = 3
#: In a table with fewer fractions than this, they are exceptions.
_FEW_FRACTIONS = 0.25
#: With fewer rows, one may well be the only polyploid with many copies.
_FEWEST_TO_COMPARE = 20
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+")


def decode(grid: CallGrid, missing: Sequence[str], *, is_upright: bool = True) -> Genotypes:
    """`missing` are the declared codes. Unless the table says which way round it lies, its letters may show that."""
    numbers = _numbers_of(grid.words)
    is_number = ~numpy.isnan(numbers)
    no_calls = MISSING_NUMBERS | letters.FAILED_CALLS | {code for code in missing if as_number(code) is None}
    is_missing = numpy.array([word.lower() in no_calls for word in grid.words], bool)
    grid = replace(grid, words=letters.with_parents_as_a_and_b(grid.words, is_missing | is_number))
    is_letters = _are_calls(grid.words, ~is_number)
    word_counts = grid.word_counts()
    has_letters = word_counts[is_letters & ~is_missing].sum() > word_counts[is_number].sum()
    is_declared = numpy.isin(numbers, counts.declared_numbers(missing, are_counts=not has_letters))
    is_missing |= is_declared
    grid = grid.noting("call(s) missing as declared", int(word_counts[is_declared].sum()))
    if has_letters:
        # TASSEL's 0 is a call.
        grid = _without_foreign(grid, ~is_missing & ~is_letters & (numbers != 0), is_missing, numbers)
        if not is_upright and not letters.fits_two_alleles(grid, is_missing):
            grid = grid.transposed() if letters.fits_two_alleles(grid.transposed(), is_missing) else grid
        return _from_letters(grid, is_missing)
    is_missing |= numpy.array([word.upper() in ("N", "NN", "--", "./.") for word in grid.words], bool)
    grid = _without_foreign(grid, ~is_missing & _are_unlike_counts(numbers, word_counts), is_missing, numbers)
    grid = _without_numberings(_without_numberings(grid, numbers, "markers"), numbers, "lines")
    return _from_numbers(grid, numpy.where(is_missing, numpy.nan, numbers), is_missing, allows_any_number(missing))


def _numbers_of(cells: Sequence[str]) -> Floats:
    """With either decimal mark, and NaN for text."""
    text = pandas.Series(cells, dtype=str).str.replace(",", ".")
    return pandas.to_numeric(text, errors="coerce").to_numpy(float)


def _are_calls(words: list[str], chosen: Booleans) -> Booleans:
    are_calls = numpy.zeros(len(words), bool)
    are_calls[chosen] = [letters.parse_call(words[at]) is not None for at in chosen.nonzero()[0]]
    return are_calls


def _are_unlike_counts(numbers: Floats, word_counts: Indices) -> Booleans:
    with numpy.errstate(invalid="ignore"):
        is_fraction: Booleans = (numbers % 0.5 != 0) & ~numpy.isnan(numbers)
    is_large: Booleans = abs(numbers) > counts.HIGHEST_PLOIDY
    is_large[is_large] = [not looks_like_code(number) for number in numbers[is_large]]
    is_unlike: Booleans = numpy.isnan(numbers)
    if word_counts[is_fraction].sum() < _FEW_FRACTIONS * word_counts.sum():
        return is_unlike | is_large | is_fraction
    # Among imputed dosages, only the size of a number can tell.
    return is_unlike | is_large if 2 * word_counts[is_large].sum() < word_counts.sum() else is_unlike


def _without_foreign(grid: CallGrid, is_foreign: Booleans, is_missing: Booleans, numbers: Floats) -> CallGrid:
    """Leaves out rows and columns that hold something else, such as positions, database numbers, traits or remarks."""

    def foreign_rows(rows: CallGrid) -> list[int]:
        shares = rows.counts_by_marker(is_foreign) / rows.counts_by_marker(~is_missing).clip(1)
        suspects = numpy.flatnonzero(shares > _MOST_FOREIGN).tolist()
        # If much of the table is like that, its cells are the fault.
        if 2 * len(suspects) >= len(shares):
            return []
        words = (numpy.unique(rows.codes[at]) for at in suspects)
        return [at for at, own in zip(suspects, words, strict=True) if not _is_imputed(numbers[own[is_foreign[own]]])]

    if not is_foreign.any():
        return grid
    markers = foreign_rows(grid)
    names = [grid.markers[at] or at + 1 for at in markers]
    grid = grid.of_markers(numpy.setdiff1d(range(len(grid.markers)), markers))
    lines = foreign_rows(grid.transposed())
    names += [grid.lines[at] for at in lines]
    grid = grid.of_lines(numpy.setdiff1d(range(len(grid.lines)), lines))
    return grid.noting(f"column(s) or row(s) left out that hold no calls ({few(names)})", len(names))


def _without_numberings(grid: CallGrid, numbers: Floats, axis: Literal["markers", "lines"]) -> CallGrid:
    """Leaves out a row or column that numbers chromosomes or families. It alone has several counts above 2."""
    rows = grid if axis == "markers" else grid.transposed()
    if len(rows.markers) < _FEWEST_TO_COMPARE:
        return grid
    high = numpy.flatnonzero((numbers > 2) & (numbers <= counts.HIGHEST_PLOIDY) & (numbers == numbers.round()))
    holders = (rows.counts_by_marker(numpy.arange(len(numbers)) == word).nonzero()[0] for word in high)
    alone = collections.Counter(int(found[0]) for found in holders if len(found) == 1)
    numberings = [at for at, values in alone.items() if values > 1]
    kept = numpy.setdiff1d(range(len(rows.markers)), numberings)
    what = f"column(s) or row(s) left out that number something else ({few([rows.markers[at] for at in numberings])})"
    return (grid.of_markers(kept) if axis == "markers" else grid.of_lines(kept)).noting(what, len(numberings))


def _is_imputed(fractions: Floats) -> bool:
    return bool((abs(fractions) <= counts.HIGHEST_PLOIDY).all() and (len(fractions) <= _MOST_FRACTIONS))


def _from_numbers(grid: CallGrid, numbers: Floats, is_missing: Booleans, allows_any: bool) -> Genotypes:
    word_counts = grid.word_counts()
    is_called = ~is_missing & (word_counts > 0)
    for at in numpy.flatnonzero(is_called & numpy.isnan(numbers))[:1]:
        raise grid.refusal_of_word(int(at), "a count of alleles")
    values, of_word = numpy.unique(numbers[is_called], return_inverse=True)
    value_counts = numpy.bincount(of_word, word_counts[is_called]).astype(numpy.int64)
    if 2 * value_counts[abs(values) > counts.HIGHEST_PLOIDY].sum() > value_counts.sum():
        raise InputError(f"its numbers, {values[0]:g} to {values[-1]:g}, are no counts of alleles", grid.label)
    stray = counts.stray_value(values, value_counts)
    if stray is not None and not (allows_any and abs(stray) <= counts.HIGHEST_PLOIDY):
        place = grid.place_of(int((is_called & (numbers == stray)).argmax()))
        raise counts.refusal_of(stray, values, value_counts, grid.label, place)
    copies = Dosages.of(numpy.where(is_called, numbers, numpy.nan)[None]).values[0]
    dosages = numpy.full_like(grid.codes, NO_CALL, copies.dtype)
    for span in spans(*dosages.shape):
        dosages[span] = copies[grid.codes[span]]
    refs, alts = (known_alleles(grid.annotations.get(role, [])) for role in ("ref", "alt"))
    return _genotypes(grid, Dosages(dosages, len(grid.lines)), refs, alts, grid.ploidy)


def known_alleles(cells: list[str]) -> list[str]:
    return ["" if allele in letters.UNKNOWN else allele for allele in map(str.upper, cells)]


def _from_letters(grid: CallGrid, is_missing: Booleans) -> Genotypes:
    dosages, counted, ploidy = letters.count_letters(grid, is_missing)
    kept = numpy.flatnonzero([marker is not None for marker in counted])
    grid = grid.of_markers(kept).noting("marker(s) left out that have a third allele", len(counted) - len(kept))
    refs = [marker.ref for marker in counted if marker]
    alts = [marker.alt for marker in counted if marker]
    return _genotypes(grid, Dosages(dosages, len(grid.lines)).of_markers(kept), refs, alts, ploidy)


def _genotypes(grid: CallGrid, dosages: Dosages, refs: list[str], alts: list[str], ploidy: int) -> Genotypes:
    are_reversed = [strand == "-" for strand in grid.annotations.get("strand", ())]
    if any(are_reversed):
        refs, alts = (alleles and letters.on_plus_strand(alleles, are_reversed) for alleles in (refs, alts))
    markers = annotated(grid.markers, grid.annotations, refs, alts, are_reversed or None)
    return Genotypes(dosages, grid.lines, markers, ploidy, grid.omissions)


def annotated(
    ids: list[str],
    annotations: dict[str, list[str]],
    refs: list[str],
    alts: list[str],
    are_reversed: list[bool] | None = None,
) -> Markers:
    """From the text of a map. Positions with fractions are centimorgans."""

    unknown = [""] * len(ids)
    # Base pairs may be grouped in thousands.
    cells = annotations.get("position", unknown)
    positions = _numbers_of([cell.replace(",", "") if _GROUPED.fullmatch(cell) else cell for cell in cells])
    centimorgans = _numbers_of(annotations.get("cM", unknown))
    if (numpy.nan_to_num(positions, posinf=0, neginf=0) % 1).any():
        centimorgans = centimorgans if "cM" in annotations else positions
        positions = numpy.zeros(len(ids))
    # PLINK writes 0 for every marker of a map that it does not have, and digits for alleles that it does not know.
    centimorgans = centimorgans if numpy.nan_to_num(centimorgans).any() else numpy.full(len(ids), numpy.nan)
    if all(re.fullmatch(r"\d?", allele) for allele in {*refs, *alts}):
        refs, alts = [], []
    return Markers.of(
        ids,
        contigs=["" if contig.upper() in letters.UNKNOWN else contig for contig in annotations.get("contig", ())],
        positions=numpy.nan_to_num(positions).clip(0, 2**62).astype(numpy.int64),
        refs=refs,
        alts=["" if alt == ref else alt for ref, alt in zip(refs, alts, strict=True)] if refs and alts else alts,
        centimorgans=centimorgans,
        were_reversed=are_reversed,
    )
