//! The thresholds of the test against chance and of MAPQ. Those that depend on the scores are in `Scoring`.

use std::ops::RangeInclusive;

use crate::align::fraction::Fraction;

pub struct QualityParameters {
    /// Karlin and Altschul's K. It changes little between scoring schemes, and enters only as a logarithm.
    pub karlin_k: f32,
    /// Gaps lower lambda by the share `g * (linear + quadratic * g)`, where g is the summed weight of all gaps.
    /// This is an approximation. Without it, 1.5% of unrelated and low-complexity reads map to a plastome, not 0.05%.
    pub gap_correction_linear: f32,
    pub gap_correction_quadratic: f32,
    /// Newton's method finds lambda to three digits in this many steps.
    pub newton_steps: usize,
    /// Below this lambda the scores cannot tell related from unrelated bases, as in a run of purines where
    /// transitions are cheap. The alignment is then also scored strictly.
    pub min_useful_lambda: f32,
    /// The test by likelihood tries each of these shares of sites at which the read's base is drawn anew...
    pub divergences: [f32; 3],
    /// ...from the same ring at this share of them, which makes transitions about twice as common as transversions.
    pub within_ring_share: f32,
    /// In that test, a gap on a given side opens at a site with this chance, and goes on with this one.
    pub gap_open_chance: f32,
    pub gap_extend_chance: f32,
    /// A Markov chain of the read starts each context with this many bases of the read's composition.
    pub context_pseudocount: f64,
    /// An alignment of this many bases that earns `close_match_score` of a perfect score beats chance whatever its
    /// composition, so that reads of microsatellites map.
    pub close_match_length: usize,
    pub close_match_score: Fraction,
    /// With the score of this many matches, chance is too unlikely to affect the MAPQ, and is not computed.
    pub certain_matches: i32,
    /// The odds that a read belongs nowhere, if its alignment only just beats chance. They give it MAPQ 10.
    pub borderline_chance_odds: f32,
    /// A read's error rate is estimated from its best alignment, within these limits. The lower one allows for
    /// variants in the sample, and makes one mismatch worth about 23 Phred.
    pub error_rate: RangeInclusive<f32>,
    /// How many copies a seed that is too frequent to follow stands for. Without them, single reads of a crop-like
    /// genome have five times the errors at MAPQ 30.
    pub unseen_copies: f32,
    /// An unseen copy may lack the best place's differences where no seed was followed. That part of the read is taken
    /// as this multiple of the repetitive fraction, since a seed with a difference is seldom counted as frequent.
    pub unseen_region_factor: f32,
    /// A lead in points is cut off here, so that its odds stay finite.
    pub max_lead: i32,
    /// The highest MAPQ, as in bwa and minimap2, and the chance of a wrong place that it stands for.
    pub max_mapq: u8,
    pub min_error: f32,
    /// From this chance of a wrong place on, the MAPQ is 0. A tie would otherwise give 3, and pipelines expect 0.
    pub tie_error: f32,
}

pub const QUALITY: QualityParameters = QualityParameters {
    karlin_k: 0.2,
    gap_correction_linear: 0.3,
    gap_correction_quadratic: 0.8,
    newton_steps: 4,
    min_useful_lambda: 0.1,
    divergences: [0.08, 0.25, 0.5],
    within_ring_share: 0.6,
    gap_open_chance: 0.01,
    gap_extend_chance: 0.5,
    context_pseudocount: 3.0,
    close_match_length: 50,
    close_match_score: Fraction(4, 5),
    certain_matches: 60,
    borderline_chance_odds: 0.1,
    error_rate: 0.015..=0.5,
    unseen_copies: 10.0,
    unseen_region_factor: 2.0,
    max_lead: 40,
    max_mapq: 60,
    min_error: 1e-6,
    tie_error: 0.45,
};
