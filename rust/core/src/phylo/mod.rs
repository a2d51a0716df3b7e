//! Distances between genomes, trees, and placement on trees.
//!
//! `collection` reads genomes, and `distance` measures their pairs. `build` makes a tree of them: by `join` and
//! `refine`, with `missing` and `bootstrap`, or by `ml`.

mod assembly;
mod bootstrap;
mod build;
mod collection;
mod distance;
mod genome;
mod join;
mod matrix;
mod matrix_file;
mod missing;
mod ml;
pub mod place;
mod refine;
mod splits;

pub use build::{
    GenomeTree, Method, Rooting, TreeOptions, most_alignment_cells, tree_from_distances, tree_from_genomes,
};
pub use collection::{Collection, GenomeFile};
pub use distance::{
    CAP, Pair, Pairs, Selection, check_lrd, choose_lrd, distance_matrix, distance_pairs, identity_at, raw_distances,
    reaches_genes,
};
pub use matrix::{Matrix, Triangle};
pub use matrix_file::MatrixParser;
pub use ml::MultipleAlignment;
