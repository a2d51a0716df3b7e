//! What the flanks of shared anchors say about the distance between two genomes.
//!
//! A window is the two flanks of a shared anchor. Each flank is compared in blocks, outwards, up to the first block
//! that looks unrelated, as it does beyond an indel. Anchors survive more often where DNA is conserved, so a window
//! with M mismatches in L bases is weighed by the inverse of that chance:
//!
//! ```text
//! w = min(cap, ((L + 8) / (L + 8 - M))^15)        p = sum(w M) / sum(w (L + 15))
//! ```
//!
//! The weights add up to the anchors that the genomes would share without any substitution: the aligned part.

use std::ops::{Mul, Range};

use super::anchors::ANCHOR_LEN;
use super::flanks::FLANK_LEN;
use crate::seq::{Block, low_bits};

/// A flank is judged in blocks of this many bases. A block fails if half of its bases differ.
pub(super) const BLOCK_LEN: usize = 16;
/// These matching bases are added to a window before it is weighed, so that a short one gets no wild weight.
pub(super) const PSEUDO_MATCHES: f32 = 8.0;
/// Between close genomes a very different window is mostly a paralogue, so its weight has the lower cap. Between far
/// genomes such windows are the rule.
pub(super) const WEIGHT_CAPS: [f32; 2] = [10.0, 300.0];
/// The cap rises from one to the other over these mismatch shares, as measured under the lower cap.
const CAP_RISES: Range<f64> = 0.07..0.12;

/// Sites that were compared, and how many of them differ. Both may be weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SiteCounts {
    pub sites: f64,
    pub mismatches: f64,
}

impl SiteCounts {
    #[inline(always)]
    pub fn add(&mut self, more: Self) {
        self.sites += more.sites;
        self.mismatches += more.mismatches;
    }

    #[inline(always)]
    pub fn times(self, weight: f64) -> Self {
        Self { sites: weight * self.sites, mismatches: weight * self.mismatches }
    }

    /// Correcting for read errors can leave fewer mismatches than none.
    pub fn mismatch_share(self) -> f64 {
        if self.mismatches > 0.0 { self.mismatches / self.sites } else { 0.0 }
    }
}

/// The part of a flank that is homologous. A block counts only if the next one passes too, since an indel late in a
/// block does not fail it.
#[inline(always)]
pub(super) fn compare_flank(ours: Block, theirs: Block) -> SiteCounts {
    let known = ours.known & theirs.known;
    let differing = known & !ours.matches(theirs);
    let passes = |block: &usize| {
        let [known, differing] = [known, differing].map(|mask| ((mask >> (BLOCK_LEN * block)) as u16).count_ones());
        2 * known as usize >= BLOCK_LEN && 2 * differing < known
    };
    let passed = (0..FLANK_LEN / BLOCK_LEN).take_while(passes).count();
    let counted = low_bits(BLOCK_LEN * passed.saturating_sub(1));
    SiteCounts { sites: (known & counted).count_ones() as f64, mismatches: (differing & counted).count_ones() as f64 }
}

#[inline(always)]
pub(super) fn compare_window(ours: [Block; 2], theirs: [Block; 2]) -> SiteCounts {
    let mut window = compare_flank(ours[0], theirs[0]);
    window.add(compare_flank(ours[1], theirs[1]));
    window
}

/// A number, or a vector of them, to the power of `ANCHOR_LEN`.
#[inline(always)]
pub(super) fn to_anchor_len<T: Copy + Mul<Output = T>>(base: T) -> T {
    const { assert!(ANCHOR_LEN == 15) };
    let cube = base * base * base;
    let sixth = cube * cube;
    sixth * sixth * cube
}

/// The sums of w, w (L + 15) and w M.
pub(super) type Weighted = [f32; 3];

/// All that is kept of a pair's windows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct WindowSums {
    pub under_low_cap: Weighted,
    /// What the higher cap adds.
    pub above_low_cap: Weighted,
    pub windows: f32,
    pub changed_windows: f32,
}

/// What two sketches show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Similarity {
    /// The share of the aligned sites that differ.
    pub mismatch_share: f64,
    /// Of the smaller genome.
    pub aligned_fraction: f64,
    /// How many windows that rests on, and how many of them have a mismatch.
    pub windows: usize,
    pub changed_windows: usize,
}

impl WindowSums {
    /// Adds a window, whose bases have this summed `error_rate`. Returns its counts under the lower cap.
    #[inline(always)]
    pub fn add(&mut self, window: SiteCounts, error_rate: f32) -> SiteCounts {
        if window.sites == 0.0 {
            return SiteCounts::default();
        }
        let padded = window.sites as f32 + PSEUDO_MATCHES;
        let weight = to_anchor_len(padded / (padded - window.mismatches as f32));
        let [low, high] = WEIGHT_CAPS.map(|cap| weight.min(cap));
        let sites = window.sites as f32 + ANCHOR_LEN as f32;
        let mismatches = window.mismatches as f32 - sites * error_rate;
        for (at, value) in [1.0, sites, mismatches].into_iter().enumerate() {
            self.under_low_cap[at] += low * value;
            self.above_low_cap[at] += (high - low) * value;
        }
        self.windows += 1.0;
        self.changed_windows += (window.mismatches > 0.0) as u8 as f32;
        SiteCounts { sites: sites as f64, mismatches: mismatches as f64 }.times(low as f64)
    }

    /// `anchors` is how many the pair would share if the smaller genome lay unchanged in the larger.
    pub fn similarity(&self, anchors: f64) -> Similarity {
        if self.windows == 0.0 {
            return Similarity::default();
        }
        let low = self.under_low_cap.map(f64::from);
        let risen = ((low[2] / low[1] - CAP_RISES.start) / (CAP_RISES.end - CAP_RISES.start)).clamp(0.0, 1.0);
        let [weights, sites, mismatches] = std::array::from_fn(|at| low[at] + risen * self.above_low_cap[at] as f64);
        Similarity {
            mismatch_share: SiteCounts { sites, mismatches }.mismatch_share(),
            aligned_fraction: (weights / anchors).min(1.0),
            windows: self.windows as usize,
            changed_windows: self.changed_windows as usize,
        }
    }
}
