//! The bases around a spaced seed. One comparison of them rejects nearly all chance hits.

use super::parameters::SEEDING;
use crate::align::scoring::Scoring;
use crate::seq::{Block, Packed, low_bits};

/// 64 bases of a read, less those of the seed in their middle.
pub struct ReadFlanks {
    bases: Block,
    /// How many of them come before the seed.
    pub before: usize,
    min_score: i32,
}

impl ReadFlanks {
    #[inline(always)]
    pub fn around(read: &Packed, offset: usize, span: usize) -> Self {
        let first = offset.saturating_sub((64 - span) / 2).min(read.len().saturating_sub(64));
        let before = offset - first;
        let bases = read.window(first as isize).masked(!(low_bits(span) << before));
        let count = bases.known.count_ones() as f32;
        let margin = SEEDING.flank_deviations * SEEDING.chance_flank_deviation * count.sqrt();
        Self { bases, before, min_score: (margin + SEEDING.chance_flank_mean * count) as i32 }
    }

    /// `extra_score` makes the test stricter.
    #[inline(always)]
    pub fn look_related(&self, reference: Block, extra_score: i32) -> bool {
        let Scoring { matched, transition, transversion, .. } = Scoring::DIVERGED;
        let same_ring = self.bases.same_ring(reference).count_ones() as i32;
        let matches = self.bases.matches(reference).count_ones() as i32;
        (matched + transition) * matches + (transversion - transition) * same_ring >= self.min_score + extra_score
    }
}
