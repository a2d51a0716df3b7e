//! Pairing: insert sizes, mate rescue, the likeliest pair of places, and a MAPQ for each mate.

mod insert;
mod likeliest;
mod pairing;
mod parameters;

pub use insert::InsertSizes;
pub use pairing::Pairing;
pub use parameters::PAIRING;
