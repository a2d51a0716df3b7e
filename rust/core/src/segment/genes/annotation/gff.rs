//! GFF3, GTF and GFF2, in the dialects of NCBI, Ensembl, TAIR, JGI, Prokka, Augustus and SNAP.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode;
use rustc_hash::FxHashMap;

use super::attributes::{Attributes, Syntax};
use super::feature::{CdsPart, Feature, ParsedAnnotation, StartEvidence};
use crate::io::{Lines, Source};
use crate::segment::genes::transl_except::{self, Recoding};
use crate::segment::genes::{GeneticCode, Strand};
use crate::{Error, Result};

const LONGEST_LINE: usize = 16 << 20;
/// No type that means something here has a longer name.
const LONGEST_TYPE: usize = 40;

/// A value, or why the line cannot be read.
type Parsed<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowType {
    Cds,
    StartCodon,
    StopCodon,
    Exon,
    /// A stop codon that is read as this letter.
    RecodedStop(u8),
    /// TAIR makes this a second parent of each CDS.
    Protein,
    Gene,
    Pseudogene,
    /// Any kind of transcript, or something that has nothing to do with genes.
    Other,
}

impl RowType {
    /// GFF3 allows a Sequence Ontology term or its accession.
    fn of(column: &[u8], syntax: Syntax) -> Self {
        if syntax == Syntax::Bare && matches!(column, b"Einit" | b"Exon" | b"Eterm" | b"Esngl") {
            return Self::Cds;
        }
        let mut lower_case = [0; LONGEST_TYPE];
        let Some(lower_case) = lower_case.get_mut(..column.len()) else { return Self::Other };
        lower_case.copy_from_slice(column);
        lower_case.make_ascii_lowercase();
        match &*lower_case {
            b"cds" | b"so:0000316" => Self::Cds,
            b"start_codon" | b"so:0000318" => Self::StartCodon,
            b"stop_codon" | b"so:0000319" => Self::StopCodon,
            b"exon" | b"so:0000147" | b"coding_exon" | b"so:0000195" | b"noncoding_exon" | b"so:0000198" => Self::Exon,
            b"five_prime_utr" | b"so:0000204" | b"5utr" | b"5'-utr" | b"utr" | b"so:0000203" => Self::Exon,
            b"three_prime_utr" | b"so:0000205" | b"3utr" | b"3'-utr" => Self::Exon,
            b"selenocysteine" | b"stop_codon_redefined_as_selenocysteine" | b"so:0000885" => Self::RecodedStop(b'U'),
            b"pyrrolysine" | b"stop_codon_redefined_as_pyrrolysine" | b"so:0000884" => Self::RecodedStop(b'O'),
            b"protein" | b"polypeptide" | b"so:0000104" => Self::Protein,
            b"gene" | b"so:0000704" | b"protein_coding_gene" | b"so:0001217" => Self::Gene,
            b"pseudogene" | b"so:0000336" | b"pseudogenic_transcript" | b"so:0000516" => Self::Pseudogene,
            _ => Self::Other,
        }
    }
}

struct Row<'a> {
    contig: &'a [u8],
    source: &'a [u8],
    kind: RowType,
    span: Range<usize>,
    strand: &'a [u8],
    phase: &'a [u8],
    attributes: Attributes<'a>,
}

/// A row that others may name as their parent.
struct Parent {
    kind: RowType,
    parent: Option<String>,
    spans: Vec<Range<usize>>,
    is_pseudo: bool,
    lacks_start: bool,
}

/// A contig, GTF's gene and a name. The gene keeps apart transcripts that share a placeholder for an ID.
type Key = Vec<u8>;

fn key(contig: &[u8], gene_id: &[u8], name: &[u8]) -> Key {
    [contig, gene_id, name].join(&b'\t')
}

fn decoded(text: &[u8]) -> Cow<'_, str> {
    percent_decode(text).decode_utf8_lossy()
}

#[derive(Default)]
struct Collector {
    features: ParsedAnnotation,
    transcript_of: FxHashMap<Key, usize>,
    /// The last row's transcript, which is usually the next row's too.
    last_transcript: Option<(Key, usize)>,
    parents: FxHashMap<Key, Parent>,
    circle_lengths: FxHashMap<Vec<u8>, usize>,
    /// Prodigal names the genetic code in a comment before each contig's rows.
    code_in_comment: Option<&'static GeneticCode>,
}

impl Collector {
    fn add(&mut self, line: &[u8], line_number: u64) -> Parsed<()> {
        let row = self.split(line)?;
        match row.kind {
            RowType::Cds | RowType::StartCodon | RowType::StopCodon | RowType::Exon => {
                self.add_part(&row, line_number)?
            }
            RowType::RecodedStop(letter) => {
                let recoding = Recoding { positions: vec![row.span.start, row.span.end - 1], letter };
                self.features.recoded_stops.push((decoded(row.contig).into(), recoding));
            }
            _ if row.attributes.is_circular => {
                self.features.circular_contigs.push(decoded(row.contig).into());
                self.circle_lengths.insert(row.contig.into(), row.span.end);
            }
            _ => self.add_parent(row),
        }
        Ok(())
    }

    fn split<'a>(&self, line: &'a [u8]) -> Parsed<Row<'a>> {
        let mut columns = [&[][..]; 9];
        let mut count = 0;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\t', line).take(8).chain([line.len()]) {
            columns[count] = line[start..end].trim_ascii();
            count += 1;
            start = end + 1;
        }
        if count < 8 {
            return Err(format!("it has {count} column(s), and GFF3 and GTF have 9, split by tabs"));
        }
        let [contig, source, kind, start, end, _, strand, phase, attributes] = columns;
        let contig = contig.split(|&byte| byte == b' ').next().unwrap_or(contig);
        let span = match (position(start)?, position(end)?) {
            (start, end) if start <= end => start - 1..end,
            // On a circle, such a row runs through the origin.
            (start, end) => match self.circle_lengths.get(contig) {
                Some(&len) if start <= len => start - 1..end + len,
                _ => {
                    let advice = "The lower comes first on both strands";
                    return Err(format!("it starts at {start}, after its end at {end}. {advice}"));
                }
            },
        };
        let attributes = Attributes::parse(attributes);
        Ok(Row { contig, source, kind: RowType::of(kind, attributes.syntax), span, strand, phase, attributes })
    }

    fn add_parent(&mut self, Row { contig, kind, span, attributes, .. }: Row) {
        let is_gff3 = attributes.syntax == Syntax::Gff3;
        let name = if is_gff3 { attributes.id } else { attributes.parents };
        if name.is_empty() {
            return;
        }
        let first_parent = attributes.parents.split(|&byte| byte == b',').next().filter(|name| !name.is_empty());
        let known = self.parents.entry(key(contig, attributes.gene_id, name)).or_insert_with(|| Parent {
            kind,
            parent: None,
            spans: Vec::new(),
            is_pseudo: attributes.is_pseudo || kind == RowType::Pseudogene,
            lacks_start: attributes.lacks_start,
        });
        // Some files give a gene, its mRNA and its protein one ID.
        if kind == RowType::Other {
            known.kind = kind;
            known.spans.push(span);
            if let Some(parent) = first_parent.filter(|_| is_gff3) {
                known.parent = Some(decoded(parent).into());
            }
        }
    }

    fn add_part(&mut self, row: &Row, line_number: u64) -> Parsed<()> {
        let Row { contig, attributes, span, .. } = row;
        let phase = match row.phase {
            b"." | b"" => None,
            [digit @ b'0'..=b'2'] => Some((digit - b'0') as usize),
            other => return Err(format!("the phase must be 0, 1, 2 or a dot, not {}", decoded(other))),
        };
        let strand = match row.strand {
            b"+" => Some(Strand::Forward),
            b"-" => Some(Strand::Reverse),
            b"." | b"?" => None,
            other => return Err(format!("the strand must be + or -, not {}", decoded(other))),
        };
        let names = [attributes.parents, attributes.gene_id, attributes.id, attributes.name, attributes.protein_id];
        let owners = match names.into_iter().find(|name| !name.is_empty()) {
            Some(name) => Cow::from(name),
            None if row.kind == RowType::Cds && (span.len() % 3 != 0 || phase.is_some_and(|phase| phase > 0)) => {
                return Err("this is a part of a CDS, and no Parent, ID or transcript_id says of which".into());
            }
            None => format!("line{line_number}").into_bytes().into(),
        };
        let code = match attributes.transl_table {
            [] => self.code_in_comment,
            number => Some(genetic_code(number)?),
        };
        for owner in owners.split(|&byte| byte == b',' && attributes.syntax != Syntax::Gtf) {
            let feature = self.transcript(contig, attributes.gene_id, owner);
            feature.strand = feature.strand.or(strand);
            feature.code = code.or(feature.code);
            feature.is_trans_spliced |= attributes.is_trans_spliced;
            match row.kind {
                RowType::Cds if !attributes.is_pseudo => add_cds(feature, row, strand, phase)?,
                RowType::StartCodon => feature.start_codons.push(span.clone()),
                RowType::StopCodon => feature.stop_codons.push(span.clone()),
                _ => feature.exons.push(span.clone()),
            }
        }
        Ok(())
    }

    fn transcript(&mut self, contig: &[u8], gene_id: &[u8], name: &[u8]) -> &mut Feature {
        let transcripts = &mut self.features.transcripts;
        if let Some((last, index)) = &self.last_transcript
            && last.splitn(3, |&byte| byte == b'\t').eq([contig, gene_id, name])
        {
            return &mut transcripts[*index];
        }
        let key = key(contig, gene_id, name);
        let index = *self.transcript_of.entry(key.clone()).or_insert(transcripts.len());
        self.last_transcript = Some((key, index));
        if index == transcripts.len() {
            let [id, gene, contig] = [name, gene_id, contig].map(|name| decoded(name).into());
            transcripts.push(Feature { id, gene, contig, ..Feature::default() });
        }
        &mut transcripts[index]
    }

    /// Gives each transcript what its own row and its gene's row say.
    fn finish(mut self) -> ParsedAnnotation {
        let mut keys: Vec<_> = self.transcript_of.into_iter().collect();
        keys.sort_unstable_by_key(|&(_, index)| index);
        let mut transcripts = std::mem::take(&mut self.features.transcripts);
        adopt_orphans(&mut transcripts);
        let lists_starts = transcripts.iter().any(|feature| !feature.start_codons.is_empty());
        self.features.transcripts.reserve_exact(transcripts.len());
        for ((own_key, _), mut feature) in keys.into_iter().zip(transcripts) {
            if feature.id.is_empty() {
                continue;
            }
            if let Some(own) = self.parents.get(&own_key) {
                if own.kind == RowType::Protein {
                    continue;
                }
                feature.spans = own.spans.clone();
                feature.gene = own.parent.clone().unwrap_or(feature.gene);
                let gene = self.parents.get(&key(feature.contig.as_bytes(), b"", feature.gene.as_bytes()));
                if own.is_pseudo || gene.is_some_and(|gene| gene.is_pseudo) {
                    feature.cds.clear();
                }
                if own.lacks_start {
                    feature.cds.iter_mut().for_each(|part| part.start = StartEvidence::Partial);
                }
            }
            for part in feature.cds.iter_mut().filter(|part| lists_starts && part.start == StartEvidence::None) {
                part.start = StartEvidence::Unlisted;
            }
            let gene = if feature.gene.is_empty() { &feature.id } else { &feature.gene };
            feature.gene = gene.strip_prefix("gene:").or(gene.strip_prefix("gene-")).unwrap_or(gene).into();
            self.features.transcripts.push(feature);
        }
        self.features
    }
}

/// Rows with one ID are one CDS, even if only some name its parent. The others join those, and leave an empty feature.
fn adopt_orphans(features: &mut [Feature]) {
    let is_orphan = |feature: &Feature| !feature.cds.is_empty() && feature.cds.iter().all(|part| part.id == feature.id);
    let orphans = features.iter().enumerate().filter(|(_, feature)| is_orphan(feature));
    let orphans: FxHashMap<_, _> = orphans.map(|(at, feature)| ((&feature.contig, &feature.id), at)).collect();
    let mut parents_of = FxHashMap::<usize, Vec<usize>>::default();
    for (at, feature) in features.iter().enumerate().filter(|(_, feature)| !orphans.is_empty() && !is_orphan(feature)) {
        for orphan in feature.cds.iter().filter_map(|part| orphans.get(&(&feature.contig, &part.id))) {
            parents_of.entry(*orphan).or_default().push(at);
        }
    }
    for (orphan, parents) in parents_of {
        if parents.iter().all(|&parent| parent == parents[0]) {
            let Feature { cds, recodings, .. } = std::mem::take(&mut features[orphan]);
            features[parents[0]].cds.extend(cds);
            features[parents[0]].recodings.extend(recodings);
        }
    }
}

fn add_cds(feature: &mut Feature, row: &Row, strand: Option<Strand>, phase: Option<usize>) -> Parsed<()> {
    let attributes = &row.attributes;
    feature.cds.push(CdsPart {
        span: row.span.clone(),
        strand,
        phase,
        id: decoded(attributes.id).into(),
        protein_id: decoded(attributes.protein_id).into(),
        start: attributes.start_evidence(strand, row.source),
    });
    feature.has_exception |= attributes.has_exception;
    for value in &attributes.transl_except {
        feature.recodings.extend(transl_except::parse(&decoded(value))?);
    }
    Ok(())
}

fn position(text: &[u8]) -> Parsed<usize> {
    match str::from_utf8(text).map(str::parse::<u32>) {
        Ok(Ok(number @ 1..)) => Ok(number as usize),
        _ => Err(format!("{:?} is not a position, counted from 1", decoded(text))),
    }
}

fn genetic_code(number: &[u8]) -> Parsed<&'static GeneticCode> {
    GeneticCode::numbered(decoded(number).parse().unwrap_or(0)).map_err(|error| error.to_string())
}

pub fn read_gff(source: Source) -> Result<ParsedAnnotation> {
    let file = source.name().to_owned();
    let mut lines = Lines::new(source);
    let mut collector = Collector::default();
    while lines.advance_within(|_| LONGEST_LINE)? {
        let line = lines.line();
        match line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii_start() {
            line if line.starts_with(b"##FASTA") || line.starts_with(b">") => break,
            line if line.starts_with(b"# Model Data: ") => {
                collector.code_in_comment = genetic_code(Attributes::parse(&line[14..]).transl_table).ok();
            }
            [] | [b'#', ..] => {}
            line if line.starts_with(b"track ") || line.starts_with(b"browser ") => {}
            line => {
                let fault = |cause| Error::in_record(&file, format!("line {}", lines.number()), cause);
                collector.add(line, lines.number()).map_err(fault)?;
            }
        }
    }
    Ok(collector.finish())
}
