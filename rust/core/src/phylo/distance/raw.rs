//! The integers of the definition of LRD, between whole genomes.

use rayon::prelude::*;

use crate::index::Reference;
use crate::lrd::DnaLrd;
use crate::parallel::{advance, checkpoint};
use crate::phylo::matrix::Matrix;
use crate::seq::Packed;
use crate::{Error, Result};

/// LRD as defined, on the genomes as they are. A genome's contigs are joined in order.
pub fn raw_distances(queries: &Reference, references: Option<&Reference>, lrd: DnaLrd) -> Result<Matrix> {
    if lrd.p == 0 || lrd.p.max(lrd.m) > u32::MAX as usize {
        return Err(Error::Usage("p must be at least 1, and p and m below 2^32".into()));
    }
    if queries.longest_genome().max(references.map_or(0, Reference::longest_genome)) >= 1 << 31 {
        return Err(Error::in_file("the genomes", "raw distances take genomes of up to 2 Gb"));
    }
    let mut matrix = Matrix::filled(queries.genome_names(), references.map(Reference::genome_names), 0.0)?;
    let joined = |reference: &Reference| -> Vec<Packed> {
        let letters = |contig: usize| reference.letters(contig);
        reference
            .genomes
            .iter()
            .map(|genome| Packed::new(&genome.contigs.clone().flat_map(letters).collect::<Vec<_>>()))
            .collect()
    };
    let (rows, columns) = (joined(queries), references.map(joined));
    for (row, x) in rows.iter().enumerate() {
        let partners = columns.as_deref().unwrap_or(&rows[..row]);
        let values: Vec<u64> =
            partners.par_iter().map(|y| checkpoint().map(|()| lrd.between(x, y))).collect::<Result<_>>()?;
        advance(values.len());
        values.into_iter().enumerate().for_each(|(column, value)| matrix.set(row, column, value as f64));
    }
    Ok(matrix)
}
