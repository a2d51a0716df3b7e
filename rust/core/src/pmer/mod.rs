//! p-mers: exact identities for any alphabet, and the sampled DNA p-mers that seed an index.

mod identity;
mod seeds;

pub use identity::{Identities, Symbol, identify};
pub use seeds::{Seed, Seeding, SpacedSeeds, WordSeeds};
