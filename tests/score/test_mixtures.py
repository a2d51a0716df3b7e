import pickle

import numpy
import pytest
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, sequence, substitute, write_fasta

from rankseq import GenomeDatabase, Index, InputError, score_genomes
from rankseq.report import read_cohort


def calls(scores):
    return {row.genome: row.call for row in scores.sources}


def snps(rng, bases, rate):
    return substitute(bases, *rng.sample(range(len(bases)), round(rate * len(bases))))


def error_free(rng, genome, count, length=100):
    return [genome[start : start + length] for start in rng.choices(range(len(genome) - length), k=count)]


def large_dna(seed, length):
    return numpy.frombuffer(b"ACGT", "S1")[numpy.random.default_rng(seed).integers(4, size=length)].tobytes().decode()


@pytest.fixture
def genus(rng):
    """Five species that are 14% apart."""
    ancestor = dna(rng, 15_000)
    return {name: mutate(rng, ancestor, 0.075, 0.02) for name in "abcde"}


def test_each_source_is_called_down_to_half_a_percent(rng, genus):
    counts = {"a": 3000, "b": 800, "c": 180, "d": 20}
    scores = score_genomes(genus, [read for name in counts for read in sequence(rng, genus[name], counts[name])])
    assert calls(scores) == {"a": "winner", "b": "present", "c": "present", "d": "present"}
    assert scores.mixture == pytest.approx({name: count / 4000 for name, count in counts.items()}, abs=0.003)


def test_abundance_corrects_for_size_and_foreign_reads_are_unexplained(rng):
    genomes = {"large": dna(rng, 30_000), "small": dna(rng, 10_000)}
    reads = sequence(rng, genomes["large"], 900) + sequence(rng, genomes["small"], 600)
    scores = score_genomes(genomes, reads + [dna(rng, 100) for _ in range(500)])
    figures = [figure for row in scores.sources for figure in (row.share, row.abundance, row.depth, row.ani)]
    assert figures == pytest.approx([0.6, 1 / 3, 3, 1, 0.4, 2 / 3, 6, 1], rel=0.01)
    assert scores.unexplained == pytest.approx(0.25, abs=0.003)


@pytest.mark.parametrize("known", [100, 1000])
def test_an_organism_that_the_set_lacks_is_one_relative_and_hides_nothing(rng, genus, known):
    stranger = genus.pop("e")
    alone = sequence(rng, stranger, 2000)
    assert list(calls(score_genomes(genus, alone)).values()) == ["winner"]
    scores = score_genomes(genus, alone + sequence(rng, genus["a"], known))
    winner, relative = scores.sources
    assert (winner.genome, relative.call) == ("a", "relative")
    assert winner.share == pytest.approx(known / (2000 + known), abs=0.02)
    assert (winner.ani, relative.ani) == pytest.approx((1, 0.865), abs=0.015)


def test_a_source_is_not_hidden_by_a_commoner_relative_that_has_no_other_genome(rng, genus):
    scores = score_genomes({"a": genus["a"]}, sequence(rng, genus["a"], 400) + sequence(rng, genus["b"], 1600))
    (source,) = scores.sources
    assert (source.share, source.ani, scores.unexplained) == pytest.approx((0.2, 1, 0.8), abs=0.03)


def test_a_genome_that_is_there_twice_is_one_source_that_lists_both(rng, genus):
    reads = sequence(rng, genus["a"], 600) + sequence(rng, genus["b"], 400)
    for genomes in (genus | {"b2": genus["b"]}, {"b2": genus["b"]} | genus):
        scores = score_genomes(genomes, reads)
        assert scores.mixture == pytest.approx({"a": 0.6, "b": 0.4}, abs=0.01)
        assert [row.indistinguishable for row in scores.sources] == [None, "b2"]


def test_a_shared_plasmid_makes_no_genome_present(rng):
    plasmid = dna(rng, 4000)
    genomes = {"host": dna(rng, 60_000), "other": dna(rng, 60_000) + plasmid}
    reads = sequence(rng, genomes["host"], 2000) + sequence(rng, plasmid, 1000)
    scores = score_genomes(genomes, reads)
    assert (scores.mixture, scores.unexplained) == ({"host": 1}, pytest.approx(1 / 3, abs=0.01))
    assert "other" in score_genomes(genomes, reads + sequence(rng, genomes["other"], 100)).mixture


def test_the_ancestor_of_two_sources_is_no_third(rng):
    ancestor = dna(rng, 20_000)
    genomes = {"ancestor": ancestor, "x": snps(rng, ancestor, 0.005), "y": snps(rng, ancestor, 0.005)}
    reads = sequence(rng, genomes["x"], 1500) + sequence(rng, genomes["y"], 1500)
    assert score_genomes(genomes, reads).mixture == pytest.approx({"x": 0.5, "y": 0.5}, abs=0.05)


@pytest.mark.parametrize(("count", "length", "errors"), [(60, 100, 0.01), (6000, 100, 0.02), (150, 3000, 0.08)])
def test_a_recombinant_is_no_mixture(rng, count, length, errors):
    x = dna(rng, 20_000)
    y = snps(rng, x, 0.02)
    recombinant = "".join((x, y)[start // 2000 % 2][start : start + 2000] for start in range(0, 20_000, 2000))
    assert len(score_genomes({"x": x, "y": y}, sequence(rng, recombinant, count, length, errors)).sources) == 1


def test_noisy_long_reads_of_two_species(rng, genus):
    scores = score_genomes(genus, sequence(rng, genus["a"], 80, 2000, 0.08) + sequence(rng, genus["b"], 20, 2000, 0.08))
    assert calls(scores) == {"a": "winner", "b": "present"}
    assert scores.mixture == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.01)


@pytest.mark.parametrize("unit", ["G", "CA", "TTAGGG"])
def test_repeats_count_for_nothing(rng, unit):
    repeat = (unit * 200)[:200]
    genomes = {"a": dna(rng, 3000) + repeat + dna(rng, 3000)}
    reads = [mutate(rng, repeat[:100], 0.02) for _ in range(30)] + [dna(rng, 40) + repeat[:60] for _ in range(30)]
    scores = score_genomes(genomes, reads)
    assert (scores.winner, scores.reads_found) == (None, 0)
    assert score_genomes(genomes, [genomes["a"][2940:3040]]).winner == "a"


def test_order_and_strand_change_nothing(rng, genus):
    reads = sequence(rng, genus["a"], 300) + sequence(rng, genus["b"], 700)
    others = [reverse_complement(read) for read in rng.sample(reads, len(reads))]
    assert score_genomes(genus, reads).rows == score_genomes(genus, others).rows


def test_many_reads_are_sampled_by_content_and_a_rare_source_is_kept(rng, tmp_path):
    genomes = {"common": large_dna(1, 2_000_000), "rare": large_dna(2, 16_000), "half": large_dna(3, 1_000_000)}
    reads = error_free(rng, genomes["half"][:500_000], 60_000) + error_free(rng, genomes["common"], 140_000)
    reads += error_free(rng, genomes["rare"], 15)
    scores = score_genomes(genomes, reads)
    assert 50_000 <= scores.sampled < 52_000
    assert {row.genome: row.reads_found for row in scores.sources} == pytest.approx(
        {"common": 140_000, "half": 60_000, "rare": 15}, rel=0.01, abs=2
    )
    assert [row.breadth for row in scores.rows[:2]] == pytest.approx([1, 0.5], abs=0.02)
    assert score_genomes(genomes, reads[::-1]).rows == scores.rows

    counted = score_genomes(genomes, reads, assignments=tmp_path / "reads.tsv")
    assert (counted.sampled, counted.mixture) == (None, scores.mixture)
    lines = (tmp_path / "reads.tsv").read_text().splitlines()[1:]
    assert len(lines) == len(reads)
    assert counted.rows[1].reads_only == sum("\thalf\t" in line for line in lines) > 59_990


def test_a_large_set_is_screened_and_only_what_is_used_is_read(rng, tmp_path):
    (tmp_path / "set").mkdir()
    for number in range(28):
        write_fasta(tmp_path / f"set/g{number:02}.fa", {"chromosome": large_dna(number, 5_000_000)})
    organelle = dna(rng, 16_000)
    write_fasta(tmp_path / "set/organelle.fa", {"organelle": organelle})
    strain = snps(rng, large_dna(1, 5_000_000), 0.01)
    reads = error_free(rng, strain, 300, 150) + sequence(rng, mutate(rng, organelle, 0.18), 100, 150)
    database = GenomeDatabase(tmp_path / "set")
    scores = score_genomes(database, reads)
    assert (calls(scores), scores.searched) == ({"g01": "winner", "organelle": "relative"}, 2)

    saved = tmp_path / "set.rsi"
    database.save(saved, seeds=False)
    damaged = bytearray(saved.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    saved.write_bytes(damaged)
    assert score_genomes(saved, reads).rows == scores.rows
    with pytest.raises(InputError, match="damaged"):
        Index(saved)


def test_the_set_shows_how_far_its_taxa_reach(rng, tmp_path):
    """At 4%, the genus is named where genera are 16% apart, and only the family where they are 4% apart."""
    for step, expected in [(0.02, ("genus", "G0", "species")), (0.005, ("family", "F", "species"))]:
        ancestor = dna(rng, 8000)
        genera = [snps(rng, ancestor, 3 * step) for _ in range(5)]
        genomes = {f"G{at} s{number}": snps(rng, it, step) for at, it in enumerate(genera) for number in range(3)}
        genomes = {name.replace(" ", "_"): bases for name, bases in genomes.items()}
        rows = (f"{name}\tF\t{name[:2]}\t{name}\n" for name in genomes)
        (tmp_path / "taxa.tsv").write_text("id\tfamily\tgenus\tspecies\n" + "".join(rows))
        query = snps(rng, genera[0] if step == 0.02 else ancestor, 0.02)
        best = score_genomes(genomes, sequence(rng, query, 800), taxonomy=tmp_path / "taxa.tsv").rows[0]
        assert (best.rank, best.taxon, best.new_rank) == expected


def test_the_report_a_pickle_and_the_cohort_have_the_sources(rng, cli, tmp_path, genus):
    stranger = genus.pop("e")
    samples = {"pure": {"a": 200}, "mixed": {"a": 100, "b": 300}, "odd": {"a": 300, "e": 300}, "empty": {}}
    for sample, counts in samples.items():
        reads = [read for name in counts for read in sequence(rng, genus.get(name, stranger), counts[name])]
        scores = score_genomes(genus, reads)
        (tmp_path / sample).mkdir()
        scores.write(tmp_path / sample / "scores.tsv")
        assert pickle.loads(pickle.dumps(scores)).rows == scores.rows
        assert ("mixture of" in scores.page().html()) == (len(counts) > 1)
    table = read_cohort([tmp_path / sample for sample in samples]).by_source()
    assert [column[:11] for column in table.columns] == ["a", "b", "relative of"]
    assert table.to_numpy() == pytest.approx(
        numpy.array([[1, 0, 0], [0.25, 0.75, 0], [0.5, 0, 0.5], [0, 0, 0]]), abs=0.03
    )
    done = cli("cohort", *samples, "--sources", "sources.tsv", "--abundances", "copies.csv", "--report", "cohort.html")
    assert "2 are mixtures" in done.stderr
    assert (tmp_path / "sources.tsv").read_text().splitlines()[1] == "pure\t1\t0\t0"
    assert "relative of" in (tmp_path / "cohort.html").read_text()


def test_amplicons_of_two_species_that_start_at_different_bases(rng, genus):
    starts = range(0, 14_000, 320)
    reads = [mutate(rng, genus[name][at : at + 400], 0.005) for name in "ab" for at in starts for _ in range(10)]
    assert score_genomes(genus, reads).mixture == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.03)
