//! The parts of DNA: codons, open reading frames and genes, the patterns in their proteins, and an index of all.

pub mod genes;
pub mod index;
pub mod proteins;
