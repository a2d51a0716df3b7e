//! Everything that a user can choose.

use super::scoring::ScoringMode;
use crate::lrd::DnaLrd;

/// How places for a read are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeedMode {
    /// Contiguous seeds: for reads within about 10% of the reference.
    Words,
    /// The same, then spaced seeds where those fail: for reads of another species.
    Spaced,
    /// The window of least LRD in the whole reference.
    Exhaustive,
}

/// The presets of `--mode`. Each is a choice of seeding and of scoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Fast,
    Sensitive,
    Exact,
}

impl Mode {
    pub fn seeding(self) -> SeedMode {
        match self {
            Self::Fast => SeedMode::Words,
            Self::Sensitive => SeedMode::Spaced,
            Self::Exact => SeedMode::Exhaustive,
        }
    }

    pub fn scoring(self) -> ScoringMode {
        match self {
            Self::Fast => ScoringMode::SameSpecies,
            Self::Sensitive | Self::Exact => ScoringMode::Diverged,
        }
    }
}

/// Which contigs are circular.
#[derive(Clone, Debug, Default)]
pub enum Circular {
    #[default]
    None,
    All,
    Named(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub seeding: SeedMode,
    pub scoring: ScoringMode,
    pub circular: Circular,
    /// The LRD that is reported, and that an exhaustive search minimises.
    pub lrd: DnaLrd,
    /// An exhaustive search maps the reads whose least LRD is at most this. By default, those that beat chance.
    pub max_lrd: Option<u64>,
    /// Alignments with more edits per column are dropped.
    pub max_divergence: f64,
}

impl Options {
    pub fn preset(mode: Mode) -> Self {
        Self {
            seeding: mode.seeding(),
            scoring: mode.scoring(),
            circular: Circular::None,
            lrd: DnaLrd::READS,
            max_lrd: None,
            max_divergence: 1.0,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::preset(Mode::default())
    }
}
