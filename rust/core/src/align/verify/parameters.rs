//! The thresholds of verification. A candidate's saving is how far its LRD lies below that of unrelated sequence.

use crate::align::fraction::Fraction;

pub struct VerifyParameters {
    /// A place is dropped if it is certain to be more than this many substitutions behind the best. It would hardly
    /// lower the MAPQ, and aligning such places makes reads of human DNA take 45% longer.
    pub rival_substitutions: i32,
    /// A candidate with mismatches in more than this fraction of its bases, plus one, probably needs a gap.
    /// Sending it straight to the shortlist saves about a fifth of the time on diverged reads.
    pub max_ungapped_mismatches: Fraction,
    /// This many candidates are extended if they have `promising_saving` of the best saving. LRD ranks them only
    /// roughly: without this, 0.3% fewer mates at 4% divergence find their place in a crop-like genome.
    pub always_extended: usize,
    pub promising_saving: Fraction,
    /// Up to this many are extended if they are within `close_substitutions` of the best. There, stopping
    /// at three would save a quarter of the time, and give half as many errors again at MAPQ 30.
    pub max_extended: usize,
    pub close_substitutions: u64,
    /// The shortlist has room for those, and for as many other diagonals that their alignments turn out to cover.
    pub max_shortlisted: usize,
    /// A candidate that saves less than this fraction of the most possible may be a chance hit, and must reach
    /// `Scoring::min_ungapped_score` to be extended.
    pub weak_saving: Fraction,
}

pub const VERIFICATION: VerifyParameters = VerifyParameters {
    rival_substitutions: 3,
    max_ungapped_mismatches: Fraction(1, 10),
    always_extended: 3,
    promising_saving: Fraction(1, 2),
    max_extended: 12,
    close_substitutions: 3,
    max_shortlisted: 24,
    weak_saving: Fraction(1, 3),
};
