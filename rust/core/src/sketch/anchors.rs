//! Picks anchors: canonical 15-mers, by a hash, so that every sequence and both strands pick the same ones.
//!
//! Hashing each position would cost more than reading it. So a first test takes one position in 16, for 50
//! positions at a time. It compares four pairs of bases that mirror each other about the middle, which a reverse
//! complement leaves as they are. No homopolymer passes it.

use std::ops::{BitAnd, BitXor, Not, Range};

use fearless_simd::{prelude::*, u32x16, u64x8};

use crate::seq::{Block, Planes, low_bits, ones, run_starts};

pub const ANCHOR_LEN: usize = 15;
const MULTIPLIERS: [u32; 2] = [0x9E37_79B1, 0x85EB_CA6B];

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
    let spread = key.wrapping_mul(MULTIPLIERS[0]);
    (spread ^ spread >> 15).wrapping_mul(MULTIPLIERS[1])
}

/// The positions that pass the first test. The functions give each plane from so many bases further on.
#[inline(always)]
fn first_test<T: BitAnd<Output = T> + BitXor<Output = T> + Not<Output = T>>(
    pyrimidine: impl Fn(u32) -> T,
    keto: impl Fn(u32) -> T,
) -> T {
    const LAST: u32 = ANCHOR_LEN as u32 - 1;
    (pyrimidine(0) ^ pyrimidine(LAST))
        & !(keto(2) ^ keto(LAST - 2))
        & !(pyrimidine(3) ^ pyrimidine(LAST - 3))
        & (keto(6) ^ keto(LAST - 6))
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
        let passing = first_test(|by| window.pyrimidine >> by, |by| window.keto >> by);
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

/// The same for a long range, three times as fast at a wide spacing: eight blocks are hashed at a time.
#[inline(always)]
pub fn scan_genome<S: Simd>(
    simd: S,
    planes: Planes,
    range: Range<usize>,
    spacing: Spacing,
    mut visit: impl FnMut(Anchor),
) {
    let mut start = range.start.next_multiple_of(64).min(range.end);
    scan_anchors(planes, range.start..start, spacing, &mut visit);
    while let Some(blocks) = planes.0[start / 64..].first_chunk().filter(|_| start + 8 * 64 <= range.end) {
        let kept = low_hashes(simd, blocks, spacing.highest_hash());
        for lane in ones(kept.simd_gt(0).to_bitmask()) {
            for position in ones(kept[lane]).map(|offset| start + 64 * lane + offset) {
                scan_anchors(planes, position..position + 1, spacing, &mut visit);
            }
        }
        start += 8 * 64;
    }
    scan_anchors(planes, start..range.end, spacing, visit);
}

/// For each block but the last, where a 15-mer starts that is an anchor if its bases are known.
#[inline(always)]
fn low_hashes<S: Simd>(simd: S, blocks: &[Block; 9], highest: u32) -> u64x8<S> {
    let pyrimidine = [
        u64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| blocks[lane].pyrimidine,
        ),
        u64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| blocks[lane + 1].pyrimidine,
        ) << 1,
    ];
    let keto = [
        u64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| blocks[lane].keto,
        ),
        u64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| blocks[lane + 1].keto,
        ) << 1,
    ];
    let mut left = first_test(
        #[inline(always)]
        |by| pyrimidine[0] >> by | pyrimidine[1] << (63 - by),
        #[inline(always)]
        |by| keto[0] >> by | keto[1] << (63 - by),
    );
    let mut kept = u64x8::splat(simd, 0);
    // Each round takes the first position that is left in each lane.
    while left.simd_gt(0).any_true() {
        let rest = left & (left - 1);
        let offset = (!left & (left - 1)).count_ones() & 63;
        let pyrimidine = (pyrimidine[0] >> offset | pyrimidine[1] << (offset ^ 63)) & low_bits(ANCHOR_LEN);
        let keto = (keto[0] >> offset | keto[1] << (offset ^ 63)) & low_bits(ANCHOR_LEN);
        let reverse = !(keto << ANCHOR_LEN as u32 | pyrimidine).reverse_bits() >> (64 - 2 * ANCHOR_LEN as u32);
        let flipped = (pyrimidine & 1 << (ANCHOR_LEN / 2)).simd_gt(0);
        let spread =
            flipped.select(reverse, pyrimidine << ANCHOR_LEN as u32 | keto).bitcast::<u32x16<S>>() * MULTIPLIERS[0];
        let hash: u64x8<S> = ((spread ^ spread >> 15) * MULTIPLIERS[1]).bitcast();
        kept = hash.simd_le(highest as u64).select(kept | (left ^ rest), kept);
        left = rest;
    }
    kept
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::seq::Packed;
    use crate::simd::{at_every_level, vectorized};
    use crate::simulate::{random_text, reverse_complement};

    fn anchors(bases: &[u8], spacing: u32) -> Vec<Anchor> {
        let mut found = Vec::new();
        let range = Packed::START..Packed::START + bases.len();
        scan_anchors(Packed::new(bases).planes(), range, Spacing::new(spacing), |anchor| {
            found.push(Anchor { position: anchor.position - Packed::START, ..anchor })
        });
        if bases.len() > ANCHOR_LEN {
            at_every_level(|| {
                let mut again = Vec::new();
                let range = Packed::START..Packed::START + bases.len();
                let visit = |anchor: Anchor| again.push(Anchor { position: anchor.position - Packed::START, ..anchor });
                vectorized!(simd => scan_genome(simd, Packed::new(bases).planes(), range, Spacing::new(spacing), visit));
                assert!(again == found);
            });
        }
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
