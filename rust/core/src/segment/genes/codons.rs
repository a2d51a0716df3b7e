//! Whole records read in reading frames: their codons, their translations, or how often each codon is used.

use std::io::Write;

use super::genetic_code::{codon_text, kmer_number};
use super::writers::{PIECE, wrap};
use super::{GeneticCode, Strand, Transcript};
use crate::Result;
use crate::io::{Batch, Names, Reader, Record, cell};
use crate::parallel::{advance, checkpoint};
use crate::seq::append_reverse_complement;

/// As in BLAST and Biopython, frame -1 starts at the first base of the reverse complement.
#[derive(Clone, Copy, Debug)]
pub struct ReadingFrame {
    pub strand: Strand,
    pub skipped: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodonView {
    /// A TSV row for each codon.
    Rows,
    /// FASTA, with a record for each frame.
    Proteins,
    /// Only the counts.
    Usage,
}

impl ReadingFrame {
    fn label(self) -> String {
        format!("{}{}", self.strand.sign(), self.skipped + 1)
    }

    /// The letter of each whole codon.
    pub fn translate(self, bases: &[u8], code: &GeneticCode) -> Result<Vec<u8>> {
        let mut protein = Vec::with_capacity(bases.len() / 3);
        self.pieces(bases, |_, codons| {
            code.translate(codons, &mut protein);
            Ok(())
        })?;
        Ok(protein)
    }

    /// Passes the whole codons on in pieces that stay in the cache, each with its offset along the strand.
    fn pieces(self, bases: &[u8], mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        let end = bases.len() - bases.len().saturating_sub(self.skipped) % 3;
        let mut reversed = Vec::new();
        for start in (self.skipped..end).step_by(3 * PIECE) {
            checkpoint()?;
            let stop = end.min(start + 3 * PIECE);
            if self.strand == Strand::Forward {
                take(start, &bases[start..stop])?;
            } else {
                reversed.clear();
                append_reverse_complement(&bases[bases.len() - stop..bases.len() - start], &mut reversed);
                take(start, &reversed)?;
            }
        }
        Ok(())
    }

    fn append_rows(self, record: Record, offset: usize, bases: &[u8], protein: &[u8], text: &mut Vec<u8>) {
        let prefix = format!("{}\t{}\t", cell(&record.name_text()), self.label());
        let mut digits = itoa::Buffer::new();
        for ((codon, &letter), offset) in bases.chunks(3).zip(protein).zip((offset..).step_by(3)) {
            let start = if self.strand == Strand::Forward { offset } else { record.letters.len() - offset - 3 };
            text.extend(prefix.as_bytes());
            for position in [start + 1, start + 3] {
                text.extend(digits.format(position).as_bytes());
                text.push(b'\t');
            }
            text.extend([codon[0], codon[1], codon[2], b'\t', letter, b'\n']);
        }
    }
}

/// Each plain codon, with its letter and its count.
pub type CodonUsage = Vec<([u8; 3], u8, u64)>;

fn count_codons(bases: &[u8], counts: &mut [u64; 64]) {
    bases.chunks_exact(3).filter_map(kmer_number).for_each(|codon| counts[codon] += 1);
}

fn usage_of(counts: [u64; 64], code: &GeneticCode) -> CodonUsage {
    (0..64).map(|codon| (codon_text(codon), code.letters[codon], counts[codon])).collect()
}

/// Of the transcripts that have a protein.
pub fn codon_usage<'a>(transcripts: impl Iterator<Item = &'a Transcript>, code: &GeneticCode) -> CodonUsage {
    let mut counts = [0; 64];
    for transcript in transcripts.filter(|transcript| transcript.protein_len() > 0) {
        count_codons(&transcript.coding[transcript.phase..], &mut counts);
    }
    usage_of(counts, code)
}

/// Returns how many codons there were, and for [`CodonView::Usage`] their counts.
pub fn write_codons(
    reader: &mut Reader,
    frames: &[ReadingFrame],
    code: &GeneticCode,
    view: CodonView,
    mut out: impl Write,
) -> Result<(usize, CodonUsage)> {
    let mut batch = Batch::default();
    let mut names = Names::default();
    let mut protein = Vec::new();
    let mut text = Vec::new();
    let mut total = 0;
    let mut counts = [0; 64];
    if view == CodonView::Rows {
        text.extend(b"sequence\tframe\tstart\tend\tcodon\tamino_acid\n");
    }
    if !reader.fill(&mut batch, 1 << 20)? && reader.is_of_a_file() {
        return Err(reader.nothing_read());
    }
    while !batch.is_empty() {
        batch.iter().try_for_each(|record| names.add_unless_read(reader.name(), record))?;
        for (record, frame) in batch.iter().flat_map(|record| frames.iter().map(move |&frame| (record, frame))) {
            if view == CodonView::Proteins {
                let suffix = if frames.len() > 1 { format!("_frame{}", frame.label()) } else { String::new() };
                writeln!(text, ">{}{suffix}", record.name_text())?;
            }
            frame.pieces(record.letters, |offset, bases| {
                total += bases.len() / 3;
                if view == CodonView::Usage {
                    count_codons(bases, &mut counts);
                    return Ok(());
                }
                protein.clear();
                code.translate(bases, &mut protein);
                match view {
                    CodonView::Rows => frame.append_rows(record, offset, bases, &protein, &mut text),
                    _ => wrap(&protein, &mut text),
                }
                if text.len() > 1 << 18 {
                    out.write_all(&text)?;
                    text.clear();
                }
                Ok(())
            })?;
        }
        advance(batch.letter_count());
        reader.fill(&mut batch, 1 << 20)?;
    }
    out.write_all(&text)?;
    Ok((total, usage_of(counts, code)))
}
