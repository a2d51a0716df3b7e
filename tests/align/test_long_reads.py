import pytest
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, substitute

from rankseq import Aligner, InputError
from rankseq.io import read_records


def parts(hit):
    return sorted([hit, *hit.supplementary], key=lambda part: part.read_start)


@pytest.mark.parametrize(
    ("mode", "rate", "indels"), [("fast", 0.001, 0.5), ("fast", 0.12, 0.6), ("sensitive", 0.25, 0.05)]
)
def test_a_long_read_aligns_from_end_to_end(rng, mode, rate, indels):
    genome = dna(rng, 100_000)
    aligner = Aligner({"g": genome}, mode)
    for start, length in [(0, 450), (5000, 3000), (40_000, 60_000)]:
        hit = aligner.align(reverse_complement(mutate(rng, genome[start : start + length], rate, indels)))
        assert (hit.strand, hit.supplementary, hit.mapq) == ("-", (), 60)
        assert (hit.start, hit.end) == pytest.approx((start, start + length), abs=40)
        assert hit.edits <= 1.25 * rate * length + 5


def test_long_indels_stay_within_one_alignment(rng):
    genome = dna(rng, 20_000)
    hit = Aligner({"g": genome}).align(genome[1000:4000] + genome[4700:8000] + dna(rng, 400) + genome[8000:11_000])
    assert (hit.start, hit.end, hit.edits, hit.supplementary) == (1000, 11_000, 1100, ())
    assert "700D" in hit.cigar
    assert "400I" in hit.cigar


def test_a_chimera_and_an_inversion_are_split(rng):
    a, b = dna(rng, 20_000), dna(rng, 20_000)
    read = a[:3000] + reverse_complement(a[3000:4500]) + a[4500:7000] + b[100:4100]
    hit = Aligner({"a": a, "b": b}).align(mutate(rng, read, 0.02))
    assert hit.contig == "b"
    assert [(part.contig, part.strand) for part in parts(hit)] == [
        ("a", "+"),
        ("a", "-"),
        ("a", "+"),
        ("b", "+"),
    ]
    assert [part.start for part in parts(hit)] == pytest.approx([0, 3000, 4500, 100], abs=40)


def test_a_few_bases_tell_two_long_copies_apart(rng):
    copy = dna(rng, 5000)
    assert Aligner({"a": copy, "b": copy}).align(copy[500:4500]).mapq == 0
    hit = Aligner({"a": substitute(copy, 1000, 2000, 3000), "b": copy}).align(copy[500:4500])
    assert (hit.contig, hit.mapq) == ("b", 60)


@pytest.mark.parametrize("mode", ["fast", "sensitive"])
def test_unrelated_long_reads_stay_unmapped(rng, mode):
    aligner = Aligner({"g": dna(rng, 50_000, "AATTCG")}, mode)
    assert not any(aligner.align(dna(rng, 3000, "AATTCG") for _ in range(100)))


@pytest.mark.parametrize("mode", ["fast", "sensitive", "exact"])
@pytest.mark.parametrize("overhang", [1, 7, 30, 99])
def test_a_short_read_across_the_origin_keeps_all_its_bases(rng, mode, overhang):
    genome = dna(rng, 3000)
    hit = Aligner({"g": genome}, mode, circular=True).align(genome[overhang - 100 :] + genome[:overhang])
    assert [(part.start, part.end, part.edits) for part in parts(hit)] == [
        (2900 + overhang, 3000, 0),
        (0, overhang, 0),
    ]
    assert (hit.mapq, hit.end - hit.start) == (60, max(overhang, 100 - overhang))


def test_a_read_may_go_round_the_circle_twice(rng):
    genome = dna(rng, 5000)
    read = mutate(rng, genome[4000:] + genome * 2 + genome[:20], 0.03)
    hit = Aligner({"g": genome}, circular="g").align(read)
    assert sum(part.read_end - part.read_start for part in parts(hit)) >= len(read) - 10
    assert [part.end for part in parts(hit)] == pytest.approx([5000, 5000, 5000, 20], abs=5)
    assert hit.mapq == 60


def test_only_the_named_contigs_are_circles(rng):
    contigs = {"plastid": dna(rng, 2000), "chr1": dna(rng, 2000)}
    aligner = Aligner(contigs, circular=["plastid"])
    assert [len(parts(aligner.align(bases[-70:] + bases[:20]))) for bases in contigs.values()] == [2, 1]
    with pytest.raises(InputError, match="chrM"):
        Aligner(contigs, circular=["chrM"])


@pytest.mark.parametrize(("name", "least"), [("human_mito_nanopore", 139), ("moth_mito_hifi", 97)])
def test_real_long_reads(shared, name, least):
    folder = shared / "data/reads" / name
    hits = Aligner(folder / "reference.fa").align(read_records(next(folder.glob("reads.*"))))
    assert sum(hit is not None for hit in hits) >= least
