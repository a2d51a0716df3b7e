//! Genotypes: for each marker and sample, the copies of the alternative allele.

mod calls;
mod records;
mod vcf;

pub use calls::{Dosages, NO_CALL};
pub use records::{Genotypes, Marker, Omissions};
pub use vcf::read_vcf;
