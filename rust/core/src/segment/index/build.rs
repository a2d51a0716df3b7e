//! The rows of the index, from genes, the domains of their proteins, and open reading frames.

use std::ops::Range;

use super::segment::{Segment, Within};
use crate::segment::genes::{ContigGenes, Strand, Transcript, gene_span};

pub const KINDS: [&str; 12] = [
    "contig",
    "gene",
    "promoter",
    "mRNA",
    "exon",
    "intron",
    "CDS",
    "protein",
    "start_codon",
    "stop_codon",
    "domain",
    "orf",
];

/// In the order of [`KINDS`].
#[derive(Clone, Copy)]
enum SegmentKind {
    Contig,
    Gene,
    Promoter,
    Mrna,
    Exon,
    Intron,
    Cds,
    Protein,
    StartCodon,
    StopCodon,
    Domain,
    Orf,
}

/// A class that was found in a protein.
pub struct Domain {
    /// The number of its transcript, counted over all contigs.
    pub transcript: usize,
    pub residues: Range<usize>,
    /// Its number in the list of classes.
    pub class: u32,
    pub expected: f64,
}

/// The rows by contig and start, and the labels that they refer to.
pub struct IndexTable {
    pub segments: Vec<Segment>,
    pub genes: Vec<String>,
    pub transcripts: Vec<String>,
    /// The empty name, the classes, and then the open reading frames.
    pub names: Vec<String>,
}

/// Takes the contigs in order.
pub struct IndexBuilder<'a> {
    table: IndexTable,
    contig: u32,
    promoter_len: usize,
    /// Those of the contigs to come, by transcript.
    domains: &'a [Domain],
}

fn of_kind(kind: SegmentKind, segment: Segment) -> Segment {
    Segment { kind: kind as u32, ..segment }
}

/// Some codons of a transcript, whose mRNA's row is given.
fn codons(kind: SegmentKind, mrna: Segment, transcript: &Transcript, codons: Range<usize>) -> Segment {
    let span = transcript.cds_location().span_of(transcript.codon_offsets(codons.clone()));
    Segment {
        within: Within::Protein as u8,
        first: codons.start as u32,
        last: codons.end as u32,
        phase: transcript.phase as u16,
        ..of_kind(kind, mrna).at(span.unwrap_or(mrna.span()))
    }
}

/// Appends a label, and returns its number.
fn add_label(labels: &mut Vec<String>, label: &str) -> u32 {
    labels.push(label.into());
    labels.len() as u32 - 1
}

impl<'a> IndexBuilder<'a> {
    pub fn new(classes: Vec<String>, domains: &'a [Domain], promoter_len: usize) -> Self {
        let empty = || vec![String::new()];
        let names = [empty(), classes].concat();
        let table = IndexTable { segments: Vec::new(), genes: empty(), transcripts: empty(), names };
        Self { table, contig: 0, promoter_len, domains }
    }

    pub fn add_contig(&mut self, genes: &ContigGenes, orfs: &[Transcript]) {
        let first_row = self.table.segments.len();
        let first_transcript = self.table.transcripts.len() - 1;
        let row = |kind: SegmentKind, strand, span| Segment::new(kind as u32, self.contig, strand, span);
        let strands = [Strand::Forward, Strand::Reverse].map(|strand| row(SegmentKind::Contig, strand, 0..genes.len));
        self.table.segments.extend(strands);
        let mrnas: Vec<Segment> = genes.genes().flat_map(|gene| self.add_gene(gene, genes.len)).collect();
        for (&mrna, transcript) in mrnas.iter().zip(&genes.transcripts) {
            self.add_protein(mrna, transcript);
        }
        let count = self.domains.partition_point(|domain| domain.transcript < first_transcript + mrnas.len());
        for domain in self.domains.split_off(..count).unwrap_or_default() {
            let at = domain.transcript - first_transcript;
            let row = codons(SegmentKind::Domain, mrnas[at], &genes.transcripts[at], domain.residues.clone());
            self.table.segments.push(Segment { name: 1 + domain.class, score: domain.expected, ..row });
        }
        for orf in orfs {
            let row = Segment::new(SegmentKind::Orf as u32, self.contig, orf.strand, orf.span());
            self.table.segments.push(Segment { name: add_label(&mut self.table.names, &orf.id), ..row });
        }
        self.table.segments[first_row..].sort_by_key(|segment| segment.start);
        self.contig += 1;
    }

    /// Returns the row of each mRNA.
    fn add_gene(&mut self, gene: &[Transcript], contig_len: usize) -> Vec<Segment> {
        let IndexTable { segments, genes, transcripts, .. } = &mut self.table;
        let span = gene_span(gene);
        let row = Segment::new(SegmentKind::Gene as u32, self.contig, gene[0].strand, span.clone());
        let row = Segment { gene: add_label(genes, &gene[0].gene), ..row };
        segments.push(Segment { score: gene[0].score.unwrap_or(f64::NAN), ..row });
        let promoter = match gene[0].strand {
            Strand::Forward => span.start.saturating_sub(self.promoter_len)..span.start,
            Strand::Reverse => span.end..contig_len.min(span.end.saturating_add(self.promoter_len)),
        };
        if !promoter.is_empty() {
            segments.push(of_kind(SegmentKind::Promoter, row).at(promoter));
        }
        let add_transcript = |transcript: &Transcript| {
            let row =
                Segment { transcript: add_label(transcripts, &transcript.id), strand: transcript.strand as u8, ..row };
            let mrna = Segment {
                within: Within::Mrna as u8,
                last: transcript.exons.iter().map(Range::len).sum::<usize>() as u32,
                ..of_kind(SegmentKind::Mrna, row).at(transcript.span())
            };
            segments.push(mrna);
            segments.extend(transcript.exons.iter().map(|exon| of_kind(SegmentKind::Exon, row).at(exon.clone())));
            segments.extend(transcript.introns().map(|intron| of_kind(SegmentKind::Intron, row).at(intron)));
            segments.extend(transcript.cds.iter().map(|cds| of_kind(SegmentKind::Cds, row).at(cds.clone())));
            mrna
        };
        gene.iter().map(add_transcript).collect()
    }

    fn add_protein(&mut self, mrna: Segment, transcript: &Transcript) {
        let len = transcript.protein_len();
        let parts = [
            (SegmentKind::Protein, 0..len, true),
            (SegmentKind::StartCodon, 0..1, transcript.has_start),
            (SegmentKind::StopCodon, len..len + 1, transcript.has_stop()),
        ];
        let present = parts.into_iter().filter(|&(.., is_present)| is_present && len > 0);
        self.table.segments.extend(present.map(|(kind, numbers, _)| codons(kind, mrna, transcript, numbers)));
    }

    pub fn finish(self) -> IndexTable {
        self.table
    }
}
