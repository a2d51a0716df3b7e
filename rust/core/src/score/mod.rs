//! Which genome do these reads come from?
//!
//! A genome's score is the sum of each read's least LRD to it, and a read that is not found there costs
//! the LRD of two strings that share nothing. `align::genomes` finds those LRDs,
//! `tally` adds them up, `verdict` compares the leaders, and `mixture` looks for further sources.

mod mixture;
mod stream;
mod tally;
mod verdict;

pub use stream::{Call, GenomeScore, Scores, score_stream};
