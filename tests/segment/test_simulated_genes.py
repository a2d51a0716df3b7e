"""Gene finding and training on a simulated genome, whose genes are known."""

import random
from itertools import pairwise

import pytest
from Bio.Seq import reverse_complement
from conftest import ROOT

from rankseq.segment import find_genes, read_genes, train_gene_model

pytestmark = pytest.mark.filterwarnings("ignore:.*this DNA:rankseq.InputWarning")
#: A plant's commonest codon for each amino acid, with the commonest amino acids twice.
CODONS = "GCT GCT AGA AAC GAT GAT TGT CAA GAG GAG GGA CAT ATC CTT CTT AAG AAG ATG TTC CCT TCT TCT ACT TGG TAC GTT"


def simulate(seed, count):
    """The bases, and each gene's strand and coding exons."""
    rng, bases, genes = random.Random(seed), "", []

    def noncoding(length):
        return "".join(rng.choices("ACGT", (33, 16, 16, 35), k=length))

    def intron(length):
        return "".join(rng.choices("ACGT", (26, 15, 15, 44), k=length))

    for _ in range(count):
        cds = "ATG" + "".join(rng.choices(CODONS.split(), k=rng.randrange(150, 250))) + "TAA"
        # Introns prefer to lie in AG|G.
        wanted = range(rng.randrange(90, 150), len(cds) - 150, rng.randrange(200, 700))
        cuts = sorted({0, len(cds), *(cds.find("AGG", at, -30) + 2 for at in wanted)} - {1})
        gene, exons = "", []
        for start, end in pairwise(cuts):
            gene += f"GTAAGT{intron(rng.randrange(50, 70))}CTGATTTTTGTTTTGCAG" if start else ""
            exons.append((len(gene), len(gene) + end - start))
            gene += cds[start:end]
        strand = rng.choice("+-")
        if strand == "-":
            gene, exons = reverse_complement(gene), [(len(gene) - end, len(gene) - start) for start, end in exons[::-1]]
        bases += noncoding(500)
        genes.append((strand, [(len(bases) + start, len(bases) + end) for start, end in exons]))
        bases += gene
    return bases + noncoding(500), genes


def structures(genes):
    return [(gene.strand, gene.cds) for gene in genes]


def share_right(predicted, truth):
    return sum(gene in truth for gene in structures(predicted)) / max(len(truth), len(predicted))


def test_a_shipped_model_finds_planted_genes_whatever_the_strand_or_threads():
    bases, truth = simulate(1, 40)
    found = find_genes({"c": bases}, "arabidopsis", threads=1)
    assert share_right(found, truth) >= 0.75
    assert find_genes({"c": bases.lower()}, "arabidopsis", threads=3).transcripts == found.transcripts
    mirrored = find_genes({"c": reverse_complement(bases)}, "arabidopsis")
    assert {gene.protein for gene in mirrored} == {gene.protein for gene in found}


def test_records_that_are_left_out_have_no_say_in_the_model(rng):
    records = {"other": "".join(rng.choices("ACGT", (1, 2, 2, 1), k=400_000)), "c": simulate(1, 10)[0]}
    alone = find_genes({"c": records["c"]})
    assert find_genes(records).model != alone.model
    assert find_genes(records, contigs=["c"]).transcripts == alone.transcripts


def test_a_trained_model_finds_the_genes_of_other_dna(tmp_path):
    bases, truth = simulate(2, 120)
    rows = (
        f"c\t.\tCDS\t{start + 1}\t{end}\t.\t{strand}\t.\tParent=t{number}\n"
        for number, (strand, exons) in enumerate(truth)
        for start, end in exons
    )
    (tmp_path / "genes.gff3").write_text("".join(rows))
    assert structures(read_genes({"c": bases}, tmp_path / "genes.gff3")) == truth
    trained = train_gene_model({"c": bases}, tmp_path / "genes.gff3", threads=1)
    assert (trained.genes, trained.accuracy.gene >= 80) == (120, True)
    trained.write(tmp_path / "own.rsg")
    other, other_truth = simulate(3, 40)
    assert share_right(find_genes({"c": other}, tmp_path / "own.rsg"), other_truth) >= 0.9


def test_version_1_of_the_model_gives_the_genes_that_it_gave():
    found = find_genes({"c": simulate(4, 3)[0]}, ROOT / "tests/fixtures/stored/genes_v1.rsg")
    assert [(gene.strand, gene.cds, round(gene.score, 2)) for gene in found] == [
        ("+", [(500, 692), (778, 1051), (1140, 1221)], 49.03),
        ("-", [(1721, 2102), (2180, 2303)], 33.61),
        ("-", [(2800, 3334), (3408, 3558)], 48.27),
    ]
