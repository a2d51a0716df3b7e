import gzip

import pytest
from cases import placements
from conftest import CASES
from synthetic import dna, write_fasta

from rankseq import Aligner, Index, InputError, score_genomes
from rankseq.io import read_records

VERSION_1 = CASES.parent / "stored/index_v1.rsi"


def test_a_version_1_index_holds_its_names_bases_and_seeds():
    index = Index(VERSION_1)
    assert (index.contigs, index.genomes, index.seed_length) == ({"chrA": 600, "chrB": 600},) * 2 + (12,)
    contigs = read_records(CASES / "fasta/clean.fa")
    hits = [(hit.contig, hit.start, hit.cigar, hit.edits, hit.mapq) for hit in Aligner(index).align(contigs)]
    assert hits == [("chrA", 0, "600M", 0, 60), ("chrB", 0, "600M", 0, 60)]
    seeds = Aligner(index).trace(contigs[1].seq[100:160]).text[1]
    assert seeds == "4 seed(s) of 12 bases, as offset:hits: 2:1 15:1 29:1 42:1"


@pytest.mark.parametrize("mode", ["fast", "sensitive", "exact"])
@pytest.mark.parametrize("version", [1, 2])
def test_each_version_aligns(mode, version):
    reads = read_records(CASES / "fastq/clean.fq")
    hits = Aligner(VERSION_1.with_name(f"index_v{version}.rsi"), mode).align(reads)
    places = [[read.id, hit.contig, hit.start + 1, hit.strand] for read, hit in zip(reads, hits, strict=True)]
    assert places == placements("fastq/clean.fq")


def test_each_version_scores_alike_and_so_does_an_index_without_seeds(cli, tmp_path):
    reads = CASES / "fastq/clean.fq"
    assert "without seeds" in cli("index", VERSION_1, "-o", "bare.rsi", "--no-seeds").stderr
    expected = score_genomes(VERSION_1, reads)
    assert expected.reads_found == expected.reads
    for path in (VERSION_1.with_name("index_v2.rsi"), tmp_path / "bare.rsi"):
        assert score_genomes(path, reads).rows == expected.rows
    Index(tmp_path / "bare.rsi").save(tmp_path / "seeded.rsi")
    assert (tmp_path / "seeded.rsi").read_bytes() == VERSION_1.with_name("index_v2.rsi").read_bytes()


def test_the_command_saves_the_same_file_for_any_threads(rng, cli, tmp_path):
    write_fasta(tmp_path / "ref.fa", {"a": dna(rng, 300_000), "b": dna(rng, 50)})
    assert "2 genome(s), 2 contig(s), 300,050 bases" in cli("index", "ref.fa", "-o", "one.rsi", "-t", 1).stderr
    cli("index", "ref.fa", "-o", "five.rsi", "-t", 5)
    assert (tmp_path / "one.rsi").read_bytes() == (tmp_path / "five.rsi").read_bytes()
    assert Index(tmp_path / "one.rsi").contigs == {"a": 300_000, "b": 50}


def test_any_damage_is_a_clear_error(tmp_path):
    good, path = VERSION_1.read_bytes(), tmp_path / "bad.rsi"
    flipped = (
        good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :] for at in [*range(130), *range(130, len(good), 37)]
    )
    for bad in [*flipped, good[:20], good[:-1], good + b"\0", gzip.compress(good)]:
        path.write_bytes(bad)
        with pytest.raises(InputError, match=r"bad\.rsi"):
            Index(path)


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    good = VERSION_1.read_bytes()
    (tmp_path / "new.rsi").write_bytes(good[:16] + b"\x09" + good[17:])
    with pytest.raises(InputError, match=r"version 9.*Upgrade"):
        Index(tmp_path / "new.rsi")


def test_a_folder_has_a_genome_in_each_file(rng, tmp_path):
    write_fasta(tmp_path / "B73.v5.fasta", {"c1": dna(rng, 100), "c2": dna(rng, 50)})
    (tmp_path / "007.fa.gz").write_bytes(gzip.compress(b">c1\nACGT\n"))
    (tmp_path / "notes.txt").write_text("not a genome")
    index = Index(tmp_path)
    assert index.genomes == {"007": 4, "B73.v5": 150}
    assert list(index.contigs) == ["007#c1", "B73.v5#c1", "B73.v5#c2"]
    write_fasta(tmp_path / "007.fna", {"c1": "ACGT"})
    with pytest.raises(InputError, match="'007'"):
        Index(tmp_path)


def test_many_contigs(rng):
    genome = dna(rng, 2_000_000)
    aligner = Aligner({f"c{start}": genome[start : start + 64] for start in range(0, len(genome), 64)})
    hit = aligner.align(genome[1_280_000:1_280_064])
    assert (hit.contig, hit.cigar) == ("c1280000", "64M")
