//! Placing queries on the edges of a reference tree.
//!
//! `backbone` prepares the reference once: `own_alignment` aligns its sequences if need be, `fitting` and `pruning`
//! fit the substitution model and give each node's bases, and `tables` turns those into scores. For a query,
//! `placer` finds its columns through the nearest references, sums table rows for all edges, and has
//! `lengths` refine the best few. References too large for that go through `least_squares`.

mod backbone;
mod columns;
mod fitting;
mod jplace;
mod least_squares;
mod lengths;
mod likelihood;
mod model;
mod own_alignment;
mod placement;
mod placer;
mod pruning;
mod site_patterns;
mod stream;
mod table_row;
mod tables;

pub use backbone::{Backbone, Basis, References};
pub(super) use columns::{Columns, is_alignment};
pub(super) use model::SubstitutionModel;
pub use placement::Ranks;
pub(super) use site_patterns::SitePatterns;
pub use stream::{Outputs, Placed, QuerySet, place_stream};
pub use table_row::TableRow;
