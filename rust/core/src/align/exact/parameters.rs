//! The thresholds of exact mode. See `benchmarks/exact.py`.

use crate::align::fraction::Fraction;

pub struct ExactParameters {
    /// A window is a match if its LRD lies this many standard deviations below a chance window's. One of a billion
    /// normal values does.
    pub chance_deviations: f64,
    /// Overlapping p-mers find their twins together, which widens that deviation by about this factor.
    pub overlap_factor: f64,
    /// A match never needs more than this much of the greatest saving, or very short reads could not map.
    pub max_required_saving: Fraction,
    /// If chance alone gives this share of the greatest saving, p is too small or m too large for that estimate.
    pub max_chance_saving: f64,
    /// A rival window this many substitutions worse no longer lowers the MAPQ.
    pub mapq_substitutions: Fraction,
    /// The scan sums enough rows for a match to need about twice what a chance window saves. It takes each row to add
    /// `row_margin * m` to that need, and asks for `fixed_margin * m` in all. Both affect only the speed.
    pub row_margin: f64,
    pub fixed_margin: u64,
}

pub const EXACT: ExactParameters = ExactParameters {
    chance_deviations: 6.0,
    overlap_factor: 2.0,
    max_required_saving: Fraction(1, 2),
    max_chance_saving: 0.125,
    mapq_substitutions: Fraction(5, 2),
    row_margin: 1.75,
    fixed_margin: 10,
};
