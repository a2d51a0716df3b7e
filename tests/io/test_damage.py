"""Damaged files are refused, and never with a traceback or a panic."""

import contextlib
import os
import shutil

import pytest
from conftest import CASES, ROOT

import rankseq
from rankseq import InputError, breeding, io, segment

STORED = ROOT / "tests/fixtures/stored"
OPENERS = {
    "index_v1.rsi": rankseq.Index,
    "place_v1.rsp": rankseq.phylo.Backbone,
    "place_v2.rsp": rankseq.phylo.Backbone,
    "embedding_v1.rse": rankseq.embed.StringEmbedding.load,
    "genes_v1.rsg": lambda path: segment.find_genes([b"ACGT"], path),
    "segments_v1/segments.rsx": lambda path: segment.Segments.open(path.parent),
    "segments_v1/dna.rsx": lambda path: segment.Segments.open(path.parent).find("exon").sequences(),
    "trait_v1.rsm": breeding.TraitPredictor.load,
    "effects_v1.rsm": breeding.EffectClassifier.load,
}
OBO = b"format-version: 1.2\n\n[Term]\nid: A:1\nname: one\n\n"
OBO += b'[Term]\nid: A:2\nname: two\nsynonym: "2" EXACT []\nis_a: A:1\n'


def read_annotation(path):
    genes = segment.read_genes(CASES / "fasta/clean.fa", path)
    for format in ("gff3", "gtf", "bed", "faa"):
        genes.write(os.devnull, format)


PARSERS = {
    "fasta/clean.fa": io.read_records,
    "fastq/clean.fq": io.read_strings,
    "newick/clean.nwk": io.read_tree,
    "gff/isoforms.gff3": read_annotation,
    "gff/clean.gtf": read_annotation,
    "table/pheno_semicolons.csv": io.read_phenotypes,
    "table/pheno_clean.csv": lambda path: rankseq.retrieve.read_features(path).boolean,
    "table/geno_clean.csv": io.read_genotypes,
    "table/geno.vcf": io.read_genotypes,
    "table/geno.hmp.txt": io.read_genotypes,
    b"2 12\nZea mays  ACGTAC\nOryza     ACGAAC\n\nGTAC-T\nGTACGT\n": io.read_records,
    b"CLUSTAL W\n\na ACGTAC 6\nb ACGAAC 6\n  *** **\n\na GTAC-T\nb GTACGT\n": io.read_records,
    b"# STOCKHOLM 1.0\n#=GS a DE x\na ACGTAC\nb ACGAAC\n\na GTAC.T\nb GTACGT\n//\n": io.read_records,
    b"#NEXUS\nbegin data; dimensions ntax=2 nchar=4; format gap=-;\nmatrix\na ACGT\nb AC-T\n;\nend;": io.read_records,
    b"#NEXUS\nbegin trees; translate 1 a, 2 'b c', 3 d; tree t = [&U] ((1:1[&x],2:2),3); end;": io.read_tree,
    OBO: breeding.read_obo,
    b"name\tpattern\na\t<C-x(2,4)-[DE>]-{P}.\nb\t(C|DE)+W{2}\n": lambda path: segment.tag([b"CDEWWCAADE"], path),
}


@pytest.mark.parametrize("name", OPENERS)
def test_a_flipped_byte_a_cut_or_a_newer_version_is_refused(rng, tmp_path, name):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    whole = (STORED / name).read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in rng.sample(range(24, len(whole)), 20)]
    faults = dict.fromkeys([*flipped, whole[:-1], whole[:100]], "damaged") | {whole[:16] + b"c" + whole[17:]: "newer"}
    for content, cause in faults.items():
        (tmp_path / "new").write_bytes(content)
        (tmp_path / "new").replace(tmp_path / name)
        with pytest.raises(InputError, match=cause):
            OPENERS[name](tmp_path / name)


def mutated(rng, content):
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        new = rng.choice(
            [bytes([rng.choice(b'\t\n ,;"=0129-.([{%#>/\xff')]), b"", content[other:][: rng.randrange(60)]]
        )
        content = content[:at] + new + content[at + rng.choice([0, 1, 1, 3, 40, 9999]) :]
    return content


@pytest.mark.filterwarnings("ignore::rankseq.InputWarning")
@pytest.mark.parametrize("sample", PARSERS, ids=lambda sample: str(sample)[:26])
def test_mutated_text_is_read_or_refused(rng, tmp_path, sample):
    content, refused = sample if isinstance(sample, bytes) else (CASES / sample).read_bytes(), 0
    for _ in range(int(os.environ.get("RANKSEQ_MUTANTS", 100))):
        (tmp_path / "mutant").write_bytes(mutated(rng, content))
        refused += 1
        with contextlib.suppress(InputError):
            PARSERS[sample](tmp_path / "mutant")
            refused -= 1
    assert refused


def genes_of(path):
    return segment.read_genes(path, path)


GENBANK = (ROOT / "fuzz/seeds/genbank.gb").read_bytes()


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (io.read_tree, b"(a:1e99,b);", "1e99"),
        (io.read_records, b"CLUSTAL W\n\n", "no sequence follows"),
        (rankseq.phylo.build_tree, b"2\n\f\n", "ends before its last row"),
        (genes_of, b"LOCUS       i %s bp \nORIGIN\n//\n" % (b"5" * 74), "record 1"),
        (genes_of, GENBANK.replace(b"table=11", b"table=63"), "CDS a: NCBI"),
        (genes_of, GENBANK.replace(b"join(", b"join(1..%d," % 10**25), "CDS .*: its location"),
        (genes_of, GENBANK.replace(b"join(", b"join(0..3,"), "CDS .*: its location"),
    ],
)
def test_what_fuzzing_found(tmp_path, read, content, cause):
    (tmp_path / "input").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "input")
