import gzip
import shutil
import subprocess

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from cases import EXPECTED, each_case
from conftest import CASES

import rankseq
from rankseq.segment import read_genes

DNA = CASES / "fasta/clean.fa"
pytestmark = pytest.mark.filterwarnings("ignore::rankseq.InputWarning")


def summary(genes):
    return {
        each.id: {
            "ref": each.contig,
            "strand": each.strand,
            "exons": [[s + 1, e] for s, e in each.exons],
            "protein": each.protein,
        }
        for each in genes
    }


def edited(tmp_path, *replacements):
    text = (CASES / "gff/clean.gff3").read_text()
    for old, new in replacements:
        text = text.replace(old, new)
    (tmp_path / "edited.gff3").write_text(text)
    return tmp_path / "edited.gff3"


@each_case("gff", "same")
def test_annotations_are_read_and_written_back(case, tmp_path):
    genes = read_genes(DNA, CASES / case["file"])
    assert summary(genes) == EXPECTED[case["like"]]["transcripts"]
    for name in ("again.gff3", "again.gtf.gz"):
        genes.write(tmp_path / name)
        assert read_genes(DNA, tmp_path / name).transcripts == genes.transcripts


def test_names_stay_text_and_contigs_may_be_spelled_otherwise(tmp_path):
    genes = read_genes(DNA, edited(tmp_path, ("geneA", 'a%3Bb%2C "c"%09%25'), ("chrB", "B")))
    assert [(each.gene, each.contig) for each in genes] == [('a;b, "c"\t%', "chrA"), ("geneB", "chrB")]
    for name in ("again.gff3", "again.gtf"):
        genes.write(tmp_path / name)
        assert [each.id for each in read_genes(DNA, tmp_path / name)] == [each.id for each in genes]


def test_a_trans_spliced_gene_is_left_out_with_a_note(tmp_path):
    with pytest.warns(rankseq.InputWarning, match="trans-spliced.*geneA.t1"):
        assert [each.gene for each in read_genes(DNA, edited(tmp_path, ("251\t330\t.\t+", "251\t330\t.\t-")))] == [
            "geneB"
        ]


def test_bed_has_the_blocks(cli):
    rows = cli("genes", DNA, "--annotation", CASES / "gff/clean.gtf", "--format", "bed", "--contig", "chrB").stdout
    assert rows == "chrB\t80\t500\tgeneB.t1\t0\t-\t80\t500\t0\t2\t140,160,\t0,260,\n"


def test_genbank_features_give_biopythons_proteins(tmp_path):
    record, plain = rankseq.io.read_records(DNA)[1], read_genes(DNA, CASES / "gff/clean.gff3").transcripts[1]
    record.seq = record.seq[400:] + record.seq[:400]
    size = len(record)
    parts = [
        SimpleLocation(0, 100, -1),
        SimpleLocation(size - 60, size, -1),
        SimpleLocation(size - 320, size - 180, -1),
    ]
    record.features = [
        SeqFeature(sum(parts[1:], parts[0]), "CDS", qualifiers={"gene": ["psbA"], "transl_table": ["11"]})
    ]
    record.annotations = {"molecule_type": "DNA", "topology": "circular"}
    SeqIO.write(record, tmp_path / "circle.gb", "genbank")
    (found,) = read_genes(tmp_path / "circle.gb", tmp_path / "circle.gb")
    assert (found.gene, found.protein, len(found.introns)) == ("psbA", plain.protein, 1)
    assert found.protein == record.features[0].translate(record, cds=True).seq


def test_dialects_give_the_same_genes(annotated):
    dna = rankseq.io.read_records(annotated / "ath_train.fa.gz")[0].seq[:120_000]
    gff3, gtf = (read_genes({"NC_003070.9": dna}, annotated / f"dialects/ncbi.{kind}.gz") for kind in ("gff3", "gtf"))
    assert {(each.gene, each.protein, *each.exons) for each in gff3} == {
        (each.gene, each.protein, *each.exons) for each in gtf
    }
    tair = read_genes({"1": dna}, annotated / "dialects/tair10.gff3.gz")
    assert [len({each.gene for each in genes}) for genes in (gff3, tair)] == [25, 27]
    assert all(each.has_start and each.has_stop and "*" not in each.protein for each in tair)
    for peer in ("augustus", "snap"):
        predicted = read_genes(annotated / "ath_test.fa.gz", annotated / f"expected/ath_test.{peer}.gff3.gz")
        assert (
            sum(each.protein == Seq(each.coding).translate(to_stop=True) for each in predicted if each.has_start) > 400
        )


@pytest.mark.skipif(not shutil.which("gffread"), reason="gffread is not installed")
@pytest.mark.parametrize("region", ["ath_train", "osa_test"])
def test_proteins_are_gffreads_from_the_source_and_from_our_files(annotated, tmp_path, region):
    for kind in ("fa", "gff3"):
        (tmp_path / f"given.{kind}").write_bytes(gzip.decompress((annotated / f"{region}.{kind}.gz").read_bytes()))
    genes = read_genes(tmp_path / "given.fa", tmp_path / "given.gff3")
    for name in ("ours.gff3", "ours.gtf", "ours.faa"):
        genes.write(tmp_path / name)
    ours = {record.id: record.seq for record in SeqIO.parse(tmp_path / "ours.faa", "fasta")}
    for name in ("given.gff3", "ours.gff3", "ours.gtf"):
        subprocess.run(["gffread", "-g", "given.fa", "-S", "-y", "theirs.faa", name], cwd=tmp_path, check=True)
        assert {record.id: record.seq for record in SeqIO.parse(tmp_path / "theirs.faa", "fasta")} == ours
