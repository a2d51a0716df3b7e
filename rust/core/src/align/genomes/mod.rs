//! A read's least LRD to each of many genomes, for scoring and placement.
//!
//! The seeding rounds are the aligner's. Their candidates are compared by LRD alone, and each genome keeps its best.

mod mapper;
mod nearest;
mod parameters;

pub use mapper::{GenomeMapper, is_close, pieces};
pub use nearest::{GenomeHit, SUBSTITUTION, Scope, ceiling};
