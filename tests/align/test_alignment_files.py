"""SAM, BAM and PAF, read back by pysam and samtools."""

import gzip
import io
import random
import shutil
import subprocess

import pysam
import pytest
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, read_sam, write_fasta, write_fastq

from rankseq import Aligner


@pytest.fixture
def reads(tmp_path):
    """Reads of every awkward kind, written to reads.fq beside their reference."""
    rng = random.Random(1)
    contigs = {
        "a": dna(rng, 9000) + "N" * 20 + "CA" * 40 + dna(rng, 3000),
        "b": dna(rng, 700),
        "c": "A" * 300,
    }
    source = "".join(contigs.values()) + contigs["b"] * 3 + contigs["a"]
    pieces = (
        source[rng.randrange(len(source) - 20) :][: rng.choice([20, 75, 151, 400, 401, 3000])] for _ in range(1500)
    )
    reads = [
        mutate(rng, rng.choice([piece, reverse_complement(piece)]), rng.choice([0, 0.02, 0.1, 0.7]), 0.3)
        for piece in pieces
    ]
    write_fasta(tmp_path / "ref.fa", contigs)
    write_fastq(tmp_path / "reads.fq", reads)
    return reads


@pytest.mark.parametrize("mode", ["fast", "sensitive", "exact"])
@pytest.mark.parametrize("circular", [[], ["--circular"]])
def test_samtools_sorts_it_and_agrees_with_nm(cli, tmp_path, reads, mode, circular):
    if not shutil.which("samtools"):
        pytest.skip("samtools is not installed")
    if mode == "exact":
        reads = [read for read in reads if len(read) < 500]
        write_fastq(tmp_path / "reads.fq", reads)
    cli("align", "ref.fa", "reads.fq", "--mode", mode, *circular, "-o", "out.sam")
    pipeline = "samtools sort -o sorted.bam out.sam && samtools index sorted.bam && samtools calmd sorted.bam ref.fa"
    done = subprocess.run(pipeline, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    records = read_sam(tmp_path / "out.sam")
    primaries = [record for record in records if not record.is_supplementary]
    assert [(r.query_name, r.get_forward_sequence()) for r in primaries] == [
        (f"r{i}", read) for i, read in enumerate(reads)
    ]
    assert all(record.get_forward_qualities()[0] == 2 for record in primaries)
    for record in (record for record in records if not record.is_unmapped):
        steps = [op for op, _ in record.cigartuples if op < 4]
        assert steps[0] == steps[-1] == 0
        assert record.reference_end <= record.header.get_reference_length(record.reference_name)
        assert record.infer_read_length() == len(reads[int(record.query_name[1:])])
        assert 0 <= record.mapping_quality <= 60
        assert record.has_tag("SA") or not record.is_supplementary


def test_all_formats_hold_the_same_alignments(cli, tmp_path, reads):
    for name in ("out.sam", "out.bam", "out.sam.gz"):
        cli("align", "ref.fa", "reads.fq", "--circular", "-R", r"@RG\tID:x\tSM:B73", "-o", name)
    cli("align", "ref.fa", "reads.fq", "--circular", "-o", "out.paf")
    records = read_sam(tmp_path / "out.sam")
    for name in ("out.bam", "out.sam.gz"):
        assert [record.to_string() for record in read_sam(tmp_path / name)] == [
            record.to_string() for record in records
        ]
    assert gzip.decompress((tmp_path / "out.bam").read_bytes()).startswith(b"BAM\1")
    assert {record.get_tag("RG") for record in records} == {"x"}
    assert records[0].header.to_dict()["RG"] == [{"ID": "x", "SM": "B73"}]
    rows = [line.split("\t") for line in (tmp_path / "out.paf").read_text().splitlines()]
    for row, record in zip(rows, (record for record in records if not record.is_unmapped), strict=True):
        assert (row[5], int(row[7]), int(row[8])) == (
            record.reference_name,
            record.reference_start,
            record.reference_end,
        )
        part = reads[int(row[0][1:])][int(row[2]) : int(row[3])]
        assert (part if row[4] == "+" else reverse_complement(part)) == record.query_alignment_sequence


def test_threads_do_not_change_the_output(tmp_path, reads):
    write_fastq(tmp_path / "mates.fq", [reverse_complement(read)[:120] for read in reads])
    outputs = set()
    for threads in (1, 2, 7):
        aligner, out = Aligner(tmp_path / "ref.fa", "sensitive", threads=threads), io.BytesIO()
        aligner.align_file(tmp_path / "reads.fq", tmp_path / "mates.fq", out)
        outputs.add(out.getvalue())
    assert len(outputs) == 1


def test_mapped_only(cli, tmp_path, reads):
    cli("align", "ref.fa", "reads.fq", "-o", "all.sam")
    cli("align", "ref.fa", "reads.fq", "-o", "mapped.sam", "--mapped-only")
    everything = read_sam(tmp_path / "all.sam")
    assert read_sam(tmp_path / "mapped.sam") == [record for record in everything if record.is_mapped] != everything


def test_bam_holds_a_cigar_of_more_than_65535_steps(rng, tmp_path):
    genome = dna(rng, 900_000)
    contig = "".join(genome[start : start + 24] for start in range(0, len(genome), 25))
    Aligner({"g": genome}).align_file({"contig": contig}, output=tmp_path / "out.bam")
    (record,) = read_sam(tmp_path / "out.bam")
    assert len(record.cigartuples) > 65_535
    assert (record.get_tag("NM"), record.query_qualities) == (35_999, None)


def test_odd_names_stay_text(cli, tmp_path, human):
    write_fasta(tmp_path / "a\tb\n.fa", {"MT": human})
    write_fasta(tmp_path / "reads.fa", {"@SQ": human[:80]})
    cli("align", "a\tb\n.fa", "reads.fa", "-o", "out.sam")
    with pysam.AlignmentFile(tmp_path / "out.sam") as file:
        assert "'a b .fa'" in file.header.to_dict()["PG"][0]["CL"]
        assert [record.query_name for record in file] == ["_SQ"]
    write_fasta(tmp_path / "reads.fa", {"n" * 255: human[:80]})
    assert "254" in cli("align", "a\tb\n.fa", "reads.fa", status=1).stderr


@pytest.mark.parametrize("line", ["lane1", "@RG\\tSM:B73", "@RG\\tID:a\n@SQ", "ID:a\\tID:b"])
def test_a_bad_read_group_is_a_usage_error(cli, reads, line):
    assert "read group" in cli("align", "ref.fa", "reads.fq", "-R", line, status=2).stderr
