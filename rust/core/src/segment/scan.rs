//! Streams DNA past a source of genes, holding one batch of records at a time.

use rayon::prelude::*;

use super::Contig;
use crate::io::{Batch, Names, Reader, Record};
use crate::parallel::checkpoint;
use crate::{Error, Result};

const BATCH: usize = 4 << 20;

pub trait GeneSource: Sync {
    /// Sees the first records before any are searched.
    fn prepare(&mut self, _first: &Batch) -> Result<()> {
        Ok(())
    }

    fn contig(&self, record: Record) -> Result<Contig>;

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
    mut take: impl FnMut(Contig, &[u8]) -> Result<()>,
) -> Result<Vec<String>> {
    let (mut batch, mut names) = (Batch::default(), Names::default());
    if !reader.fill(&mut batch, BATCH)? {
        return Err(reader.nothing_read());
    }
    source.prepare(&batch)?;
    while !batch.is_empty() {
        let mut records = Vec::new();
        for record in batch.iter() {
            names.add(reader.name(), record)?;
            records.extend(only.is_none_or(|only| only.contains(&record.name_text())).then_some(record));
        }
        let found = records.par_iter().map(|&record| checkpoint().and_then(|()| source.contig(record)));
        for (contig, record) in found.collect::<Vec<_>>().into_iter().zip(records) {
            take(contig?, record.letters)?;
        }
        reader.fill(&mut batch, BATCH)?;
    }
    if let Some(absent) = only.into_iter().flatten().find(|&name| !names.contains(name)) {
        return Err(Error::in_file(reader.name(), format!("it has no record {absent}")));
    }
    Ok([reader.notes(), source.finish(reader.name(), &names)?].concat())
}
