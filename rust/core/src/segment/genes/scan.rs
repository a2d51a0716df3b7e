//! Streams DNA past a source of genes, holding one batch of records at a time.

use rayon::prelude::*;

use super::ContigGenes;
use crate::io::{Batch, Names, Reader, Record};
use crate::parallel::checkpoint;
use crate::{Error, Result};

const BATCH: usize = 4 << 20;

pub trait GeneSource: Sync {
    /// Sees the first of the wanted records before any are searched.
    fn prepare(&mut self, _first: &Batch) -> Result<()> {
        Ok(())
    }

    fn contig(&self, record: Record) -> Result<ContigGenes>;

    /// After the last record, with the names of all. Returns notes for the user.
    fn finish(&self, _file: &str, _names: &Names) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// Gives `take` each record in order with its genes, or `only` the named records. Returns notes for the user.
pub fn scan(
    mut reader: Reader,
    source: &mut dyn GeneSource,
    only: Option<&[String]>,
    mut take: impl FnMut(ContigGenes, &[u8]) -> Result<()>,
) -> Result<Vec<String>> {
    let file = reader.name().to_owned();
    let mut names = Names::default();
    let mut is_wanted = |record: Record| {
        names.add(&file, record)?;
        Ok(only.is_none_or(|only| only.contains(&record.name_text())))
    };
    let mut batch = Batch::default();
    if reader.fill_with(&mut batch, BATCH, &mut is_wanted)? {
        source.prepare(&batch)?;
    }
    while !batch.is_empty() {
        let records: Vec<Record> = batch.iter().collect();
        let found = records.par_iter().map(|&record| checkpoint().and_then(|()| source.contig(record)));
        for (contig, record) in found.collect::<Vec<_>>().into_iter().zip(records) {
            take(contig?, record.letters)?;
        }
        reader.fill_with(&mut batch, BATCH, &mut is_wanted)?;
    }
    if names.is_empty() {
        return Err(reader.nothing_read());
    }
    if let Some(absent) = only.into_iter().flatten().find(|&name| !names.contains(name)) {
        return Err(Error::in_file(&file, format!("it has no record {absent}")));
    }
    Ok([reader.notes(), source.finish(reader.name(), &names)?].concat())
}
