//! Where the letters of a segment lie on its contig.

use std::ops::Range;

use super::segment::{Segment, Within};
use crate::segment::genes::Location;
use crate::seq::Ragged;

/// The exons and the coding parts of each transcript of an index.
pub struct Splicing {
    exons: Ragged<Range<usize>>,
    cds: Ragged<Range<usize>>,
}

fn by_transcript(segments: impl Iterator<Item = Segment>) -> Ragged<Range<usize>> {
    let mut spans = Vec::<Vec<_>>::new();
    for segment in segments {
        let transcript = segment.transcript as usize;
        spans.resize_with(spans.len().max(transcript + 1), Vec::new);
        spans[transcript].push(segment.span());
    }
    spans.into_iter().collect()
}

impl Splicing {
    /// Each from left to right.
    pub fn new(exons: impl Iterator<Item = Segment>, cds: impl Iterator<Item = Segment>) -> Self {
        Self { exons: by_transcript(exons), cds: by_transcript(cds) }
    }

    /// Calls `use_location` with the sequence that a segment's offsets count in.
    fn with_location<T>(&self, segment: &Segment, use_location: impl FnOnce(Location) -> T) -> T {
        let own = [segment.span()];
        let transcript = segment.transcript as usize;
        let pieces = match segment.within() {
            Within::Mrna if transcript < self.exons.len() => self.exons.get(transcript),
            Within::Protein if transcript < self.cds.len() => self.cds.get(transcript),
            _ => &own,
        };
        use_location(Location { pieces, strand: segment.strand() })
    }

    /// From left to right.
    pub fn pieces(&self, segment: &Segment) -> Vec<Range<usize>> {
        self.with_location(segment, |location| location.locate(segment.offsets()).map(|(piece, _)| piece).collect())
    }

    /// From 5' to 3'.
    pub fn bases(&self, segment: &Segment, contig: &[u8]) -> Vec<u8> {
        Location { pieces: &self.pieces(segment), strand: segment.strand() }.bases(contig)
    }

    /// The segment that some of another's `letters` are. They are amino acids in a protein, and else bases.
    pub fn part(&self, whole: &Segment, letters: Range<u32>) -> Segment {
        let mut part = Segment { score: f64::NAN, ..*whole };
        let mut offsets = letters.start as usize..letters.end as usize;
        if whole.within() != Within::Dna {
            part.first = whole.first + letters.start;
            part.last = whole.first + letters.end;
            offsets = part.offsets();
        }
        part.at(self.with_location(whole, |location| location.span_of(offsets)).unwrap_or(whole.span()))
    }
}
