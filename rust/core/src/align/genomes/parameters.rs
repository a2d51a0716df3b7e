//! The thresholds of the search in many genomes. See `benchmarks/score.py` and `benchmarks/placement.py`.
//!
//! Fractions are of the ceiling, the LRD of unrelated sequences. A saving is the ceiling less an LRD.

use crate::align::fraction::Fraction;
use crate::align::seed::SeedBudget;

pub struct GenomeParameters {
    /// A long read drifts off any one window, so it is compared in pieces of about a short read's length.
    pub piece_length: usize,
    /// To find every genome, the budget is this...
    pub base_budget: SeedBudget,
    /// ...plus this for each genome, since relatives share their seeds.
    pub budget_per_genome: SeedBudget,
    /// The rarest seeds lead to the nearest genomes, so to find only those the budget need not grow.
    pub nearest_budget: SeedBudget,
    /// Seeding stops at a hit with at most one substitution in this many bases. Genomes that were missed are then
    /// clearly worse.
    pub bases_per_substitution: u32,
    /// The same if only the nearest genomes are wanted, where a close relative of the best serves as well.
    pub nearest_bases_per_substitution: u32,
    /// Below this LRD, about 15% divergence, a window is clearly a homologue.
    pub homologue_lrd: Fraction,
    /// Up to this LRD, about 5% divergence, a read is of the genome's species.
    pub close_lrd: Fraction,
    /// A piece of this length with at most this LRD, about 10% divergence, beats chance without being aligned.
    pub certain_length: usize,
    pub certain_lrd: Fraction,
    /// Any other is aligned and tested, if it has this much of the saving that chance stays under.
    pub tested_saving: Fraction,
    /// Once a piece beats chance, it is found in another genome too given this multiple of that saving...
    pub further_saving: Fraction,
    /// ...and this much of the best genome's. A weaker window is more likely a paralogue.
    pub further_share_of_best: Fraction,
    /// This many of the nearest genomes are aligned with gaps, since LRD ranks indels badly.
    pub max_aligned: usize,
}

pub const GENOMES: GenomeParameters = GenomeParameters {
    piece_length: 150,
    base_budget: SeedBudget { hits_per_tile: 8, word_hits: 300, spaced_hits: 3000 },
    budget_per_genome: SeedBudget { hits_per_tile: 3, word_hits: 40, spaced_hits: 100 },
    nearest_budget: SeedBudget { hits_per_tile: 6, word_hits: 40, spaced_hits: 600 },
    bases_per_substitution: 50,
    nearest_bases_per_substitution: 14,
    homologue_lrd: Fraction(1, 2),
    close_lrd: Fraction(1, 6),
    certain_length: 50,
    certain_lrd: Fraction(1, 3),
    tested_saving: Fraction(4, 5),
    further_saving: Fraction(6, 5),
    further_share_of_best: Fraction(2, 5),
    max_aligned: 4,
};
