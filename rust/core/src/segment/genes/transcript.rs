//! A coding transcript, whether it is an open reading frame, a prediction or an annotation.

use std::ops::Range;

use super::coordinates::{Location, Strand};
use super::genetic_code::GeneticCode;

#[derive(Clone, Debug)]
pub struct Transcript {
    pub id: String,
    pub gene: String,
    pub strand: Strand,
    /// From left to right. On a circle, positions past the end go round again.
    pub exons: Vec<Range<usize>>,
    /// The coding parts of the exons, with the stop codon.
    pub cds: Vec<Range<usize>>,
    /// The number of bases before the first whole codon.
    pub phase: usize,
    /// The bases of `cds`, spliced, from 5' to 3'.
    pub coding: Vec<u8>,
    pub code: &'static GeneticCode,
    /// Whether the first codon starts translation, and so is read as M whatever it is.
    pub has_start: bool,
    /// Codons that are not read as the genetic code says, such as selenocysteine's: the number and the letter of each.
    pub recoded: Vec<(usize, u8)>,
    pub score: Option<f64>,
}

/// One record of DNA, with its transcripts. Those of one gene are neighbours.
#[derive(Clone, Debug)]
pub struct ContigGenes {
    pub name: String,
    pub len: usize,
    pub circular: bool,
    pub transcripts: Vec<Transcript>,
}

impl ContigGenes {
    /// The transcripts of each gene.
    pub fn genes(&self) -> impl Iterator<Item = &[Transcript]> {
        self.transcripts.chunk_by(|a, b| a.gene == b.gene)
    }
}

/// From the leftmost to the rightmost base of a gene's transcripts.
pub fn gene_span(gene: &[Transcript]) -> Range<usize> {
    gene.iter().map(Transcript::span).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
}

impl Transcript {
    /// A transcript without a name or UTRs.
    pub fn from_cds(contig: &[u8], strand: Strand, cds: Vec<Range<usize>>, code: &'static GeneticCode) -> Self {
        Self {
            id: String::new(),
            gene: String::new(),
            strand,
            coding: Location { pieces: &cds, strand }.bases(contig),
            exons: cds.clone(),
            cds,
            phase: 0,
            code,
            has_start: false,
            recoded: Vec::new(),
            score: None,
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.exons[0].start..self.exons[self.exons.len() - 1].end
    }

    pub fn introns(&self) -> impl Iterator<Item = Range<usize>> {
        self.exons.windows(2).map(|pair| pair[0].end..pair[1].start).filter(|intron| !intron.is_empty())
    }

    pub fn cds_location(&self) -> Location<'_> {
        Location { pieces: &self.cds, strand: self.strand }
    }

    /// The offsets in `coding` of these codons. The last may be cut short.
    pub fn codon_offsets(&self, codons: Range<usize>) -> Range<usize> {
        let offset = |codon: usize| self.coding.len().min(self.phase + 3 * codon);
        offset(codons.start)..offset(codons.end)
    }

    pub fn first_codon(&self) -> Option<&[u8; 3]> {
        self.coding.first_chunk().filter(|_| self.phase == 0)
    }

    fn whole_codons(&self) -> usize {
        self.coding.len().saturating_sub(self.phase) / 3
    }

    fn recoded_letter(&self, codon: usize) -> Option<u8> {
        self.recoded.iter().find(|&&(number, _)| number == codon).map(|&(_, letter)| letter)
    }

    /// The number of the closing stop codon. In mitochondria it may be a T or TA that the poly-A tail completes.
    pub fn stop_codon(&self) -> Option<usize> {
        let count = self.whole_codons();
        if self.recoded_letter(count) == Some(b'*') {
            return Some(count);
        }
        let last = count.checked_sub(1)?;
        let is_stop = match self.recoded_letter(last) {
            Some(letter) => letter == b'*',
            None => self.code.is_stop(&self.coding[self.codon_offsets(last..count)]),
        };
        is_stop.then_some(last)
    }

    pub fn has_stop(&self) -> bool {
        self.stop_codon().is_some()
    }

    pub fn protein_len(&self) -> usize {
        self.stop_codon().unwrap_or(self.whole_codons())
    }

    /// Without the closing stop.
    pub fn protein(&self) -> Vec<u8> {
        let mut protein = Vec::new();
        self.code.translate(&self.coding[self.codon_offsets(0..self.protein_len())], &mut protein);
        for &(codon, letter) in self.has_start.then_some(&(0, b'M')).into_iter().chain(&self.recoded) {
            if let Some(residue) = protein.get_mut(codon) {
                *residue = letter;
            }
        }
        protein
    }

    /// Where these offsets in `coding` lie on the contig, from left to right, each piece with its GFF phase.
    pub fn locate(&self, offsets: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        self.cds_location().locate(offsets).map(|(piece, offset)| (piece, (self.phase + 2 * offset) % 3))
    }
}
