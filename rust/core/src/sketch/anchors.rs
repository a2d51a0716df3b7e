//! Picks anchors: canonical 15-mers, by a hash, so that every sequence and both strands pick the same ones.
//!
//! Hashing each position would cost more than reading it. So a first test takes one position in 16, for 50
//! positions at a time. It compares four pairs of bases that mirror each other about the middle, which a reverse
//! complement leaves as they are. No homopolymer passes it.

use std::ops::Range;

use crate::seq::{Planes, low_bits, ones, run_starts};

pub const ANCHOR_LEN: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// Distinct 15-mers have distinct hashes.
    pub hash: u32,
    /// Of its first base, in the planes.
    pub position: usize,
    /// The hash is that of the reverse complement.
    pub flipped: bool,
}

/// The mean number of bases from one anchor to the next. A wider spacing picks a subset of the anchors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spacing(u32);

impl Spacing {
    /// All that pass the first test.
    pub const DENSEST: Self = Self(16);

    /// No denser than [`Self::DENSEST`].
    pub fn new(bases: u32) -> Self {
        Self(bases).max(Self::DENSEST)
    }

    pub fn bases(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn highest_hash(self) -> u32 {
        (u32::MAX as u64 * Self::DENSEST.0 as u64 / self.0 as u64) as u32
    }
}

/// Each step can be undone, so no two keys collide.
#[inline(always)]
fn mix(key: u32) -> u32 {
    let spread = key.wrapping_mul(0x9E37_79B1);
    (spread ^ spread >> 15).wrapping_mul(0x85EB_CA6B)
}

/// Visits, in order, the anchors that start in `range` and have only known bases. Call it within `vectorized!`.
#[inline(always)]
pub fn scan_anchors(planes: Planes, range: Range<usize>, spacing: Spacing, mut visit: impl FnMut(Anchor)) {
    let highest = spacing.highest_hash();
    let mask = low_bits(ANCHOR_LEN);
    let mut start = range.start;
    while start < range.end {
        let window = planes.window(start);
        let opposite = window.reverse_complement();
        let differ = |plane: u64, at: usize| plane >> at ^ plane >> (ANCHOR_LEN - 1 - at);
        let passing = differ(window.pyrimidine, 0)
            & !differ(window.keto, 2)
            & !differ(window.pyrimidine, 3)
            & differ(window.keto, 6);
        for offset in ones(passing & run_starts(window.known, ANCHOR_LEN) & low_bits(range.end - start)) {
            // The canonical strand is the one with a purine in the middle.
            let flipped = window.pyrimidine >> (offset + ANCHOR_LEN / 2) & 1 == 1;
            let key = |pyrimidine: u64, keto: u64, shift: usize| {
                ((pyrimidine >> shift & mask) << ANCHOR_LEN | keto >> shift & mask) as u32
            };
            let forward = key(window.pyrimidine, window.keto, offset);
            let reverse = key(opposite.pyrimidine, opposite.keto, 64 - ANCHOR_LEN - offset);
            let hash = mix(std::hint::select_unpredictable(flipped, reverse, forward));
            if hash <= highest {
                visit(Anchor { hash, position: start + offset, flipped });
            }
        }
        start += 65 - ANCHOR_LEN;
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::seq::Packed;
    use crate::simulate::{random_text, reverse_complement};

    fn anchors(bases: &[u8], spacing: u32) -> Vec<Anchor> {
        let mut found = Vec::new();
        let range = Packed::START..Packed::START + bases.len();
        scan_anchors(Packed::new(bases).planes(), range, Spacing::new(spacing), |anchor| {
            found.push(Anchor { position: anchor.position - Packed::START, ..anchor })
        });
        found
    }

    #[test]
    fn an_anchor_depends_only_on_its_own_bases_on_either_strand() {
        let bases = random_text(&mut fastrand::Rng::with_seed(1), &[&b"ACGT".repeat(200)[..], b"N"].concat(), 60_000);
        let alone = |position: usize| {
            anchors(&bases[position..][..ANCHOR_LEN], 50).first().map(|&anchor| Anchor { position, ..anchor })
        };
        let found = anchors(&bases, 50);
        assert!((0..=bases.len() - ANCHOR_LEN).filter_map(alone).eq(found.iter().copied()));
        assert!(found.len().abs_diff(bases.len() / 50) < 120);

        let mirror = |anchor: &Anchor| Anchor {
            hash: anchor.hash,
            position: bases.len() - ANCHOR_LEN - anchor.position,
            flipped: !anchor.flipped,
        };
        assert!(anchors(&reverse_complement(&bases), 50).iter().rev().map(mirror).eq(found.iter().copied()));

        let mut words = FxHashMap::default();
        for anchor in found {
            let word = bases[anchor.position..][..ANCHOR_LEN].to_vec();
            let word = if anchor.flipped { reverse_complement(&word) } else { word };
            assert_eq!(*words.entry(anchor.hash).or_insert(word.clone()), word);
        }
    }
}
