//! The thresholds of pairing.

use std::ops::Range;

pub struct PairParameters {
    /// Insert sizes are learned from pairs whose mates both reach this MAPQ on their own: 1% wrong at most.
    pub min_learning_mapq: u8,
    /// With fewer pairs, quartiles mean little, and the defaults below are used.
    pub min_learning_pairs: usize,
    /// A usual Illumina library, with wide limits.
    pub default_median: i64,
    pub default_deviation: f32,
    pub default_proper: Range<i64>,
    /// Longer inserts are chimeras, even in a mate-pair library.
    pub max_insert: i64,
    /// Proper sizes reach this many interquartile ranges beyond the quartiles, since real libraries have long tails.
    pub proper_ranges: i64,
    /// Amplicons have no spread at all. These two leave them room for indels.
    pub min_proper_margin: i64,
    pub min_deviation: f32,
    /// Sizes follow Student's t with this many degrees of freedom, again for the tails. It must be odd.
    pub degrees_of_freedom: i32,
    /// The odds of a chimeric pair or a structural variant that joins two given places, against a proper pair.
    /// They equal a little over three mismatches, as does bwa mem's penalty for an unpaired read.
    pub improper_odds: f32,
    /// A mate keeps this many of its alignments, which bounds the number of combinations. It must not exceed 64,
    /// the bits of `MateState::searched_beside`.
    pub max_kept: usize,
    /// The other mate is looked for beside this many of them, which bounds the time in a repeat...
    pub max_rescues: usize,
    /// ...if they are within this many substitutions of the best. A proper pair cannot make up for more.
    pub rescue_substitutions: i32,
    /// Rescue looks for this many probes, spread over the missing mate, so that one survives its differences.
    pub rescue_probes: usize,
    /// A read that aligns beside its mate's only place with at most this many differences needs no more seeds.
    /// With more, a perfect place far from the mate would be about as likely.
    pub max_differences_beside_mate: u32,
}

pub const PAIRING: PairParameters = PairParameters {
    min_learning_mapq: 20,
    min_learning_pairs: 20,
    default_median: 400,
    default_deviation: 300.0,
    default_proper: 1..1500,
    max_insert: 20_000,
    proper_ranges: 4,
    min_proper_margin: 50,
    min_deviation: 10.0,
    degrees_of_freedom: 5,
    improper_odds: 3e-8,
    max_kept: 32,
    max_rescues: 8,
    rescue_substitutions: 4,
    rescue_probes: 6,
    max_differences_beside_mate: 2,
};
