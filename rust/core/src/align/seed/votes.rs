//! From seed hits to distinct candidates. Each hit votes for a diagonal.

use super::parameters::SEEDING;
use crate::align::alignment::Candidate;
use crate::index::{Occurrence, Reference};
use crate::pmer::Seed;
use crate::seq::Packed;

/// The offset of a seed on the strand of the read that matches this occurrence, and whether that is the reverse one.
#[inline(always)]
pub fn orient(seed: &Seed, occurrence: Occurrence, span: usize, read_len: usize) -> (usize, bool) {
    let offset = seed.position - Packed::START;
    let reverse = seed.flipped != occurrence.flipped();
    (if reverse { read_len - span - offset } else { offset }, reverse)
}

/// A strand, a diagonal and the offset of a seed in the read, packed to sort in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote(u64);

impl Vote {
    /// Enough for any short read.
    const OFFSET_BITS: u32 = 10;

    #[inline(always)]
    fn new(reverse: bool, position: usize, offset: usize) -> Self {
        let diagonal = position + (1 << Self::OFFSET_BITS) - offset;
        Self((reverse as u64) << 63 | (diagonal << Self::OFFSET_BITS | offset) as u64)
    }

    #[inline(always)]
    fn strand_and_diagonal(self) -> u64 {
        self.0 >> Self::OFFSET_BITS
    }

    #[inline(always)]
    fn candidate(self, reference: &Reference) -> Candidate {
        let offset = self.0 as usize % (1 << Self::OFFSET_BITS);
        let position = (self.0 << 1 >> (Self::OFFSET_BITS + 1)) as usize + offset - (1 << Self::OFFSET_BITS);
        let contig = reference.contig_at(position);
        let start = (position - reference.contigs[contig].offset) as i64 - offset as i64;
        Candidate { contig, reverse: self.0 >> 63 == 1, start }
    }
}

#[derive(Default)]
pub struct Votes(Vec<Vote>);

impl Votes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A hit at `position` in the reference's planes, of the seed at `offset` on one strand of the read.
    #[inline(always)]
    pub fn add(&mut self, reverse: bool, position: usize, offset: usize) {
        self.0.push(Vote::new(reverse, position, offset));
    }

    /// The hits of a contiguous seed, which may be on either strand.
    #[inline(always)]
    pub fn add_hits<'a>(&mut self, seed: &Seed, hits: impl Iterator<Item = &'a Occurrence>, span: usize, len: usize) {
        for &hit in hits {
            let (offset, reverse) = orient(seed, hit, span, len);
            let vote = Vote::new(reverse, hit.position(), offset);
            if self.0.last().is_none_or(|last| last.strand_and_diagonal() != vote.strand_and_diagonal()) {
                self.0.push(vote);
            }
        }
    }

    /// Replaces `candidates` with one for each diagonal, in order, and forgets the votes.
    pub fn take_candidates(&mut self, reference: &Reference, candidates: &mut Vec<Candidate>) {
        self.0.sort_unstable();
        self.0.dedup_by_key(|vote| vote.strand_and_diagonal());
        candidates.clear();
        candidates.extend(self.0.iter().map(|vote| vote.candidate(reference)));
        self.0.clear();
        for candidate in candidates.iter().take(SEEDING.prefetched_candidates) {
            reference.view(candidate.contig, false).prefetch(candidate.start);
        }
    }
}
