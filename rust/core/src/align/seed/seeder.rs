//! Looks up one read's seeds, and picks those that each round follows.

use std::hint::select_unpredictable;

use super::flanks::ReadFlanks;
use super::intervals::IntervalPicker;
use super::parameters::SEEDING;
use super::votes::Votes;
use crate::align::alignment::Candidate;
use crate::align::query::{LONGEST_SHORT_READ, Query};
use crate::index::{Index, Occurrence, Seeded};
use crate::pmer::{Seed, Seeding, SpacedSeeds};
use crate::seq::Packed;
use crate::simd::vectorized;

/// What the seeds say about the places that are not among the candidates.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeedBound {
    /// Every such place differs from the read at least this often: once in each of some seeds that do not overlap
    /// and whose hits were all followed.
    pub min_differences: u32,
    /// The fraction of the seeds that were too frequent to follow.
    pub repetitive_fraction: f32,
}

/// The first round takes three steps, so that a caller can align other reads while each waits for memory:
/// `pick_tiles`, `filter_tiles` and `follow_tiles`.
pub struct Seeder<'a> {
    index: &'a Index,
    /// Those of the latest round, sorted and distinct.
    pub candidates: Vec<Candidate>,
    pub bound: SeedBound,
    tiles: Vec<Seed>,
    /// A bit for each tile that passes the table's Bloom filter.
    likely_tiles: u64,
    /// All seeds, and those that are not tiles. Both are empty during the first round.
    seeds: Vec<Seed>,
    other_seeds: Vec<Seed>,
    /// The seeds that have hits.
    found: Vec<(Seed, &'a [Occurrence])>,
    /// Whether `found` covers all seeds, and not only the tiles.
    has_looked_up_all: bool,
    votes: Votes,
    picker: IntervalPicker,
}

impl<'a> Seeder<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self {
            index,
            candidates: Vec::new(),
            bound: SeedBound::default(),
            tiles: Vec::new(),
            likely_tiles: 0,
            seeds: Vec::new(),
            other_seeds: Vec::new(),
            found: Vec::new(),
            has_looked_up_all: false,
            votes: Votes::default(),
            picker: IntervalPicker::default(),
        }
    }

    /// Starts on a new read. Tiles are seeds that cover it from left to right without overlap.
    pub fn pick_tiles(&mut self, query: &Query) {
        self.tiles.clear();
        self.seeds.clear();
        self.other_seeds.clear();
        self.has_looked_up_all = false;
        if !query.is_long() {
            let Seeded { seeding, table } = &self.index.words;
            vectorized!(_ => {
                let read = query.strand(false).planes();
                seeding.tile(read, query.positions(), #[inline(always)] |seed| self.tiles.push(seed));
                table.prefetch(&self.tiles);
            });
        }
    }

    pub fn filter_tiles(&mut self) {
        self.likely_tiles = vectorized!(_ => self.index.words.table.likely(&self.tiles));
    }

    /// Follows the tiles that have at most `max_hits` hits.
    pub fn follow_tiles(&mut self, query: &Query, max_hits: usize) {
        let Seeded { seeding, table } = &self.index.words;
        self.found.clear();
        let mut skipped = 0;
        vectorized!(_ => table.find_likely(&self.tiles, self.likely_tiles, #[inline(always)] |seed, hits| {
            self.found.push((*seed, hits));
            if hits.len() <= max_hits {
                self.votes.add_hits(seed, hits.iter(), seeding.span(), query.len());
            } else {
                skipped += 1;
            }
        }));
        self.votes.take_candidates(&self.index.reference, &mut self.candidates);
        let tiles = self.tiles.len() as u32;
        if self.candidates.is_empty() && tiles > 0 {
            // A second round is certain, so its memory can be on its way already.
            self.pick_other_seeds(query);
        }
        self.bound =
            SeedBound { min_differences: tiles - skipped, repetitive_fraction: skipped as f32 / tiles.max(1) as f32 };
    }

    fn pick_other_seeds(&mut self, query: &Query) {
        let Seeded { seeding, table } = &self.index.words;
        vectorized!(_ => {
            let read = query.strand(false).planes();
            seeding.scan(read, query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
            self.other_seeds.extend_from_slice(&self.seeds);
            let mut next_tile = 0;
            let mut kept = 0;
            for seed in &self.seeds {
                let is_tile = seed.position >= next_tile;
                next_tile = select_unpredictable(is_tile, seed.position + seeding.span(), next_tile);
                self.other_seeds[kept] = *seed;
                kept += !is_tile as usize;
            }
            self.other_seeds.truncate(kept);
            table.prefetch(&self.other_seeds);
        });
    }

    /// Looks up all of the read's seeds, and returns how many hits they have together.
    pub fn look_up_all(&mut self, query: &Query) -> usize {
        let table = &self.index.words.table;
        if self.seeds.is_empty() {
            self.pick_other_seeds(query);
        }
        if !std::mem::replace(&mut self.has_looked_up_all, true) {
            vectorized!(_ => for seeds in self.other_seeds.chunks(64) {
                let likely = table.likely(seeds);
                table.find_likely(seeds, likely, #[inline(always)] |seed, hits| self.found.push((*seed, hits)));
            });
        }
        self.total_hits()
    }

    /// Follows the `count` seeds that do not overlap and have the fewest hits, unless those exceed the `budget`.
    /// In an old repeat, the few seeds that hold a copy's own mutations rule out thousands of other copies.
    pub fn follow_distinguishing(&mut self, query: &Query, count: u32, budget: usize) -> bool {
        let span = self.index.words.seeding.span();
        let mut hits_at = [0; LONGEST_SHORT_READ];
        for (seed, hits) in &self.found {
            hits_at[offset_of(seed)] = hits.len().min(budget + 1) as u32;
        }
        let costs = self.seeds.iter().map(offset_of).map(|offset| (offset, hits_at[offset]));
        let Some(chosen) = self.picker.cheapest(costs, span, count as usize, budget as u32) else { return false };
        let mut frequent = 0;
        for (seed, hits) in &self.found {
            frequent += (hits.len() > SEEDING.budget.hits_per_tile) as usize;
            if chosen.contains(&offset_of(seed)) {
                self.votes.add_hits(seed, hits.iter(), span, query.len());
            }
        }
        self.votes.take_candidates(&self.index.reference, &mut self.candidates);
        self.bound =
            SeedBound { min_differences: count, repetitive_fraction: frequent as f32 / self.seeds.len() as f32 };
        true
    }

    /// Follows the rarest of all seeds, up to `budget` hits.
    pub fn follow_rarest(&mut self, query: &Query, budget: usize) {
        let span = self.index.words.seeding.span();
        self.look_up_all(query);
        let affordable = self.move_rarest_to_front(budget);
        let (followed, skipped) = self.found.split_at(affordable);
        for (seed, hits) in followed {
            self.votes.add_hits(seed, hits.iter(), span, query.len());
        }
        if let Some((seed, hits)) = skipped.first().filter(|_| self.votes.len() < SEEDING.sampled_copies) {
            let step = hits.len().div_ceil(SEEDING.sampled_copies);
            let sample = hits.iter().skip(query.tie_break_hash() % step).step_by(step);
            self.votes.add_hits(seed, sample, span, query.len());
        }
        self.votes.take_candidates(&self.index.reference, &mut self.candidates);
        self.bound = self.bound_without(skipped);
    }

    /// The bound when all seeds but the `skipped` ones have been followed.
    fn bound_without(&self, skipped: &[(Seed, &[Occurrence])]) -> SeedBound {
        if skipped.is_empty() {
            return SeedBound { min_differences: self.tiles.len() as u32, repetitive_fraction: 0.0 };
        }
        let mut min_differences = 0;
        let mut covered_to = 0;
        for seed in &self.seeds {
            if seed.position >= covered_to && skipped.iter().all(|(other, _)| other.position != seed.position) {
                min_differences += 1;
                covered_to = seed.position + self.index.words.seeding.span();
            }
        }
        SeedBound { min_differences, repetitive_fraction: skipped.len() as f32 / self.seeds.len().max(1) as f32 }
    }

    /// Follows the hits of spaced seeds whose flanks look related too. They leave the bound as it is.
    pub fn follow_spaced(&mut self, query: &Query, spaced: &'a Seeded<SpacedSeeds>, budget: usize) {
        let reference = self.index.reference.planes();
        let exceeds_cache = size_of_val(reference.0) > SEEDING.cached_reference_bytes;
        let span = spaced.seeding.span();
        for reverse in [false, true] {
            let read = query.strand(reverse);
            self.seeds.clear();
            self.found.clear();
            vectorized!(_ => {
                spaced.seeding.scan(read.planes(), query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
                spaced.table.find(&self.seeds, #[inline(always)] |seed, hits| self.found.push((*seed, hits)));
            });
            let affordable = self.move_rarest_to_front(budget);
            let followed = &self.found[..affordable];
            vectorized!(_ => for (number, (seed, hits)) in followed.iter().enumerate() {
                if let Some((_, later)) = followed.get(number + SEEDING.prefetched_seeds).filter(|_| exceeds_cache) {
                    later.iter().for_each(|hit| reference.prefetch_window(hit.position() - (64 - span) / 2));
                }
                let flanks = ReadFlanks::around(read, offset_of(seed), span);
                for hit in *hits {
                    if flanks.look_related(reference.window(hit.position() - flanks.before), 0) {
                        self.votes.add(reverse, hit.position(), offset_of(seed));
                    }
                }
            });
        }
        self.votes.take_candidates(&self.index.reference, &mut self.candidates);
    }

    fn total_hits(&self) -> usize {
        self.found.iter().map(|(_, hits)| hits.len()).sum()
    }

    /// Returns how many of the rarest seeds fit the budget.
    fn move_rarest_to_front(&mut self, budget: usize) -> usize {
        if self.total_hits() <= budget {
            return self.found.len();
        }
        self.found.sort_unstable_by_key(|(seed, hits)| (hits.len(), seed.position));
        let mut spent = 0;
        let fits = |(_, hits): &&(Seed, &[Occurrence])| {
            spent += hits.len();
            spent <= budget
        };
        self.found.iter().take_while(fits).count()
    }

    /// The contiguous seeds that have been looked up, for a trace.
    pub fn describe_seeds(&self) -> String {
        let hits_of = |seed: &Seed| self.found.iter().find(|found| found.0 == *seed).map_or(0, |(_, hits)| hits.len());
        let seeds = if self.has_looked_up_all { &self.seeds } else { &self.tiles };
        let listed: Vec<String> = seeds.iter().map(|seed| format!("{}:{}", offset_of(seed), hits_of(seed))).collect();
        let span = self.index.words.seeding.span();
        format!("{} seed(s) of {span} bases, as offset:hits: {}", seeds.len(), listed.join(" "))
    }
}

#[inline(always)]
fn offset_of(seed: &Seed) -> usize {
    seed.position - Packed::START
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, forward, query, substituted};
    use crate::simulate::{random_dna, reverse_complement};

    fn after_tiles<'a>(index: &'a Index, read: &Query) -> Seeder<'a> {
        let mut seeder = Seeder::new(index);
        seeder.pick_tiles(read);
        seeder.filter_tiles();
        seeder.follow_tiles(read, SEEDING.budget.hits_per_tile);
        seeder
    }

    #[test]
    fn tiles_find_a_read_on_either_strand() {
        let genome = random_dna(&mut fastrand::Rng::with_seed(1), 5000);
        let aligner = aligner(std::slice::from_ref(&genome), Mode::Fast);
        for (bases, reverse) in [(genome[700..850].to_vec(), false), (reverse_complement(&genome[700..850]), true)] {
            let seeder = after_tiles(&aligner.index, &query(&bases));
            assert_eq!(seeder.candidates, [Candidate { reverse, contig: 0, start: 700 }]);
            assert!(seeder.bound.min_differences >= 8 && seeder.bound.repetitive_fraction == 0.0);
        }
    }

    #[test]
    fn no_copy_that_is_left_out_has_fewer_differences_than_the_bound() {
        let mut rng = fastrand::Rng::with_seed(2);
        let unit = random_dna(&mut rng, 150);
        let copies: Vec<_> = (0..200).map(|_| substituted(&unit, (0..150).filter(|_| rng.f64() < 0.02))).collect();
        let aligner = aligner(&copies, Mode::Fast);
        let mut useful_bounds = 0;
        for bases in &copies[..40] {
            let mut check = |seeder: &Seeder| {
                for (contig, copy) in copies.iter().enumerate() {
                    let differences = copy.iter().zip(bases).filter(|(a, b)| a != b).count() as u32;
                    assert!(
                        differences >= seeder.bound.min_differences || seeder.candidates.contains(&forward(contig, 0))
                    );
                }
                useful_bounds += (seeder.bound.min_differences > 1) as usize;
            };
            let read = query(bases);
            let mut seeder = after_tiles(&aligner.index, &read);
            check(&seeder);
            seeder.follow_rarest(&read, 300);
            check(&seeder);
            seeder.follow_distinguishing(&read, 3, 300);
            check(&seeder);
        }
        assert!(useful_bounds > 60);
    }

    #[test]
    fn a_read_whose_seeds_are_all_too_frequent_gets_a_sample_of_copies() {
        let unit = random_dna(&mut fastrand::Rng::with_seed(3), 150);
        let aligner = aligner(&vec![unit.clone(); 320], Mode::Fast);
        let read = query(&unit);
        let mut seeder = after_tiles(&aligner.index, &read);
        seeder.follow_rarest(&read, 300);
        assert_eq!(seeder.candidates.len(), SEEDING.sampled_copies);
        assert_eq!((seeder.bound.min_differences, seeder.bound.repetitive_fraction), (0, 1.0));
    }
}
