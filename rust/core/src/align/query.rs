//! A read, packed on both strands.

use std::ops::Range;

use crate::seq::Packed;
use crate::simd::vectorized;

/// Longer reads are chained. No Illumina read is as long.
pub const LONGEST_SHORT_READ: usize = 400;
/// BAM has 28 bits for the length of a CIGAR step.
pub const LONGEST_READ: usize = (1 << 28) - 1;

#[derive(Default)]
pub struct Query {
    strands: [Packed; 2],
    /// 1 for the second read of a pair, else 0. It labels the lines of a trace.
    pub(super) mate: usize,
}

impl Query {
    pub fn for_mate(mate: usize) -> Self {
        Self { mate, ..Self::default() }
    }

    #[inline]
    pub fn load(&mut self, bases: &[u8]) {
        let [forward, reverse] = &mut self.strands;
        forward.pack(bases);
        vectorized!(_ => reverse.fill_reverse_complement(forward));
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.strands[0].len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.len() > LONGEST_SHORT_READ
    }

    #[inline(always)]
    pub fn strand(&self, reverse: bool) -> &Packed {
        &self.strands[reverse as usize]
    }

    /// Where the bases are in the planes of either strand.
    #[inline(always)]
    pub fn positions(&self) -> Range<usize> {
        Packed::START..Packed::START + self.len()
    }

    /// A number that looks random but depends only on the bases. It spreads reads evenly over equally good
    /// places, in the same way on every run.
    pub fn tie_break_hash(&self) -> usize {
        let first = self.strands[0].window(0);
        ((first.pyrimidine ^ first.keto.rotate_left(17)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
    }
}
