//! The p-mer index: a packed reference, and hash tables from its seeds to their positions.

mod parameters;
mod reference;
mod savings;
mod table;

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

pub use reference::{Contig, ContigView, Genome, Reference};
pub use savings::SavingsTable;
pub use table::{Occurrence, SeedTable};

use self::parameters::INDEXING;
use crate::Result;
use crate::pmer::{Seeding, SpacedSeeds, WordSeeds};
use crate::store::{self, Kind, Stored};

const KIND: Kind = Kind { tag: b"INDEX\0\0\0", version: 1, description: "a rankseq index" };

pub struct Index {
    pub reference: Reference,
    pub words: Seeded<WordSeeds>,
    spaced: OnceLock<Seeded<SpacedSeeds>>,
}

/// A table, with the kind of seed that it holds.
pub struct Seeded<S> {
    pub seeding: S,
    pub table: SeedTable,
}

impl Index {
    pub fn build(reference: Reference) -> Result<Self> {
        let distinct_bases = reference.longest_genome().max(reference.bases() / INDEXING.max_related_genomes);
        let seeding = WordSeeds::for_reference(distinct_bases);
        let table =
            SeedTable::build(reference.planes(), reference.positions(), &seeding, reference.bases() / 4, |_| true)?;
        Ok(Self { reference, words: Seeded { seeding, table }, spaced: OnceLock::new() })
    }

    /// The table of spaced seeds. It is four times the size of the other, so it is built on first use.
    pub fn spaced(&self) -> Result<&Seeded<SpacedSeeds>> {
        if let Some(spaced) = self.spaced.get() {
            return Ok(spaced);
        }
        let built = self.spaced_where(|_| true)?;
        Ok(self.spaced.get_or_init(|| built))
    }

    /// The spaced seeds that suit a reference of this size.
    pub fn spaced_seeding(&self) -> SpacedSeeds {
        let positions = self.reference.bases() / self.spaced_step();
        let position_bits = (positions as f64).log2().round() as u32;
        SpacedSeeds::with_weight(
            position_bits.saturating_sub(INDEXING.spaced_missing_bits).max(INDEXING.min_spaced_bits),
        )
    }

    fn spaced_step(&self) -> u64 {
        self.reference.bases().div_ceil(INDEXING.max_spaced_seeds).next_power_of_two()
    }

    /// A table of only the spaced seeds whose hash is `wanted`.
    pub fn spaced_where(&self, wanted: impl Fn(u64) -> bool + Sync) -> Result<Seeded<SpacedSeeds>> {
        let seeding = self.spaced_seeding();
        let step = self.spaced_step();
        let keep = |seed: &crate::pmer::Seed| seed.position as u64 & (step - 1) == 0 && wanted(seed.hash);
        let table = SeedTable::build(
            self.reference.planes(),
            self.reference.positions(),
            &seeding,
            self.reference.bases() / step,
            keep,
        )?;
        Ok(Seeded { seeding, table })
    }

    pub fn save(&self, out: impl Write) -> Result<()> {
        let p = (self.words.seeding.span() as u64).to_le_bytes();
        let reference = self.reference.sections();
        let table = self.words.table.sections();
        let sections: Vec<&[u8]> = reference.iter().chain(&table).map(|section| &section[..]).chain([&p[..]]).collect();
        store::write(out, &KIND, &sections)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        let reference = Reference::load(&mut stored)?;
        let table = SeedTable::load(&mut stored)?;
        let [p] = stored.fixed::<u64, 1>()?;
        let seeding = WordSeeds::new(p as usize).ok_or_else(|| stored.damaged())?;
        Ok(Self { reference, words: Seeded { seeding, table }, spaced: OnceLock::new() })
    }
}
