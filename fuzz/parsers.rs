//! Feeds bytes to the parser that `PARSER` names, and uses what it accepts. A refusal is fine, and a panic is not.
#![no_main]

use std::io::{Cursor, sink};
use std::sync::LazyLock;

use rankseq_core::Result;
use rankseq_core::index::{Index, Reference};
use rankseq_core::io::{Batch, Format, Reader, Source, Texts};
use rankseq_core::segment::genes::annotation::{Annotation, read_gff};
use rankseq_core::segment::genes::{GeneFormat, GeneticCode, scan};
use rankseq_core::segment::proteins::Patterns;
use rankseq_core::seq::Alphabet;
use rankseq_core::tree::newick;
use rankseq_core::variants::{Dosages, read_vcf};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("set PARSER"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _refusal = match &PARSER[..] {
        "sequences" => sequences(bytes),
        "newick" => tree(bytes),
        "vcf" => vcf(bytes),
        "gff" => annotation(bytes),
        "regex" => regex(bytes),
        "stored" => stored(bytes),
        other => panic!("there is no parser {other}"),
    };
});

fn source(bytes: &[u8]) -> Result<Source> {
    Source::from_stream("input".into(), Box::new(Cursor::new(bytes.to_vec())))
}

fn sequences(bytes: &[u8]) -> Result<()> {
    let _refusal = Texts::read(source(bytes)?, true);
    let mut batch = Batch::default();
    Reader::new(source(bytes)?, Alphabet::Dna)?.fill(&mut batch, usize::MAX)?;
    for record in batch.iter() {
        assert!(!record.name.is_empty() && [0, record.letters.len()].contains(&record.qualities.len()));
    }
    Reference::from_records(&mut Reader::new(source(bytes)?, Alphabet::Dna)?).map(drop)
}

fn tree(bytes: &[u8]) -> Result<()> {
    let tree = newick::read(source(bytes)?)?;
    let again = newick::parse("output", &tree.to_newick()).expect("we read what we write");
    assert!(tree.nodes.iter().zip(&again.nodes).all(|(a, b)| (&a.name, a.parent) == (&b.name, b.parent)));
    Ok(())
}

fn vcf(bytes: &[u8]) -> Result<()> {
    // The fuzzer would take the panics of noodles on damaged BCF, which we catch, for findings.
    let source = source(bytes)?;
    if source.format() == Format::Vcf {
        let genotypes = read_vcf(source)?;
        let calls = match genotypes.dosages {
            Dosages::Whole(copies) => copies.len(),
            Dosages::Fractional(copies) => copies.len(),
        };
        assert_eq!(calls, genotypes.markers.len() * genotypes.samples.len());
    }
    Ok(())
}

fn annotation(bytes: &[u8]) -> Result<()> {
    use GeneFormat::*;
    let mut genes = Annotation::new("fuzz", read_gff(source(bytes)?)?, GeneticCode::numbered(1)?)?;
    let dna = Reader::new(source(include_bytes!("../tests/fixtures/cases/fasta/clean.fa"))?, Alphabet::Dna)?;
    let write =
        |contig, _: &[u8]| [Gff3, Gtf, Bed, Cds, Proteins].iter().try_for_each(|kind| kind.write(&contig, &mut sink()));
    scan(dna, &mut genes, None, write).map(drop)
}

fn regex(bytes: &[u8]) -> Result<()> {
    let proteins = [&b"MCDEWWCAADEKKKKKKNGSA*"[..], b"C"].into_iter().map(<[u8]>::to_vec).collect();
    Patterns::new(&[String::from_utf8_lossy(bytes).into()])
        .map_or(Ok(()), |patterns| patterns.find(&proteins).map(drop))
}

fn stored(bytes: &[u8]) -> Result<()> {
    let path = std::env::temp_dir().join(format!("rankseq-fuzz-{}.rsi", std::process::id()));
    std::fs::write(&path, bytes)?;
    let opened = Index::open(&path).map(drop);
    std::fs::remove_file(path)?;
    opened
}
