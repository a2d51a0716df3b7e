//! Seeding: from a short read to candidate places, in rounds that each run only if the last leaves doubt.
//!
//! A hit is one occurrence of a seed in the reference. To follow a seed is to make a candidate of each of its hits.

mod flanks;
mod intervals;
mod parameters;
mod rounds;
mod seeder;
mod votes;

pub use flanks::ReadFlanks;
pub use parameters::{SEEDING, SeedBudget};
pub use rounds::{Examiner, Round, examine, later_rounds};
pub use seeder::{SeedBound, Seeder};
pub use votes::orient;
