//! The thresholds of the kernels that decide whether a gapped alignment is needed.

use crate::align::fraction::Fraction;

pub struct KernelParameters {
    /// Four mismatches within this many bases suggest a gap. So do two within this many of an end of the read, three
    /// within twice and four within three times as many. Past a gap, three bases in four mismatch.
    pub crowded_span: usize,
    /// Thirty-two bases with at most this fraction of mismatches lie on the right diagonal.
    pub max_mismatches_on_diagonal: Fraction,
    /// The words that `min_differences` counts: short enough to keep most differences apart, and long enough to match
    /// few diagonals by chance.
    pub bound_word_len: usize,
    /// The probes that find a mate or a clipped end. With one mismatch allowed, one hits every 450 kb by chance.
    pub probe_len: usize,
}

pub const KERNELS: KernelParameters =
    KernelParameters { crowded_span: 14, max_mismatches_on_diagonal: Fraction(1, 3), bound_word_len: 6, probe_len: 12 };
