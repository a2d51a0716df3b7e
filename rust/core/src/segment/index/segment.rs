//! A row of the index.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::segment::genes::Strand;

/// The sequence that a segment's `first..last` counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within {
    /// None: the segment is all the bases from its start to its end.
    Dna,
    Mrna,
    Protein,
}

/// Python holds these as a NumPy array of the same layout. Its kind, contig, gene, transcript and name are numbers
/// in lists of labels, and label 0 of the last three is empty.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    /// On the contig, 0-based and half-open.
    pub start: u64,
    pub end: u64,
    /// NaN where it has none.
    pub score: f64,
    pub kind: u32,
    pub contig: u32,
    pub gene: u32,
    pub transcript: u32,
    pub name: u32,
    pub first: u32,
    pub last: u32,
    /// 1 on the reverse strand.
    pub strand: u8,
    /// A [`Within`].
    pub within: u8,
    /// Of its protein's CDS.
    pub phase: u16,
}

impl Segment {
    /// A span of DNA that belongs to no gene.
    pub fn new(kind: u32, contig: u32, strand: Strand, span: Range<usize>) -> Self {
        Self { kind, contig, strand: strand as u8, score: f64::NAN, ..Self::zeroed() }.at(span)
    }

    pub fn at(self, span: Range<usize>) -> Self {
        Self { start: span.start as u64, end: span.end as u64, ..self }
    }

    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn strand(&self) -> Strand {
        if self.strand == 0 { Strand::Forward } else { Strand::Reverse }
    }

    pub fn within(&self) -> Within {
        [Within::Dna, Within::Mrna, Within::Protein][self.within.min(2) as usize]
    }

    /// The bases that `first..last` stands for, as offsets in the spliced mRNA or CDS.
    pub fn offsets(&self) -> Range<usize> {
        let (first, last, phase) = (self.first as usize, self.last as usize, self.phase as usize);
        match self.within() {
            Within::Dna => 0..self.span().len(),
            Within::Mrna => first..last,
            Within::Protein => phase + 3 * first..phase + 3 * last,
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.chunks_exact(size_of::<Self>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn as_bytes(segments: &[Self]) -> &[u8] {
        bytemuck::cast_slice(segments)
    }
}
