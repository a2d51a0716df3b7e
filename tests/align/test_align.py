"""Single short reads in the fast and sensitive modes."""

import re

import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord
from oracles.lrd import dna_lrd
from synthetic import dna, mutate, read_sam, shuffled, substitute, write_fasta, write_fastq

from rankseq import Aligner, InputError
from rankseq.io import read_records


def share_right(rng, aligner, genome, rate, count=400):
    starts = [rng.randrange(len(genome) - 100) for _ in range(count)]
    reads = [mutate(rng, genome[start : start + 100], rate) for start in starts]
    hits = aligner.align(reverse_complement(read) if i % 2 else read for i, read in enumerate(reads))
    return (
        sum(bool(hit) and start - 10 < hit.start < start + 100 for hit, start in zip(hits, starts, strict=True)) / count
    )


@pytest.mark.parametrize(("mode", "rate", "least"), [("fast", 0.01, 1), ("fast", 0.1, 0.8), ("sensitive", 0.25, 0.95)])
def test_reads_find_their_place(rng, human, mode, rate, least):
    assert share_right(rng, Aligner({"MT": human}, mode), human, rate) >= least


@pytest.mark.parametrize("mode", ["fast", "sensitive", "exact"])
@pytest.mark.parametrize("letters", ["ACGT", "AAAATTTTCG"])
def test_shuffled_reads_stay_unmapped(rng, mode, letters):
    genome = dna(rng, 16_000, letters)
    reads = [shuffled(rng, genome[start : start + 100]) for start in range(0, 15_000, 3)]
    assert sum(hit is not None for hit in Aligner({"g": genome}, mode).align(reads)) < len(reads) / 1000


def test_low_complexity_reads_do_not_map_by_chance(rng):
    genome = dna(rng, 8000) + mutate(rng, "A" * 80 + "AT" * 40 + "CAG" * 30, 0.2) + dna(rng, 8000)
    reads = [mutate(rng, unit * (100 // len(unit)), 0.15) for unit in ("A", "AT") for _ in range(100)]
    assert sum(hit is not None for hit in Aligner({"g": genome}, "sensitive").align(reads)) <= 2


def test_a_deletion_beats_a_paralogue_with_a_smaller_lrd(rng):
    source = dna(rng, 153)
    read = source[:70] + source[73:]
    paralogue = substitute(read, 20, 50, 80, 110)
    assert dna_lrd(read, paralogue) < dna_lrd(read, source[:150])
    hit = Aligner({"paralogue": dna(rng, 300) + paralogue, "true": dna(rng, 300) + source}).align(read)
    assert (hit.contig, hit.start, hit.edits) == ("true", 300, 3)


@pytest.mark.parametrize("length", [1, 5, 12, 30])
@pytest.mark.parametrize("at", [45, 75, 105])
def test_indels_of_any_usual_size_are_bridged(rng, length, at):
    genome = dna(rng, 2000)
    aligner = Aligner({"g": genome})
    deleted = aligner.align(genome[500 : 500 + at] + genome[500 + at + length : 650 + length])
    assert (deleted.start, deleted.end, deleted.edits) == (500, 650 + length, length)
    inserted = aligner.align(genome[500 : 500 + at] + dna(rng, length) + genome[500 + at : 650])
    assert (inserted.start, inserted.end, inserted.edits) == (500, 650, length)


def test_indels_lie_leftmost_on_both_strands(rng):
    before, after = dna(rng, 59) + "G", "G" + dna(rng, 59)
    aligner = Aligner({"g": before + "CA" * 8 + after})
    for copies, cigar in [(7, "60M2D74M"), (9, "60M2I76M")]:
        read = before + "CA" * copies + after
        assert aligner.align(read).cigar == aligner.align(reverse_complement(read)).cigar == cigar


def test_adapters_and_overhangs_are_clipped(rng):
    genome = dna(rng, 1000)
    aligner = Aligner({"before": dna(rng, 64), "g": genome, "after": dna(rng, 100)})
    foreign = substitute(genome[180:230], *range(50))
    assert aligner.align(genome[100:180] + foreign).cigar == "80M50S"
    assert (hit := aligner.align(dna(rng, 20) + genome[:80])).cigar == "20S80M"
    assert (hit.start, hit.read_start, hit.read_end) == (0, 20, 100)
    assert (hit := aligner.align(reverse_complement(genome[-80:] + dna(rng, 20)))).cigar == "80M20S"
    assert (hit.strand, hit.end, hit.read_start, hit.read_end) == ("-", 1000, 20, 100)


def test_mapq_follows_the_nearest_rival(rng):
    unit = dna(rng, 150)
    mapq = lambda copy: Aligner({"a": unit + dna(rng, 200), "b": copy}).align(unit).mapq  # noqa: E731
    assert mapq(unit) == mapq(reverse_complement(unit)) == 0
    assert 10 < mapq(substitute(unit, 70)) < 30 < mapq(substitute(unit, 40, 90)) < 60
    assert mapq(dna(rng, 150)) == 60


def test_a_repeat_of_many_copies_gets_a_place_and_an_honest_mapq(rng):
    unit = dna(rng, 200)
    copies = [mutate(rng, unit, 0.02, indels=0) for _ in range(3000)]
    aligner = Aligner({str(i): copy for i, copy in enumerate(copies)})
    hits = list(aligner.align(mutate(rng, copy[20:170], 0.005) for copy in copies))
    assert all(hits)
    confident = [hit.contig == str(i) for i, hit in enumerate(hits) if hit.mapq >= 30]
    assert len(confident) > 500
    assert all(confident)


def test_ties_spread_over_the_copies(rng):
    unit = dna(rng, 2000)
    hits = Aligner({"a": unit, "b": unit}).align(unit[start : start + 100] for start in range(1000))
    assert 400 < sum(hit.contig == "a" for hit in hits) < 600


def test_the_reported_lrd_is_that_of_the_window(rng, human):
    aligner = Aligner({"MT": human})
    for start in range(200, 16_000, 400):
        read = mutate(rng, human[start : start + 120], 0.03)[:100]
        hit = aligner.align(read)
        assert hit.lrd == dna_lrd(read, human[hit.start - hit.read_start :][:100])


def test_unknown_bases_match_nothing(rng):
    genome = dna(rng, 200) + "NNNNRY" + dna(rng, 200)
    hit = Aligner({"g": genome}).align(genome[150:250])
    assert (hit.cigar, hit.edits) == ("100M", 6)
    assert Aligner({"g": "N" * 500}).align("N" * 100) is None


def test_max_divergence(rng):
    genome = dna(rng, 500)
    read = substitute(genome[:100], 20, 40, 60, 80)
    assert Aligner({"g": genome}, max_divergence=0.04).align(read).edits == 4
    assert Aligner({"g": genome}, max_divergence=0.039).align(read) is None


def test_reads_may_be_of_any_kind(human):
    aligner, read = Aligner(SeqRecord(Seq(human), id="MT")), human[700:800]
    kinds = [read, read.lower().replace("t", "u"), read.encode(), Seq(read), SeqRecord(Seq(read))]
    assert [aligner.align(kind) for kind in kinds] == list(aligner.align(kinds)) == [aligner.align(read)] * 5
    assert list(aligner.align(["", "A", read]))[:2] == [None, None]
    with pytest.raises(InputError, match="protein"):
        aligner.align("MKVLQ")


def test_the_summary_says_what_sensitive_mode_would_gain(rng, cli, tmp_path, human):
    write_fasta(tmp_path / "ref.fa", {"MT": human})
    write_fastq(
        tmp_path / "reads.fq",
        [mutate(rng, human[start : start + 100], 0.25) for start in range(0, 16_000, 40)],
    )
    fast, sensitive = (cli("align", "ref.fa", "reads.fq", "--mode", mode).stderr for mode in ("fast", "sensitive"))
    before, after = (float(re.search(r"([\d.]+)%\) mapped", summary)[1]) for summary in (fast, sensitive))
    assert int(re.search(r"--mode sensitive would map about (\d+)%", fast)[1]) == pytest.approx(after - before, abs=5)


@pytest.mark.parametrize(
    ("name", "least"), [("nuphar_plastid", 0.995), ("brachypodium_plastid", 0.994), ("mammoth_mito", 0.13)]
)
@pytest.mark.filterwarnings("ignore:.*Phred")
def test_real_reads_map_as_often_as_with_bwa(shared, tmp_path, name, least):
    folder = shared / f"data/reads/{name}_illumina"
    aligner = Aligner(next(folder.glob("reference.fa*")))
    summary = aligner.align_file(folder / "reads_1.fq.gz", output=tmp_path / "out.sam")
    assert summary.mapped / summary.reads >= least
    assert max(max(record.query_qualities) for record in read_sam(tmp_path / "out.sam")) <= 42


def test_shuffled_reads_of_a_real_at_rich_genome_stay_unmapped(rng, shared):
    (moth,) = read_records(shared / "data/reads/moth_mito_hifi/reference.fa")
    reads = [shuffled(rng, str(moth.seq[start : start + 150])) for start in range(0, 15_000, 2)]
    reads += [
        shuffled(rng, str(moth.seq[start : start + size])) for start in range(0, 14_000, 50) for size in (300, 1200)
    ]
    for mode in ("fast", "sensitive"):
        assert sum(hit is not None for hit in Aligner(moth, mode).align(reads)) < len(reads) / 1000


def test_a_read_with_several_indels_in_a_repeat_is_mapped(rng):
    for _ in range(200):
        unit = dna(rng, 160)
        aligner = Aligner({str(copy): dna(rng, 50) + unit + dna(rng, 50) for copy in range(7)})
        assert aligner.align(unit[:17] + unit[20:38] + unit[39:154]).edits <= 4


def test_a_noisy_read_from_a_pyrimidine_rich_stretch_is_mapped(rng):
    stretch = dna(rng, 600, "CCCCTTTAA")
    aligner = Aligner({"g": dna(rng, 8000) + stretch + dna(rng, 8000)}, "sensitive")
    reads = [substitute(stretch[start : start + 100], *range(4, 100, 9)) for start in range(0, 500, 10)]
    assert all(aligner.align(reads))
    assert not any(aligner.align(shuffled(rng, read) for read in reads * 10))


def test_a_read_of_an_old_repeat_is_sure_on_either_strand_of_any_contig(rng):
    unit = dna(rng, 300)
    copies = [unit, reverse_complement(unit)] * 100
    contigs = {f"c{at}": "".join(mutate(rng, copy, 0.05, 0) for copy in copies) for at in range(5)}
    places = [(name, start) for name in contigs for start in range(50, 60_000, 900)]
    reads = [contigs[name][start : start + 150] for name, start in places]
    for strand in (reads, map(reverse_complement, reads)):
        hits = Aligner(contigs).align(strand)
        sure = [(hit.contig, hit.start) == place and hit.mapq >= 30 for hit, place in zip(hits, places, strict=True)]
        assert sum(sure) >= 0.97 * len(sure)


@pytest.mark.parametrize("deleted", [7, 8, 9])
def test_both_copies_of_an_inverted_repeat_align_alike(rng, deleted):
    for _ in range(20):
        repeat = dna(rng, 200)
        # The substitutions hide the far side of the deletion from the seeds.
        read = substitute(repeat[20:90] + repeat[90 + deleted : 122 + deleted], 78, 88, 93, 98)
        aligner = Aligner({"g": repeat + dna(rng, 500) + reverse_complement(repeat)})
        assert [aligner.align(strand).mapq for strand in (read, reverse_complement(read))] == [0, 0]
