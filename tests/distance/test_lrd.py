import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from oracles.lrd import left
from synthetic import dna

from rankseq import lrd, lrd_halves


def test_the_worked_example():
    assert lrd_halves("CCGAATACG", "TGACTCA", 1, 10) == (19, 12)
    assert lrd("CCGAATACG", "TGACTCA", 2, 10) == 110


@pytest.mark.parametrize("letters", ["AB", "ACGTNacgt", "aé漢🧬\ud800\0"])
def test_equals_the_definition_in_any_alphabet(rng, letters):
    for _ in range(200):
        x = dna(rng, rng.randrange(60), letters)
        y = x[rng.randrange(9) :] + dna(rng, rng.randrange(20), letters)
        p, m = rng.choice([1, 2, 3, 9, 33, 70]), rng.choice([0, 1, 4, 100])
        assert lrd_halves(x, y, p, m) == (left(x, y, p, m), left(y, x, p, m))


def test_takes_every_kind_of_sequence():
    kinds = [str, str.encode, Seq, lambda text: SeqRecord(Seq(text))]
    assert {lrd(a("CCGAATACG"), b("TGACTCA"), 1, 10) for a in kinds for b in kinds} == {31}


def test_no_p_or_m_is_too_large():
    assert lrd("AB", "AC", 1, 10**30) == 2 * 10**30
    assert lrd("AB", "AC", 10**30, 5) == 0


@pytest.mark.parametrize("p", [1, 12, 1000])
def test_two_megabases_of_one_letter(p):
    assert lrd("A" * 2_000_000, "A" * 1_999_000, p, 10**9) == sum(range(1001))


def test_strings_that_defeat_polynomial_hashes_stay_different():
    thue_morse = "".join("AB"[i.bit_count() % 2] for i in range(2048))
    assert lrd(thue_morse, thue_morse.translate({65: 66, 66: 65}), 2048, 7) == 14


@pytest.mark.parametrize(("p", "m"), [(0, 4), (3, -1)])
def test_senseless_parameters_are_refused(p, m):
    with pytest.raises(ValueError, match="at least"):
        lrd("ACGT", "ACGT", p, m)
