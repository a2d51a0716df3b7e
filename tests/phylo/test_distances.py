import io
import math

import pandas
import pytest
from Bio.Seq import reverse_complement
from oracles.lrd import dna_lrd
from synthetic import dna, mutate, substitute, write_fasta

from rankseq import Index
from rankseq.phylo import distance_matrix


def between(x, y):
    return distance_matrix({"x": x, "y": y}).values[0, 1]


def jukes_cantor(x, y):
    return -0.75 * math.log1p(-sum(a != b for a, b in zip(x, y, strict=True)) / len(x) / 0.75)


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.08, 0.175])
def test_the_distance_is_in_substitutions_per_site(rng, human, rate):
    substituted = mutate(rng, human, rate, indels=0)
    assert between(human, mutate(rng, substituted, rate / 20, indels=1)) == pytest.approx(
        jukes_cantor(human, substituted), rel=0.1
    )


def test_strand_start_contigs_and_missing_parts_do_not_matter(rng, tmp_path):
    x = dna(rng, 60_000)
    y = mutate(rng, x, 0.05)
    pieces = [rng.choice([str, reverse_complement])(y[start : start + 1500]) for start in range(0, len(y), 1500)]
    rng.shuffle(pieces)
    variants = {
        "x": [x],
        "y": [y],
        "turned": [reverse_complement(y[20_000:] + y[:20_000])],
        "draft": pieces,
        "half": [y[:30_000]],
        "masked": [y[:10_000] + "N" * 20_000 + y[30_000:]],
        "grown": [y[:10_000] + dna(rng, 30_000) + y[10_000:]],
    }
    for name, contigs in variants.items():
        write_fasta(tmp_path / f"{name}.fa", dict(enumerate(contigs)))
    frame = distance_matrix(tmp_path).to_frame()
    assert frame.loc["x"].drop("x").tolist() == pytest.approx([frame.loc["x", "y"]] * 6, rel=0.04)
    assert frame.loc["y"].drop("x").max() < 1e-4


def test_large_genomes_are_sketched_and_compared_whole_if_they_are_nearly_equal(rng):
    x = dna(rng, 700_000)
    far = mutate(rng, x, 0.03, indels=0)
    assert between(x, substitute(x, *range(1000, 700_000, 35_000))) == pytest.approx(20 / 700_000, rel=0.01)
    assert between(x, far) == pytest.approx(jukes_cantor(x, far), rel=0.05)
    assert between(x, reverse_complement(far[9999:] + far[:9999])) == pytest.approx(between(x, far), rel=0.005)
    assert between(x, dna(rng, 700_000)) == 1


def test_queries_and_blocks_get_the_values_of_the_whole_matrix(rng, human):
    genomes = {f"g{number}": mutate(rng, human, 0.02 * number) for number in range(6)}
    whole = distance_matrix(genomes, threads=1)
    references, queries = (
        {name: genomes[name] for name in names} for names in (["g4", "g1", "g2"], ["g0", "g2", "g5"])
    )
    block = distance_matrix(Index(references), queries, p=whole.p, m=whole.m, threads=3).to_frame()
    assert block.equals(whole.to_frame().loc[list(queries), list(references)])


def test_raw_distances_are_those_of_the_definition(rng):
    genomes = {name: dna(rng, rng.randrange(50, 200), "AACCGGTTN") for name in "abc"}
    for p, m in [(2, 5), (4, 100)]:
        expected = [[dna_lrd(x, y, p, m) if x is not y else 0 for y in genomes.values()] for x in genomes.values()]
        assert distance_matrix(genomes, p=p, m=m, raw=True).values.tolist() == expected


def test_the_command_lists_unrelated_pairs_and_keeps_names_as_text(rng, cli, tmp_path, human):
    write_fasta(
        tmp_path / "set.fa",
        {"007": human, "7": mutate(rng, human, 0.1), "NA": dna(rng, 16_000), "tiny": "AC"},
    )
    done = cli("dist", "set.fa")
    frame = pandas.read_csv(io.StringIO(done.stdout), sep="\t", dtype={"genome": str}, keep_default_na=False).set_index(
        "genome"
    )
    assert list(frame.index) == list(frame.columns) == ["007", "7", "NA", "tiny"]
    assert frame["NA"].tolist() == [1, 1, 0, 1]
    assert "5 unrelated pair(s) got the cap of 1: 007 and NA;" in done.stderr
    assert "at -p 10 -m 4" in done.stderr
    cli("dist", "set.fa", "-o", "set.xlsx")
    assert pandas.read_excel(tmp_path / "set.xlsx", dtype=str, keep_default_na=False)["genome"].tolist() == list(
        frame.index
    )
