//! The thresholds of seeding.

/// How many hits each round may follow. This bounds the time that a read in a repeat takes.
#[derive(Clone, Copy, Debug)]
pub struct SeedBudget {
    /// The first round skips a tile with more hits.
    pub hits_per_tile: usize,
    /// For all contiguous seeds together.
    pub word_hits: usize,
    /// For the spaced seeds of each strand.
    pub spaced_hits: usize,
}

pub struct SeedParameters {
    /// The aligner's budget. Larger ones trade time for MAPQ in repeats: see `benchmarks/repeats.py`.
    pub budget: SeedBudget,
    /// A read whose seeds have more hits than this is in a repeat, and follows only those that rule out other copies.
    /// Without that, reads of human DNA take 40% longer.
    pub repeat_hits: usize,
    /// Seeding stops once every unseen place must have this many more differences than the best one. At Illumina's
    /// error rates, three put a rival beyond MAPQ 60.
    pub safe_lead: u32,
    /// If the budget allows fewer hits than this, so many copies of the next rarest seed are tried. A read in a young
    /// repeat then still gets a place, at MAPQ 0.
    pub sampled_copies: usize,
    /// The mean and standard deviation of what an unrelated base scores in a spaced seed's flanks, counted up from
    /// a transversion. Both follow from `Scoring::DIVERGED`.
    pub chance_flank_mean: f32,
    pub chance_flank_deviation: f32,
    /// A spaced hit is kept if its flanks score this many standard deviations above chance: about one in 100 by chance.
    pub flank_deviations: f32,
    /// How many candidates' bases are prefetched at a time. Prefetching all copies of a repeat at once is slower.
    pub prefetched_candidates: usize,
    /// The flanks of a spaced seed's hits are prefetched this many seeds ahead...
    pub prefetched_seeds: usize,
    /// ...if the reference takes more bytes than this, which any L2 cache holds.
    pub cached_reference_bytes: usize,
}

pub const SEEDING: SeedParameters = SeedParameters {
    budget: SeedBudget { hits_per_tile: 8, word_hits: 300, spaced_hits: 4000 },
    repeat_hits: 48,
    safe_lead: 3,
    sampled_copies: 16,
    chance_flank_mean: 4.25,
    chance_flank_deviation: 4.9,
    flank_deviations: 2.5,
    prefetched_candidates: 8,
    prefetched_seeds: 3,
    cached_reference_bytes: 1 << 18,
};
