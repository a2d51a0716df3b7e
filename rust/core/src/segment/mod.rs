//! The parts of DNA: codons, open reading frames, genes, and patterns in their proteins.

pub mod annotation;
mod code;
mod codons;
pub mod finder;
mod orfs;
mod patterns;
mod scan;
mod transcript;
mod writers;

pub use code::GeneticCode;
pub use codons::{CodonView, Frame, Usage, write_codons};
pub use orfs::Orfs;
pub use patterns::{Hit, Patterns};
pub use scan::{GeneSource, scan};
pub use transcript::{Contig, Strand, Transcript};
pub use writers::GeneFormat;
