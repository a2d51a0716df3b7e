//! A temporary copy of the reads, for a second pass. They may have come from a pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};

use crate::Result;
use crate::io::{Batch, Record};

/// Each batch is its number of reads, and then the name and the letters of each, after their lengths.
pub struct Spool(BufWriter<File>);

pub struct Replay(BufReader<File>);

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self(BufWriter::new(tempfile::tempfile()?)))
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        self.0.write_all(&(batch.len() as u64).to_le_bytes())?;
        for part in batch.iter().flat_map(|read| [read.name, read.letters]) {
            self.0.write_all(&(part.len() as u64).to_le_bytes())?;
            self.0.write_all(part)?;
        }
        Ok(())
    }

    pub fn rewind(self) -> Result<Replay> {
        let mut file = self.0.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        Ok(Replay(BufReader::new(file)))
    }
}

impl Replay {
    /// Replaces `batch` with the next; false at the end.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        if self.0.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut parts = [Vec::new(), Vec::new()];
        for _ in 0..self.number()? {
            for part in &mut parts {
                part.resize(self.number()?, 0);
                self.0.read_exact(part)?;
            }
            let [name, letters] = &parts;
            batch.push(Record { name, title: name, letters, qualities: &[] });
        }
        Ok(true)
    }

    fn number(&mut self) -> Result<usize> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes) as usize)
    }
}
