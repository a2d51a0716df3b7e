//! Everything that a user can choose, with the modes and their scoring schemes beside it.

use crate::lrd::DnaLrd;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Whole-word seeds: for reads within about 10% of the reference.
    #[default]
    Fast,
    /// Spaced seeds where those fail: for reads of another species.
    Sensitive,
    /// The window of least LRD in the whole reference.
    Exact,
}

#[derive(Clone, Debug, Default)]
pub enum Circular {
    #[default]
    None,
    All,
    Named(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub mode: Mode,
    pub circular: Circular,
    /// The LRD that is reported, and that exact mode minimises.
    pub lrd: DnaLrd,
    /// Exact mode maps the reads whose least LRD is at most this. By default, those that beat chance.
    pub max_lrd: Option<u64>,
    /// Alignments with more edits per column are dropped.
    pub max_divergence: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { mode: Mode::Fast, circular: Circular::None, lrd: DnaLrd::READS, max_lrd: None, max_divergence: 1.0 }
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
    /// A candidate of poor LRD is not extended unless its best gapless stretch scores this much.
    pub gapless_floor: i32,
    /// An alignment counts if fewer than this many as good are expected by chance...
    pub chance: f32,
    /// ...or if it scores this much.
    pub sure: i32,
}

impl Scoring {
    /// bwa mem's scores, to which variant callers are tuned.
    pub const SHORT: Self = Self {
        matched: 1,
        transition: 4,
        transversion: 4,
        unknown: 1,
        gap_open: 6,
        gap_extend: 1,
        clip: 5,
        gapless_floor: 19,
        chance: 1e-6,
        sure: 30,
    };
    /// Cheap gaps, for the errors of long reads.
    pub const LONG: Self = Self { matched: 2, gap_open: 4, gap_extend: 2, clip: 10, sure: 200, ..Self::SHORT };
    /// Between species, transitions are the commonest change.
    pub const DIVERGED: Self = Self {
        matched: 5,
        transition: 2,
        transversion: 7,
        unknown: 2,
        gap_open: 14,
        gap_extend: 3,
        clip: 20,
        gapless_floor: 50,
        chance: 1e-3,
        sure: i32::MAX,
    };

    #[inline(always)]
    pub fn gap(&self, len: usize) -> i32 {
        self.gap_open + self.gap_extend * len as i32
    }

    /// The least that a substitution takes from a perfect score.
    #[inline(always)]
    pub fn substitution_loss(&self) -> i32 {
        self.matched + self.transition
    }

    /// How many substitutions bring a read of `len` bases down to this merit.
    #[inline(always)]
    pub fn differences(&self, len: usize, merit: i32) -> u32 {
        ((self.matched * len as i32 - merit) as u32).div_ceil(self.substitution_loss() as u32)
    }
}

impl Mode {
    pub fn scoring(self, long_read: bool) -> &'static Scoring {
        match (self, long_read) {
            (Self::Fast, false) => &Scoring::SHORT,
            (Self::Fast, true) => &Scoring::LONG,
            _ => &Scoring::DIVERGED,
        }
    }
}
