import csv
import gzip
import os
import threading

import pysam
import pytest
import zstandard
from Bio import SeqIO
from Bio.SeqFeature import SeqFeature, SimpleLocation
from cases import EXPECTED, assert_mentions, each_case, placements
from conftest import CASES

from rankseq import Aligner, Index, InputError, InputWarning
from rankseq.io import read_records

REFERENCE, READS = CASES / "fasta/clean.fa", CASES / "fastq/clean.fq"
pytestmark = pytest.mark.filterwarnings("ignore::rankseq.InputWarning")


def pairs(path):
    return [[record.id, str(record.seq)] for record in read_records(path)]


def places(sam):
    rows = (line.split("\t") for line in sam.splitlines() if not line.startswith("@"))
    return [[row[0], row[2], int(row[3]), "-" if int(row[1]) & 16 else "+"] for row in rows]


@each_case("fasta", "same")
def test_references_as_people_save_them(cli, case):
    assert pairs(CASES / case["file"]) == EXPECTED[case["like"]]["records"]
    done = cli("align", CASES / case["file"], READS)
    assert places(done.stdout) == placements("fastq/clean.fq")
    assert_mentions(case, done.stderr)


@each_case("fastq", "same")
def test_reads_as_people_save_them(cli, case):
    assert pairs(CASES / case["file"]) == [[read["name"], read["seq"]] for read in EXPECTED[case["like"]]["reads"]]
    done = cli("align", REFERENCE, CASES / case["file"])
    assert places(done.stdout) == placements(case["like"])
    assert_mentions(case, done.stderr)


@each_case("fastq", "error")
def test_bad_reads_are_refused_and_leave_no_file(cli, tmp_path, case):
    assert_mentions(case, cli("align", REFERENCE, CASES / case["file"], "-o", "out.sam", status=1).stderr)
    assert not list(tmp_path.iterdir())


def test_the_open_bio_conformance_files(shared):
    folder = shared / "inputs/obf_fastq"
    with (folder / "labels.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 50
    for row in rows:
        if row["label"] == "valid":
            assert len(read_records(folder / row["file"])) == int(row["records"])
        else:
            with pytest.raises(InputError, match=row["file"]):
                read_records(folder / row["file"])


def test_records_agree_with_biopython():
    for ours, theirs in zip(read_records(READS), SeqIO.parse(READS, "fastq"), strict=True):
        assert ours.format("fastq") == theirs.format("fastq")


def test_records_in_memory_pass_the_same_normaliser(tmp_path):
    for name in ("rna.fa", "lower_case.fa", "aligned.fa", "ambiguous.fa"):
        Index(CASES / "fasta" / name).save(tmp_path / "file.rsi")
        Index(SeqIO.parse(CASES / "fasta" / name, "fasta")).save(tmp_path / "memory.rsi")
        assert (tmp_path / "file.rsi").read_bytes() == (tmp_path / "memory.rsi").read_bytes()


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_flat_files_keep_their_features_and_serve_as_references(tmp_path, format):
    records = read_records(REFERENCE)
    for record in records:
        record.annotations["molecule_type"] = "DNA"
        record.features.append(SeqFeature(SimpleLocation(3, 90), type="gene"))
    text = "".join(record.format(format) for record in records)
    path = tmp_path / "flat.gz"
    path.write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert pairs(path) == pairs(REFERENCE)
    assert read_records(path)[1].features[0].location.end == 90
    assert Aligner(path).align(records[1][100:200]).start == 100
    lines = text.splitlines(keepends=True)
    for damaged in (lines[:-3], lines[:-3] + lines[-1:]):
        path.write_text("".join(damaged))
        with pytest.raises(InputError, match=r"flat\.gz"):
            read_records(path)


def test_zstd_is_read_and_must_be_whole(tmp_path):
    path, packed = tmp_path / "reads", zstandard.compress(READS.read_bytes())
    path.write_bytes(packed + packed)
    assert pairs(path) == pairs(READS) * 2
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="truncated"):
        read_records(path)


def test_pipes_are_opened_once(cli, tmp_path):
    os.mkfifo(tmp_path / "reference")
    threading.Thread(target=(tmp_path / "reference").write_bytes, args=[REFERENCE.read_bytes()], daemon=True).start()
    done = cli("align", "reference", "-", input=gzip.compress(READS.read_bytes()), text=False)
    assert places(done.stdout.decode()) == placements("fastq/clean.fq")


def test_other_alphabets_and_warnings():
    assert read_records(CASES / "fasta/amino_acids.fa", "protein")[0].id == "pepA"
    assert "-" in read_records(CASES / "fasta/aligned.fa", "aligned")[0].seq
    with pytest.warns(InputWarning, match="scaffold9"):
        read_records(CASES / "fasta/empty_middle_record.fa")


def test_an_error_carries_file_record_and_cause():
    with pytest.raises(InputError) as caught:
        read_records(CASES / "fastq/short_quality.fq")
    assert caught.value.file.endswith("short_quality.fq")
    assert "read05" in caught.value.record
    assert caught.value.cause == "80 bases have 77 qualities"


def test_bgzf_that_is_cut_between_blocks_is_refused(tmp_path):
    for source, name in ((REFERENCE, "genome.gz"), (READS, "reads.gz")):
        pysam.tabix_compress(str(source), str(tmp_path / name))
        assert pairs(tmp_path / name) == pairs(source)
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-28])
    with pytest.raises(InputError, match="truncated"):
        read_records(tmp_path / "genome.gz")
    with pytest.warns(InputWarning, match="closing block"):
        assert pairs(tmp_path / "reads.gz") == pairs(READS)
