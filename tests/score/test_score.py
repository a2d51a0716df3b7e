import csv
import io

import openpyxl
import pytest
from oracles.lrd import best_window
from synthetic import dna, mutate, sequence, substitute, write_fasta, write_fastq

from rankseq import Index, InputError, InputWarning, score_genomes
from rankseq.io import read_records


@pytest.fixture
def family(rng):
    """Two close species, one of another genus, and a stranger."""
    ancestor = dna(rng, 12_000)
    genus = mutate(rng, ancestor, 0.08)
    return {
        "a": mutate(rng, genus, 0.02),
        "b": mutate(rng, genus, 0.02),
        "c": mutate(rng, ancestor, 0.08),
        "z": dna(rng, 9000),
    }


def test_the_source_wins_and_the_figures_describe_it(rng, family):
    scores = score_genomes(family, sequence(rng, family["b"][:6000], 1500))
    best = scores.rows[0]
    assert [row.genome for row in scores.rows] == ["b", "a", "c", "z"]
    assert (scores.winner, scores.mixture, best.support, best.reads_found) == ("b", {"b": 1}, 1, 1500)
    assert (best.identity, best.breadth) == (pytest.approx(0.99, abs=0.003), pytest.approx(0.5, abs=0.01))
    assert 1400 < best.reads_only < best.reads_best
    assert scores.rows[3].score_per_base == pytest.approx(8 * 98 / 100, abs=0.01)


def test_exact_mode_equals_the_definition(rng):
    genomes = {name: dna(rng, 150) for name in "xyz"}
    reads = [*sequence(rng, genomes["y"], 5, 40, 0.1), dna(rng, 30)]
    expected = {name: sum(best_window({name: bases}, read)[0] for read in reads) for name, bases in genomes.items()}
    assert {row.genome: row.score for row in score_genomes(genomes, reads, mode="exact").rows} == expected


def test_a_relative_of_another_genus_is_found_among_foreign_reads(rng, family):
    reads = sequence(rng, family["a"], 100) + [dna(rng, 100) for _ in range(900)]
    scores = score_genomes({name: family[name] for name in "cz"}, reads)
    assert (scores.winner, scores.mode) == ("c", "sensitive")
    assert 90 < scores.reads_found < 105


def test_foreign_reads_and_no_reads_are_no_match(rng, family):
    for reads in ([dna(rng, 150) for _ in range(3000)], []):
        scores = score_genomes(family, reads)
        assert (scores.winner, scores.mixture, scores.rows[0].call) == (None, {}, "no match")


def test_an_incomplete_genome_does_not_lose_for_what_it_lacks(rng, family):
    scores = score_genomes(family | {"a": family["a"][:6000]}, sequence(rng, family["a"], 500))
    assert scores.mixture == {"a": 1}
    assert scores.rows[0].score > scores.rows[1].score


def test_paralogues_do_not_outvote_the_snps_of_an_incomplete_strain(rng):
    repeat = dna(rng, 3000)
    true = dna(rng, 30_000) + repeat + dna(rng, 30_000) + substitute(repeat, *range(0, 3000, 90))
    genomes = {"relative": substitute(true, *range(500, 30_000, 3000)), "true": true[:33_000]}
    assert score_genomes(genomes, sequence(rng, true, 6000)).mixture == {"true": 1}


@pytest.mark.parametrize("second", ["b", "c", "z"])
def test_a_mixture_is_shown_with_its_shares(rng, family, second):
    reads = sequence(rng, family["a"], 1400) + sequence(rng, family[second], 600)
    assert score_genomes(family, reads).mixture == pytest.approx({"a": 0.7, second: 0.3}, abs=0.03)


def test_a_strain_between_two_others_is_no_mixture(rng):
    middle = dna(rng, 40_000)
    genomes = {
        "x": substitute(middle, *range(0, 40_000, 1000)),
        "y": substitute(middle, *range(500, 40_000, 1000)),
    }
    assert len(score_genomes(genomes, sequence(rng, middle, 8000)).mixture) == 1
    mixed = sequence(rng, genomes["x"], 5000) + sequence(rng, genomes["y"], 3000)
    assert score_genomes(genomes, mixed).mixture == pytest.approx({"x": 0.625, "y": 0.375}, abs=0.06)


def test_identical_genomes_share_the_support(rng, family):
    scores = score_genomes(family | {"twin": family["a"]}, sequence(rng, family["a"], 100))
    assert (scores.rows[0].support, scores.rows[0].reads_only) == (0.5, 0)


def test_long_noisy_reads(rng, family):
    scores = score_genomes(family, sequence(rng, family["a"], 20, 5000, 0.08))
    assert (scores.winner, scores.rows[0].reads_only) == ("a", 20)
    assert scores.rows[0].identity == pytest.approx(0.92, abs=0.01)


def test_the_command_with_pairs_an_index_a_taxonomy_and_assignments(rng, cli, tmp_path, family):
    Index(family).save(tmp_path / "all.rsi")
    Index({name: family[name] for name in "bcz"}).save(tmp_path / "without.rsi")
    for mate in "12":
        write_fastq(tmp_path / f"{mate}.fq", sequence(rng, family["a"], 200), f"/{mate}")
    (tmp_path / "taxa.csv").write_text("Species;id;Family;Genus\nG a;a;F;G\nG b;b;F;G\nH c;c;F;H\nZ z;z;Y;Z\n")
    for index, taxon in [("all.rsi", ["a", "species", "G a"]), ("without.rsi", ["b", "family", "F"])]:
        done = cli("score", index, "1.fq", "2.fq", "--taxonomy", "taxa.csv", "--assignments", "reads.tsv")
        best = next(csv.DictReader(io.StringIO(done.stdout), delimiter="\t"))
        assert [best[column] for column in ("genome", "rank", "taxon")] == taxon
    assert "3 genome(s), 3 contig(s)" in done.stderr
    rows = [line.split("\t") for line in (tmp_path / "reads.tsv").read_text().splitlines()[1:]]
    assert [row[0] for row in rows] == [f"r{number}" for number in range(200)]
    assert sum(row[1] == "b" for row in rows) == int(best["reads_only"])


def test_a_taxonomy_must_fit_the_genomes(tmp_path, family):
    (tmp_path / "taxa.tsv").write_text("id\tgenus\nq\tG\n")
    with pytest.raises(InputError, match="none of the genomes"):
        score_genomes(family, [], taxonomy=tmp_path / "taxa.tsv")
    (tmp_path / "taxa.tsv").write_text("id\tgenus\na\tG\n")
    with pytest.warns(InputWarning, match="3 genome.*b, c, z"):
        score_genomes(family, [], taxonomy=tmp_path / "taxa.tsv")


def test_names_stay_text_in_a_workbook(rng, cli, tmp_path, family):
    write_fasta(tmp_path / "genomes.fa", {"=1+1": family["a"], "007": family["b"]})
    write_fastq(tmp_path / "reads.fq", sequence(rng, family["a"], 50))
    cli("score", "genomes.fa", "reads.fq", "-o", "out.xlsx", "--assignments", "reads.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [("genome", "s"), ("=1+1", "s"), ("007", "s")]
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "reads.xlsx").active[2]] == list("ssnn")


def test_threads_do_not_change_the_scores(rng, family):
    reads = sequence(rng, family["a"], 3000, errors=0.1)
    assert score_genomes(family, reads, threads=1).rows == score_genomes(family, reads, threads=5).rows


@pytest.mark.filterwarnings("ignore:.*Phred")
@pytest.mark.parametrize(
    ("reads", "genomes", "left_out", "rank", "taxa"),
    [
        ("mammoth_mito_illumina", "mammal_mito", None, "id", {"elephant"}),
        ("wrasse_mito_illumina", "fish_mito", None, "family", {"Labridae"}),
        ("brachypodium_plastid_illumina", "grass_plastomes", "NC_011032", "subfamily", {"Pooideae"}),
        ("human_mito_nanopore", "mammal_mito", "human", "genus", {"Pan"}),
    ],
)
def test_real_reads_find_their_relatives_and_are_no_mixture(shared, reads, genomes, left_out, rank, taxa):
    folder = shared / "data/genomes" / genomes
    records = [record for record in read_records(folder / "genomes.fa.gz") if record.id != left_out]
    (source,) = score_genomes(records, *sorted((shared / "data/reads" / reads).glob("reads*"))).mixture
    with (folder / "taxonomy.tsv").open() as file:
        assert {row["id"]: row[rank] for row in csv.DictReader(file, delimiter="\t")}[source] in taxa


def test_the_table_never_replaces_the_reads(tmp_path, family):
    reads = write_fastq(tmp_path / "reads.fq", [family["a"][:100]])
    with pytest.raises(InputError, match="also an input"):
        score_genomes(family, reads).write(reads)
