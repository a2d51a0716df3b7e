//! Distances between genomes, in substitutions per site. A pair's distance depends on those two genomes, p and m alone.
//!
//! `measure` picks the way for each pair: `diagonals` and `walk`, or the sketches. `estimate` judges what they found.
//! `tables` gathers the pairs into a matrix or a list, and `blocks` prepares them for resampling.

mod blocks;
mod diagonals;
mod estimate;
mod measure;
mod pairs;
mod raw;
mod seeds;
mod tables;
mod walk;

pub(super) use blocks::{BLOCKS, blocks_of_pairs};
pub use estimate::{CAP, identity_at};
pub(super) use estimate::{Evidence, distance_of};
pub use measure::{check_lrd, choose_lrd, reaches_genes};
pub use pairs::{Pair, Pairs};
pub use raw::raw_distances;
pub(super) use tables::square_matrix;
pub use tables::{Selection, distance_matrix, distance_pairs};
