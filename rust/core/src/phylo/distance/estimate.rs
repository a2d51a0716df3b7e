//! Turns counts into a distance, or finds that they are too little to go by.

use std::ops::Range;

use crate::phylo::genome::{LargeGenome, PreparedGenome};
use crate::sketch::{Similarity, SiteCounts, compare_whole};

/// What a matrix holds for a pair that could not be measured. Every measured distance is less.
pub const CAP: f64 = 1.0;
/// A pair must share this much of the smaller genome. A plasmid or a prophage is less.
const LEAST_ALIGNED_FRACTION: f64 = 0.2;
/// Far relatives share little that can be aligned, so over these distances that falls to this.
const FAR: Range<f64> = 0.1..0.25;
const LEAST_ALIGNED_FRACTION_IF_FAR: f64 = 0.05;
/// Fewer windows of a sketch give no distance.
const FEWEST_WINDOWS: usize = 10;
/// Strains are compared whole if their sketches show fewer changed windows than this, and than this share of all.
/// At the limit, the sketch alone is within about 6%.
const ENOUGH_CHANGED_WINDOWS: usize = 300;
const MOST_CHANGED_SHARE_OF_STRAINS: f64 = 0.2;
/// Beyond this distance so few changed windows mean a recombined region, which is too different for the checksums.
const FARTHEST_STRAINS: f64 = 0.002;
/// Genes give a distance if this many windows have diverged.
const FEWEST_GENE_WINDOWS: usize = 15;
/// Two parts of one genome share paralogues, as many as two phyla share genes. But their shares of A and T are within
/// this of each other...
const COMPOSITION_OF_ONE_SPECIES: f64 = 0.03;
/// ...so such a pair needs more windows than paralogues give, as a number and as a share of the anchors, and more than
/// this many for each window that has not diverged.
const MOST_PARALOGUE_WINDOWS: usize = 100;
const LARGEST_PARALOGUE_SHARE: f64 = 0.015;
const DIVERGED_WINDOWS_PER_COPY: usize = 2;
/// Genomes that share only genes are at least this far apart, however well those are conserved.
pub const NEAREST_BY_GENES: f64 = 0.2;

/// What a distance rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Diagonals,
    Flanks,
    Checksums,
    Genes,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// `CAP` if there is none.
    pub distance: f64,
    pub aligned_fraction: f64,
    pub evidence: Evidence,
}

/// Jukes and Cantor's correction for sites that changed more than once. It is `CAP` from there on.
pub fn distance_of(mismatch_share: f64) -> f64 {
    (-0.75 * (-mismatch_share.min(0.75) / 0.75).ln_1p()).min(CAP) + 0.0
}

/// The share of the aligned sites that are equal at this distance: the ANI.
pub fn identity_at(distance: f64) -> f64 {
    1.0 + 0.75 * (-distance / 0.75).exp_m1()
}

impl Estimate {
    fn new(mismatch_share: f64, aligned_fraction: f64, evidence: Evidence) -> Self {
        let distance = distance_of(mismatch_share);
        let farness = ((distance - FAR.start) / (FAR.end - FAR.start)).clamp(0.0, 1.0);
        let least = LEAST_ALIGNED_FRACTION + farness * (LEAST_ALIGNED_FRACTION_IF_FAR - LEAST_ALIGNED_FRACTION);
        Self { distance: if aligned_fraction >= least { distance } else { CAP }, aligned_fraction, evidence }
    }

    pub fn from_walk((counts, aligned): (SiteCounts, u64), shorter: &PreparedGenome) -> Self {
        Self::new(counts.mismatch_share(), aligned as f64 / shorter.known.max(1) as f64, Evidence::Diagonals)
    }

    pub fn from_flanks(found: Similarity) -> Self {
        let estimate = Self::new(found.mismatch_share, found.aligned_fraction, Evidence::Flanks);
        if found.windows < FEWEST_WINDOWS {
            Self { distance: CAP, aligned_fraction: 0.0, ..estimate }
        } else {
            estimate
        }
    }

    /// The same for two large assemblies, which are compared whole if they are close.
    pub fn from_sketches(found: Similarity, shorter: &LargeGenome, longer: &LargeGenome) -> Self {
        let estimate = Self::from_flanks(found);
        let few = (MOST_CHANGED_SHARE_OF_STRAINS * found.windows as f64).min(ENOUGH_CHANGED_WINDOWS as f64);
        if estimate.distance > FARTHEST_STRAINS || found.changed_windows as f64 >= few {
            return estimate;
        }
        let mut whole = SiteCounts::default();
        compare_whole((&shorter.sketch, &shorter.checksums), (&longer.sketch, &longer.checksums), |_, counts| {
            whole.add(counts)
        });
        // Contigs that are too short to hold two anchors leave the flanks with more to go by.
        if whole.sites < (found.windows * 2 * crate::sketch::FLANK_LEN) as f64 {
            return estimate;
        }
        Self { distance: distance_of(whole.mismatch_share()), evidence: Evidence::Checksums, ..estimate }
    }

    /// Whether the genes may tell more than this does.
    pub fn needs_genes(&self) -> bool {
        self.distance == CAP || self.aligned_fraction < LEAST_ALIGNED_FRACTION
    }

    /// The estimate from the genes of this pair, if there is one.
    pub fn or_from_genes(self, found: Similarity, pair: [&PreparedGenome; 2]) -> Self {
        let diverged = found.changed_windows;
        let may_be_one_species = (pair[0].share_of_at() - pair[1].share_of_at()).abs() < COMPOSITION_OF_ONE_SPECIES;
        let may_be_paralogues = diverged
            <= MOST_PARALOGUE_WINDOWS.max(DIVERGED_WINDOWS_PER_COPY * (found.windows - diverged))
            || found.aligned_fraction <= LARGEST_PARALOGUE_SHARE;
        if diverged < FEWEST_GENE_WINDOWS || may_be_one_species && may_be_paralogues {
            return self;
        }
        Self {
            distance: distance_of(found.mismatch_share).max(NEAREST_BY_GENES),
            aligned_fraction: found.aligned_fraction,
            evidence: Evidence::Genes,
        }
    }
}
