"""`align --trace`, and the results that the aligner returns."""

import json
import pickle
import re

import pytest
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, read_sam, substitute, write_fasta, write_fastq

from rankseq import Aligner, InputError, UsageError


def texts(trace, stage):
    return [text for own, text in zip(trace.stage, trace.text, strict=True) if own == stage]


def test_a_trace_shows_the_seeds_the_rival_and_the_reason_for_the_mapq(rng):
    read = dna(rng, 150)
    aligner = Aligner({"true": dna(rng, 300) + read, "copy": dna(rng, 500) + substitute(read, 75)})
    trace = aligner.trace(read)
    table = trace.to_frame()
    verified = table[table.stage == "verify"]
    assert list(zip(verified.contig, verified.position, strict=True)) == [("true", 301), ("copy", 501)]
    assert [text.rpartition(" ")[2] for text in verified.text] == ["150", "145"]
    assert re.search(r"offset:hits: \d+:2 ", texts(trace, "seed")[1])
    assert re.match(r"MAPQ 22: .* 5\.1e-3 for 1 other alignment", texts(trace, "mapq")[0])
    assert aligner.align(read).mapq == 22


def test_a_trace_tells_why_a_read_is_unmapped(rng, human):
    weak = Aligner({"MT": human}).trace(human[1000:1022] + dna(rng, 100, "N"))
    assert texts(weak, "chance")[0].endswith("it could be chance")
    far = Aligner({"MT": human}, max_divergence=0.01).trace(substitute(human[1000:1100], 30, 60))
    assert texts(far, "result") == ["dropped: 2 edits exceed the maximum divergence", "unmapped"]
    assert Aligner({"MT": human}).trace("").describe() == "unmapped"


def test_a_split_long_read_has_a_chain_and_a_mapq_for_each_part(rng, human):
    read = mutate(rng, human[1000:4000] + reverse_complement(human[9000:11_000]), 0.05)
    trace = Aligner({"MT": human}).trace(read)
    assert [stage for stage in trace.stage if stage != "seed"] == ["chain", "extend", "mapq"] * 2 + ["result"] * 2
    assert trace.strand[-2:] == ["+", "-"]


def test_exact_mode_tells_the_least_lrd(human):
    trace = Aligner({"MT": human}, "exact").trace(substitute(human[1000:1100], 50))
    assert (
        texts(trace, "scan")[1]
        == f"the least LRD is {Aligner({'MT': human}).align(substitute(human[1000:1100], 50)).lrd}"
    )


def test_the_command_traces_each_pair_as_the_run_aligns_it(rng, cli, tmp_path):
    repeat = dna(rng, 600)
    genome = "".join(dna(rng, 700) + mutate(rng, repeat, 0.01) for _ in range(20))
    starts = [rng.randrange(len(genome) - 400) for _ in range(100)]
    write_fasta(tmp_path / "ref.fa", {"g": genome})
    write_fastq(tmp_path / "1.fq", [mutate(rng, genome[at : at + 100], 0.02) for at in starts], "/1")
    write_fastq(tmp_path / "2.fq", [reverse_complement(genome[at + 200 : at + 300]) for at in starts], "/2")
    cli("align", "ref.fa", "1.fq", "2.fq", "-o", "out.sam")
    records = read_sam(tmp_path / "out.sam")
    aligner = Aligner(tmp_path / "ref.fa")
    for first, second in zip(records[::2], records[1::2], strict=True):
        trace = aligner.trace_file(first.query_name, tmp_path / "1.fq", tmp_path / "2.fq")
        assert trace.position[-2:] == [first.reference_start + 1, second.reference_start + 1]
        mapqs = [int(text.rpartition(" ")[2]) for text in texts(trace, "result")]
        assert mapqs == [first.mapping_quality, second.mapping_quality]
    assert cli("align", "ref.fa", "1.fq", "2.fq", "--trace", f"{first.query_name}/2").stdout == f"{trace}\n"
    assert str(trace).startswith("mate 1  pair   inserts are about 300 bases")


def test_an_unknown_name_is_an_error(human):
    with pytest.raises(InputError, match="no read is named 'b'"):
        Aligner({"MT": human}).trace_file("b", {"a": human[:100]})


def test_results_are_pickled_written_and_reported(human, tmp_path):
    aligner = Aligner({"MT": human})
    summary = aligner.align_file({"a": human[:100]}, output=tmp_path / "out.sam", coverage=True)
    for result in (summary, aligner.trace(human[:100], reverse_complement(human[200:300]))):
        assert pickle.loads(pickle.dumps(result)) == result
        result.write(tmp_path / "table.tsv")
        assert (tmp_path / "table.tsv").read_text().splitlines()[0].split("\t") == list(result.to_frame())
        assert "MAPQ" in result.page().html()
    summary.write(tmp_path / "counts.json")
    assert json.loads((tmp_path / "counts.json").read_text())["mapped"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"format": "paf", "read_group": "ID:x"}, "no read groups"),
        ({"force": True}, "exact mode"),
        ({"mates": ["ACGT"], "interleaved": False}, "two files"),
    ],
)
def test_an_argument_that_would_have_no_effect_is_refused(human, tmp_path, arguments, message):
    with pytest.raises(UsageError, match=message):
        Aligner({"MT": human}).align_file(["ACGT"], output=tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", ["--trace r --mapped-only", "--trace r -o a.bam", "--circular --circular-contig g"])
def test_options_that_contradict_each_other_are_refused(cli, options):
    assert options.split()[0] in cli("align", "ref.fa", "reads.fq", *options.split(), status=2).stderr
