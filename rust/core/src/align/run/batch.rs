//! Aligns reads that are already in memory, on all threads.

use rayon::prelude::*;

use super::parameters::RUN;
use crate::align::aligner::Aligner;
use crate::align::alignment::Alignment;
use crate::align::pair::{InsertSizes, PAIRING};
use crate::io::Batch;
use crate::parallel::checkpoint;
use crate::seq::Alphabet;
use crate::{Error, Result};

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
    results.par_chunks_mut(RUN.reads_per_task).enumerate().try_for_each(|(number, results)| {
        let first = number * RUN.reads_per_task;
        let task = first..first + results.len();
        let mut results = results.iter_mut();
        aligner.mapper()?.map_each(reads, task, inserts, |mates, proper| {
            mates.iter().zip(&mut results).for_each(|(mate, result)| *result = (mate.alignments.to_vec(), proper));
            Ok(())
        })?;
        checkpoint()
    })?;
    Ok(results)
}

/// The insert sizes of those pairs whose mates are both placed confidently on their own.
pub fn insert_sizes(aligner: &Aligner, pairs: &Batch) -> Result<Vec<i64>> {
    let size = |pair: &[(Vec<Alignment>, bool); 2]| {
        let [a, b] =
            pair.each_ref().map(|(found, _)| found.first().filter(|primary| primary.mapq >= PAIRING.min_learning_mapq));
        let (a, b) = a.zip(b)?;
        InsertSizes::between(a, b, &aligner.index.reference.view(a.contig, aligner.circular[a.contig]))
    };
    Ok(align_batch(aligner, pairs, None)?.as_chunks().0.iter().filter_map(size).collect())
}
