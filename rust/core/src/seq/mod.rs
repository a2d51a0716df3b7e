//! Letters, and DNA packed as bit planes.

mod alphabet;
mod planes;
mod ragged;

pub use alphabet::{Alphabet, append_reverse_complement};
pub use planes::{Block, Packed, Planes, UNKNOWN, code_of, low_bits, ones, pack_into, run_starts};
pub use ragged::Ragged;
