import pytest
from Bio.Seq import reverse_complement
from oracles.lrd import best_window
from synthetic import dna, mutate, substitute, write_fasta

from rankseq import Aligner, InputError


@pytest.mark.parametrize(("p", "m"), [(3, 4), (1, 1), (2, 10), (6, 3), (4, 36)])
@pytest.mark.parametrize("circular", [False, True])
def test_equals_brute_force(rng, p, m, circular):
    first = dna(rng, 150) + "N" + "AC" * 20
    contigs = {
        "a": first,
        "tiny": "ACG",
        "b": reverse_complement(first[30:90]) + dna(rng, 80, "AAAT") + first[:50],
    }
    aligner = Aligner(contigs, "exact", p=p, m=m, max_lrd=10**9, circular=circular)
    for rate in [0, 0, 0.05, 0.05, 0.2, 0.75] * 2:
        source = rng.choice([first, contigs["b"]]) * 2
        read = mutate(rng, source[rng.randrange(190) :][: rng.randrange(8, 60)], rate)
        read = rng.choice([read, reverse_complement(read)])
        hit = aligner.align(read)
        parts = sorted([hit, *hit.supplementary], key=lambda part: -part.start)
        assert (hit.lrd, hit.contig, parts[0].start, hit.strand) == best_window(contigs, read, p, m, circular)


def test_the_threshold_is_inclusive(rng):
    genome = dna(rng, 500)
    read = substitute(genome[100:200], 50)
    least = best_window({"g": genome}, read)[0]
    assert Aligner({"g": genome}, "exact", max_lrd=least).align(read).start == 100
    assert Aligner({"g": genome}, "exact", max_lrd=least - 1).align(read) is None


def test_the_alignment_spans_the_window_and_ties_have_mapq_zero(rng):
    genome = dna(rng, 500)
    hit = Aligner({"g": genome}, "exact").align(genome[100:170] + genome[171:201])
    assert (hit.start, hit.end, hit.mapq) == (100, 200, 60)
    assert Aligner({"g": genome + genome}, "exact").align(genome[100:200]).mapq == 0


def test_a_read_longer_than_every_contig_has_no_window(rng):
    genome = dna(rng, 80)
    assert Aligner({"g": genome}, "exact").align(genome + "A") is None


def test_hours_of_work_are_refused_at_once(rng, cli, tmp_path):
    write_fasta(tmp_path / "ref.fa", {"g": dna(rng, 300_000)})
    with (tmp_path / "reads.fq").open("w") as sparse:
        sparse.write(f"@r\n{'A' * 100}\n+\n{'I' * 100}\n")
        sparse.truncate(10**11)
    assert "hour" in cli("align", "--mode", "exact", "ref.fa", "reads.fq", status=1).stderr
    with pytest.raises(InputError, match="organelle"):
        Aligner({"g": b"N" * 20_000_001}, "exact")
