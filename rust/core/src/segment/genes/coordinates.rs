//! The one map between a contig's positions and offsets in a spliced, stranded sequence on it.
//!
//! Both are 0-based and half-open. On a circle, positions past the contig's end go round again.

use std::ops::Range;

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

/// Pieces of one strand that are read as one sequence from 5' to 3', such as the exons of an mRNA.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// From left to right, on either strand.
    pub pieces: &'a [Range<usize>],
    pub strand: Strand,
}

impl<'a> Location<'a> {
    pub fn spliced_len(self) -> usize {
        self.pieces.iter().map(Range::len).sum()
    }

    /// Turns offsets from the 5' end into offsets from the left end, or back, in a sequence of `len` bases.
    fn mirrored(self, offsets: Range<usize>, len: usize) -> Range<usize> {
        match self.strand {
            Strand::Forward => offsets,
            Strand::Reverse => len.saturating_sub(offsets.end)..len.saturating_sub(offsets.start),
        }
    }

    /// Where these offsets lie on the contig, from left to right. Each piece comes with the offset of its 5' end.
    ///
    /// ```
    /// use rankseq_core::segment::genes::{Location, Strand};
    /// let exons = Location { pieces: &[10..14, 20..25], strand: Strand::Reverse };
    /// assert_eq!(exons.locate(3..6).collect::<Vec<_>>(), [(13..14, 5), (20..22, 3)]);
    /// assert_eq!(exons.offset_of(13), Some(5));
    /// ```
    pub fn locate(self, offsets: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> + 'a {
        let len = self.spliced_len();
        let wanted = self.mirrored(offsets, len);
        let mut passed = 0;
        self.pieces.iter().filter_map(move |piece| {
            let before = passed;
            passed += piece.len();
            let shared = wanted.start.max(before)..wanted.end.min(passed);
            (!shared.is_empty()).then(|| {
                let start = piece.start + shared.start - before;
                (start..start + shared.len(), self.mirrored(shared, len).start)
            })
        })
    }

    /// From the leftmost to the rightmost position of these offsets, with any introns between.
    pub fn span_of(self, offsets: Range<usize>) -> Option<Range<usize>> {
        self.locate(offsets).map(|(piece, _)| piece).reduce(|left, right| left.start..right.end)
    }

    /// The offset of the base at `position`, if that lies in a piece.
    pub fn offset_of(self, position: usize) -> Option<usize> {
        let index = self.pieces.iter().position(|piece| piece.contains(&position))?;
        let from_left =
            self.pieces[..index].iter().map(Range::len).sum::<usize>() + position - self.pieces[index].start;
        Some(self.mirrored(from_left..from_left + 1, self.spliced_len()).start)
    }

    /// The spliced bases, from 5' to 3'.
    pub fn bases(self, contig: &[u8]) -> Vec<u8> {
        let split_at_origin = |piece: &Range<usize>| {
            let start = piece.start % contig.len();
            let before_origin = piece.len().min(contig.len() - start);
            [&contig[start..start + before_origin], &contig[..contig.len().min(piece.len() - before_origin)]]
        };
        let mut bases = Vec::with_capacity(self.spliced_len());
        let pieces = self.pieces.iter().flat_map(split_at_origin);
        match self.strand {
            Strand::Forward => pieces.for_each(|piece| bases.extend_from_slice(piece)),
            Strand::Reverse => pieces.rev().for_each(|piece| append_reverse_complement(piece, &mut bases)),
        }
        bases
    }
}

/// Sorts spans, and joins those that overlap or touch.
pub fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some());
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_and_positions_agree_with_a_list_of_all_positions() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let pieces = merged((0..rng.usize(1..5)).map(|_| rng.usize(..60)).map(|at| at..at + 1 + at % 7).collect());
            let strand = if rng.bool() { Strand::Forward } else { Strand::Reverse };
            let location = Location { pieces: &pieces, strand };
            let mut positions: Vec<usize> = pieces.iter().cloned().flatten().collect();
            if strand == Strand::Reverse {
                positions.reverse();
            }
            for position in 0..70 {
                assert_eq!(location.offset_of(position), positions.iter().position(|&at| at == position));
            }
            let first = rng.usize(..positions.len());
            let last = rng.usize(first..positions.len() + 3);
            let mut expected = positions[first..last.min(positions.len())].to_vec();
            expected.sort_unstable();
            assert!(location.locate(first..last).flat_map(|(piece, _)| piece).eq(expected));
        }
    }
}
