//! The saved index.
//!
//! Version 2 has the catalog, the bases, the genomes' anchors and, unless it was left out, the table of seeds.
//! Version 1 has no anchors. Aligning reads all but the anchors. Scoring reads those, and the bases of some genomes.

use std::io::Write;
use std::path::Path;

use bytemuck::cast_slice;

use super::catalog::Catalog;
use super::database::{Bases, Database};
use super::reference::Reference;
use super::seeded::{Index, Seeded};
use super::table::SeedTable;
use crate::Result;
use crate::pmer::{Seeding, WordSeeds};
use crate::seq::Block;
use crate::sketch::AnchorTable;
use crate::store::{self, Kind, Stored};

const KIND: Kind = Kind { tag: b"INDEX\0\0\0", version: 2, description: "a rankseq index" };
const ANCHOR_SECTIONS: usize = 4;

/// A set of at least this many genomes and bases is a database to score against. Its seeds would take 2.5 bytes a
/// base, in memory too, and only aligning needs them.
const DATABASE_GENOMES: usize = 100;
const DATABASE_BASES: u64 = 1_000_000_000;
/// An assembly's contigs may be as many. But then some are longer than any microbe, or most are shorter.
const LONGEST_MICROBE: u64 = 50_000_000;
const LEAST_MEDIAN_GENOME: u64 = 100_000;

impl Index {
    /// The table of seeds is built if the file has none.
    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        let reference = Reference::load(&mut stored)?;
        if stored.version() > 1 {
            (0..ANCHOR_SECTIONS).try_for_each(|_| stored.section::<u8>().map(drop))?;
            if stored.sections_left() == 0 {
                return Self::build(reference);
            }
        }
        let table = SeedTable::load(&mut stored)?;
        let [p] = stored.fixed::<u64, 1>()?;
        let seeding = WordSeeds::new(p as usize).ok_or_else(|| stored.damaged())?;
        Ok(Self::new(reference, Seeded { seeding, table }))
    }

    pub fn save(&self, out: impl Write) -> Result<()> {
        Database::from_reference(&self.reference)?.save(out, Some(&self.words))
    }
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        if stored.version() == 1 {
            return Self::from_reference(&Reference::load(&mut stored)?);
        }
        let catalog = Catalog::load(&mut stored)?;
        let bases = Bases::Stored(stored.section()?);
        Ok(Self::new(catalog, AnchorTable::load(&mut stored)?, bases))
    }

    /// Whether it is better saved without seeds.
    pub fn is_too_large_for_seeds(&self) -> bool {
        let mut lens: Vec<u64> = self.catalog.genomes.iter().map(|genome| genome.len).collect();
        lens.sort_unstable();
        let has_files = self.catalog.contigs.len() > lens.len();
        lens.len() >= DATABASE_GENOMES
            && self.catalog.bases() >= DATABASE_BASES
            && lens[lens.len() - 1] <= LONGEST_MICROBE
            && (has_files || lens[lens.len() / 2] >= LEAST_MEDIAN_GENOME)
    }

    pub fn save(&self, out: impl Write, words: Option<&Seeded<WordSeeds>>) -> Result<()> {
        let catalog = self.catalog.sections();
        let mut tables = self.anchors.sections().to_vec();
        if let Some(Seeded { seeding, table }) = words {
            tables.extend(table.sections());
            tables.push((seeding.span() as u64).to_le_bytes().to_vec().into());
        }
        let bases_len = self.bases.len() * size_of::<Block>();
        let lens = catalog.iter().map(|it| it.len()).chain([bases_len]).chain(tables.iter().map(|it| it.len()));
        let mut writer = store::Writer::new(out, &KIND, &lens.collect::<Vec<_>>())?;
        catalog.iter().try_for_each(|section| writer.write(section))?;
        let mut blocks = Vec::new();
        for first in (0..self.bases.len()).step_by(store::PART) {
            blocks.resize(store::PART.min(self.bases.len() - first), Block::default());
            self.bases.read_into(first, &mut blocks)?;
            writer.write(cast_slice(&blocks))?;
        }
        tables.iter().try_for_each(|section| writer.write(section))?;
        writer.finish()
    }
}
