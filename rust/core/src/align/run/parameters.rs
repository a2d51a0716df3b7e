//! The sizes and thresholds of a run.

use crate::align::fraction::Fraction;

pub struct RunParameters {
    /// The bytes of reads in a batch. With its output, it stays in the L2 cache.
    pub batch_bytes: usize,
    /// Reads in memory are dealt to the threads this many at a time. It is even, so mates stay together.
    pub reads_per_task: usize,
    /// One file is taken as interleaved if it opens with this many pairs of equal names. Fewer may be duplicates.
    pub min_interleaved_pairs: usize,
    /// Insert sizes are learned from this many pairs, which fix the quartiles to a few percent of their range...
    pub learning_pairs: usize,
    /// ...if they turn up within this many bytes of reads, which are held in memory meanwhile.
    pub max_learning_bytes: usize,
    /// If less than this fraction of the reads maps, sensitive mode is tried on a sample of the others.
    pub well_mapped: Fraction,
    /// The size of that sample. It gives the gain to within about 3% of the unmapped reads.
    pub sample_reads: usize,
    pub sample_bases: usize,
    /// One batch gives at most this many of them, so that the sample spans several.
    pub sample_reads_per_batch: usize,
    /// The trial reads the whole reference once. That is not noticed if it has at most this many bases...
    pub trial_reference_bases: u64,
    /// ...or at most this fraction of the reads' bases.
    pub trial_reference_fraction: Fraction,
    /// The summary counts the reads that reach this MAPQ, a common filter.
    pub confident_mapq: u8,
    /// The reference is cut into at most this many bins for the report, about one for each pixel.
    pub coverage_bins: u64,
}

pub const RUN: RunParameters = RunParameters {
    batch_bytes: 1 << 16,
    reads_per_task: 64,
    min_interleaved_pairs: 4,
    learning_pairs: 1000,
    max_learning_bytes: 16 << 20,
    well_mapped: Fraction(4, 5),
    sample_reads: 300,
    sample_bases: 60_000,
    sample_reads_per_batch: 75,
    trial_reference_bases: 10_000_000,
    trial_reference_fraction: Fraction(1, 4),
    confident_mapq: 30,
    coverage_bins: 600,
};
