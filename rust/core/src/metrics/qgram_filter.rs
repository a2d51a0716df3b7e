//! A lower bound on the edit distance to every string of a collection, in one pass of byte arithmetic.
//!
//! An edit spoils at most q of a string's q-grams, so `distance >= missing / q`, where `missing` counts the
//! q-grams of the longer string that the other lacks (Ukkonen 1992).

use super::grams::rare_gram_length;
use super::strings::{Strands, Strings};

/// Strings whose counts are compared together.
pub const TILE: usize = 128;

/// Each string's counts of q-grams, hashed into classes. A collision, like a count that stops at 255, only loosens
/// the bound.
pub struct QgramFilter {
    pub q: usize,
    classes: usize,
    /// Tile by tile, and within a tile class by class.
    counts: Vec<[u8; TILE]>,
    totals: Vec<[u16; TILE]>,
}

impl QgramFilter {
    pub fn new(collection: &Strings) -> Self {
        let mean_len = collection.items.len() / collection.len().max(1);
        let classes = (2 * mean_len).next_power_of_two().clamp(32, 4096);
        let tiles = collection.len().div_ceil(TILE);
        let q = rare_gram_length(collection, 0.7, Strands::Given);
        let mut counts = vec![[0u8; TILE]; tiles * classes];
        let mut totals = vec![[u16::MAX; TILE]; tiles];
        for (item, string) in collection.iter().enumerate() {
            totals[item / TILE][item % TILE] = Self::total(string, q);
            for class in Self::classes_of(string, q, classes) {
                let count = &mut counts[item / TILE * classes + class][item % TILE];
                *count = count.saturating_add(1);
            }
        }
        Self { q, classes, counts, totals }
    }

    fn total(string: &[u32], q: usize) -> u16 {
        string.len().saturating_sub(q - 1).min(u16::MAX as usize) as u16
    }

    fn classes_of(string: &[u32], q: usize, classes: usize) -> impl Iterator<Item = usize> {
        let mix = |hash: u32, &letter: &u32| (hash.wrapping_mul(0x9E37_79B1) >> 7).wrapping_add(letter);
        string.windows(q).map(move |gram| gram.iter().fold(0, mix) as usize & (classes - 1))
    }

    /// Fills whole tiles, so `missing` may be longer than the collection.
    #[inline(always)]
    pub fn missing(&self, query: &[u32], missing: &mut Vec<[u16; TILE]>) {
        let mut wanted = vec![0u8; self.classes];
        Self::classes_of(query, self.q, self.classes).for_each(|class| wanted[class] = wanted[class].saturating_add(1));
        // Each run's counts fit one byte together.
        let (mut runs, mut room) = (Vec::<Vec<(usize, u8)>>::new(), 0);
        for (class, count) in wanted.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            if count > room {
                runs.push(Vec::new());
                room = u8::MAX;
            }
            room -= count;
            runs.last_mut().into_iter().for_each(|run| run.push((class, count)));
        }
        let total = Self::total(query, self.q);
        missing.resize(self.totals.len(), [0; TILE]);
        for ((missing, totals), counts) in missing.iter_mut().zip(&self.totals).zip(self.counts.chunks(self.classes)) {
            let mut sums = [0; TILE];
            (0..TILE).for_each(|at| sums[at] = totals[at].saturating_sub(total));
            for run in &runs {
                let mut lacking = [0u8; TILE];
                for &(class, count) in run {
                    (0..TILE).for_each(|at| lacking[at] += count.saturating_sub(counts[class][at]));
                }
                (0..TILE).for_each(|at| sums[at] = sums[at].saturating_add(lacking[at] as u16));
            }
            *missing = sums;
        }
    }
}
