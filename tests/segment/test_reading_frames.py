import itertools

import pandas
import pytest
from Bio import SeqIO
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import Seq
from oracles.frames import orfs

from rankseq.segment import codon_usage, find_orfs, translate


def spans(found):
    return {(*orf.cds[0], orf.strand) for orf in found}


@pytest.mark.filterwarnings("ignore::Bio.BiopythonWarning")
@pytest.mark.parametrize("code", unambiguous_dna_by_id)
def test_every_codon_of_every_code_has_biopythons_letter(code):
    dna = "".join(map("".join, itertools.product("ACGTRYSWKMBDHVN", repeat=3)))
    assert translate(dna, code=code) == Seq(dna).translate(code)
    table = unambiguous_dna_by_id[code]
    genes = [f"{codon}AAC{table.stop_codons[0]}" for codon in map("".join, itertools.product("ACGT", repeat=3))]
    found = find_orfs(genes, min_length=9, starts=None, code=code)
    assert {orf.coding[:3] for orf in found if orf.strand == "+"} == set(table.start_codons)


def test_six_frames_agree_with_biopython(rng, cli, tmp_path):
    dna = Seq("".join(rng.choices("ACGTacgtN", k=50_003)))
    (tmp_path / "dna.fa").write_text(f">long\n{dna}\n>short\nAT\n")
    cli("codons", "dna.fa", "--frame", "all", "-o", "six.faa")
    strands = {"+": dna, "-": dna.reverse_complement()}
    written = SeqIO.to_dict(SeqIO.parse(tmp_path / "six.faa", "fasta"))
    for (sign, bases), skipped in itertools.product(strands.items(), range(3)):
        whole = bases[skipped:][: (len(bases) - skipped) // 3 * 3]
        assert written[f"long_frame{sign}{skipped + 1}"].seq == whole.translate()


def test_codons_are_listed_with_their_places_and_counted(cli):
    rows = cli("codons", "-", "--frame", "-2", input=">x\nGCATTTAC\n").stdout.splitlines()
    assert rows[1:] == ["x\t-2\t5\t7\tTAA\t*", "x\t-2\t2\t4\tATG\tM"]
    usage = codon_usage([b"AAAAAAAAGNNNTGG"]).to_frame().set_index("codon")
    assert usage.loc["AAA"].tolist() == ["K", 2, 500, pytest.approx(2 / 3), pytest.approx(4 / 3)]
    assert "1 to 6" in cli("codons", "-", "--code", 7, input=">x\nA\n", status=2).stderr


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(("min_length", "code"), [(6, 1), (40, 2), (67, 1), (150, 6)])
def test_orfs_equal_the_definition(rng, nested, partial, min_length, code):
    for size in (5, 64, 127, 3000):
        dna = "".join(rng.choices("ACGTRN", [30, 40, 40, 30, 2, 0.3], k=size))
        found = find_orfs(
            [dna], min_length=min_length, starts=["ATG", "GTG"], nested=nested, partial=partial, code=code
        )
        assert spans(found) == orfs(dna, min_length, ("ATG", "GTG", "RTG"), nested, partial, code)


def test_a_circle_has_the_same_orfs_wherever_it_starts(human):
    whole = sorted(orf.protein for orf in find_orfs([human], circular=True, code=2))
    for origin in (3400, 6001, 14_300):
        turned = find_orfs([human[origin:] + human[:origin]], circular=True, code=2)
        assert sorted(orf.protein for orf in turned) == whole
        assert max(orf.cds[0][1] for orf in turned) > len(human)


@pytest.mark.parametrize("region", ["ath_test", "osa_test"])
def test_the_orfs_of_real_dna(annotated, cli, region):
    rows = [
        line.split("\t") for line in cli("orfs", annotated / f"{region}.fa.gz").stdout.splitlines() if line[0] != "#"
    ]
    expected = pandas.read_csv(annotated / f"expected/{region}.orfs.tsv", sep="\t", dtype=str)
    assert sorted([row[0], row[3], row[4], row[6]] for row in rows) == sorted(expected.to_numpy().tolist())
