//! The inner loops that the stages share. Each is tested against its naive definition.

mod banded;
mod bounds;
mod parameters;
mod ungapped;

pub use banded::{Banded, EndRule, LANES, MAX_ROWS, MAX_WIDTH, OUTSIDE, Traceback};
pub use bounds::{certain_mismatches, min_differences};
pub use ungapped::{
    MatchCounts, PROBE_LEN, Ungapped, best_ungapped, edits_and_score, find_probe, mismatches_are_isolated,
};
