//! The scoring schemes, and the thresholds that are measured in their points.

use std::ops::Range;

/// How far reads are expected to be from the reference. With a read's length, it picks the [`Scoring`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoringMode {
    SameSpecies,
    Diverged,
}

impl ScoringMode {
    #[inline(always)]
    pub fn scores(self, long_read: bool) -> &'static Scoring {
        match (self, long_read) {
            (Self::SameSpecies, false) => &Scoring::SHORT,
            (Self::SameSpecies, true) => &Scoring::LONG,
            (Self::Diverged, _) => &Scoring::DIVERGED,
        }
    }
}

/// A reward and penalties, all positive. A gap of n bases costs `gap_open + n * gap_extend`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scoring {
    pub matched: i32,
    pub transition: i32,
    pub transversion: i32,
    pub unknown: i32,
    pub gap_open: i32,
    pub gap_extend: i32,
    /// What it costs to leave an end of the read unaligned. It is not part of the reported score.
    pub clip: i32,
    /// A candidate of poor LRD is extended only if its best ungapped alignment scores this much.
    pub min_ungapped_score: i32,
    /// An alignment beats chance if fewer than this many as good are expected from an unrelated read.
    pub max_evalue: f32,
    /// An alignment that scores this much beats chance whatever its E-value.
    pub accepted_score: i32,
}

impl Scoring {
    /// bwa mem's scores, to which variant callers are tuned, with its seed length (`-k`) and least score (`-T`).
    pub const SHORT: Self = Self {
        matched: 1,
        transition: 4,
        transversion: 4,
        unknown: 1,
        gap_open: 6,
        gap_extend: 1,
        clip: 5,
        min_ungapped_score: 19,
        max_evalue: 1e-6,
        accepted_score: 30,
    };
    /// minimap2's scores, whose cheap gaps suit the errors of long reads.
    pub const LONG: Self =
        Self { matched: 2, gap_open: 4, gap_extend: 2, clip: 10, accepted_score: 200, ..Self::SHORT };
    /// Between species, transitions are the commonest change. See `benchmarks/diverged.py`.
    pub const DIVERGED: Self = Self {
        matched: 5,
        transition: 2,
        transversion: 7,
        unknown: 2,
        gap_open: 14,
        gap_extend: 3,
        clip: 20,
        min_ungapped_score: 50,
        max_evalue: 1e-3,
        accepted_score: i32::MAX,
    };

    #[inline(always)]
    pub fn gap(&self, len: usize) -> i32 {
        self.gap_open + self.gap_extend * len as i32
    }

    /// The score less the cost of the ends of the read that lie outside `aligned`.
    #[inline(always)]
    pub fn clipped(&self, score: i32, aligned: &Range<usize>, read_len: usize) -> i32 {
        score - self.clip * ((aligned.start > 0) as i32 + (aligned.end < read_len) as i32)
    }

    /// How far a score lies below that of `len` matches.
    #[inline(always)]
    pub fn loss(&self, len: usize, score: i32) -> i32 {
        self.matched * len as i32 - score
    }

    /// The least loss that a substitution causes.
    #[inline(always)]
    pub fn substitution_loss(&self) -> i32 {
        self.matched + self.transition
    }

    /// How many substitutions bring a read of `len` bases down to this score.
    #[inline(always)]
    pub fn differences(&self, len: usize, score: i32) -> u32 {
        (self.loss(len, score) as u32).div_ceil(self.substitution_loss() as u32)
    }
}
