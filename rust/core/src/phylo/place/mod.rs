//! Placing queries on the edges of a reference tree.
//!
//! ```text
//! once, in `backbone`   own_alignment -> fitting, pruning -> tables, column_profile -> leave_out -> calibration
//! for each query        query -> realign -> edge_scores -> placer -> naming
//! for a set of them     stream -> jplace, table_row, graft, mass
//! ```
//!
//! References that are too large for likelihood go through `least_squares` instead.

mod backbone;
mod calibration;
mod column_profile;
mod columns;
mod differences;
mod edge_scores;
mod fitting;
mod graft;
mod jplace;
mod least_squares;
mod leave_out;
mod lengths;
mod likelihood;
mod mass;
mod model;
mod naming;
mod own_alignment;
mod placement;
mod placer;
mod profile_kernel;
mod pruning;
mod query;
mod realign;
mod site_patterns;
mod stream;
mod table_row;
mod tables;

pub use backbone::{Backbone, Basis, References};
pub(super) use columns::{Columns, is_alignment};
pub use mass::kantorovich_rubinstein;
pub(super) use model::SubstitutionModel;
pub use placement::TaxonKey;
pub(super) use site_patterns::SitePatterns;
pub use stream::{Outputs, Placed, PlacementRun, QuerySet};
pub use table_row::TableRow;
