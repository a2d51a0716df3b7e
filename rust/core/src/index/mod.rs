//! Packed genomes: as a reference with hash tables from its seeds to their positions, or as a sketched database.

mod catalog;
mod database;
mod file;
mod packer;
mod parameters;
mod reference;
mod savings;
mod seed_list;
mod seeded;
mod table;

pub use catalog::{Catalog, Contig, Genome};
pub use database::Database;
pub use reference::{ContigView, Reference};
pub use savings::SavingsTable;
pub use seeded::{Index, Seeded};
pub use table::{Occurrence, SeedTable};
