"""Candidates are put in the terms of a model's genotypes, and never inverted by guess."""

from dataclasses import replace

import numpy
import pandas
import pytest

from rankseq import InputError, InputWarning
from rankseq.breeding import TraitPredictor
from rankseq.io.genotypes import Dosages, Genotypes, Markers
from rankseq.io.genotypes.markers import complement
from rankseq.variants import read_genotypes
from rankseq.variants.conversion import Conversion

RNG = numpy.random.default_rng(3)
COPIES = RNG.binomial(2, RNG.uniform(0.05, 0.95, 120), (60, 120))
PAIRS = ["AG", "CT", "AC", "GT", "AT", "CG"] * 20
IS_PALINDROME = numpy.isin(PAIRS, ["AT", "CG"])
IDS = [f"m{at}" for at in range(120)]


def genotypes(copies=COPIES, pairs=PAIRS, ids=IDS, contig="1", ploidy=2):
    refs, alts = ([pair[side].strip() for pair in pairs] for side in (0, 1))
    markers = Markers.of(ids, contigs=[contig] * 120, positions=range(1, 121), refs=refs, alts=alts)
    return Genotypes(Dosages.of(copies.T), None, markers, ploidy)


def numbers(copies=COPIES):
    return read_genotypes(pandas.DataFrame(copies, columns=IDS))


def converted(new, model=None):
    model = genotypes() if model is None else model
    conversion = Conversion.of(model, model.dosages.means(), new)
    numpy.testing.assert_array_equal(conversion.floats(slice(None)), model.dosages.floats(conversion.ours))
    return conversion.ours


def on_other_strand(chosen):
    return [complement(a) + complement(b) if turn else a + b for (a, b), turn in zip(PAIRS, chosen, strict=True)]


def test_swapped_alleles_other_names_and_haploids():
    swapped = RNG.random(120) < 0.5
    pairs = [pair[::-1] if swap else pair for pair, swap in zip(PAIRS, swapped, strict=True)]
    copies = numpy.where(swapped, 2 - COPIES, COPIES)
    assert len(converted(genotypes(copies, pairs).of_markers(RNG.permutation(120)))) == 120
    assert len(converted(genotypes(copies, [" " + pair[1] for pair in pairs]))) == 120
    assert len(converted(genotypes(ids=[f"x{at}" for at in range(120)], contig="Chr01"))) == 120
    assert (
        len(converted(genotypes(ids=["rs1"] * 120).of_markers(numpy.arange(119, 9, -1)), genotypes(ids=["rs1"] * 120)))
        == 110
    )
    assert len(converted(genotypes(COPIES // 2, ploidy=1), genotypes(COPIES // 2 * 2))) == 120


def test_palindromes_follow_the_other_markers_or_are_dropped():
    with pytest.warns(InputWarning, match="120 markers are on the other strand"):
        assert len(converted(genotypes(pairs=on_other_strand([True] * 120)))) == 120
    with pytest.warns(InputWarning) as notes:
        assert (
            converted(genotypes(pairs=on_other_strand(RNG.random(120) < 0.5))).tolist()
            == numpy.flatnonzero(~IS_PALINDROME).tolist()
        )
    assert "40 of the model's markers could be on either strand" in str(notes[0].message)


def test_a_stale_strand_column_is_seen_through():
    chosen = RNG.random(120) < 0.5
    new = genotypes(pairs=on_other_strand(chosen))
    assert len(converted(replace(new, markers=replace(new.markers, were_reversed=chosen)))) == 120


def test_a_lone_candidate_has_only_monomorphic_markers():
    inbred = COPIES[:1] // 2 * 2
    pairs = [pair[copies // 2] + " " for pair, copies in zip(PAIRS, inbred[0], strict=True)]
    model = genotypes()
    conversion = Conversion.of(model, model.dosages.means(), genotypes(0 * inbred, pairs))
    numpy.testing.assert_array_equal(conversion.floats(slice(None)), inbred)


def test_other_alleles_are_dropped():
    with pytest.warns(InputWarning, match="1 of the model's markers have other alleles: m0"):
        assert len(converted(genotypes(pairs=["AC", *PAIRS[1:]]))) == 119


@pytest.mark.parametrize("recode", [lambda x: x - 1, lambda x: x / 2, lambda x: x + 1])
def test_codings_are_converted_both_ways(recode):
    for new, model in ((recode(COPIES), COPIES), (COPIES, recode(COPIES))):
        with pytest.warns(InputWarning, match="converted"):
            assert len(converted(numbers(new), numbers(model))) == 120


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (COPIES // 2, "coded from 0 to 1"),
        (COPIES + COPIES[::-1], "coded from 0 to 4"),
        (COPIES - COPIES.mean(axis=0), "coded from -"),
        (2 - COPIES, "other allele"),
        (numpy.where(COPIES.mean(axis=0) > 1, 2 - COPIES, COPIES), "other allele"),
    ],
)
def test_what_cannot_be_converted_is_refused(new, cause):
    with pytest.raises(InputError, match=cause):
        converted(numbers(new), numbers())


def test_numeric_ids_join_by_name_and_a_transposed_table_is_turned():
    ids = RNG.permutation(900)[:60] + 1000
    markers = pandas.DataFrame(COPIES, ids, IDS)
    trait = pandas.Series(COPIES @ RNG.normal(size=120), ids)
    expected = TraitPredictor().fit(COPIES, trait.to_numpy()).predict(COPIES)
    assert TraitPredictor().fit(markers, trait.sort_index()).predict(markers) == pytest.approx(expected, abs=1e-3)
    assert TraitPredictor().fit(markers.T, trait.sort_index()).predict(markers.T) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="hold -999"):
        TraitPredictor().fit(markers, trait.mask(trait.index == ids[0], -999))


def test_letters_that_show_one_allele_cannot_be_matched_with_numbers():
    copies = numpy.where(numpy.arange(120) < 10, 0, COPIES)
    with pytest.warns(InputWarning, match="10 of the model's markers are fixed for an allele"):
        assert len(converted(genotypes(copies, ["G "] * 10 + PAIRS[10:]), numbers())) == 110


def test_numbers_from_another_source_must_follow_the_models_frequencies():
    mirrored = numpy.where(numpy.arange(120) % 3 > 0, 2 - COPIES, COPIES)
    with pytest.raises(InputError, match="other allele"):
        converted(numbers(mirrored))


def test_shared_lines_show_a_few_mirrored_markers():
    lines = [f"L{at}" for at in range(60)]
    model = replace(numbers(), lines=lines)
    with pytest.raises(InputError, match="other allele counted at 10 markers"):
        converted(replace(numbers(numpy.where(numpy.arange(120) < 10, 2 - COPIES, COPIES)), lines=lines), model)
    assert len(converted(replace(numbers(), lines=lines[::-1]), model)) == 120
