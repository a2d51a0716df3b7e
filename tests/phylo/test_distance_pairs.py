"""Pairs, large genomes, reads, and what makes a distance missing."""

import io
import pickle

import numpy
import pandas
import pytest
from relatives import ancestor, evolve, reads_of, text, true_distance, write_genomes
from synthetic import write_fasta, write_fastq

from rankseq import InputError, UsageError
from rankseq.io import read_records
from rankseq.phylo import distance_matrix, distance_pairs

#: One genome that is compared whole, and one that is sketched.
SIZES = pytest.mark.parametrize("size", [60_000, 600_000])


@pytest.fixture
def random():
    return numpy.random.default_rng(1)


@SIZES
def test_fast_regions_count_in_full_and_foreign_dna_not_at_all(random, size):
    x = ancestor(random, size)
    y = evolve(random, x, 0.04 * numpy.repeat(random.gamma(2, 0.5, size // 1000), 1000))
    kept = size * 7 // 10
    other = numpy.concatenate([y[:kept], ancestor(random, size // 2)])
    (pair,) = distance_pairs({"x": text(x), "y": text(other)}).to_frame().itertuples()
    assert pair.distance == pytest.approx(true_distance(x[:kept], y[:kept]), rel=0.08)
    assert pair.ani == pytest.approx(numpy.mean(x[:kept] == y[:kept]), abs=0.003)
    assert pair.aligned_fraction == pytest.approx(0.7, abs=0.05)


@SIZES
def test_a_shared_plasmid_makes_no_relatives(random, tmp_path, size):
    plasmid, a, b = (ancestor(random, length) for length in (size // 8, size, size))
    write_genomes(tmp_path, {"a": [a, plasmid], "a2": [evolve(random, a, 0.01)], "b": [b, plasmid]})
    matrix = distance_matrix(tmp_path)
    assert matrix.unrelated == [("a", "b"), ("a2", "b")]
    pairs = matrix.pairs()
    assert pairs.distance.isna().tolist() == pairs.ani.isna().tolist() == [False, True, True]
    assert pairs.aligned_fraction.tolist() == pytest.approx([1, 1 / 9, 0], abs=0.03)


@pytest.mark.parametrize("size", [200_000, 800_000])
def test_two_drafts_of_one_genome_are_not_parted_by_its_repeats(random, tmp_path, size):
    repeat = ancestor(random, 2000)
    contigs = numpy.split(ancestor(random, size), size // 10_000)
    first, second = ([*contigs[skipped:], evolve(random, repeat, 0.02)] for skipped in (0, 1))
    assert distance_matrix(write_genomes(tmp_path, {"x1": first, "x2": second})).values[0, 1] == 0


def test_a_recombined_region_counts_between_strains(random):
    x = ancestor(random, 2_200_000)
    y = evolve(random, x, numpy.where(numpy.arange(len(x)) < 200_000, 0.05, 1e-5))
    assert distance_matrix({"x": text(x), "y": text(y)}).values[0, 1] == pytest.approx(numpy.mean(x != y), rel=0.25)


def test_an_assembly_of_both_haplotypes_is_as_far_as_each(random, tmp_path):
    x = ancestor(random, 500_000)
    y = evolve(random, x, 0.02)
    write_genomes(tmp_path, {"both": [x, evolve(random, x, 0.001)], "x": [x], "y": [y]})
    to_x, to_y = distance_matrix(tmp_path).values[0, 1:]
    assert to_x < 0.001
    assert to_y == pytest.approx(true_distance(x, y), rel=0.06)


def test_a_small_genome_is_compared_whole_with_a_large_one(random, tmp_path):
    large = ancestor(random, 600_000)
    piece = evolve(random, large[9000:12_000], 0.02)
    found = distance_matrix(write_genomes(tmp_path, {"large": [large], "piece": [piece]})).values[0, 1]
    assert found == pytest.approx(true_distance(large[9000:12_000], piece), rel=0.03)


def test_far_small_genomes_still_have_a_distance(random):
    x = ancestor(random, 20_000)
    found = distance_matrix({"x": text(x)}, {far: text(evolve(random, x, far)) for far in (0.3, 0.45, 0.6)}).values
    assert found.ravel().tolist() == pytest.approx([0.3, 0.45, 0.6], rel=0.08)


def test_far_large_genomes_are_compared_by_their_genes(random):
    def with_genes(codes):
        """No codon starts with T, so none is a stop, and the third positions are saturated."""
        codons = codes.reshape(-1, 3).copy()
        codons[:, 0] %= 3
        codons[:, 2] = ancestor(random, len(codons))
        return text(codons.ravel())

    x = ancestor(random, 600_000)
    relatives = [with_genes(evolve(random, x, distance)) for distance in (0.22, 0.3)]
    near, far, unrelated = distance_matrix(
        {"x": with_genes(x)}, dict(enumerate([*relatives, with_genes(ancestor(random, 600_000))]))
    ).values.ravel()
    assert 0.2 < near < far < 0.45
    assert unrelated == 1


@pytest.mark.parametrize("size", [5000, 470_000])
def test_parts_have_each_pair_once_and_join_into_the_whole(random, cli, tmp_path, size):
    root = ancestor(random, size)
    genomes = {f"g{number}": text(evolve(random, root, 0.01 * number)) for number in range(5)}
    write_fasta(tmp_path / "set.fa", genomes | {"stranger": text(ancestor(random, size))})
    whole = cli("dist", "set.fa", "--pairs", "-", "-o", "matrix.tsv").stdout
    assert "".join(cli("dist", "set.fa", "--pairs", "-", "--part", part, 3).stdout for part in (1, 2, 3)) == whole
    parts = [distance_matrix(tmp_path / "set.fa", part=(part, 4)) for part in (1, 2, 3, 4)]
    matrix = distance_matrix(tmp_path / "set.fa")
    assert pandas.concat([part.to_frame() for part in parts]).equals(matrix.to_frame())
    assert pandas.concat([part.pairs() for part in parts], ignore_index=True).equals(matrix.pairs())
    table = pandas.read_csv(io.StringIO(whole), sep="\t")
    pandas.testing.assert_frame_equal(table, matrix.pairs(), atol=1e-4, check_dtype=False)
    assert len(table) == 15
    assert whole.count("\tNA\tNA\t0\n") == 5
    close = pickle.loads(pickle.dumps(distance_pairs(tmp_path / "set.fa", max_distance=0.035))).to_frame()
    assert (close.genome1 + close.genome2).tolist() == ["g0g1", "g0g2", "g0g3", "g1g2"]


def test_options_that_would_do_nothing_are_refused(cli, tmp_path, human):
    write_fasta(tmp_path / "set.fa", {"a": human, "b": human})
    for options in (
        "--max-distance 0.1",
        "--pairs - --raw",
        "--pairs - --format phylip",
        "--pairs - --max-distance 95",
    ):
        cli("dist", "set.fa", *options.split(), status=2)
    with pytest.raises(UsageError, match="aligned fractions"):
        distance_matrix(tmp_path / "set.fa", raw=True).pairs()


@pytest.mark.parametrize(("depth", "size"), [(0.5, 1_000_000), (2, 300_000), (20, 50_000)])
def test_reads_give_the_distance_of_their_assemblies(random, tmp_path, depth, size):
    a = ancestor(random, size)
    b = evolve(random, a, 0.015)
    reads = reads_of(random, a, depth)
    for number, name in enumerate(f"a_S1_L00{lane}_R{mate}_001.fastq" for lane in (1, 2) for mate in (1, 2)):
        write_fastq(tmp_path / name, reads[number::4])
    write_fastq(tmp_path / "shuffled.fq", reads[::-1])
    write_fasta(tmp_path / "b.fa", dict(enumerate(reads_of(random, b, depth))))
    matrix = distance_matrix(write_genomes(tmp_path, {"b_assembly": [b]}))
    frame = matrix.to_frame()
    assert list(frame) == ["a", "b", "b_assembly", "shuffled"]
    assert frame.loc["a", ["b", "b_assembly"]].tolist() == pytest.approx([true_distance(a, b)] * 2, rel=0.12)
    assert frame.loc["a", "b"] == frame.loc["shuffled", "b"]
    assert frame.loc["b", "b_assembly"] < 0.001
    assert "3 set(s) of reads (a at " in matrix.describe()
    query = distance_matrix({"b": text(b)}, tmp_path / "shuffled.fq")
    assert query.values.tolist() == [[frame.loc["shuffled", "b_assembly"]]]


def test_duplicate_reads_do_not_confirm_their_errors_and_a_noisy_skim_is_refused(random, tmp_path):
    genome = ancestor(random, 200_000)
    write_fastq(tmp_path / "twice.fq", 2 * reads_of(random, genome, 1, error_rate=0.01))
    assert distance_matrix(write_genomes(tmp_path, {"assembly": [genome]})).values[0, 1] < 0.002
    write_fastq(tmp_path / "noisy.fq", reads_of(random, genome, 2, error_rate=0.04, length=2000))
    with pytest.raises(InputError, match="over 2% errors"):
        distance_matrix(tmp_path)


def test_numbered_assemblies_are_no_mates(random, tmp_path):
    genome = ancestor(random, 3000)
    assert distance_matrix(write_genomes(tmp_path, {"x_1": [genome], "x_2": [genome]})).rows == ["x_1", "x_2"]


def test_the_distance_of_real_bacteria_grows_with_their_rank(shared):
    folder = shared / "data/genomes/bacteria"
    taxonomy = pandas.read_csv(folder / "taxonomy.tsv", sep="\t", index_col="id")
    pairs = distance_pairs(folder / "genomes").to_frame()
    shared_ranks = (taxonomy.loc[pairs.genome1].to_numpy() == taxonomy.loc[pairs.genome2].to_numpy()).sum(axis=1)
    assert pairs.distance[shared_ranks >= 4].notna().all()
    assert pairs.distance[shared_ranks == 1].notna().mean() > 0.7
    assert pairs.aligned_fraction[shared_ranks == 1].max() < 0.05
    # Shigella lies within E. coli, so a family is as close as a genus.
    assert pairs.distance.groupby(shared_ranks.clip(max=5)).mean().is_monotonic_decreasing


def test_paralogues_give_no_distance_and_a_plasmid_takes_none_away(shared):
    def chromosome(accession):
        return max(
            (str(record.seq) for record in read_records(shared / f"data/genomes/bacteria/genomes/{accession}.fa.gz")),
            key=len,
        )

    coli, aureus = chromosome("GCF_003697165.2"), chromosome("GCF_001027105.1")
    for genome in (coli, aureus):
        assert (
            distance_matrix({"left": genome[: len(genome) // 2], "right": genome[len(genome) // 2 :]}).values[0, 1] == 1
        )
    plasmid = coli[100_000:150_000]
    alone = distance_matrix({"x": coli, "y": aureus}).values[0, 1]
    assert alone < 1
    assert distance_matrix({"x": coli, "y": aureus + plasmid}).values[0, 1] == pytest.approx(alone, rel=0.05)
