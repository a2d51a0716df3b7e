//! The thresholds for long reads. See `benchmarks/long_reads.py`.

use crate::align::fraction::Fraction;
use crate::align::kernel::MAX_ROWS;

pub struct AnchorParameters {
    /// The rarest seeds are followed, up to this many hits for each seed of the read. It bounds the time in repeats.
    pub hits_per_word: usize,
    /// The same for spaced seeds, each of which has about eight hits by chance.
    pub hits_per_spaced_seed: usize,
    /// Added to either budget, so that a read of a few hundred bases can afford a repeat.
    pub extra_hits: usize,
    /// A seed with more hits is never followed.
    pub max_hits: usize,
    /// The flanks of a spaced hit must score this much more than a short read's. A long read has seeds to spare, and
    /// a false anchor would bend its alignment.
    pub extra_flank_score: i32,
    /// The size of the hash tables that remember the latest anchor on each diagonal. They fit the L1 cache.
    pub diagonal_slots: usize,
}

pub const ANCHORING: AnchorParameters = AnchorParameters {
    hits_per_word: 4,
    hits_per_spaced_seed: 24,
    extra_hits: 2000,
    max_hits: 255,
    extra_flank_score: 70,
    diagonal_slots: 1024,
};

pub struct ChainParameters {
    /// The longest indel within one alignment. It must fit the widest band.
    pub max_indel: i64,
    /// The most bases between two anchors. It must fit the longest band, with room for the anchors' trimmed ends.
    pub max_distance: i64,
    /// Linking two anchors costs one point for every so many bases of indel, plus its logarithm, as in minimap2...
    pub indel_bases_per_point: i64,
    /// ...and one for every so many bases between them, so that the nearer of two equal anchors wins.
    pub distance_per_point: i64,
    /// An anchor stops looking back for its predecessor after this many that are no better (minimap2's is 25).
    pub max_skipped: usize,
    /// In a tandem repeat the nearest anchors lie on other diagonals. So an anchor also tries the best earlier one in
    /// its own and the neighbouring bands, each 2 to this power diagonals wide.
    pub band_bits: u32,
    /// A chain must score as much as this many seeds, since one hits by chance...
    pub min_seeds: usize,
    /// ...or this much, as in minimap2.
    pub sufficient_score: usize,
}

pub const CHAINING: ChainParameters = ChainParameters {
    max_indel: 1800,
    max_distance: MAX_ROWS as i64 - 200,
    indel_bases_per_point: 6,
    distance_per_point: 128,
    max_skipped: 16,
    band_bits: 4,
    min_seeds: 2,
    sufficient_score: 40,
};

pub struct FillParameters {
    /// The ends of an anchor may lie in a repeat or beside a gap, so this many bases of each are aligned anew.
    pub anchor_trim: i64,
    /// Two anchors on one diagonal are joined without gaps up to this many mismatches. Two gaps would cost more.
    pub max_ungapped_mismatches: u32,
    /// An alignment ends where the bases between two anchors lose as much as this many matches earn (a Z-drop).
    pub break_matches: i32,
    /// Anchors at the end of a chain are suspect until they match more than this many bases. They are dropped...
    pub trusted_end_bases: i64,
    /// ...if an indel of more than this fraction of those bases parts them from the rest. Extension recovers them if
    /// they are real.
    pub max_end_indel: Fraction,
    /// An anchor shorter than this may be a detour into another copy of a tandem repeat. It is skipped...
    pub max_detour_length: i64,
    /// ...if it lies more than this many diagonals off...
    pub min_detour_shift: i64,
    /// ...and one of the next so many anchors, within so many bases, comes more than half the way back.
    pub detour_anchors: usize,
    pub detour_bases: i64,
}

pub const FILLING: FillParameters = FillParameters {
    anchor_trim: 8,
    max_ungapped_mismatches: 2,
    break_matches: 150,
    trusted_end_bases: 100,
    max_end_indel: Fraction(1, 2),
    max_detour_length: 60,
    min_detour_shift: 4,
    detour_anchors: 3,
    detour_bases: 500,
};

pub struct CoverParameters {
    /// If more than this share of the seeds were too frequent to follow, and more than this much of the read is
    /// left unaligned, some hits of those seeds are tried. Otherwise a gene would be lost among hundreds of relatives.
    pub repetitive_to_sample: f32,
    pub unaligned_to_sample: Fraction,
    /// Spaced seeds are not tried if contiguous ones align this much of the read...
    pub sufficient_coverage: Fraction,
    /// ...with this much of a perfect score. Trying them anyway takes five times as long on HiFi reads.
    pub sufficient_score: Fraction,
    /// A part of the read shorter than this gets no record of its own, as it could seldom beat chance.
    pub min_part: usize,
    /// A chain is a rival if it covers more than this much of the same part of the read (minimap2's mask level)...
    pub rival_overlap: Fraction,
    /// ...and has at least this much of the score.
    pub rival_score: Fraction,
    /// Rivals with this much of the score are aligned too, since chain scores cannot tell close copies apart...
    pub aligned_rival_score: f32,
    /// ...up to this many, which bounds the time in a repeat.
    pub max_aligned_rivals: usize,
    /// The MAPQ is at most this much for each point of chain score over the rivals that were not aligned. So 100
    /// bases that only one place matches give MAPQ 60.
    pub mapq_per_point: f32,
}

pub const COVERING: CoverParameters = CoverParameters {
    repetitive_to_sample: 0.05,
    unaligned_to_sample: Fraction(1, 4),
    sufficient_coverage: Fraction(19, 20),
    sufficient_score: Fraction(3, 4),
    min_part: 40,
    rival_overlap: Fraction(1, 2),
    rival_score: Fraction(1, 2),
    aligned_rival_score: 0.8,
    max_aligned_rivals: 3,
    mapq_per_point: 0.6,
};
