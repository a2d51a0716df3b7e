//! LRD of packed DNA, where a p-mer that holds an unknown base has no twin.
//!
//! Let `M[d]` mark the positions of x whose p-mer equals that of y at offset d: the AND of p shifted
//! equality masks. A p-mer whose nearest twin is t away lies in `M[-t] | ... | M[t]` for the m - t values
//! from t to m - 1, so
//!
//! ```text
//! left(x, y) = m * pmers(x) - sum over t in 0..m of popcount(M[-t] | ... | M[t])
//! ```
//!
//! and the same masks, shifted by d, give the other half. A word of 64 bases costs O(m * p) instructions.

use super::lrd;
use crate::seq::{Packed, UNKNOWN, low_bits};
use crate::simd::vectorized;

/// The bit-parallel kernel needs p + 2m to leave it some bits of a word to advance by.
const MAX_OVERLAP: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DnaLrd {
    pub p: usize,
    pub m: usize,
}

impl DnaLrd {
    /// What reads are compared with. A small m keeps chance twins rare, and still spans most indels.
    pub const READS: Self = Self { p: 3, m: 4 };

    /// The LRD of two sequences of this length that share nothing.
    pub fn ceiling(self, len: usize) -> u64 {
        (2 * self.m * (len + 1).saturating_sub(self.p)) as u64
    }

    /// What one substitution adds to an LRD, at most.
    pub const fn substitution(self) -> u64 {
        (2 * self.p * self.m) as u64
    }

    /// ```
    /// use rankseq_core::{lrd::DnaLrd, seq::Packed};
    /// let (x, y) = (Packed::new(b"CCGAATACG"), Packed::new(b"TGACTCA"));
    /// assert_eq!(DnaLrd { p: 2, m: 10 }.between(&x, &y), 110);
    /// ```
    pub fn between(self, x: &Packed, y: &Packed) -> u64 {
        let ceiling = (self.ceiling(x.len()) + self.ceiling(y.len())) / 2;
        if self == Self::READS {
            // With constants, the compiler unrolls both inner loops.
            ceiling - vectorized!(_ => Self::READS.savings(x, y))
        } else if self.m > 0 && self.p + 2 * self.m <= MAX_OVERLAP {
            ceiling - vectorized!(_ => self.savings(x, y))
        } else {
            let y: Vec<u8> = y.codes().iter().map(|&code| code + (code == UNKNOWN) as u8).collect();
            // Only cancellation can fail here, and then nobody reads the value.
            lrd(&x.codes(), &y, self.p, self.m as u64).map_or(ceiling, |halves| halves.total(self.m as u64))
        }
    }

    #[inline(always)]
    fn savings(self, x: &Packed, y: &Packed) -> u64 {
        // Words overlap, so that no shift has to carry bits from one to the next.
        let reach = self.m - 1;
        let len = x.len().min(y.len());
        let stride = 64 - 2 * reach - (self.p - 1);
        let counted = low_bits(stride) << reach;
        let pmers = |equal: u64| (1..self.p).fold(equal, |run, shift| run & equal >> shift);
        let mut saved = 0;
        let mut start = -(reach as isize);
        while start < len as isize {
            let (x, y) = (x.window(start), y.window(start));
            let mut left = pmers(x.matches(y));
            let mut right = left;
            saved += 2 * (left & counted).count_ones() as u64;
            for offset in 1..self.m {
                let ahead = pmers(x.matches(y.map(|plane| plane >> offset)));
                let behind = pmers(y.matches(x.map(|plane| plane >> offset)));
                left |= ahead | behind << offset;
                right |= behind | ahead << offset;
                saved += ((left & counted).count_ones() + (right & counted).count_ones()) as u64;
            }
            start += stride as isize;
        }
        saved
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lrd::naive_left;
    use crate::simd::at_every_level;
    use crate::simulate::{mutate, random_text};

    #[test]
    fn equals_the_definition() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(5);
            for round in 0..600 {
                let len = rng.usize(..260);
                let x = random_text(&mut rng, b"AAAACCGGTTTTN", len);
                let y = mutate(&mut rng, &x, 0.2);
                let (p, m) = if round % 2 == 0 { (3, 4) } else { (rng.usize(1..9), rng.usize(..36)) };
                let expected = naive_left(&x, &y, p, m, Some(b'N')) + naive_left(&y, &x, p, m, Some(b'N'));
                assert_eq!(DnaLrd { p, m }.between(&Packed::new(&x), &Packed::new(&y)), expected as u64);
            }
        });
    }
}
