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

pub use codons::{CodonUsage, CodonView, ReadingFrame, codon_usage, write_codons};
pub use coordinates::{Location, Strand};
pub use genetic_code::GeneticCode;
pub use orfs::OrfFinder;
pub use scan::{GeneSource, scan};
pub use transcript::{ContigGenes, Transcript, gene_span};
pub use writers::GeneFormat;
