//! The thresholds of extension. Time grows with the width of the band, in steps of 16 diagonals.

pub struct ExtendParameters {
    /// The band has this many diagonals on either side of those known to be in use, so that most take one vector.
    pub band_margin: i64,
    /// The end of a short read that would be clipped is looked for this many diagonals away: a third of a usual read.
    pub max_short_indel: i64,
    /// An end is looked for if at least this many bases are clipped. Fewer cannot pay for a gap that leaves the band.
    pub min_searched_clip: usize,
    /// A read shorter than this needs only its share of `Scoring::min_ungapped_score`, so that small RNAs can map.
    pub full_score_length: usize,
    /// Between two anchors, the margin starts at this many diagonals...
    pub min_bridge_margin: usize,
    /// ...grows by one for every so many bases, as the indels of a noisy read add up...
    pub bases_per_margin: usize,
    /// ...and stops here.
    pub max_bridge_margin: usize,
    /// Beyond its last anchor, a long read is aligned this many bases at a time, and the band is then centred anew.
    pub end_step: usize,
    /// The diagonals of that band: enough for the drift of a read with 10% errors over one step.
    pub end_band: usize,
    /// A step that aligns fewer bases than this has reached unrelated sequence.
    pub min_end_progress: usize,
}

pub const EXTENSION: ExtendParameters = ExtendParameters {
    band_margin: 7,
    max_short_indel: 50,
    min_searched_clip: 10,
    full_score_length: 50,
    min_bridge_margin: 4,
    bases_per_margin: 24,
    max_bridge_margin: 64,
    end_step: 256,
    end_band: 48,
    min_end_progress: 64,
};
