//! All the parts of some DNA as one table: how it is built, and how a part's letters are found.

mod build;
mod segment;
mod splicing;

pub use build::{Domain, IndexBuilder, IndexTable, KINDS};
pub use segment::{Segment, Within};
pub use splicing::Splicing;
