//! Sequence comparison by Local Rank Distance (LRD).
//!
//! Positions are 0-based and half-open everywhere; only the writers convert them.
//! `docs/architecture.md` says how the modules fit together.

pub mod align;
pub mod error;
pub mod index;
pub mod io;
pub mod lrd;
pub mod metrics;
pub mod parallel;
pub mod phylo;
pub mod pmer;
pub mod score;
pub mod segment;
pub mod seq;
pub mod simd;
pub mod sketch;
pub mod store;
pub mod taxonomy;
pub mod tree;
pub mod variants;

#[cfg(test)]
mod simulate;

pub use error::{Error, Result};
