//! GFF3 and GTF, in the dialects of NCBI, Ensembl, TAIR, Augustus and SNAP.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Annotation, Entry};
use crate::io::{Lines, Source};
use crate::segment::GeneticCode;
use crate::{Error, Result};

const LONGEST_LINE: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Cds,
    StopCodon,
    Exon,
    /// TAIR makes this a second parent of each CDS.
    Protein,
    Gene,
    Other,
}

#[derive(Default)]
struct Attributes<'a> {
    id: &'a [u8],
    /// Split by commas in GFF3. In GTF it is the transcript.
    parents: &'a [u8],
    /// Only GTF has it.
    gene: Option<&'a [u8]>,
    code: &'a [u8],
    pseudo: bool,
    circular: bool,
    trans_spliced: bool,
    /// The column is one name, as SNAP has it.
    bare: bool,
}

impl<'a> Attributes<'a> {
    fn parse(mut text: &'a [u8]) -> Self {
        let mut found = Self::default();
        let Some(first) = memchr::memchr2(b'=', b' ', text.trim_ascii()) else {
            return Self { parents: if text == b"." { b"" } else { text }, bare: true, ..found };
        };
        let is_gtf = text.trim_ascii()[first] == b' ' && !text.trim_ascii()[first..].trim_ascii().starts_with(b"=");
        found.gene = is_gtf.then_some(b"");
        while let Some(split) = memchr::memchr(if is_gtf { b' ' } else { b'=' }, text.trim_ascii_start()) {
            let (key, rest) = text.trim_ascii_start().split_at(split);
            let (rest, end) = match rest[1..].trim_ascii_start() {
                [b'"', quoted @ ..] if is_gtf => (quoted, b'"'),
                plain => (plain, b';'),
            };
            let (value, rest) = rest.split_at(memchr::memchr(end, rest).unwrap_or(rest.len()));
            let value = value.trim_ascii();
            match key.rsplit(|&byte| byte == b';').next().unwrap_or(key).trim_ascii() {
                b"ID" => found.id = value,
                b"Parent" => found.parents = value,
                b"transcript_id" if is_gtf => found.parents = value,
                b"gene_id" if is_gtf => found.gene = Some(value),
                b"transl_table" => found.code = value,
                b"pseudo" => found.pseudo = value == b"true",
                b"Is_circular" => found.circular = value == b"true",
                b"exception" => found.trans_spliced |= memchr::memmem::find(value, b"trans-splicing").is_some(),
                _ => {}
            }
            text = &rest[rest.iter().take_while(|byte| b"\"; ".contains(byte)).count()..];
        }
        found
    }
}

fn decoded(text: &[u8]) -> Cow<'_, str> {
    percent_decode(text).decode_utf8_lossy()
}

#[derive(Default)]
struct Collector {
    entries: Vec<Entry>,
    /// These are by contig and ID, as one key.
    entry_of: FxHashMap<Vec<u8>, usize>,
    parent_of: FxHashMap<Vec<u8>, String>,
    proteins: FxHashSet<Vec<u8>>,
    genes: FxHashSet<Vec<u8>>,
    /// For each entry, the ID of each of its CDS rows.
    products: Vec<Vec<Vec<u8>>>,
    circular: Vec<String>,
    key: Vec<u8>,
}

impl Collector {
    fn add(&mut self, line: &[u8], number: u64) -> std::result::Result<(), String> {
        let (mut columns, mut start, mut count) = ([&[][..]; 9], 0, 0);
        for end in memchr::memchr_iter(b'\t', line).take(8).chain([line.len()]) {
            (columns[count], start, count) = (line[start..end].trim_ascii(), end + 1, count + 1);
        }
        if count < 8 {
            return Err(format!("it has {count} column(s), and GFF3 and GTF have 9, split by tabs"));
        }
        let [contig, _, kind, start, end, _, strand, phase, attributes] = columns;
        let contig = contig.split(|&byte| byte == b' ').next().unwrap_or(contig);
        let (span, attributes) = (span(start, end)?, Attributes::parse(attributes));
        let kind = match kind {
            b"CDS" | b"cds" => Kind::Cds,
            b"Einit" | b"Exon" | b"Eterm" | b"Esngl" if attributes.bare => Kind::Cds,
            b"stop_codon" => Kind::StopCodon,
            b"exon" | b"five_prime_UTR" | b"three_prime_UTR" | b"UTR" | b"5UTR" | b"3UTR" => Kind::Exon,
            b"protein" | b"polypeptide" => Kind::Protein,
            b"gene" => Kind::Gene,
            _ => Kind::Other,
        };
        let key = || [contig, b"\t", attributes.id].concat();
        match kind {
            Kind::Protein => _ = self.proteins.insert(key()),
            Kind::Gene => _ = self.genes.insert(key()),
            Kind::Other if attributes.circular => self.circular.push(decoded(contig).into()),
            Kind::Other if attributes.id.is_empty() || attributes.parents.is_empty() => {}
            Kind::Other => {
                let parent = attributes.parents.split(|&byte| byte == b',').next().unwrap_or_default();
                self.parent_of.insert(key(), decoded(parent).into());
            }
            _ => return self.add_part(contig, kind, span, [strand, phase], &attributes, number),
        }
        Ok(())
    }

    fn add_part(
        &mut self,
        contig: &[u8],
        kind: Kind,
        span: Range<usize>,
        [strand, phase]: [&[u8]; 2],
        attributes: &Attributes,
        number: u64,
    ) -> std::result::Result<(), String> {
        let phase = match phase {
            b"." | b"" => None,
            [digit @ b'0'..=b'2'] => Some((digit - b'0') as usize),
            _ => return Err(format!("the phase must be 0, 1, 2 or a dot, not {}", decoded(phase))),
        };
        if !matches!(strand, b"+" | b"-" | b"." | b"?") {
            return Err(format!("the strand must be + or -, not {}", decoded(strand)));
        }
        let named = [attributes.parents, attributes.gene.unwrap_or_default(), attributes.id]
            .into_iter()
            .find(|name| !name.is_empty());
        let owners = named.map_or_else(|| Cow::from(format!("line{number}").into_bytes()), Cow::from);
        for owner in owners.split(|&byte| byte == b',' && attributes.gene.is_none()) {
            self.key.clear();
            [contig, b"\t", owner].into_iter().for_each(|part| self.key.extend_from_slice(part));
            let at = self.entry_of.get(&self.key).copied().unwrap_or(self.entries.len());
            if at == self.entries.len() {
                let [id, gene, contig] =
                    [owner, attributes.gene.unwrap_or_default(), contig].map(|name| decoded(name).into());
                self.entries.push(Entry { id, gene, contig, ..Entry::default() });
                self.products.push(Vec::new());
                self.entry_of.insert(self.key.clone(), at);
            }
            let entry = &mut self.entries[at];
            (entry.forward, entry.reverse) = (entry.forward || strand == b"+", entry.reverse || strand == b"-");
            entry.scrambled |= attributes.trans_spliced;
            match kind {
                Kind::Cds if !attributes.pseudo => {
                    entry.cds.push((span.clone(), phase));
                    self.products[at].push(attributes.id.into());
                }
                Kind::StopCodon => entry.stop_codon.push(span.clone()),
                _ => entry.exons.push(span.clone()),
            }
            if !attributes.code.is_empty() {
                let number = decoded(attributes.code).parse().unwrap_or(0);
                entry.code = Some(GeneticCode::numbered(number).map_err(|error| error.to_string())?);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> (Vec<Entry>, Vec<String>) {
        let mut keys: Vec<_> = self.entry_of.into_iter().collect();
        keys.sort_unstable_by_key(|&(_, at)| at);
        let mut entries = Vec::new();
        for (((key, _), mut entry), products) in keys.into_iter().zip(self.entries).zip(self.products) {
            if self.proteins.contains(&key) {
                continue;
            }
            let gene = self.parent_of.remove(&key).or(Some(entry.gene).filter(|gene| !gene.is_empty()));
            let gene = gene.unwrap_or_else(|| entry.id.clone());
            entry.gene = gene.strip_prefix("gene:").or(gene.strip_prefix("gene-")).unwrap_or(&gene).into();
            // Where CDS rows hang straight from a gene, those that overlap are its different products.
            let overlap = |(at, (a, _)): (usize, &(Range<usize>, _))| {
                entry.cds[..at].iter().any(|(b, _)| a.start + 2 < b.end && b.start + 2 < a.end)
            };
            if !(self.genes.contains(&key) && entry.cds.len() < 1000 && entry.cds.iter().enumerate().any(overlap)) {
                entries.push(entry);
                continue;
            }
            for product in products.iter().collect::<std::collections::BTreeSet<_>>() {
                let cds = entry.cds.iter().zip(&products).filter(|&(_, of)| of == product).map(|(cds, _)| cds.clone());
                let id = if product.is_empty() { entry.id.clone() } else { decoded(product).into() };
                entries.push(Entry {
                    id,
                    cds: cds.collect(),
                    exons: Vec::new(),
                    stop_codon: Vec::new(),
                    ..entry.clone()
                });
            }
        }
        (entries, self.circular)
    }
}

fn span(start: &[u8], end: &[u8]) -> std::result::Result<Range<usize>, String> {
    let position = |text: &[u8]| {
        let number = str::from_utf8(text).ok().and_then(|text| text.parse::<u32>().ok()).filter(|&number| number > 0);
        number
            .map(|number| number as usize)
            .ok_or_else(|| format!("{:?} is not a position, counted from 1", decoded(text)))
    };
    match (position(start)?, position(end)?) {
        (start, end) if start <= end => Ok(start - 1..end),
        (start, end) => {
            Err(format!("it starts at {start}, after its end at {end}. The lower comes first on both strands"))
        }
    }
}

/// `code` is for the transcripts that name none.
pub fn read_gff(source: Source, code: &'static GeneticCode) -> Result<Annotation> {
    let (file, mut lines, mut collector) = (source.name().to_owned(), Lines::new(source), Collector::default());
    while lines.advance_within(|_| LONGEST_LINE)? {
        let line = lines.line();
        match line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii_start() {
            line if line.starts_with(b"##FASTA") || line.starts_with(b">") => break,
            [] | [b'#', ..] => {}
            line if line.starts_with(b"track ") || line.starts_with(b"browser ") => {}
            line => {
                let fault = |cause| Error::in_record(&file, format!("line {}", lines.number()), cause);
                collector.add(line, lines.number()).map_err(fault)?;
            }
        }
    }
    let (entries, circular) = collector.finish();
    Annotation::new(&file, entries, circular, code)
}
