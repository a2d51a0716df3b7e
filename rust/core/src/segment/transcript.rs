//! A coding transcript, whether it is an open reading frame, a prediction or an annotation.

use std::ops::Range;

use super::GeneticCode;
use crate::seq::append_reverse_complement;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strand {
    Forward,
    Reverse,
}

impl Strand {
    pub fn sign(self) -> char {
        if self == Self::Forward { '+' } else { '-' }
    }
}

#[derive(Clone, Debug)]
pub struct Transcript {
    pub id: String,
    pub gene: String,
    pub strand: Strand,
    /// From left to right. On a circle, positions past the end go round again.
    pub exons: Vec<Range<usize>>,
    /// The coding parts of the exons, with the stop codon.
    pub cds: Vec<Range<usize>>,
    /// The bases before the first whole codon.
    pub phase: usize,
    /// The bases of `cds`, spliced, from 5' to 3'.
    pub coding: Vec<u8>,
    pub code: &'static GeneticCode,
    /// Whether the first codon starts translation, and so is read as M whatever it is.
    pub has_start: bool,
    pub score: Option<f64>,
}

/// One record of DNA, with its transcripts. Those of one gene are neighbours.
#[derive(Clone, Debug)]
pub struct Contig {
    pub name: String,
    pub len: usize,
    pub circular: bool,
    pub transcripts: Vec<Transcript>,
}

impl Transcript {
    /// One without a name, whose exons are all coding.
    pub fn coded_by(bases: &[u8], strand: Strand, cds: Vec<Range<usize>>, code: &'static GeneticCode) -> Self {
        let mut coding = Vec::with_capacity(cds.iter().map(Range::len).sum());
        let laps = |piece: &Range<usize>| {
            let start = piece.start % bases.len();
            let first = piece.len().min(bases.len() - start);
            [&bases[start..start + first], &bases[..piece.len() - first]]
        };
        let pieces = cds.iter().flat_map(laps);
        match strand {
            Strand::Forward => pieces.for_each(|piece| coding.extend_from_slice(piece)),
            Strand::Reverse => pieces.rev().for_each(|piece| append_reverse_complement(piece, &mut coding)),
        }
        let (id, gene) = Default::default();
        Self { id, gene, strand, exons: cds.clone(), cds, phase: 0, coding, code, has_start: false, score: None }
    }

    pub fn span(&self) -> Range<usize> {
        self.exons[0].start..self.exons[self.exons.len() - 1].end
    }

    pub fn introns(&self) -> impl Iterator<Item = Range<usize>> {
        self.exons.windows(2).map(|pair| pair[0].end..pair[1].start).filter(|intron| !intron.is_empty())
    }

    fn codons(&self) -> &[u8] {
        let bases = self.coding.get(self.phase..).unwrap_or_default();
        &bases[..bases.len() / 3 * 3]
    }

    pub fn has_stop(&self) -> bool {
        self.codons().last_chunk::<3>().is_some_and(|codon| self.code.is_stop(codon))
    }

    /// Without the stop.
    pub fn protein(&self) -> Vec<u8> {
        let (codons, mut protein) = (self.codons(), Vec::new());
        self.code.translate(&codons[..codons.len() - 3 * self.has_stop() as usize], &mut protein);
        if let Some(first) = protein.first_mut().filter(|_| self.has_start) {
            *first = b'M';
        }
        protein
    }

    /// Where the bases `wanted` of `coding` lie, from left to right, each piece with its phase.
    pub fn locate(&self, wanted: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (total, mut passed) = (self.coding.len(), 0);
        let flip = move |bases: Range<usize>| match self.strand {
            Strand::Forward => bases,
            Strand::Reverse => total - bases.end..total - bases.start,
        };
        let wanted = flip(wanted);
        self.cds.iter().filter_map(move |piece| {
            let before = passed;
            passed += piece.len();
            let (from, to) = (wanted.start.max(before), wanted.end.min(passed));
            let phase = || (self.phase + 2 * flip(from..to).start) % 3;
            (from < to).then(|| (piece.start + from - before..piece.start + to - before, phase()))
        })
    }
}
