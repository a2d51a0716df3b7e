//! The seeds that find where two small genomes face each other.

use std::ops::Range;

use crate::pmer::{Seed, Seeding};
use crate::seq::{Block, Planes, low_bits, ones, run_starts};

/// Pairs of bases with one skipped between them, so that in a gene a seed can leave out all third codon positions.
/// The middle pair is a purine and then a pyrimidine, which both strands see alike: a quarter of all positions.
#[derive(Clone, Copy)]
pub struct CodonSeeds {
    pairs: usize,
}

impl CodonSeeds {
    /// The shortest of which at most about one in three hits a genome of this size by chance.
    pub fn for_genome(bases: u64) -> Self {
        Self { pairs: [5, 7].into_iter().find(|pairs| 6 * bases < 1 << (4 * pairs)).unwrap_or(9) }
    }
}

impl Seeding for CodonSeeds {
    #[inline(always)]
    fn span(&self) -> usize {
        3 * self.pairs - 1
    }

    #[inline(always)]
    fn scan(&self, planes: Planes, range: Range<usize>, mut visit: impl FnMut(Seed)) {
        let span = self.span();
        let mask = 0o333333333 & low_bits(span);
        let key = |bases: Block, shift: usize| (bases.pyrimidine >> shift & mask) << 32 | bases.keto >> shift & mask;
        let mut start = range.start;
        while start < range.end {
            let window = planes.window(start);
            let opposite = window.reverse_complement();
            let middles = !window.pyrimidine & window.pyrimidine >> 1;
            for offset in ones(run_starts(window.known, span) & middles >> (span / 2 - 1) & low_bits(range.end - start))
            {
                let forward = key(window, offset);
                let reverse = key(opposite, 64 - span - offset);
                // A palindrome cannot tell the strand.
                if forward != reverse {
                    let hash = forward.min(reverse).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                    visit(Seed { hash, position: start + offset, flipped: reverse < forward });
                }
            }
            start += 65 - span;
        }
    }
}
