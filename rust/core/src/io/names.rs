//! The names of reference records, each of which must be its own.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashSet;

use super::Record;
use crate::error::with_commas;
use crate::seq::Ragged;
use crate::{Error, Result};

/// The most fragmented assemblies, of conifers, have about 14 million.
const MOST_RECORDS: usize = 20_000_000;

/// Stored back to back, since there may be millions. Only a repeated hash leads to a look at them.
#[derive(Default)]
pub struct Names {
    names: Ragged<u8>,
    hashes: FxHashSet<u64>,
}

impl Names {
    pub fn add(&mut self, file: &str, record: Record) -> Result<()> {
        if self.names.len() == MOST_RECORDS {
            let cause =
                format!("it has more than {} records. Leave out the shortest", with_commas(MOST_RECORDS as u64));
            return Err(Error::in_file(file, cause));
        }
        let name = String::from_utf8_lossy(record.name);
        self.hashes.try_reserve(1)?;
        if !self.hashes.insert(BuildHasherDefault::<DefaultHasher>::default().hash_one(&name)) && self.contains(&name) {
            let cause = "an earlier record has the same name. Names end at the first blank and must differ";
            return Err(Error::in_record(file, format!("record {name}"), cause));
        }
        self.names.try_reserve(name.len())?;
        self.names.push(name.bytes());
        Ok(())
    }

    /// For input that may also be reads, which have qualities and may share their names.
    pub fn add_unless_read(&mut self, file: &str, record: Record) -> Result<()> {
        if record.qualities.is_empty() { self.add(file, record) } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name.as_bytes())
    }

    pub fn sorted(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.names.iter().flat_map(str::from_utf8).collect();
        names.sort_unstable();
        names
    }
}
