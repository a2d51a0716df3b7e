"""Annotations give the right proteins, on either strand and in any order of rows."""

import random
import warnings

import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement, translate
from Bio.SeqFeature import Location, SeqFeature

from rankseq import InputError, InputWarning
from rankseq.segment import read_genes

SENSE = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if a + b + c not in ("TAA", "TAG", "TGA")]
A, B, C = ("".join(random.Random(seed).choices(SENSE, k=28)) for seed in range(3))
#: Three CDSs of 90 bases, their proteins, and 30 bases each of spacer and intron.
CDS_A, CDS_B, CDS_C = (f"ATG{codons}TAA" for codons in (A, B, C))
PROTEIN_A, PROTEIN_B, PROTEIN_C = (f"M{translate(codons)}" for codons in (A, B, C))
SPACER, INTRON = "CCTTACTAGCTAACCTCATTCATTAGGCCC", "GTAAGTCCTAACTAACTAACTTTTTTGCAG"
SPLICED_A = CDS_A[:40] + INTRON + CDS_A[40:]


def gff(rows):
    return "".join("\t".join(["c", "made", *row[:3], ".", *row[3:]]) + "\n" for row in rows)


def mirrored(row, length):
    kind, start, end, strand, phase, attributes = row
    flipped = {"+": "-", "-": "+"}[strand]
    return [kind, str(length + 1 - int(end)), str(length + 1 - int(start)), flipped, phase, attributes]


@pytest.fixture
def read(tmp_path):
    """The proteins by ID, after checking that row order, strand and a round trip through our files change none."""

    def proteins(dna, *rows, both_strands=True):
        def from_rows(bases, rows):
            (tmp_path / "given.gff").write_text(gff(rows))
            return read_genes({"c": bases}, tmp_path / "given.gff")

        def sorted_proteins(genes):
            return sorted(each.protein for each in genes)

        rows = [row.split(" ", 5) for row in rows]
        genes = from_rows(dna, rows)
        with warnings.catch_warnings(action="ignore"):
            assert sorted_proteins(from_rows(dna, rows[::-1])) == sorted_proteins(genes)
            if both_strands:
                other = from_rows(reverse_complement(dna), [mirrored(row, len(dna)) for row in rows])
                assert sorted_proteins(other) == sorted_proteins(genes)
            for name in ["again.gff3"] + ["again.gtf"] * all(each.exons[-1][1] <= len(dna) for each in genes):
                genes.write(tmp_path / name)
                assert sorted_proteins(read_genes({"c": dna}, tmp_path / name)) == sorted_proteins(genes)
        assert len({each.id for each in genes}) == len(genes)
        return {each.id: each.protein for each in genes}

    return proteins


def test_two_cdss_under_one_mrna_are_two_proteins(read):
    mrna = "mRNA 1 210 + . ID=t;Parent=g", "exon 1 210 + . Parent=t"
    dna = CDS_A + SPACER + CDS_B
    named = read(dna, *mrna, "CDS 1 90 + 0 ID=p1;Parent=t", "CDS 121 210 + 0 ID=p2;Parent=t")
    assert named == {"p1": PROTEIN_A, "p2": PROTEIN_B}
    assert read(dna, *mrna, "CDS 1 90 + 0 Parent=t", "CDS 121 210 + 0 Parent=t") == {"t": PROTEIN_A, "t_2": PROTEIN_B}
    assert read(dna, *mrna, "CDS 1 87 + 0 ID=p1;Parent=t", "CDS 121 207 + 0 ID=p2;Parent=t") == named


def test_rows_with_ids_of_their_own_are_still_one_cds(read):
    assert read(SPLICED_A, "CDS 1 40 + 0 ID=t.1;Parent=t", "CDS 71 120 + 2 ID=t.2;Parent=t") == {"t": PROTEIN_A}


def test_untidy_rows_are_still_one_cds(read):
    assert read(SPLICED_A, "CDS 1 40 + 0 ID=p;Parent=t", "CDS 71 120 + 2 ID=p") == {"t": PROTEIN_A}
    rows = 'CDS 1 40 + 0 gene_id "t" protein_id 7 exonNumber 1', 'CDS 71 120 + 2 gene_id "t" protein_id 8 exonNumber 2'
    assert read(SPLICED_A, *rows) == {"t": PROTEIN_A}


def test_cdss_may_share_exons(read):
    dna = "ATGCCC" + SPLICED_A
    rows = ["1 46 + 0 ID=long", "77 126 + 2 ID=long", "7 46 + 0 ID=short", "77 126 + 2 ID=short"]
    assert read(dna, *(f"CDS {row};Parent=t" for row in rows)) == {"long": f"MP{PROTEIN_A}", "short": PROTEIN_A}
    dna = CDS_A[:30] + INTRON + CDS_A[30:60] + INTRON + CDS_A[60:]
    rows = ["1 30 + 0 ID=all", "61 90 + 0 ID=all", "121 150 + 0 ID=all", "1 30 + 0 ID=skips", "121 150 + 0 ID=skips"]
    skipping = PROTEIN_A[:10] + PROTEIN_A[20:]
    assert read(dna, *(f"CDS {row};Parent=g" for row in rows)) == {"all": PROTEIN_A, "skips": skipping}


def test_overlapping_pieces_that_nothing_groups_are_left_out(read):
    rows = ["1 46 + 0 ID=1;Parent=t", "7 46 + 0 ID=2;Parent=t", "77 126 + 2 ID=3;Parent=t", "127 216 + 0 ID=b"]
    with pytest.warns(InputWarning, match="left out 1 transcript.*overlap"):
        assert read("ATGCCC" + SPLICED_A + CDS_B, *(f"CDS {row}" for row in rows)) == {"b": PROTEIN_B}


@pytest.mark.parametrize(
    "attributes",
    ['gene_id "g{}"; transcript_id "unknown";', 'gene_id "x"; transcript_id "x";', "ID=cds0", "Parent=mRNA1"],
)
def test_genes_that_share_an_id_stay_apart(read, attributes):
    dna = CDS_B + SPACER + SPLICED_A + reverse_complement(CDS_C)
    rows = [("1 90 + 0", 1), ("121 160 + 0", 2), ("191 240 + 2", 2), ("241 330 - 0", 3)]
    proteins = read(dna, *(f"CDS {row} {attributes.format(gene)}" for row, gene in rows))
    assert list(proteins.values()) == [PROTEIN_B, PROTEIN_A, PROTEIN_C]


def test_a_ribosome_may_slip_back_in_gtf(read):
    dna, names = CDS_A[:45] + CDS_A[46:], 'gene_id "g"; transcript_id "t";'
    protein = translate(dna[:45] + dna[44:], to_stop=True)
    assert read(dna, f"CDS 1 45 + 0 {names}", f"CDS 45 86 + 0 {names}", f"stop_codon 87 89 + 0 {names}") == {
        "t": protein
    }


@pytest.mark.parametrize("cut", [1, 20, 45, 55, 100, 119])
def test_a_cds_may_cross_the_origin(read, cut):
    dna = SPLICED_A[cut:] + SPACER * 3 + SPLICED_A[:cut]
    pieces = [(0, min(40, cut)), (cut, 40), (70, cut), (max(70, cut), 120)]
    spans = [((start - cut) % 210, end - start) for start, end in pieces if start < end]
    rows = [f"{kind} {at + 1} {at + size} + . Parent=t" for at, size in spans for kind in ("exon", "CDS")]
    assert read(dna, "region 1 210 + . ID=c;Is_circular=true", *rows) == {"t": PROTEIN_A}
    if cut not in range(40, 71):
        assert read(dna, *rows) == {"t": PROTEIN_A}


def test_a_gene_that_fills_a_circle_is_not_turned(read):
    rows = "region 1 120 + . Is_circular=true", "CDS 1 40 + 0 ID=p", "CDS 71 120 + 2 ID=p"
    assert read(SPLICED_A, *rows) == {"p": PROTEIN_A}


def test_recoded_codons(read):
    dna, protein = f"ATG{A}TGA{B}TAA", f"{PROTEIN_A}U{PROTEIN_B[1:]}"
    names = 'gene_id "g"; transcript_id "t";'
    assert read(dna, f"CDS 1 177 + 0 {names}", f"Selenocysteine 88 90 + . {names}") == {"t": protein}
    assert read(dna, "CDS 1 177 + 0 ID=t", "stop_codon_redefined_as_selenocysteine 88 90 + . Parent=t") == {
        "t": protein
    }
    split = "ID=t;transl_except=(pos:complement(join(88..89%2C120))%2Caa:Sec),(pos:complement(205..207)%2Caa:Met)"
    dna = reverse_complement("ACG" + dna[3:88] + INTRON + dna[88:])
    assert read(dna, f"CDS 1 89 - 2 {split}", f"CDS 120 207 - 0 {split}", both_strands=False) == {"t": protein}


def test_a_poly_a_tail_may_complete_the_stop(tmp_path):
    (tmp_path / "a.gff").write_text(gff([["CDS", "1", "88", "+", "0", "ID=t;transl_except=(pos:88%2Caa:TERM)"]]))
    (found,) = read_genes({"c": CDS_A[:88] + SPACER}, tmp_path / "a.gff")
    assert (found.protein, found.has_stop) == (PROTEIN_A, True)


@pytest.mark.parametrize(
    ("attributes", "first"),
    [
        ("ID=t", "V"),
        ("ID=t;transl_table=11", "M"),
        ("ID=t;gbkey=CDS", "M"),
        ("ID=t;partial=00", "M"),
        ("ID=t;inference=ab initio prediction:Prodigal:002006", "M"),
        ("ID=t;transl_table=11;partial=10", "V"),
        ("ID=t;transl_table=11;partial=true", "V"),
        ("ID=t;transl_table=11;gbkey=CDS;partial=true;start_range=.,1", "V"),
        ("ID=t;transl_table=11;gbkey=CDS;partial=true;end_range=90,.", "M"),
        ('transcript_id "t"; transl_table "11"; tag "basic"; tag "cds_start_NF";', "V"),
    ],
)
def test_only_a_start_is_read_as_methionine(read, attributes, first):
    assert read(f"GTG{A}TAA", f"CDS 1 90 + 0 {attributes}", both_strands=False) == {"t": first + PROTEIN_A[1:]}


def test_rows_of_start_codons_say_which_cdss_have_one(read):
    rows = ['start_codon 1 3 + 0 transcript_id "a";', 'CDS 1 90 + 0 transcript_id "a";']
    proteins = read(f"CTG{A}TAA" * 2, *rows, 'CDS 91 180 + 0 transcript_id "b"; transl_table "11";')
    assert proteins == {"a": PROTEIN_A, "b": f"L{PROTEIN_A[1:]}"}


def test_a_partial_cds_without_a_phase_is_read_towards_its_stop(read):
    assert read(CDS_A[4:], "CDS 1 86 + . ID=t") == {"t": PROTEIN_A[2:]}


def test_other_names_for_types_and_groups(read):
    for kind, group in [("SO:0000316", "Parent=t"), ("CDS", 'name "t"; proteinId 7'), ("CDS", 'Transcript "t"')]:
        assert read(SPLICED_A, f"{kind} 1 40 + 0 {group}", f"{kind} 71 120 + 2 {group}") == {"t": PROTEIN_A}
    with pytest.raises(InputError, match=r"line 1.*transcript_id"):
        read(SPLICED_A, 'CDS 1 40 + 0 note "a"', 'CDS 71 120 + 2 note "a"')


def test_the_cds_of_a_pseudogene_is_left_out(read):
    rows = "pseudogene 1 90 + . ID=g", "mRNA 1 90 + . ID=t;Parent=g", "CDS 1 90 + 0 Parent=t", "CDS 91 180 + 0 ID=b"
    with pytest.warns(InputWarning, match="code for nothing"):
        assert read(CDS_A + CDS_B, *rows) == {"b": PROTEIN_B}


def test_a_few_inner_stops_get_a_note_and_many_a_refusal(read):
    rows = [f"CDS {90 * at + 1} {90 * at + 90} + 0 ID=t{at}" for at in range(12)]
    broken = CDS_A[:30] + "TAG" + CDS_A[33:]
    with pytest.warns(InputWarning, match="2 of 12 proteins have a stop codon inside, such as t0"):
        assert read(broken * 2 + CDS_A * 10, *rows)["t1"] == f"{PROTEIN_A[:10]}*{PROTEIN_A[11:]}"
    with pytest.raises(InputError, match=r"6 of 12 proteins have a stop codon inside.*another assembly"):
        read(broken * 6 + CDS_A * 6, *rows)


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_flat_files_give_their_own_translations(tmp_path, format):
    edited = f"M{PROTEIN_B[1:5]}W{PROTEIN_B[6:]}"
    features = [
        (f"TTG{A}TAA", "<1..90", f"L{PROTEIN_A[1:]}", {}),
        (f"TTG{A}TAA", "91..180", PROTEIN_A, {}),
        (reverse_complement(f"GTG{A}TAA"), "complement(181..>270)", f"V{PROTEIN_A[1:]}", {"transl_table": "11"}),
        (f"ATGTAG{A}TAA", "271..363", f"MO{PROTEIN_A[1:]}", {"transl_except": "(pos:274..276,aa:Pyl)"}),
        (f"ACG{B}CAA", "364..453", edited, {"exception": "RNA editing"}),
        ("ATCGAAGGTCGT", "454..465", "IEGR", {"label": "Factor Xa site"}),
    ]
    record = SeqIO.SeqRecord(Seq("".join(row[0] for row in features)), "c", annotations={"molecule_type": "DNA"})
    for _, location, protein, more in features:
        qualifiers = {key: [value] for key, value in (more | {"translation": protein}).items()}
        record.features.append(SeqFeature(Location.fromstring(location), "CDS", qualifiers=qualifiers))
    SeqIO.write(record, tmp_path / "record", format)
    genes = read_genes(tmp_path / "record", tmp_path / "record")
    assert [each.protein for each in genes] == [row[2] for row in features]
