//! The anchors of many genomes in one table, by hash, so that a read finds all that have its anchor at once.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::cast_slice;

use super::anchors::Spacing;
use super::flanks::Flanks;
use super::genome::Sketch;
use super::windows::{Similarity, WindowSums, compare_window};
use crate::Result;
use crate::parallel::checkpoint;
use crate::simd::vectorized;
use crate::store::{Array, ArrayMut, Stored};

/// A genome gets at least this many anchors, so that an organelle is as easy to find as a bacterium...
const ANCHORS_PER_GENOME: u64 = 1024;
/// ...and no wider spacing than this, at which 30 reads of 150 bases have three anchors. It takes 40 kB a megabase.
const WIDEST_SPACING: u32 = 1024;
/// Small genomes are thinned until the table has at most this many anchors, or twice those of the widest spacing.
const ANCHOR_BUDGET: u64 = 4 << 20;
/// The directory has a bucket for every few entries, and at most this many, so that it stays in the cache.
const MOST_BUCKETS: usize = 1 << 20;

pub struct AnchorTable {
    /// The densest of any genome.
    pub spacing: Spacing,
    /// An entry is an anchor of one genome. They are sorted by hash, and then by genome.
    pub hashes: Array<u32>,
    pub genomes: Array<u32>,
    pub flanks: Array<Flanks>,
    /// Where each bucket's entries start. A hash shifted right by `shift` is its bucket.
    directory: Vec<u32>,
    shift: u32,
}

impl AnchorTable {
    /// What a genome of this length is sketched with.
    pub fn spacing_for(len: u64) -> Spacing {
        Spacing::new(1 << (len / ANCHORS_PER_GENOME).clamp(1, WIDEST_SPACING as u64).ilog2())
    }

    /// Of genomes that have `bases` in all.
    pub fn new(mut sketches: Vec<Sketch>, bases: u64) -> Result<Self> {
        let count = |sketches: &[Sketch]| sketches.iter().map(|sketch| sketch.hashes.len()).sum::<usize>();
        let mut spacing = sketches.iter().map(|sketch| sketch.spacing).min().unwrap_or(Spacing::DENSEST);
        while count(&sketches) as u64 > ANCHOR_BUDGET.max(2 * bases / WIDEST_SPACING as u64) {
            spacing = Spacing::new(2 * spacing.bases());
            sketches.iter_mut().for_each(|sketch| sketch.thin(spacing));
        }
        let mut order: Vec<u64> = Vec::new();
        order.try_reserve_exact(count(&sketches))?;
        for (sketch, genome) in sketches.iter().zip(0..) {
            order.extend(sketch.hashes.iter().map(|&hash| (hash as u64) << 32 | genome));
        }
        order.sort_unstable();
        checkpoint()?;
        let mut hashes = ArrayMut::<u32>::zeroed(order.len())?;
        let mut genomes = ArrayMut::<u32>::zeroed(order.len())?;
        let mut flanks = ArrayMut::<Flanks>::zeroed(order.len())?;
        // Each sketch is in the same order, so its next flanks are always those that are wanted.
        let mut taken = vec![0; sketches.len()];
        for (entry, key) in order.into_iter().enumerate() {
            let genome = key as u32 as usize;
            hashes[entry] = (key >> 32) as u32;
            genomes[entry] = genome as u32;
            flanks[entry] = sketches[genome].flanks[taken[genome]];
            taken[genome] += 1;
        }
        Ok(Self::with_directory(spacing, hashes.freeze()?, genomes.freeze()?, flanks.freeze()?))
    }

    fn with_directory(spacing: Spacing, hashes: Array<u32>, genomes: Array<u32>, flanks: Array<Flanks>) -> Self {
        let highest = spacing.highest_hash().max(hashes.last().copied().unwrap_or(0));
        let buckets = (4 * hashes.len()).clamp(2, MOST_BUCKETS);
        let shift = (highest.max(1).ilog2() + 1).saturating_sub(buckets.ilog2());
        let mut directory = vec![0; (highest >> shift) as usize + 2];
        hashes.iter().for_each(|hash| directory[(hash.min(&highest) >> shift) as usize + 1] += 1);
        (1..directory.len()).for_each(|bucket| directory[bucket] += directory[bucket - 1]);
        Self { spacing, hashes, genomes, flanks, directory, shift }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> Range<usize> {
        let bucket = (hash >> self.shift) as usize;
        self.directory[bucket] as usize..self.directory[bucket + 1] as usize
    }

    /// A quick test of an anchor of this table's spacing, which most absent ones fail.
    #[inline(always)]
    pub fn may_have(&self, hash: u32) -> bool {
        !self.bucket(hash).is_empty()
    }

    /// The entries of an anchor of this table's spacing.
    #[inline(always)]
    pub fn find(&self, hash: u32) -> Range<usize> {
        let bucket = self.bucket(hash);
        let hashes = &self.hashes[bucket.clone()];
        bucket.start + hashes.partition_point(|&other| other < hash)
            ..bucket.start + hashes.partition_point(|&other| other <= hash)
    }

    /// How many flanks it takes to compare each genome with each.
    pub fn pairs(&self) -> usize {
        self.hashes.chunk_by(|a, b| a == b).map(|entries| entries.len().pow(2)).sum()
    }

    /// Prepares to compare some `chosen` genomes with all `count`.
    pub fn neighbourhood(&self, count: usize, chosen: &[usize]) -> Neighbourhood<'_> {
        let mut numbers = vec![None; count];
        chosen.iter().enumerate().for_each(|(number, &genome)| numbers[genome] = Some(number));
        let mut found =
            Neighbourhood { table: self, entries: vec![Vec::new(); chosen.len()], sizes: vec![(0, 0); count] };
        for (entry, (&genome, &hash)) in self.genomes.iter().zip(self.hashes.iter()).enumerate() {
            let size = &mut found.sizes[genome as usize];
            *size = (size.0 + 1, hash);
            if let Some(number) = numbers[genome as usize] {
                found.entries[number].push(entry);
            }
        }
        found
    }

    pub(crate) fn sections(&self) -> [Cow<'_, [u8]>; 4] {
        let spacing = self.spacing.bases().to_le_bytes().to_vec();
        [
            spacing.into(),
            cast_slice(&self.hashes).into(),
            cast_slice(&self.genomes).into(),
            cast_slice(&self.flanks).into(),
        ]
    }

    pub(crate) fn load(stored: &mut Stored) -> Result<Self> {
        let [spacing] = stored.fixed()?;
        Ok(Self::with_directory(Spacing::new(spacing), stored.array()?, stored.array()?, stored.array()?))
    }
}

pub struct Neighbourhood<'a> {
    table: &'a AnchorTable,
    /// Of each chosen genome.
    entries: Vec<Vec<usize>>,
    /// For each genome, how many anchors it has, and its highest hash.
    sizes: Vec<(usize, u32)>,
}

impl Neighbourhood<'_> {
    /// The genomes that share an anchor with one of those chosen.
    pub fn similarities(&self, chosen: usize) -> impl Iterator<Item = (usize, Similarity)> {
        let table = self.table;
        let entries = &self.entries[chosen];
        let mut sums = vec![WindowSums::default(); self.sizes.len()];
        vectorized!(_ => for &entry in entries {
            for other in table.find(table.hashes[entry]) {
                let window = compare_window(table.flanks[entry].sides(), table.flanks[other].sides());
                sums[table.genomes[other] as usize].add(window, 0.0);
            }
        });
        let ours = entries.last().map_or((0, 0), |&entry| (entries.len(), table.hashes[entry]));
        let similarity = move |(sums, &theirs): (WindowSums, &(usize, u32))| {
            let at_wider_spacing =
                |(count, highest): (usize, u32)| count as f64 * ours.1.min(theirs.1) as f64 / highest as f64;
            sums.similarity(at_wider_spacing(ours).min(at_wider_spacing(theirs)))
        };
        sums.into_iter().zip(&self.sizes).map(similarity).enumerate().filter(|(_, it)| it.windows > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{mutate, random_dna, reference};
    use crate::sketch::compare;

    #[test]
    fn the_table_finds_each_anchor_and_compares_as_two_sketches_do() {
        let mut rng = fastrand::Rng::with_seed(5);
        let first = random_dna(&mut rng, 100_000);
        let genomes = reference(&[mutate(&mut rng, &first[..30_000], 0.05), first, random_dna(&mut rng, 500)]);
        let sketch = |genome: usize| {
            let spacing = AnchorTable::spacing_for(genomes.genomes[genome].len);
            Sketch::new(genomes.planes(), genomes.positions_of(genome), spacing)
        };
        let sketches: Vec<Sketch> = (0..3).map(sketch).collect();
        let table = AnchorTable::new(sketches.clone(), genomes.bases()).unwrap();
        for (sketch, genome) in sketches.iter().zip(0..) {
            for (&hash, &flanks) in sketch.hashes.iter().zip(&sketch.flanks) {
                assert!(table.find(hash).all(|entry| table.hashes[entry] == hash));
                assert!(table.find(hash).any(|entry| table.genomes[entry] == genome && table.flanks[entry] == flanks));
            }
        }
        let found: Vec<_> = table.neighbourhood(3, &[1]).similarities(0).collect();
        let expected = compare(&sketches[0], &sketches[1]);
        assert_eq!((found.len(), found[0].1.windows), (2, expected.windows));
        assert!((found[0].1.aligned_fraction - expected.aligned_fraction).abs() < 0.1);
    }
}
