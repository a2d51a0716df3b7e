mod codons;
mod genes;
mod index;
mod patterns;
mod sources;
mod training;

pub use codons::{translate, write_codons};
pub use genes::Genes;
pub use index::{Splicing, index_segments};
pub use patterns::Patterns;
pub use sources::GeneSource;
pub use training::{CachedEvidence, save_gene_model};
