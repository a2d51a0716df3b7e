//! Genes that someone has annotated, laid onto their DNA.
//!
//! A reader gives [`ParsedAnnotation`]. When a contig's DNA comes, `products` sorts each feature's rows into proteins,
//! `translation` makes a transcript of each, and `fit` checks that they spell proteins.

mod attributes;
mod feature;
mod fit;
mod gff;
mod naming;
mod products;
mod translation;

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use feature::{CdsPart, Feature, ParsedAnnotation, StartEvidence};
pub use gff::read_gff;

use super::transl_except::Recoding;
use super::{ContigGenes, GeneSource, GeneticCode, Transcript};
use crate::io::{Names, Record};
use crate::parallel::advance;
use crate::{Error, Result};
use fit::{ENOUGH_FOR_A_CONTIG, Examples, Fit};
use naming::plain_contig_name;
use products::CodingDna;

const NOTHING_TO_TRANSLATE: &str = "it has no CDS that can be translated";

#[derive(Default)]
struct AnnotatedContig {
    features: Vec<Feature>,
    recoded_stops: Vec<Recoding>,
    is_circular: bool,
}

pub struct Annotation {
    file: String,
    code: &'static GeneticCode,
    contigs: FxHashMap<String, AnnotatedContig>,
    /// The contigs by their plain names, where those are unique.
    aliases: FxHashMap<String, Option<String>>,
    shared_cds_names: FxHashSet<String>,
    noncoding: Examples,
    /// Of the contigs that have been read so far.
    fit: Mutex<Fit>,
}

impl Annotation {
    /// `code` is for the features that name none.
    pub fn new(file: &str, features: ParsedAnnotation, code: &'static GeneticCode) -> Result<Self> {
        let ParsedAnnotation { mut transcripts, circular_contigs, recoded_stops } = features;
        let mut noncoding = Examples::default();
        let mut fit = Fit::default();
        transcripts.retain(|feature| {
            if feature.cds.is_empty() {
                noncoding.add(&feature.id);
            } else if feature.is_trans_spliced {
                fit.unreadable.add(&feature.id);
            }
            !feature.cds.is_empty() && !feature.is_trans_spliced
        });
        if transcripts.is_empty() {
            return Err(Error::in_file(file, NOTHING_TO_TRANSLATE));
        }
        naming::make_unique(&mut transcripts);
        let shared_cds_names = naming::shared_cds_names(&transcripts);
        let mut contigs = FxHashMap::<String, AnnotatedContig>::default();
        for feature in transcripts {
            contigs.entry(feature.contig.clone()).or_default().features.push(feature);
        }
        for name in circular_contigs {
            contigs.entry(name).and_modify(|contig| contig.is_circular = true);
        }
        for (name, recoding) in recoded_stops {
            contigs.entry(name).and_modify(|contig| contig.recoded_stops.push(recoding));
        }
        let mut aliases = FxHashMap::default();
        for name in contigs.keys() {
            aliases.entry(plain_contig_name(name)).and_modify(|twice| *twice = None).or_insert(Some(name.clone()));
        }
        Ok(Self { file: file.into(), code, contigs, aliases, shared_cds_names, noncoding, fit: Mutex::new(fit) })
    }

    /// The annotation's name for a record of DNA.
    fn contig_for<'a>(&'a self, record: &'a str) -> Option<&'a str> {
        if self.contigs.contains_key(record) {
            Some(record)
        } else {
            self.aliases.get(&plain_contig_name(record))?.as_deref()
        }
    }

    fn check_bounds(&self, feature: &Feature, dna: CodingDna) -> Result<()> {
        let len = dna.bases.len();
        let spans = feature.cds.iter().map(|part| &part.span).chain(&feature.exons).chain(&feature.stop_codons);
        let end = spans.clone().map(|span| span.end).max().unwrap_or(0);
        if end <= len || dna.is_circular && end <= 2 * len && spans.clone().all(|span| span.len() <= len) {
            return Ok(());
        }
        let contig = &feature.contig;
        let cause = format!("it ends at {end}, but {contig} has {len} bases. Is this another assembly's annotation?");
        Err(Error::in_record(&self.file, format!("transcript {}", feature.id), cause))
    }

    fn transcripts_on(&self, contig: &AnnotatedContig, bases: &[u8]) -> Result<(Vec<Transcript>, Fit)> {
        let mut transcripts = Vec::new();
        let mut fit = Fit::default();
        for feature in &contig.features {
            let dna = CodingDna { bases, is_circular: contig.is_circular, code: feature.code.unwrap_or(self.code) };
            self.check_bounds(feature, dna)?;
            let Some(products) = dna.products(feature) else {
                fit.unreadable.add(&feature.id);
                continue;
            };
            let names = naming::product_names(feature, &products, &self.shared_cds_names);
            for (product, (id, gene)) in products.iter().zip(names) {
                let found =
                    translation::transcript_of(product, feature, products.len() == 1, dna, &contig.recoded_stops);
                let transcript = Transcript { id, gene, ..found };
                fit.add(&transcript, feature.has_exception);
                transcripts.push(transcript);
            }
        }
        Ok((transcripts, fit))
    }

    /// Fails unless each annotated contig is one record of the DNA. Returns a note if their names differ.
    fn check_contig_names(&self, dna: &str, names: &[&str]) -> Result<Option<String>> {
        let mut records = FxHashMap::default();
        for (name, contig) in names.iter().filter_map(|&name| Some((name, self.contig_for(name)?))) {
            if let Some(other) = records.insert(contig, name) {
                return Err(Error::in_file(&self.file, format!("its {contig} could be {other} or {name} of {dna}")));
            }
        }
        if let Some(absent) = self.contigs.keys().filter(|contig| !records.contains_key(&contig[..])).min() {
            let cause =
                format!("{dna} has no record of this name. Its first are {}", names[..names.len().min(3)].join(", "));
            return Err(Error::in_record(&self.file, format!("contig {absent}"), cause));
        }
        let renamed = records.iter().filter(|(contig, name)| contig != name).min();
        Ok(renamed.map(|(contig, name)| format!("took {contig} to be {name}, and so on")))
    }
}

/// By the starts of their genes, and then by name.
fn sorted_by_gene(transcripts: Vec<Transcript>) -> Vec<Transcript> {
    let mut starts = FxHashMap::default();
    for transcript in &transcripts {
        let start = starts.entry(transcript.gene.clone()).or_insert(usize::MAX);
        *start = transcript.span().start.min(*start);
    }
    let mut placed: Vec<_> = transcripts.into_iter().map(|transcript| (starts[&transcript.gene], transcript)).collect();
    placed.sort_by(|(at, a), (other, b)| (at, &a.gene, &a.id).cmp(&(other, &b.gene, &b.id)));
    placed.into_iter().map(|(_, transcript)| transcript).collect()
}

impl GeneSource for Annotation {
    fn contig(&self, record: Record) -> Result<ContigGenes> {
        let name = record.name_text();
        let len = record.letters.len();
        advance(len);
        let Some(annotated) = self.contig_for(&name).map(|contig| &self.contigs[contig]) else {
            return Ok(ContigGenes { name, len, circular: false, transcripts: Vec::new() });
        };
        let (transcripts, fit) = self.transcripts_on(annotated, record.letters)?;
        if let Some(cause) = fit.refusal().filter(|_| fit.proteins >= ENOUGH_FOR_A_CONTIG) {
            return Err(Error::in_record(&self.file, format!("contig {name}"), cause));
        }
        self.fit.lock().unwrap_or_else(PoisonError::into_inner).merge(fit);
        let circular = annotated.is_circular || transcripts.iter().any(|transcript| transcript.span().end > len);
        Ok(ContigGenes { name, len, circular, transcripts: sorted_by_gene(transcripts) })
    }

    fn finish(&self, dna: &str, names: &Names) -> Result<Vec<String>> {
        let renamed = self.check_contig_names(dna, &names.sorted())?;
        let fit = self.fit.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cause) = fit.refusal() {
            return Err(Error::in_file(&self.file, cause));
        }
        if fit.proteins == 0 && fit.unreadable.count >= self.contigs.values().map(|contig| contig.features.len()).sum()
        {
            return Err(Error::in_file(&self.file, NOTHING_TO_TRANSLATE));
        }
        let notes = self.noncoding.left_out_note("that code for nothing").into_iter().chain(fit.notes()).chain(renamed);
        Ok(notes.map(|note| format!("{}: {note}", self.file)).collect())
    }
}
