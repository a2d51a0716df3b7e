"""Every format of genotypes gives the same copies, places and alleles."""

import gzip
import pickle
import shutil
import subprocess

import numpy
import pandas
import pysam
import pytest

from rankseq import InputError, InputWarning
from rankseq.variants import read_genotypes

pytestmark = pytest.mark.filterwarnings("ignore::rankseq.InputWarning")

NAN = numpy.nan
LINES = ["L1", "L2", "L3"]
#: snp1 is A/G at 1:100, and snp2 C/T at 2:50.
COPIES = [[0, 1], [1, 2], [2, NAN]]
VCF_HEAD = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tL1\tL2\tL3\n"
HAPMAP_HEAD = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode L1 L2 L3\n"


def vcf(*records):
    return VCF_HEAD + "".join("\t".join(record.split()) + "\n" for record in records)


def hapmap(*markers):
    rows = (
        f"m{at} {alleles} 1 {at} {strand} NA NA NA NA NA NA {calls}\n"
        for at, (alleles, strand, calls) in enumerate(markers, 1)
    )
    return (HAPMAP_HEAD + "".join(rows)).replace(" ", "\t")


def assert_copies(genotypes, expected):
    numpy.testing.assert_allclose(genotypes.dosages.floats(), expected)


@pytest.mark.parametrize(
    ("text", "has_places", "has_alleles"),
    [
        ("Marker,Chrom,Position,REF,ALT,L1,L2,L3\nsnp1,1,100,A,G,0,1,2\nsnp2,2,50,C,T,1,2,NA\n", True, True),
        ("marker,L1,L2,L3,chr,pos\nsnp1,AA,AG,GG,1,100\nsnp2,CT,TT,NN,2,50\n", True, True),
        ("CHR SNP (C)M POS COUNTED ALT f_L1 0_L2 L3_L3\n1 snp1 0 100 G A 0 1 2\n2 snp2 0 50 T C 1 2 NA\n", True, True),
        ("FID IID PAT MAT SEX PHENOTYPE snp1_G(/A) snp1_HET snp2_T(/C)\n1 L1 0 0 0 7.1 0 0 1\n"
         "1 L2 0 0 0 -9 1 1 2\n1 L3 0 0 0 2 2 0 NA\n", False, True),
        ("L1,L2,L3,pos,chrom,marker\n0,1,2,100,1,snp1\n1,2,NA,50,2,snp2\n", True, False),
        ("Entry\t\tCalls\nline\tsnp1\tsnp2\n\t\t-\nL1\t0\t1\nL2\t1\t2\nL3\t2\tNA\n", False, False),
        ("id,,,L1,L2,L3\nheight,,,7,8,9\nsnp1,1,0,A,H,B\nsnp2,2,3.5,H,B,-\n", False, False),
        (",L1,L2,L3\nsnp1,0,1,2\nsnp2,1,2,NA\n", False, False),
        ("snp_name,L1,sequence,sequence_position,L2,L3\nsnp1,0,1,100,1,2\nsnp2,1,2,50,2,NA\n", True, False),
        ("id,snp1,snp2\nL1,CC,LC\nL2,CL,LL\nL3,LL,-\n", False, False),
        ("MarkerName,SampleName,SNPcall\nsnp1,L1,A:A\nsnp1,L2,A:G\nsnp1,L3,G:G\n"
         "snp2,L1,C:T\nsnp2,L2,T:T\n", False, True),
        ("taxa\tsnp1\tsnp2\n1\tL1\t0\t1\n2\tL2\t1\t2\n3\tL3\t2\tNA\n", False, False),
        ("line,GID,snp1,snp2\nL1,550123,0,1\nL2,550124,1,2\nL3,550999,2,\n", False, False),
        ("DNA \\ Assay,snp1,snp2\nL1,A:A,T:C\nNTC,NTC,NTC\nL2,G:A,T:T\nL3,G:G,Uncallable\n", False, True),
        ("KBiosciences genotyping report\nProject,7\nData\nMasterWell,Call,SNPID,SubjectID\nA1,A:A,snp1,L1\n"
         "A2,G:A,snp1,L2\nA3,G:G,snp1,L3\nA1,T:C,snp2,L1\nA2,T:T,snp2,L2\nA3,?,snp2,L3\nH9,NTC,snp2,\n", False, True),
        ("[Header]\nNum SNPs\t2\n[Data]\n\tL1\tL2\tL3\nsnp1\tAA|0.9\tAB|0.8\tBB|0.9\n"
         "snp2\tAB|0.7\tBB|0.9\t--|0.0\n", False, False),
        ("[Header]\n[Data]\nSNP Name\tSample ID\tAllele1 - Top\tAllele2 - Top\nsnp1\tL1\tA\tA\nsnp2\tL1\tC\tT\n"
         "snp1\tL2\tA\tG\nsnp2\tL2\tT\tT\nsnp1\tL3\tG\tG\nsnp2\tL3\t-\t-\n", False, True),
        ("id,height,snp1,snp2\n,,1,2\n,,0.0,3.5\nL1,7,A,H\nL2,8,H,B\nL3,9,B,-\n", False, False),
        ("line,snp1,snp2\nL1,0/0,0|1\nL2,1/0,1/1\nL3,1/1,./.\n", False, False),
        ("line,snp1,snp2\nL1,A,Y\nL2,H,T\nL3,G,N\n", False, True),
    ],
)  # fmt: skip
def test_tables_of_other_tools(saved, text, has_places, has_alleles):
    genotypes = read_genotypes(saved(text))
    assert (genotypes.lines, genotypes.markers.names) == (LINES, ["snp1", "snp2"])
    assert_copies(genotypes, COPIES)
    if has_places:
        assert (genotypes.markers.contigs, genotypes.markers.positions.tolist()) == (["1", "2"], [100, 50])
    if has_alleles:
        assert (genotypes.markers.refs, genotypes.markers.alts) == (["A", "C"], ["G", "T"])


@pytest.fixture
def wide():
    copies = numpy.random.default_rng(0).integers(3, size=(80, 40))
    return pandas.DataFrame(copies).add_prefix("m").add_prefix("L", axis=0).rename_axis("line")


@pytest.mark.parametrize(
    "other", [numpy.linspace(3.1, 9.8, 80), range(500_000, 500_080), ["Ad", "juv"] * 40, [1, 2, 3, 4] * 20]
)
def test_a_column_of_something_else_is_no_marker(saved, wide, other):
    for table in (saved(wide.assign(extra=other).to_csv()), wide.assign(extra=other).reset_index()):
        with pytest.warns(InputWarning, match=r"1 column.* left out .* \(extra\)"):
            assert_copies(read_genotypes(table), wide)


@pytest.mark.parametrize("code", [9, 5, 3, -1, -9, 99, -999])
def test_a_code_among_counts_is_refused_until_declared(saved, wide, code):
    coded = wide.copy()
    coded.iloc[70, 3] = code
    for table in (saved(coded.to_csv()), coded):
        with pytest.raises(InputError, match=f"line L70, marker m3: {code} is not a count.* --missing={code}"):
            read_genotypes(table)
        assert_copies(read_genotypes(table, missing=[code, 0]), coded.mask(coded == code))


@pytest.mark.parametrize(
    "recode", [lambda x: x - 1, lambda x: x / 2, lambda x: x + x[::-1].to_numpy(), lambda x: x * 0.93 + 0.011]
)
def test_other_codings_are_read_as_they_are(saved, wide, recode):
    numpy.testing.assert_allclose(
        read_genotypes(saved(recode(wide).to_csv())).dosages.floats(), recode(wide), atol=1e-6
    )


def test_letters_show_which_way_round_a_table_lies(saved, wide):
    pairs = ["AG", "CT"] * 20
    calls = pandas.DataFrame(
        {name: [pair[0] * (2 - n) + pair[1] * n for n in wide[name]] for name, pair in zip(wide, pairs, strict=True)},
        wide.index,
    )
    assert_copies(read_genotypes(saved(calls.T.rename_axis(None, axis=1).to_csv())), wide)


@pytest.mark.parametrize(
    ("marker", "copies", "alleles"),
    [
        (("A/T", "-", "AA AT TT"), [0, 1, 2], ("T", "A")),
        (("A/C", "+", "AA AG GG"), [0, 1, 2], ("A", "G")),
        (("A/-", "+", "A 0 -"), [0, 1, 2], ("A", "-")),
        (("+/-", "+", "++ +- --"), [0, 1, 2], ("+", "-")),
        (("A/G", "+", "AN A- --"), [NAN] * 3, ("A", "G")),
        (("G/G", "+", "GG GG NN"), [0, 0, NAN], ("G", "")),
        (("NA", "+", "N N N"), [NAN] * 3, ("", "")),
    ],
)
def test_hapmap_as_tassel_writes_it(saved, marker, copies, alleles):
    genotypes = read_genotypes(saved(hapmap(marker, ("C/T", "+", "CC CT TT"))))
    assert_copies(genotypes, numpy.transpose([copies, [0, 1, 2]]))
    assert (genotypes.markers.refs[0], genotypes.markers.alts[0]) == alleles


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*,*,a\nAlleleID,SNP,L1\nx,y,2\n", "DArT"),
        ("T264,m1,m2\n,1,1\n118,A,B\n", "column called id"),
        ("T264,id\n118.3,1\n264,2\n", "no markers|counts? of alleles"),
    ],
)
def test_what_is_not_read_is_named(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_genotypes(saved(text))


def test_a_rare_third_allele_costs_only_its_marker(saved):
    genotypes = read_genotypes(saved(hapmap(("A/G", "+", "AA GG CC"), *[("C/T", "+", "CC CT TT")] * 30)))
    assert genotypes.describe().endswith(
        "3 lines and 30 markers of ploidy 2; 1 marker(s) left out that have a third allele"
    )


@pytest.mark.parametrize("as_bcf", [False, True])
def test_vcf_and_bcf(saved, tmp_path, as_bcf):
    fields = (("GT", "1", "String"), ("FT", "1", "String"), ("DS", "A", "Float"), ("DP", "1", "Integer"))
    meta = "".join(f'##FORMAT=<ID={id},Number={number},Type={kind},Description="">\n' for id, number, kind in fields)
    meta += '##contig=<ID=1>\n##FILTER=<ID=LowQual,Description="">\n#CHROM'
    text = vcf(
        "1 10 . A G . LowQual . GT 0/0 0/1 1/1",
        "1 20 rs1 A G . PASS . GT:FT 0/1:PASS 1/1:LowGQ 1|1:.",
        "1 30 rs1 A G,* . . . GT 0/1 2/2 1/2",
        "1 30 . A * . . . GT 0/0 1/1 0/1",
        "1 40 . A C . . . GT 1 0 0/1",
        "1 40 . A T . . . GT ./1 . 0/1",
        "1 50 . A . . . . GT 0/0 0/0 ./.",
        "1 60 . A C,G . . . DS 0.25,1 . 0,0",
        "1 70 . A C . . . DP 1 2 3",
    )
    path = saved(text.replace("#CHROM", meta), "calls.vcf")
    if as_bcf:
        with (
            pysam.VariantFile(path) as records,
            pysam.VariantFile(path := tmp_path / "calls.bcf", "wb", header=records.header) as out,
        ):
            for record in records:
                out.write(record)
    genotypes = read_genotypes(path)
    expected = [[1, NAN, 2], [1, NAN, NAN], [2, 0, 1], [NAN, NAN, 1], [0, 0, NAN], [1.25, NAN, 0]]
    assert_copies(genotypes, numpy.transpose(expected))
    assert genotypes.markers.names == ["rs1:1:20", "rs1:1:30", "1_40:1:40:A:C", "1_40:1:40:A:T", "1_50", "1_60"]
    assert genotypes.markers.alts == ["G", "G", "C", "T", "", "C,G"]
    assert list(genotypes.omissions.values()) == [1, 1, 1, 1, 2, 2]
    assert pickle.loads(pickle.dumps(genotypes)).to_frame().equals(genotypes.to_frame())


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ("GT 0/3 0/0 0/0", "allele 3, but ALT lists 1"),
        ("GT A/G 0/0 0/0", "is not a genotype"),
        ("DS -9 1 1", "DS of -9"),
    ],
)
def test_bad_calls_are_refused(saved, calls, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_genotypes(saved(vcf(f"1 10 . A G . . . {calls}")))


def test_damaged_bcf_is_refused_or_read(saved, tmp_path, rng, capfd):
    head = '##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n#CHROM'
    source = pysam.VariantFile(
        saved(vcf(*["1 10 . A G . . . GT 0/0 0/1 1/1"] * 5).replace("#CHROM", head), "calls.vcf")
    )
    with pysam.VariantFile(tmp_path / "calls.bcf", "wb", header=source.header) as out:
        for record in source:
            out.write(record)
    good, refusals = gzip.decompress((tmp_path / "calls.bcf").read_bytes()), 0
    for _ in range(200):
        damaged = bytearray(good)
        damaged[rng.randrange(len(good) - 200, len(good))] = rng.randrange(32)
        (tmp_path / "calls.bcf").write_bytes(damaged)
        try:
            assert len(read_genotypes(tmp_path / "calls.bcf")) == 3
        except InputError:
            refusals += 1
    assert refusals > 50
    assert "panicked" not in capfd.readouterr().err


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--make-bed", "set.bed"),
        ("--recode", "set.ped"),
        ("--recode A", "set.raw"),
        ("--recode A-transpose", "set.traw"),
    ],
)
def test_plinks_own_files(saved, tmp_path, option, name):
    path = saved(vcf("1 100 snp1 A G . . . GT 0/0 0/1 1/1", "2 50 snp2 C T . . . GT 0/1 1/1 ./."), "calls.vcf")
    subprocess.run(
        ["plink1.9", "--vcf", path, "--keep-allele-order", *option.split(), "--out", tmp_path / "set"],
        check=True,
        capture_output=True,
    )
    genotypes = read_genotypes(tmp_path / name)
    assert (genotypes.lines, genotypes.markers.names, genotypes.markers.alts) == (LINES, ["snp1", "snp2"], ["G", "T"])
    assert_copies(genotypes, COPIES)


def test_bed_by_its_specification(saved, tmp_path):
    saved("".join(f"f{at % 2} L{at // 2} 0 0 0 -9\n" for at in range(5)), "set.fam")
    saved("1 a 0 10 G A\n1 b 0 -20 G A\n1 c 0 30 T T\n", "set.bim")
    (tmp_path / "set.bed").write_bytes(b"\x6c\x1b\x01" + bytes([0b11_10_01_00, 0b10]) * 3)
    genotypes = read_genotypes(tmp_path / "set.bim")
    assert genotypes.lines == ["f0_L0", "f1_L0", "f0_L1", "f1_L1", "f0_L2"]
    expected = numpy.transpose([[2, NAN, 1, 0, 1], [0, NAN, 0, 0, 0]])
    assert_copies(genotypes, expected)
    assert_copies(genotypes.of_lines(rows := numpy.array([4, 1, 0, 3, 3, 2])), expected[rows])
    (tmp_path / "set.bed").write_bytes(b"\x6c\x1b\x01" + bytes(5))
    with pytest.raises(InputError, match="does not fit the 3 markers"):
        read_genotypes(tmp_path / "set.bed")


def test_real_files_agree_with_pysam(shared, saved):
    path = saved(
        gzip.decompress((shared / "data/variants/reads_monkeyflower/gatk.vcf.gz").read_bytes()).decode(), "gatk.vcf"
    )
    genotypes, expected = read_genotypes(path), []
    for record in pysam.VariantFile(path):
        if set(record.filter) <= {"PASS"} and record.alts != ("*",):
            calls = (sample.alleles for sample in record.samples.values())
            expected.append([NAN if {None, "*"} & set(call) else 2 - call.count(record.ref) for call in calls])
    assert_copies(genotypes, numpy.transpose(expected))
    rice = read_genotypes(shared / "data/variants/gwas_rice/rice.bed.gz")
    assert (len(rice), len(set(rice.markers.contigs))) == (413, 12)
