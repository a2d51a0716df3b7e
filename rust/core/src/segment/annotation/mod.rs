//! Genes that someone has annotated, laid onto their DNA.

mod gff;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub use gff::read_gff;

use super::{Contig, GeneSource, GeneticCode, Strand, Transcript};
use crate::error::with_commas;
use crate::io::{Names, Record};
use crate::parallel::advance;
use crate::{Error, Result};

/// A transcript as a file gives it. Its parts may come in any order.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: String,
    pub gene: String,
    pub contig: String,
    /// The strands that its parts are on.
    pub forward: bool,
    pub reverse: bool,
    /// Exons, and anything else that is known to lie in one.
    pub exons: Vec<Range<usize>>,
    /// Each with its phase, if it has one.
    pub cds: Vec<(Range<usize>, Option<usize>)>,
    pub stop_codon: Vec<Range<usize>>,
    pub code: Option<&'static GeneticCode>,
    /// Its parts are not in the order in which they are read, or it has no strand.
    pub scrambled: bool,
}

pub struct Annotation {
    file: String,
    code: &'static GeneticCode,
    by_contig: FxHashMap<String, Vec<Entry>>,
    /// The contigs by their plain names, where those are unique.
    aliases: FxHashMap<String, Option<String>>,
    circular: FxHashSet<String>,
    notes: Vec<String>,
}

/// What `Chr01`, `chr1` and `1` have in common.
fn plain_name(name: &str) -> String {
    let name = name.to_lowercase();
    let rest = name.strip_prefix("chromosome").or(name.strip_prefix("chr")).unwrap_or(&name);
    rest.trim_start_matches(['_', '0']).into()
}

/// Sorts spans, and joins those that overlap or touch.
fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some());
    spans
}

impl Annotation {
    /// `code` is for the entries that name none.
    pub fn new(file: &str, entries: Vec<Entry>, circular: Vec<String>, code: &'static GeneticCode) -> Result<Self> {
        let (mut by_contig, mut homes) = (FxHashMap::<String, Vec<Entry>>::default(), FxHashMap::default());
        let (mut noncoding, mut scrambled) = (Vec::new(), Vec::new());
        for mut entry in entries {
            entry.cds.sort_unstable_by_key(|(span, _)| (span.start, span.end));
            entry.cds.dedup_by(|a, b| a.0 == b.0);
            // A ribosome may slip back by a base or two.
            let overlaps = entry.cds.windows(2).any(|pair| pair[1].0.start + 2 < pair[0].0.end);
            if entry.cds.is_empty() {
                noncoding.push(entry.id);
            } else if entry.scrambled || overlaps || entry.forward == entry.reverse {
                scrambled.push(entry.id);
            } else {
                // Predictions for each chromosome, once joined, all start again from g1.
                if *homes.entry(entry.gene.clone()).or_insert_with(|| entry.contig.clone()) != entry.contig {
                    [&mut entry.id, &mut entry.gene]
                        .into_iter()
                        .for_each(|name| *name = format!("{}_{name}", entry.contig));
                }
                by_contig.entry(entry.contig.clone()).or_default().push(entry);
            }
        }
        if by_contig.is_empty() {
            return Err(Error::in_file(file, "it has no CDS that can be translated"));
        }
        let mut aliases = FxHashMap::default();
        for contig in by_contig.keys() {
            aliases.entry(plain_name(contig)).and_modify(|twice| *twice = None).or_insert_with(|| Some(contig.clone()));
        }
        let note = |(ids, why): (Vec<String>, &str)| {
            let (count, first) = (with_commas(ids.len() as u64), ids.first()?);
            Some(format!("{file}: left out {count} transcript(s) {why}, such as {first}"))
        };
        let left_out =
            [(noncoding, "that code for nothing"), (scrambled, "that are trans-spliced or overlap themselves")];
        let notes = left_out.into_iter().filter_map(note).collect();
        Ok(Self { file: file.into(), code, by_contig, aliases, circular: circular.into_iter().collect(), notes })
    }

    /// The annotation's name for a record of DNA.
    fn contig_for<'a>(&'a self, record: &'a str) -> Option<&'a str> {
        if self.by_contig.contains_key(record) {
            Some(record)
        } else {
            self.aliases.get(&plain_name(record))?.as_deref()
        }
    }

    fn transcribe(&self, entry: &Entry, bases: &[u8], circular: bool) -> Result<Transcript> {
        let strand = if entry.reverse { Strand::Reverse } else { Strand::Forward };
        let mut cds: Vec<_> = entry.cds.iter().map(|(span, _)| span.clone()).collect();
        if !entry.stop_codon.is_empty() {
            cds = merged([&cds[..], &entry.stop_codon].concat());
        }
        let exons = merged([&entry.exons[..], &cds].concat());
        let (start, end) = (exons[0].start, exons[exons.len() - 1].end);
        if end > bases.len() && !(circular && end - start <= bases.len()) {
            let (contig, len) = (&entry.contig, bases.len());
            let cause =
                format!("it ends at {end}, but {contig} has {len} bases. Is this another assembly's annotation?");
            return Err(Error::in_record(&self.file, format!("transcript {}", entry.id), cause));
        }
        let first = if entry.reverse { entry.cds.last() } else { entry.cds.first() };
        let (phase, code) = (first.and_then(|&(_, phase)| phase).unwrap_or(0), entry.code.unwrap_or(self.code));
        let transcript = Transcript::coded_by(bases, strand, cds, code);
        // The standard code allows CTG and TTG too, but a nuclear CDS that begins so is nearly always partial.
        let is_start = |codon: &[u8; 3]| codon == b"ATG" || code.number != 1 && code.is_start(codon);
        let has_start = phase == 0 && transcript.coding.first_chunk().is_some_and(is_start);
        Ok(Transcript { id: entry.id.clone(), gene: entry.gene.clone(), exons, phase, has_start, ..transcript })
    }
}

impl GeneSource for Annotation {
    fn contig(&self, record: Record) -> Result<Contig> {
        let name = record.name_text();
        let annotated = self.contig_for(&name);
        let circular = annotated.is_some_and(|contig| self.circular.contains(contig));
        let entries = annotated.into_iter().flat_map(|contig| &self.by_contig[contig]);
        let transcripts: Vec<_> =
            entries.map(|entry| self.transcribe(entry, record.letters, circular)).collect::<Result<_>>()?;
        let mut starts = FxHashMap::default();
        for transcript in &transcripts {
            let start = starts.entry(transcript.gene.clone()).or_insert(usize::MAX);
            *start = transcript.span().start.min(*start);
        }
        let mut placed: Vec<_> =
            transcripts.into_iter().map(|transcript| (starts[&transcript.gene], transcript)).collect();
        placed.sort_by(|(at, a), (other, b)| (at, &a.gene, &a.id).cmp(&(other, &b.gene, &b.id)));
        advance(record.letters.len());
        let transcripts = placed.into_iter().map(|(_, transcript)| transcript).collect();
        Ok(Contig { name, len: record.letters.len(), circular, transcripts })
    }

    fn finish(&self, dna: &str, names: &Names) -> Result<Vec<String>> {
        let names = names.sorted();
        let (mut records, mut notes) = (FxHashMap::default(), self.notes.clone());
        for (name, contig) in names.iter().filter_map(|&name| Some((name, self.contig_for(name)?))) {
            if let Some(other) = records.insert(contig, name) {
                return Err(Error::in_file(&self.file, format!("its {contig} could be {other} or {name} of {dna}")));
            }
        }
        if let Some(absent) = self.by_contig.keys().filter(|contig| !records.contains_key(&contig[..])).min() {
            let cause =
                format!("{dna} has no record of this name. Its first are {}", names[..names.len().min(3)].join(", "));
            return Err(Error::in_record(&self.file, format!("contig {absent}"), cause));
        }
        let renamed = records.iter().filter(|(contig, name)| contig != name).min();
        notes.extend(renamed.map(|(contig, name)| format!("{}: took {contig} to be {name}, and so on", self.file)));
        Ok(notes)
    }
}
