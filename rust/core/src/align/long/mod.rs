//! Long reads and contigs: seed hits become `anchors`, colinear anchors a `chain`, and a chain an alignment (`fill`).
//! `cover` takes the best chains until every part of the read has its place.

mod anchors;
mod chain;
mod cover;
mod fill;
mod parameters;

pub use chain::Chainer;
pub use cover::LongRead;
