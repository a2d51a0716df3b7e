//! Codons, and genes from three sources: open reading frames, a model and an annotation.

pub mod annotation;
mod codons;
mod coordinates;
pub mod finder;
mod genetic_code;
mod orfs;
mod scan;
mod transcript;
pub mod transl_except;
mod writers;

pub use codons::{CodonView, Frame, Usage, write_codons};
pub use coordinates::{Location, Strand};
pub use genetic_code::GeneticCode;
pub use orfs::Orfs;
pub use scan::{GeneSource, scan};
pub use transcript::{Contig, Transcript};
pub use writers::GeneFormat;
