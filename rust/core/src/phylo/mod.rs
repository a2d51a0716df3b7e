//! Distances between genomes, trees from distances, and placement on trees.

mod build;
mod diagonals;
mod distance;
mod join;
mod matrix;
mod matrix_file;
pub mod place;
mod refine;

pub use build::{Method, Rooting, TreeOptions, tree_from_distances, tree_from_genomes};
pub use distance::{CAP, CalibratedLrd, distances, part_of_distances, raw_distances};
pub use matrix::{Matrix, Triangle};
pub use matrix_file::MatrixParser;
