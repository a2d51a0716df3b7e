import json
import shutil
import subprocess
import sys

import pytest
from Bio.Seq import Seq
from conftest import CASES

import rankseq
from rankseq.segment import find_genes, read_genes
from rankseq.segment.genes.training.accuracy import AnnotatedGenes


@pytest.fixture(scope="module")
def chromosome(annotated):
    return str(rankseq.io.read_records(annotated / "ath_test.fa.gz")[0].seq)


@pytest.fixture(scope="module")
def whole(chromosome):
    return find_genes([chromosome], threads=1).transcripts


def scores(annotated, region, predicted):
    command = [sys.executable, annotated / "score_genes.py", annotated / f"{region}.gff3.gz", predicted, "--json"]
    levels = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return levels["exon"]["f1"], levels["gene"]["f1"]


@pytest.mark.parametrize(
    ("region", "model", "least"), [("ath_test", "arabidopsis", (91, 72)), ("osa_test", "rice", (70, 39))]
)
def test_accuracy_with_the_model_that_fits(annotated, cli, tmp_path, region, model, least):
    done = cli("genes", annotated / f"{region}.fa.gz", "-o", "genes.gff3")
    assert f"by the {model} model" in done.stderr
    assert "note" not in done.stderr
    exon, gene = scores(annotated, region, tmp_path / "genes.gff3")
    assert exon >= least[0]
    assert gene >= least[1]
    if shutil.which("gt"):
        subprocess.run(["gt", "gff3validator", tmp_path / "genes.gff3"], check=True, capture_output=True)


def test_genes_are_whole_reading_frames_with_canonical_introns(chromosome, whole):
    for gene in whole[1:-1]:
        assert Seq(gene.coding).translate(cds=True) == gene.protein
        assert gene.score > 0
        ends = {chromosome[start : start + 2] + chromosome[end - 2 : end] for start, end in gene.introns}
        assert ends <= ({"GTAG", "GCAG"} if gene.strand == "+" else {"CTAC", "CTGC"})


def test_threads_strand_and_case_change_nothing(chromosome, whole):
    assert find_genes([chromosome.lower()], threads=3).transcripts == whole
    mirrored = find_genes([Seq(chromosome).reverse_complement()]).transcripts
    assert len({gene.protein for gene in mirrored} ^ {gene.protein for gene in whole}) <= 4


def test_a_cut_gene_is_partial_and_keeps_its_frame(chromosome, whole):
    long = [gene for gene in whole[20:] if len(gene.cds) > 5 and gene.cds[2][1] - gene.cds[2][0] > 150][:40]
    kept = 0
    for gene in long:
        cut = gene.cds[2][0] + 80
        for piece, at in ((chromosome[cut - 30_000 : cut], -1), (chromosome[cut : cut + 30_000], 0)):
            part = find_genes([piece], "arabidopsis").transcripts[at]
            assert "*" not in part.protein
            kept += not (part.has_start and part.has_stop) and part.protein in gene.protein
    assert kept > 1.5 * len(long)


def test_no_exon_has_an_n(rng, chromosome, whole):
    bases = list(chromosome)
    for gene in whole[::10]:
        at, size = gene.cds[0][0] + 5, rng.choice([1, 10, 500])
        bases[at : at + size] = "N" * size
    found = find_genes(["".join(bases)]).transcripts
    assert not any("N" in gene.coding or "*" in gene.protein for gene in found)
    assert len({gene.protein for gene in found} & {gene.protein for gene in whole}) > 0.8 * len(whole)


def test_dna_that_no_model_fits_gets_a_warning(rng, human):
    for dna in (human, "".join(rng.choices("ACGT", k=100_000)), "N" * 999, "A", "GTCAGC" * 50_000):
        with pytest.warns(rankseq.InputWarning, match="neither shipped model fits"):
            assert all("*" not in gene.protein for gene in find_genes([dna]))


def test_a_trained_model_predicts_other_dna(annotated, cli, tmp_path):
    done = cli(
        "genes",
        annotated / "ath_test.fa.gz",
        "--annotation",
        annotated / "ath_test.gff3.gz",
        "--train",
        "own.rsg",
        timeout=600,
    )
    assert "held out, exon F1 is" in done.stderr
    cli("genes", annotated / "ath_train.fa.gz", "--model", "own.rsg", "-o", "genes.gtf")
    exon, gene = scores(annotated, "ath_train", tmp_path / "genes.gtf")
    assert exon > 89
    assert gene > 67


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
def test_training_scores_as_the_reference_scorer_does(annotated):
    def chains(file):
        by_gene = {}
        for each in read_genes(annotated / "ath_test.fa.gz", file):
            by_gene.setdefault(each.gene, []).append(tuple((each.strand, *span) for span in each.cds))
        return by_gene.values()

    peer = annotated / "expected/ath_test.augustus.gff3.gz"
    accuracy = AnnotatedGenes(chains(annotated / "ath_test.gff3.gz")).accuracy_of({gene[0] for gene in chains(peer)})
    assert accuracy == pytest.approx(scores(annotated, "ath_test", peer), abs=0.2)


def test_too_few_genes_are_refused_for_training(cli):
    done = cli(
        "genes", CASES / "fasta/clean.fa", "--annotation", CASES / "gff/clean.gff3", "--train", "own.rsg", status=1
    )
    assert "needs 100 whole genes" in done.stderr
