import io

import pandas
import pytest
from oracles.frames import matches

import rankseq
from rankseq.segment import Pattern, learn_families, read_patterns, tag

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
PROSITE = """\
CC   The notice at the top.
//
ID   PAIRED; PATTERN.
AC   PS99998;
PA   C-x(1,2)-
PA   [DE]-{P}.
//
ID   PROFILED; MATRIX.
MA   /GENERAL_SPEC: ALPHABET='ABC';
//
"""


@pytest.fixture(scope="module")
def proteome(annotated):
    return rankseq.io.read_records(annotated / "proteins/ath.faa.gz", "protein")


def test_matches_equal_the_definition(rng):
    def element():
        letters = rng.choice(["x", "E", "F", "[EF]", "[FIL]", "{E}"])
        return letters + rng.choice(["", "", "", "(2)", "(0,2)", "(1,4)", "(70)" * (letters == "x")])

    patterns = [
        rng.choice(["", "", "<"])
        + "-".join([*(element() for _ in range(rng.randint(1, 4))), "[IL]"])
        + rng.choice(["", "", ">", "-[E>]"])
        for _ in range(150)
    ]
    patterns = [
        Pattern(str(at), text) for at, text in enumerate([*patterns, "E(FF|I+)L", "[e-f]{3}".upper(), ".", "EF|LL"])
    ]
    proteins = ["".join(rng.choices("EFIL", k=rng.choice([1, 5, 63, 130]))) for _ in range(25)]
    expected = {
        (str(at), each.name, start + 1, end)
        for at, protein in enumerate(proteins, 1)
        for each in patterns
        for start, end in matches(each.regex, protein)
    }
    assert {(each.protein, each.name, each.start, each.end) for each in tag(proteins, patterns)} == expected


def test_expected_is_what_chance_gives(rng):
    frequencies = [78, 19, 54, 63, 39, 74, 22, 51, 57, 90, 22, 45, 52, 43, 51, 71, 58, 64, 13, 32]
    proteins = ["".join(rng.choices(AMINO_ACIDS, frequencies, k=500)) for _ in range(2000)]
    for pattern in ("N-{P}-[ST]-{P}", "W-x(2,4)-C-[DE]", "<x-[LIV]", "H(HC|W)"):
        tags = tag(proteins, {"any": pattern}).tags
        assert len(tags) == pytest.approx(2000 * tags[0].expected, rel=0.15)


def test_prosite_gives_ps_scans_matches(annotated, cli):
    table = cli("tag", annotated / "proteins/ath.faa.gz", "--patterns", annotated / "proteins/prosite_1995.tsv").stdout
    found = pandas.read_csv(io.StringIO(table), sep="\t")
    expected = pandas.read_csv(annotated / "proteins/ath.prosite_matches.tsv.gz", sep="\t")
    assert sorted(found[["protein", "class", "start", "end"]].to_numpy().tolist()) == sorted(
        expected.to_numpy().tolist()
    )
    assert found.gene.str.fullmatch(r"AT1G\d{5}").all()


def test_profiles_give_hmmsearchs_domains(annotated):
    found = tag(annotated / "proteins/ath.faa.gz", hmm=annotated / "proteins/pfam5.hmm.gz").to_frame()
    expected = pandas.read_csv(annotated / "proteins/ath.pfam_matches.tsv", sep="\t")
    assert sorted(found[["protein", "class", "start", "end"]].to_numpy().tolist()) == sorted(
        expected.iloc[:, :4].to_numpy().tolist()
    )
    with pytest.raises(rankseq.InputError, match="HMMER"):
        tag([b"MKW"], hmm=annotated / "proteins/prosite_1995.tsv")


def test_a_profile_finds_its_planted_domain(rng, tmp_path):
    from pyhmmer import easel, plan7

    amino, domain = easel.Alphabet.amino(), "".join(rng.choices(AMINO_ACIDS, k=60))

    def copy():
        return "".join(rng.choice(AMINO_ACIDS) if rng.random() < 0.15 else letter for letter in domain)

    rows = [easel.TextSequence(name=str(number), sequence=copy()) for number in range(8)]
    alignment = easel.TextMSA(name="planted", sequences=rows).digitize(amino)
    profile, _, _ = plan7.Builder(amino).build_msa(alignment, plan7.Background(amino))
    with open(tmp_path / "planted.hmm", "wb") as file:
        profile.write(file)
    noise = "".join(rng.choices(AMINO_ACIDS, k=300))
    proteins = {"with": noise[:100] + copy() + noise[100:], "without": noise}
    (found,) = tag(proteins, hmm=tmp_path / "planted.hmm")
    assert (found.protein, found.name) == ("with", "planted")
    assert (found.start, found.end) == pytest.approx((101, 160), abs=8)
    profile.cutoffs.gathering = (500, 500)
    with open(tmp_path / "strict.hmm", "wb") as file:
        profile.write(file)
    assert len(tag(proteins, hmm=tmp_path / "strict.hmm")) == 0


def test_the_catalogue_is_specific(proteome):
    real = tag(proteome)
    assert len(tag([record.seq[::-1] for record in proteome])) < 0.02 * len(real)
    assert {"kinase", "NB-ARC", "P450", "WRKY", "MYB", "AP2", "MADS", "zinc-finger-C2H2"} <= {
        each.name for each in real
    }


def test_a_learned_family_finds_kinases_that_it_has_not_seen(annotated, proteome, tmp_path):
    domains = pandas.read_csv(annotated / "proteins/ath.pfam_matches.tsv", sep="\t")
    kinases, learned = set(domains.protein[domains.pfam == "Pkinase"]), learn_families(proteome[::2])
    learned.write(tmp_path / "families.tsv")
    family = max(learned.families, key=lambda family: len(kinases.intersection(family.members)))
    found = {each.protein for each in tag(proteome[1::2], tmp_path / "families.tsv") if each.name == family.name}
    unseen = kinases & {record.id for record in proteome[1::2]}
    assert 2 * len(found & unseen) / (len(found) + len(unseen)) >= 0.9


def test_planted_families_are_learned_and_noise_has_none(rng):
    def random_protein(size):
        return "".join(rng.choices(AMINO_ACIDS, k=size))

    def member(domain):
        changed = (rng.choice(AMINO_ACIDS) if at % 3 == 0 else letter for at, letter in enumerate(domain))
        return random_protein(rng.randrange(99)) + "".join(changed) + random_protein(50)

    domains, noise = [random_protein(90) for _ in range(2)], [random_protein(300) for _ in range(200)]
    assert not learn_families(noise).families
    learned = learn_families([*(member(domains[at < 8]) for at in range(14)), *noise])
    assert [(len(each.members), each.matched, each.others) for each in learned.families] == [(8, 8, 0), (6, 6, 0)]
    assert tag([member(domains[0])], learned.patterns).by_gene() == {"1": {"family_2"}}


def test_prosite_dat_and_gene_ids_are_read(tmp_path):
    (tmp_path / "prosite.dat").write_text(PROSITE)
    headers = ["a gene=g1", "b pep gene:g2 x", "c [gene=X] [locus_tag=g3]", "d some kinase", "e kinase GN=g5 PE=1"]
    (tmp_path / "proteins.faa").write_text("".join(f">{header}\nmcwdl*\n" for header in headers))
    with pytest.warns(rankseq.InputWarning, match="1 profiles"):
        patterns = read_patterns(tmp_path / "prosite.dat")
    assert patterns == [("PAIRED", "C-x(1,2)-[DE]-{P}.")]
    assert list(tag(tmp_path / "proteins.faa", patterns).by_gene()) == ["g1", "g2", "g3", "d", "g5"]
    assert tag(tmp_path / "proteins.faa", patterns, gene_pattern=r"(\w+) kinase").tags[3].gene == "some"


@pytest.mark.parametrize("pattern", ["C-x(2-D", "C-x(4,2)", "C(", "C*", "(?=C)D", "C" * 10_001])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(rankseq.InputError, match="pattern odd"):
        tag([b"MKW"], {"fine": "K-W", "odd": pattern})


def test_dna_is_not_protein(human):
    with pytest.raises(rankseq.InputError, match="this is DNA"):
        tag([human])
