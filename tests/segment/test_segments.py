import pickle
import re
import shutil

import pytest
from Bio import SeqIO
from cases import EXPECTED
from conftest import CASES, ROOT

import rankseq
from rankseq.segment import Segments, segment
from rankseq.segment.index.build import FILES

KINDS = (
    "contig",
    "gene",
    "promoter",
    "mRNA",
    "exon",
    "intron",
    "CDS",
    "protein",
    "start_codon",
    "stop_codon",
    "domain",
    "orf",
)
DNA = CASES / "fasta/clean.fa"
PROTEINS = {name: fields["protein"] for name, fields in EXPECTED["gff/clean.gff3"]["transcripts"].items()}
PATTERNS = {"arginine rich": "R-R-R", "spliced": "T-D-E-G-S-R-K-K-K-x(12)-Q-T", "absent": "W-W-W"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("segments")
    segment(DNA, folder, annotation=CASES / "gff/clean.gff3", patterns=PATTERNS, levels={"site": ("intron", "^GT")})
    return Segments.open(folder)


@pytest.mark.parametrize("kind", [*KINDS, "codon", "site"])
def test_biopython_extracts_the_same_letters(small, kind):
    records, found = SeqIO.to_dict(rankseq.io.read_records(DNA)), small.find(kind)
    assert len(found) or kind == "orf"
    for feature, letters in zip(found.features(), found.sequences(), strict=True):
        bases = feature.extract(records[feature.qualifiers["contig"][0]].seq)
        assert letters == (bases.translate() if kind in ("protein", "domain") else bases)


def test_queries(small):
    def genes(where):
        return list(small.find("gene", where=where).to_frame().gene)

    assert small.find("protein").sequences() == list(PROTEINS.values())
    assert genes("arginine rich AND NOT spliced") == ["geneA"]
    assert genes("absent OR Spliced AND site") == ["geneB"]
    assert small.find("EXON", region="chrA:160-251").to_frame()[["start", "end"]].to_numpy().tolist() == [
        [61, 160],
        [251, 330],
    ]
    assert small.find("codon", region="chrB:498-498").to_frame(sequences=True)[
        ["name", "sequence"]
    ].to_numpy().tolist() == [["M", "ATG"]]
    assert len(small.find("gene", region="chrA:1-60")) == len(small.find("intron", regex="A{99}")) == 0


def test_matches_are_placed_on_the_dna(small):
    found = small.find("promoter", regex="TRYA")
    assert found.sequences() == list(found.to_frame().name)
    assert (
        len(found) == sum(len(re.findall("(?=T[AG][CT]A)", bases)) for bases in small.find("promoter").sequences()) > 0
    )
    (motif,) = small.find("protein", regex="M-Y-G").to_frame().itertuples()
    assert (motif.contig, motif.start, motif.end, motif.gene) == ("chrB", 492, 500, "geneB")


@pytest.mark.parametrize(
    "query",
    [
        {"kind": "exxon"},
        {"where": "kinase"},
        {"region": "chrC:1-9"},
        {"regex": "A"},
        {"kind": "exon", "regex": "("},
        {"genes": ["x"]},
    ],
)
def test_a_query_that_cannot_be_meant_is_refused(small, query):
    with pytest.raises(ValueError, match=r"there is no|is not a contig|needs a kind|cannot be used"):
        small.find(**query)


def test_version_1_still_opens():
    stored = Segments.open(ROOT / "tests/fixtures/stored/segments_v1")
    assert stored.find("protein").sequences() == list(PROTEINS.values())
    assert stored.find("start_codon").sequences() == ["ATG", "ATG"]
    exons = stored.find("exon").to_frame()[["contig", "start", "end", "strand", "transcript"]].to_numpy().tolist()
    transcripts = EXPECTED["gff/clean.gff3"]["transcripts"].items()
    assert exons == [[each["ref"], *exon, each["strand"], name] for name, each in transcripts for exon in each["exons"]]
    assert stored.describe() == (
        "31 segments: 4 contig, 2 promoter, 2 orf, 2 gene, 2 mRNA, 5 exon, 5 CDS, "
        "2 protein, 2 start_codon, 3 intron, 2 stop_codon"
    )
    assert stored.find("gene").sequences() == segment(DNA, annotation=CASES / "gff/clean.gff3").find("gene").sequences()


def test_a_selection_survives_pickling_and_the_loss_of_its_folder(small, tmp_path):
    small.save(tmp_path / "copy")
    pickled = pickle.dumps(Segments.open(tmp_path / "copy").find("mRNA"))
    shutil.rmtree(tmp_path / "copy")
    assert pickle.loads(pickled).to_frame(sequences=True).equals(small.find("mRNA").to_frame(sequences=True))


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
def test_dna_that_is_replaced_while_the_index_is_open_is_refused(small, tmp_path):
    small.save(tmp_path)
    opened = Segments.open(tmp_path)
    segment({"chrA": "ACGT" * 200, "chrB": "TGCA" * 200}, tmp_path, annotation=CASES / "gff/clean.gff3")
    with pytest.raises(rankseq.InputError, match="another run"):
        opened.sequences()


def test_genes_survive_pickling_and_are_not_written_once_streamed(tmp_path):
    genes = rankseq.segment.read_genes(DNA, CASES / "gff/isoforms.gff3")
    assert pickle.loads(pickle.dumps(genes)).transcripts == genes.transcripts
    streamed = rankseq.segment.find_orfs(DNA, min_length=90, output=tmp_path / "orfs.gff3")
    with pytest.raises(rankseq.UsageError, match="output"):
        streamed.write(tmp_path / "orfs.faa")
    assert [path.name for path in tmp_path.iterdir()] == ["orfs.gff3"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["codons", "--code", "-1"],
        ["genes", "--seed", "1"],
        ["genes", "--annotation", "a", "--train", "a.rsg", "--code", "2"],
        ["segment", "-o", "parts", "--code", "2"],
        ["tag", "--min-size", "5"],
        ["tag", "--learn", "--gene-pattern", "(.)"],
    ],
)
def test_an_argument_that_would_do_nothing_is_refused(cli, arguments):
    assert "rror: " in cli(*arguments, DNA, status=2).stderr


def test_the_commands_on_real_dna(annotated, cli, tmp_path):
    cli("segment", annotated / "ath_test.fa.gz", "-o", "parts", "--level", "w_box=promoter:TTGACY")
    assert sorted(path.name for path in (tmp_path / "parts").iterdir()) == sorted(FILES)
    tags = [line.split("\t") for line in (tmp_path / "parts/tags.tsv").read_text().splitlines()]
    kinases, repeats = ({row[1] for row in tags if row[2] == name} for name in ("kinase", "LRR"))
    rows = cli("find", "parts", "--where", "kinase AND NOT LRR", "--draw", "map.svg").stdout.splitlines()[1:]
    assert {row.split("\t")[5] for row in rows} == kinases - repeats != set()
    assert min(kinases - repeats) in (tmp_path / "map.svg").read_text()
    cli("find", "parts", "--kind", "w_box", "-o", "boxes.fa", "--draw", "density.png")
    assert {str(record.seq) for record in SeqIO.parse(tmp_path / "boxes.fa", "fasta")} == {"TTGACC", "TTGACT"}


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
def test_dna_without_genes_gives_an_index_without_genes(tmp_path):
    segment([b"ACGT" * 30], tmp_path)
    assert len(Segments.open(tmp_path).find("gene", where="NOT kinase")) == 0
    Segments.open(tmp_path).draw(tmp_path / "map.png")


def test_ids_may_have_blanks(tmp_path):
    (tmp_path / "odd.gff3").write_text((CASES / "gff/clean.gff3").read_text().replace("geneA", "gene A"))
    found = segment(DNA, annotation=tmp_path / "odd.gff3", patterns=PATTERNS).find(
        "gene", where="arginine rich AND NOT spliced"
    )
    assert list(found.to_frame().gene) == ["gene A"]
