//! Aligns reads that are already in memory, on all threads.

use rayon::prelude::*;

use super::{Aligner, Alignment, InsertSizes};
use crate::io::Batch;
use crate::parallel::checkpoint;
use crate::seq::Alphabet;
use crate::{Error, Result};

/// Reads are dealt to the threads this many at a time. It is even, so mates stay together.
const SHARE: usize = 64;

/// One read's letters as a mapper takes them.
pub fn normalise_read(letters: &[u8]) -> Result<Vec<u8>> {
    let mut bases = Vec::with_capacity(letters.len());
    Alphabet::Dna.append(letters, &mut bases).map_err(|cause| Error::in_file("the read", cause))?;
    Ok(bases)
}

/// For each read, its alignments and whether it is in a proper pair. Given `inserts`, neighbours are mates.
pub fn align_batch(
    aligner: &Aligner,
    reads: &Batch,
    inserts: Option<&InsertSizes>,
) -> Result<Vec<(Vec<Alignment>, bool)>> {
    let mut results = vec![(Vec::new(), false); reads.len()];
    results.par_chunks_mut(SHARE).enumerate().try_for_each(|(number, results)| {
        let (share, mut results) = (number * SHARE..number * SHARE + results.len(), results.iter_mut());
        aligner.mapper()?.map_each(reads, share, inserts, |mates, proper| {
            mates.iter().zip(&mut results).for_each(|(mate, result)| *result = (mate.alignments.to_vec(), proper));
            Ok(())
        })?;
        checkpoint()
    })?;
    Ok(results)
}

/// The insert sizes of those pairs whose mates are both placed surely on their own.
pub fn insert_sizes(aligner: &Aligner, pairs: &Batch) -> Result<Vec<i64>> {
    let size = |pair: &[(Vec<Alignment>, bool); 2]| {
        let [a, b] = pair.each_ref().map(|(found, _)| found.first().filter(|primary| primary.mapq >= 20));
        let (a, b) = a.zip(b)?;
        InsertSizes::between(a, b, &aligner.index.reference.site(a.contig, aligner.circular[a.contig]))
    };
    Ok(align_batch(aligner, pairs, None)?.as_chunks().0.iter().filter_map(size).collect())
}
