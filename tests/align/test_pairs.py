import json

import pytest
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, read_sam, substitute, write_fasta, write_fastq

from rankseq import Aligner


def library(rng, genome, count=200, size=400):
    fragments = [genome[rng.randrange(len(genome) - 2 * size) :][: round(rng.gauss(size, 25))] for _ in range(count)]
    return [mates(rng.choice([fragment, reverse_complement(fragment)])) for fragment in fragments]


def mates(fragment):
    return fragment[:100], reverse_complement(fragment[-100:])


@pytest.fixture
def align(cli, tmp_path):
    def run(contigs, pairs, *options):
        write_fasta(tmp_path / "ref.fa", contigs)
        for side in (0, 1):
            write_fastq(tmp_path / f"{side}.fq", [pair[side] for pair in pairs], f"/{side + 1}")
        cli("align", "ref.fa", "0.fq", "1.fq", "-o", "out.sam", "--stats", "stats.json", *options)
        return read_sam(tmp_path / "out.sam"), json.loads((tmp_path / "stats.json").read_text())

    return run


def test_flags_and_mate_fields(rng, align):
    genome, other = dna(rng, 20_000), dna(rng, 1000)
    special = [
        mates(genome[1000:1400]),
        mates(genome[1000:1400])[::-1],
        (genome[1000:1100], reverse_complement(genome[9000:9100])),
        (genome[1000:1100], other[:100]),
        (reverse_complement(genome[1000:1100]), dna(rng, 100)),
        ("", genome[1000:1100]),
        (dna(rng, 100), dna(rng, 100)),
    ]
    records, stats = align({"g": genome, "other": other}, special + library(rng, genome))
    fields = [" ".join(record.to_string().split("\t")[i] for i in (0, 1, 2, 3, 6, 7, 8)) for record in records[:14]]
    assert fields == [
        *("r0 99 g 1001 = 1301 400", "r0 147 g 1301 = 1001 -400"),
        *("r1 83 g 1301 = 1001 -400", "r1 163 g 1001 = 1301 400"),
        *("r2 97 g 1001 = 9001 8100", "r2 145 g 9001 = 1001 -8100"),
        *("r3 65 g 1001 other 1 0", "r3 129 other 1 g 1001 0"),
        *("r4 89 g 1001 = 1001 0", "r4 165 g 1001 = 1001 0"),
        *("r5 69 g 1001 = 1001 0", "r5 137 g 1001 = 1001 0"),
        *("r6 77 * 0 * 0 0", "r6 141 * 0 * 0 0"),
    ]
    assert stats["insert_size"] == pytest.approx(400, abs=8)
    assert (stats["reads"], stats["mapped"], stats["properly_paired"]) == (414, 410, 404)


def test_a_mate_without_any_seed_is_rescued(rng):
    genome = dna(rng, 20_000)
    damaged = reverse_complement(substitute(genome[1300:1400], *range(5, 100, 11)))
    aligner = Aligner({"g": genome})
    assert aligner.align(damaged) is None
    *_, (first, second) = aligner.align_pairs([*library(rng, genome), (genome[1000:1100], damaged)])
    assert (second.start, second.strand, second.proper_pair, first.proper_pair) == (1300, "-", True, True)


def test_a_unique_mate_places_one_in_a_repeat(rng):
    repeat, unique = dna(rng, 150), dna(rng, 10_000)
    genome = unique + "".join(repeat + dna(rng, 600) for _ in range(500))
    starts = [10_000 + 750 * copy for copy in range(0, 500, 25)]
    pairs = [mates(genome[start + 20 :][:400]) for start in starts] + library(rng, unique)
    hits = list(Aligner({"g": genome}).align_pairs(pairs))[:20]
    assert [first.start - 20 for first, _ in hits] == starts
    assert min(first.mapq for first, _ in hits) >= 30


def test_a_pair_within_a_repeat_stays_together_with_mapq_zero(rng):
    repeat, unique = dna(rng, 1000), dna(rng, 10_000)
    contigs = {"unique": unique} | {f"copy{i}": repeat for i in range(60)}
    pairs = library(rng, repeat, 50) + library(rng, unique)
    for first, second in list(Aligner(contigs).align_pairs(pairs))[:50]:
        assert (first.proper_pair, first.mapq, second.mapq) == (True, 0, 0)


def test_mates_that_face_outwards_are_learned_too(rng, align):
    genome = dna(rng, 30_000)
    _, stats = align({"g": genome}, [tuple(map(reverse_complement, pair)) for pair in library(rng, genome, size=3000)])
    assert stats["properly_paired"] > 390
    assert stats["insert_size"] == pytest.approx(-2800, abs=10)


def test_a_pair_may_span_the_origin(rng, align):
    genome = dna(rng, 5000)
    records, _ = align({"g": genome}, [mates(genome[-200:] + genome[:200]), *library(rng, genome)], "--circular")
    assert [(record.reference_start, record.is_proper_pair) for record in records[:2]] == [
        (4800, True),
        (100, True),
    ]


def test_interleaved_pairs_give_the_same_records(rng, align, cli, tmp_path):
    genome = dna(rng, 20_000)
    records, _ = align({"g": genome}, [(mutate(rng, a, 0.05), mutate(rng, b, 0.05)) for a, b in library(rng, genome)])
    lines = [(tmp_path / f"{side}.fq").read_text().splitlines(keepends=True) for side in (0, 1)]
    (tmp_path / "both.fq").write_text("".join("".join(side[i : i + 4]) for i in range(0, 800, 4) for side in lines))
    cli("align", "ref.fa", "both.fq", "-o", "both.sam")
    assert read_sam(tmp_path / "both.sam") == records
    cli("align", "ref.fa", "both.fq", "--single", "-o", "both.sam")
    assert not any(record.is_paired for record in read_sam(tmp_path / "both.sam"))


@pytest.mark.parametrize(
    ("lost", "message"), [(slice(8, 12), "r3/2: the mates are out of step"), (slice(-4, None), "r9/1")]
)
def test_mates_out_of_step_are_an_error_that_names_the_read(rng, align, cli, tmp_path, lost, message):
    genome = dna(rng, 2000)
    align({"g": genome}, library(rng, genome, 10))
    lines = (tmp_path / "1.fq").read_text().splitlines(keepends=True)
    del lines[lost]
    (tmp_path / "1.fq").write_text("".join(lines))
    assert message in cli("align", "ref.fa", "0.fq", "1.fq", status=1).stderr


def test_a_mate_in_a_repeat_is_sure_only_if_one_copy_lies_beside_the_other(rng, align):
    unit, flanks = dna(rng, 100), [dna(rng, 3000) for _ in range(3)]
    elsewhere = "".join(unit + dna(rng, 900) for _ in range(400))
    genome = flanks[0] + unit + flanks[1] + unit + unit + flanks[2]
    pairs = [(genome[start : start + 100], reverse_complement(unit)) for start in (2700, 5850)]
    records, _ = align({"g": genome, "copies": elsewhere}, pairs + library(rng, flanks[1]))
    assert (records[1].reference_name, records[1].reference_start, records[1].mapping_quality) == ("g", 3000, 60)
    assert records[3].reference_start in (6100, 6200)
    assert records[3].mapping_quality < 10


@pytest.mark.parametrize(
    ("mode", "name", "paired"),
    [("fast", "711:1:1:455:1295", True), ("fast", "711:1:1:547:920", True), ("sensitive", "711:1:1:437:1111/1", False)],
)
def test_weak_alignments_in_a_plastomes_inverted_repeat_have_mapq_0(shared, mode, name, paired):
    reads = [shared / f"data/reads/brachypodium_plastid_illumina/reads_{mate}.fq.gz" for mate in (1, 2)]
    aligner = Aligner(shared / "data/reads/nuphar_plastid_illumina/reference.fa.gz", mode)
    results = aligner.trace_file(name, *reads[: 1 + paired]).describe().splitlines()
    assert [result.rpartition(", ")[2] for result in results] == ["MAPQ 0"] * (1 + paired)
