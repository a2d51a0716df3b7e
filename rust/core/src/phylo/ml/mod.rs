//! Trees by maximum likelihood, under GTR with gamma-distributed rates.
//!
//! `plan` and `realign` align the genomes. `search` starts from a distance tree and moves subtrees while the
//! likelihood rises, and `support` resamples the columns. Both ask `likelihood`, whose arithmetic is in `kernels`.
//! The aligning and the fitting of the model are those of placement.

mod inference;
mod kernels;
mod likelihood;
mod plan;
mod realign;
mod search;
mod spectrum;
mod support;
mod topology;

pub use inference::likeliest_tree;
pub use plan::{AlignmentPlan, MultipleAlignment};
