//! The parts of DNA: codons, open reading frames and genes, and the patterns in their proteins.

pub mod genes;
pub mod proteins;
