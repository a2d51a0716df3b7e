"""Alignments and trees in other formats than FASTA and Newick, folders of genomes, and odd FASTQ."""

import random

import pytest
from Bio import AlignIO, bgzf
from Bio.Align import MultipleSeqAlignment
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from rankseq import Index, InputError, InputWarning
from rankseq.io import read_records, read_strings, read_tree

NAMES = ("Oryza_1", "Zea", "Vicia_faba")
ROWS = {name: "".join(random.Random(name).choices("ACGTACGT-", k=130)) for name in NAMES}
GENOME = ">c\nACGTTGCATGCCGATTACAGGCTTAACG\n"


def aligned(path):
    return {record.id: str(record.seq) for record in read_records(path, "aligned")}


@pytest.fixture
def file(tmp_path):
    def write(text, name="file"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("format", ["phylip", "phylip-relaxed", "phylip-sequential", "clustal", "stockholm", "nexus"])
def test_alignments_are_read_wherever_sequences_are(tmp_path, format):
    records = [SeqRecord(Seq(row), name, annotations={"molecule_type": "DNA"}) for name, row in ROWS.items()]
    path = tmp_path / "alignment"
    AlignIO.write(MultipleSeqAlignment(records), path, format)
    assert aligned(path) == ROWS
    with pytest.warns(InputWarning, match="gap"):
        assert Index(path).contigs == {name: len(row.replace("-", "")) for name, row in ROWS.items()}
    with pytest.warns(InputWarning, match="gap"):
        assert read_strings(path).names() == list(ROWS)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert aligned(path) == ROWS
    path.write_bytes(path.read_bytes().rstrip()[: -160 if format == "stockholm" else -20])
    with pytest.raises(InputError, match=f"(?i){format.split('-')[0]}"):
        aligned(path)


@pytest.mark.parametrize(
    "text",
    [
        "2 12\nZea mays  ACGTAC GTAC-T\nOryza     ACGAAC GTACGT\n",
        "  2  12\n\nZea_mays\nACGTAC\nGTAC-T\nOryza\nACGAAC\nGTACGT\n",
        "2 12\nZea_mays ACGTA\n  CG TAC-T\nOryza ACGAA\n  CG TACGT\n",
        "MUSCLE (3.8) multiple sequence alignment\n\nZea_mays ACGTAC\nOryza    ACGAAC\n               \n\n"
        "Zea_mays GTAC-T\nOryza    GTACGT\n         **** *\n",
        "2 12 I\nZea_mays ACGTACGTAC\nOryza ...A......\n-T\nG.\n",
        "CLUSTAL format alignment by MAFFT (v7)\n\n\nZea_mays  acgtac\nOryza     acgaac\n          *** **\n\n"
        "Zea_mays  gtac-t 11\nOryza     gtacgt 12\n\n",
        "# STOCKHOLM 1.0\n#=GF AU a\n\nZea_mays ACGTAC\n#=GR Zea_mays PP 89****\nOryza\tACGAAC\n#=GC RF xxxxxx\n\n"
        "Zea_mays GUAC.T\nOryza GTACgT\n//\n",
        "#NEXUS\nbegin taxa; dimensions ntax=2; end; begin characters; dimensions nchar=12; format interleave;\n"
        "matrix\nZea_mays acgtac [6]\nOryza ACGAAC\n\nZea_mays GTAC-T\nOryza GTA CGT;\nend;",
        "#nexus\nbegin data; dimensions ntax=2 nchar=12; format datatype=dna gap=- matchchar=.;\n"
        "matrix\n'Zea mays' ACGTACGTAC-T\nOryza ...A......G.\n;\nend;\nbegin mrbayes;\nlset nst=6;\nend;\n",
    ],
)
def test_dialects_of_alignments(file, text):
    assert aligned(file(text)) == {"Zea_mays": "ACGTACGTAC-T", "Oryza": "ACGAACGTACGT"}


def test_a_file_of_several_alignments_is_refused(file):
    with pytest.raises(InputError, match="2 alignments"):
        aligned(file("# STOCKHOLM 1.0\na ACGT\nb ACGA\n//\n" * 2))


@pytest.mark.parametrize(
    "commands",
    [
        "begin trees; translate 1 'it''s', 2 b_1,\n3 7;tree c = [&U] ((1[&prob=1,p(%)=\"100\"]:1e0[&a={1,2}],2:2),3);",
        "BEGIN TREES; [a [nested] comment's end;] TREE STATE_0 [&lnP=-1] = [&R] (('it''s':[&rate=1]1.0,b_1:2),7);",
        "begin taxa; taxlabels 'it''s' b_1 7; end; begin trees; tree 'a=b' = ((1:1,2:2),3);",
        "begin trees; tree one = ((b_1,7),x); tree * two = (('it''s':1,b_1:2),7);",
        "begin trees; tree a = (('it''s':1,b_1:2)0.9,7); tree b = (('it''s':1,b_1:2),7);",
    ],
)
def test_dialects_of_nexus_trees(file, commands):
    tree = read_tree(file(f'#NEXUS\n{commands}\nend;\nbegin figtree; set a.b="c"; end;'))
    assert [(tip.name, tip.branch_length) for tip in tree.get_terminals()] == [("it's", 1), ("b_1", 2), ("7", None)]
    assert len(tree.root.clades[0].clades) == 2


def test_a_deep_nexus_tree_is_read(file):
    newick = "(" * 3000 + "t" + "".join(f",t{number})" for number in range(3000))
    assert read_tree(file(f"#NEXUS\nbegin trees; tree a = {newick}; end;")).root.clades[1].name == "t2999"


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("tree a = ((a,b),c); tree b = ((a,c),b); end;", "2 trees"),
        ("end;", "no TREE"),
        ("tree a = ((a,b),c", "semicolon"),
        ("translate 1 a, 2 a; tree a = ((1,2),3); end;", "same name"),
    ],
)
def test_nexus_without_one_whole_tree_is_refused(file, commands, cause):
    with pytest.raises(InputError, match=cause):
        read_tree(file(f"#NEXUS\nbegin trees; {commands}"))


def test_a_download_of_ncbi_datasets_is_read_from_any_level(file, tmp_path):
    for number in "12":
        for name in (
            f"GCF_{number}.1_ASM_genomic.fna",
            "cds_from_genomic.fna",
            "rna.fna",
            "genomic.gbff",
            "protein.faa",
        ):
            file(GENOME, f"ncbi_dataset/data/GCF_{number}.1/{name}")
    file("{}", "ncbi_dataset/data/dataset_catalog.json")
    data = tmp_path / "ncbi_dataset/data"
    for genomes in (tmp_path, data.parent, data, sorted(data.glob("GCF*"))):
        with pytest.warns(InputWarning, match="skipped"):
            assert list(Index(genomes).genomes) == ["GCF_1.1_ASM_genomic", "GCF_2.1_ASM_genomic"]


def test_a_note_names_what_a_folder_skips(file, tmp_path):
    for name in ("a_genomic.fna", "a_cds_from_genomic.fna", "b.mfa", "z.txt", "more/c.fa"):
        file(GENOME, name)
    file("read me", "README")
    with pytest.warns(InputWarning, match="skipped 4 .*: a_cds_from_genomic.fna, more, z.txt, README"):
        assert list(Index(tmp_path).genomes) == ["a_genomic", "b"]
    with pytest.raises(InputError, match=r"subfolders \(sample\)"):
        Index(file(GENOME, "assemblies/sample/contigs.fa").parent.parent)


def test_a_plus_line_may_differ_in_its_comment(file):
    reads = read_records(file("@a x\nAC\n+a x rtrim=8\nII\n@b/1\nAC\n+b\nII\n"))
    assert [read.id for read in reads] == ["a", "b/1"]
    with pytest.raises(InputError, match="another read"):
        read_records(file("@a/1\nAC\n+a/2\nII\n"))


def test_bgzf_fastq_without_its_closing_block_is_judged_by_its_last(tmp_path):
    path = tmp_path / "reads.fq.gz"
    with bgzf.BgzfWriter(path) as packed:
        for number in range(430):
            packed.write(f"@r{number}\n{'ACGT' * 20}\n+\n{'I' * 80}\n")
            if number % 100 == 99:
                packed.flush()
    with path.open("rb") as packed:
        starts = [block[0] for block in bgzf.BgzfBlocks(packed)]
    path.write_bytes(path.read_bytes()[: starts[-1]])
    with pytest.warns(InputWarning, match="closing block"):
        assert len(read_records(path)) == 430
    path.write_bytes(path.read_bytes()[: starts[3]])
    with pytest.raises(InputError, match="truncated"):
        read_records(path)
