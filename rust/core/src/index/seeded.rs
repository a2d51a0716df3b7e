//! The p-mer index: a packed reference, and hash tables from its seeds to their positions.

use std::sync::OnceLock;

use super::parameters::INDEXING;
use super::reference::Reference;
use super::seed_list::SeedList;
use super::table::SeedTable;
use crate::Result;
use crate::pmer::{Seed, SpacedSeeds, WordSeeds};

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
    pub(super) fn new(reference: Reference, words: Seeded<WordSeeds>) -> Self {
        Self { reference, words, spaced: OnceLock::new() }
    }

    pub fn build(reference: Reference) -> Result<Self> {
        let seeding = Self::word_seeding(&reference);
        let table =
            SeedTable::build(reference.planes(), reference.positions(), &seeding, reference.bases() / 4, |_| true)?;
        Ok(Self::new(reference, Seeded { seeding, table }))
    }

    /// With only the seeds that are `wanted`, which is shown the top 47 bits of each hash.
    pub fn build_where(reference: Reference, wanted: impl Fn(u64) -> bool + Sync) -> Result<Self> {
        let seeding = Self::word_seeding(&reference);
        let list = SeedList::new(reference.planes(), reference.positions().end, &seeding, wanted)?;
        let table = SeedTable::build(reference.planes(), reference.positions(), &list, list.len() as u64, |_| true)?;
        Ok(Self::new(reference, Seeded { seeding, table }))
    }

    /// The contiguous seeds that suit a reference.
    pub fn word_seeding(reference: &Reference) -> WordSeeds {
        WordSeeds::for_reference(reference.longest_genome().max(reference.bases() / INDEXING.max_related_genomes))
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
        let keep = |seed: &Seed| seed.position as u64 & (step - 1) == 0 && wanted(seed.hash);
        let table = SeedTable::build(
            self.reference.planes(),
            self.reference.positions(),
            &seeding,
            self.reference.bases() / step,
            keep,
        )?;
        Ok(Seeded { seeding, table })
    }
}
