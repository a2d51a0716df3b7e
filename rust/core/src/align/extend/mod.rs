//! Extension: gapped alignment of a read, or of a part of one, in a band of diagonals.

mod extender;
mod parameters;

pub use extender::{Cutoffs, Extender, MAX_BRIDGED_INDEL};
