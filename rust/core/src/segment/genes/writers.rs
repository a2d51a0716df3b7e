//! Transcripts as GFF3, GTF, BED12 and FASTA.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use super::transcript::gene_span;
use super::{ContigGenes, Strand, Transcript, transl_except};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeneFormat {
    Gff3,
    /// GFF3 with one CDS row for each transcript, which suits open reading frames.
    FlatGff3,
    Gtf,
    Bed,
    Cds,
    Proteins,
}

const LINE: usize = 60;
/// Letters that can be wrapped by themselves, being whole lines.
pub(super) const PIECE: usize = 128 * LINE;

pub(super) fn wrap(letters: &[u8], text: &mut Vec<u8>) {
    let (lines, rest) = letters.as_chunks::<LINE>();
    for line in lines.iter().map(|line| &line[..]).chain((!rest.is_empty()).then_some(rest)) {
        text.extend_from_slice(line);
        text.push(b'\n');
    }
}

/// Percent-encodes control characters, and those that `reserved` picks.
fn escape(text: &str, reserved: impl Fn(char) -> bool) -> Cow<'_, str> {
    let is_unsafe = |letter: char| letter.is_ascii_control() || letter.is_ascii() && reserved(letter);
    let encode = |letter: char| if is_unsafe(letter) { format!("%{:02X}", letter as u8) } else { letter.into() };
    if text.contains(is_unsafe) { text.chars().map(encode).collect() } else { text.into() }
}

fn gff_value(text: &str) -> Cow<'_, str> {
    escape(text, |letter| "%;=&,".contains(letter))
}

fn gff_seqid(text: &str) -> Cow<'_, str> {
    escape(text, |letter| !letter.is_ascii_alphanumeric() && !".:^*$@!+_?-|".contains(letter))
}

fn word(text: &str) -> Cow<'_, str> {
    escape(text, |letter| letter == ' ')
}

/// The rows of one transcript, which share their first column and their strand.
struct GffRows<'a> {
    text: &'a mut Vec<u8>,
    seqid: &'a str,
    sign: u8,
}

impl GffRows<'_> {
    fn add(&mut self, kind: &str, span: &Range<usize>, score: Option<f64>, phase: Option<usize>, attributes: &[&str]) {
        let (mut start, mut end) = (itoa::Buffer::new(), itoa::Buffer::new());
        let score = score.map_or(Cow::from("."), |score| format!("{score:.1}").into());
        for column in [self.seqid, "rankseq", kind, start.format(span.start + 1), end.format(span.end), &score] {
            self.text.extend_from_slice(column.as_bytes());
            self.text.push(b'\t');
        }
        self.text.extend([self.sign, b'\t', phase.map_or(b'.', |phase| b'0' + phase as u8), b'\t']);
        attributes.iter().for_each(|part| self.text.extend_from_slice(part.as_bytes()));
        self.text.push(b'\n');
    }
}

fn partial_mark(transcript: &Transcript) -> &'static str {
    if transcript.has_start && transcript.has_stop() { "" } else { ";partial=true" }
}

/// Whether a reader would take the first codon for a start, though it is none.
fn has_false_start(transcript: &Transcript) -> bool {
    !transcript.has_start && transcript.first_codon().is_some_and(|codon| transcript.code.is_usual_start(codon))
}

/// The attributes that a CDS needs in GFF3 to give the same protein again.
fn gff3_translation(transcript: &Transcript) -> String {
    let mut text = String::new();
    if transcript.code.number != 1 {
        text += &format!(";transl_table={}", transcript.code.number);
    }
    for (index, value) in transl_except::values(transcript).enumerate() {
        text += if index == 0 { ";transl_except=" } else { "," };
        text += &gff_value(&value);
    }
    if has_false_start(transcript) {
        text += &match transcript.strand {
            Strand::Forward => format!(";start_range=.,{}", transcript.cds[0].start + 1),
            Strand::Reverse => format!(";end_range={},.", transcript.cds[transcript.cds.len() - 1].end),
        };
    }
    text
}

/// The same in GTF.
fn gtf_translation(transcript: &Transcript) -> String {
    let table = (transcript.code.number != 1).then(|| format!(" transl_table \"{}\";", transcript.code.number));
    let recoded = transl_except::values(transcript).map(|value| format!(" transl_except \"{value}\";"));
    let partial = has_false_start(transcript).then(|| " tag \"cds_start_NF\";".into());
    table.into_iter().chain(recoded).chain(partial).collect()
}

impl GeneFormat {
    pub fn header(self) -> &'static [u8] {
        if matches!(self, Self::Gff3 | Self::FlatGff3) { b"##gff-version 3\n" } else { b"" }
    }

    pub fn write(self, contig: &ContigGenes, out: &mut impl Write) -> Result<()> {
        let is_gff = !self.header().is_empty();
        let seqid = if is_gff { gff_seqid(&contig.name) } else { word(&contig.name) };
        let mut text = Vec::new();
        if is_gff && !contig.transcripts.is_empty() {
            writeln!(text, "##sequence-region {seqid} 1 {}", contig.len)?;
            if contig.circular {
                let attributes = ["ID=", &gff_value(&contig.name), ";Is_circular=true"];
                GffRows { text: &mut text, seqid: &seqid, sign: b'+' }.add(
                    "region",
                    &(0..contig.len),
                    None,
                    None,
                    &attributes,
                );
            }
        }
        for gene in contig.genes() {
            let mut rows = GffRows { text: &mut text, seqid: &seqid, sign: gene[0].strand.sign() as u8 };
            match self {
                Self::Gff3 => add_gff3(&mut rows, gene),
                _ => gene.iter().try_for_each(|transcript| self.add(&mut rows, transcript))?,
            }
            if text.len() > 1 << 18 {
                out.write_all(&text)?;
                text.clear();
            }
        }
        Ok(out.write_all(&text)?)
    }

    fn add(self, rows: &mut GffRows, transcript: &Transcript) -> Result<()> {
        rows.sign = transcript.strand.sign() as u8;
        match self {
            Self::Gff3 | Self::FlatGff3 => {
                let attributes = ["ID=", &gff_value(&transcript.id), partial_mark(transcript)];
                rows.add("CDS", &transcript.span(), None, Some(0), &attributes);
            }
            Self::Gtf => add_gtf(rows, transcript),
            Self::Bed => add_bed(rows, transcript)?,
            Self::Cds | Self::Proteins => {
                let [id, gene] = [&transcript.id, &transcript.gene].map(|name| word(name));
                let span = transcript.span();
                let seqid = rows.seqid;
                let sign = transcript.strand.sign();
                writeln!(rows.text, ">{id} gene={gene} {seqid}:{}-{}({sign})", span.start + 1, span.end)?;
                match self {
                    Self::Cds => wrap(transcript.coding.get(transcript.phase..).unwrap_or_default(), rows.text),
                    _ => wrap(&transcript.protein(), rows.text),
                }
            }
        }
        Ok(())
    }
}

fn add_gff3(rows: &mut GffRows, gene: &[Transcript]) {
    // IDs are unique in a file, and some annotations have no transcripts to name.
    let prefix = if gene.iter().any(|transcript| transcript.id == transcript.gene) { "gene:" } else { "" };
    let gene_id = gff_value(&gene[0].gene);
    rows.add("gene", &gene_span(gene), gene[0].score, None, &["ID=", prefix, &gene_id]);
    for transcript in gene {
        rows.sign = transcript.strand.sign() as u8;
        let id = gff_value(&transcript.id);
        let attributes = ["ID=", &id, ";Parent=", prefix, &gene_id, partial_mark(transcript)];
        rows.add("mRNA", &transcript.span(), transcript.score, None, &attributes);
        transcript.exons.iter().for_each(|exon| rows.add("exon", exon, None, None, &["Parent=", &id]));
        transcript.introns().for_each(|intron| rows.add("intron", &intron, None, None, &["Parent=", &id]));
        let translation = gff3_translation(transcript);
        for (piece, phase) in transcript.locate(0..transcript.coding.len()) {
            rows.add("CDS", &piece, None, Some(phase), &["ID=cds:", &id, ";Parent=", &id, &translation]);
        }
    }
}

/// GTF 2.2 leaves the stop codon out of the CDS.
fn add_gtf(rows: &mut GffRows, transcript: &Transcript) {
    let [gene, id] = [&transcript.gene, &transcript.id].map(|name| escape(name, |letter| "\";".contains(letter)));
    let attributes = ["gene_id \"", &gene, "\"; transcript_id \"", &id, "\";"];
    rows.add("transcript", &transcript.span(), transcript.score, None, &attributes);
    transcript.exons.iter().for_each(|exon| rows.add("exon", exon, None, None, &attributes));
    let len = transcript.coding.len();
    let stop = transcript.stop_codon().map_or(len..len, |codon| transcript.codon_offsets(codon..codon + 1));
    let translation = gtf_translation(transcript);
    for (piece, phase) in transcript.locate(0..stop.start) {
        rows.add("CDS", &piece, None, Some(phase), &[&attributes.concat(), &translation]);
    }
    for (kind, offsets) in [("start_codon", 0..3 * transcript.has_start as usize), ("stop_codon", stop)] {
        transcript.locate(offsets).for_each(|(piece, phase)| rows.add(kind, &piece, None, Some(phase), &attributes));
    }
}

fn add_bed(rows: &mut GffRows, transcript: &Transcript) -> Result<()> {
    let Range { start, end } = transcript.span();
    let Transcript { exons, cds, .. } = transcript;
    let score = transcript.score.unwrap_or(0.0).round().clamp(0.0, 1000.0);
    write!(
        rows.text,
        "{}\t{start}\t{end}\t{}\t{score}\t{}",
        rows.seqid,
        word(&transcript.id),
        transcript.strand.sign()
    )?;
    write!(rows.text, "\t{}\t{}\t0\t{}\t", cds[0].start, cds[cds.len() - 1].end, exons.len())?;
    exons.iter().try_for_each(|exon| write!(rows.text, "{},", exon.len()))?;
    rows.text.push(b'\t');
    exons.iter().try_for_each(|exon| write!(rows.text, "{},", exon.start - start))?;
    rows.text.push(b'\n');
    Ok(())
}
