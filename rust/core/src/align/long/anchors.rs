//! From a long read's seeds to anchors.

use super::parameters::ANCHORING;
use crate::align::query::Query;
use crate::align::seed::{ReadFlanks, orient};
use crate::index::{Index, Occurrence, SeedTable, Seeded};
use crate::pmer::{Seed, Seeding, SpacedSeeds};
use crate::seq::Packed;
use crate::simd::vectorized;

/// Overlapping seed hits on one diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChainAnchor {
    pub reverse: bool,
    /// A position in the planes of the reference.
    pub target: i64,
    /// A position on the strand of the read that matches.
    pub query: i64,
    pub len: i64,
}

impl ChainAnchor {
    pub fn diagonal(&self) -> i64 {
        self.target - self.query
    }
}

#[derive(Default)]
struct AnchorList {
    all: Vec<ChainAnchor>,
    /// By a hash of the diagonal, the latest anchor on it.
    latest: Vec<u32>,
}

impl AnchorList {
    /// Merges a hit into the latest anchor on its diagonal if they touch, or else starts a new one.
    #[inline(always)]
    fn add(&mut self, reverse: bool, hit: Occurrence, offset: usize, span: usize) {
        let new = ChainAnchor { reverse, target: hit.position() as i64, query: offset as i64, len: span as i64 };
        let slot = &mut self.latest[new.diagonal() as usize % ANCHORING.diagonal_slots];
        match self.all.get_mut(*slot as usize) {
            Some(old)
                if (old.reverse, old.diagonal()) == (reverse, new.diagonal())
                    && (-new.len..=old.len).contains(&(new.query - old.query)) =>
            {
                let (start, end) = (old.query.min(new.query), (old.query + old.len).max(new.query + new.len));
                *old = ChainAnchor { reverse, target: start + new.diagonal(), query: start, len: end - start };
            }
            _ => {
                *slot = self.all.len() as u32;
                self.all.push(new);
            }
        }
    }
}

/// Which seeds a round follows.
#[derive(Clone, Copy)]
pub enum AnchorSeeds<'a> {
    RareWords,
    /// Of each frequent word, also its first few hits. They lead to some copy of a repeat, and not to the best.
    AllWords,
    Spaced(&'a Seeded<SpacedSeeds>),
}

pub struct AnchorFinder<'a> {
    index: &'a Index,
    anchors: AnchorList,
    pub seeds: Vec<Seed>,
    /// The seeds that are followed, with their hits.
    found: Vec<(Seed, &'a [Occurrence])>,
}

impl<'a> AnchorFinder<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, anchors: AnchorList::default(), seeds: Vec::new(), found: Vec::new() }
    }

    /// Fills `anchors`, by strand and position in the reference. Returns the fraction of the seeds that were too
    /// frequent to follow.
    pub fn find(&mut self, query: &Query, seeds: AnchorSeeds<'a>) -> f32 {
        self.anchors.all.clear();
        self.anchors.latest.clear();
        self.anchors.latest.resize(ANCHORING.diagonal_slots, 0);
        let repetitive_fraction = match seeds {
            AnchorSeeds::Spaced(spaced) => self.follow_spaced(query, spaced),
            AnchorSeeds::RareWords => self.follow_words(query, false),
            AnchorSeeds::AllWords => self.follow_words(query, true),
        };
        // One word compares faster than the fields do. Past its 27 bits, a position in the read breaks no ties.
        self.anchors.all.sort_unstable_by_key(|anchor| {
            (anchor.reverse as u64) << 63 | (anchor.target << 27 | anchor.query.min((1 << 27) - 1)) as u64
        });
        repetitive_fraction
    }

    pub fn anchors(&self) -> &[ChainAnchor] {
        &self.anchors.all
    }

    fn follow_words(&mut self, query: &Query, sample_frequent: bool) -> f32 {
        let Seeded { seeding, table } = &self.index.words;
        let repetitive_fraction = self.look_up(query, false, seeding, table, ANCHORING.hits_per_word, sample_frequent);
        for (seed, hits) in &self.found {
            for &hit in *hits {
                let (offset, reverse) = orient(seed, hit, seeding.span(), query.len());
                self.anchors.add(reverse, hit, offset, seeding.span());
            }
        }
        repetitive_fraction
    }

    fn follow_spaced(&mut self, query: &Query, Seeded { seeding, table }: &'a Seeded<SpacedSeeds>) -> f32 {
        let reference = self.index.reference.planes();
        let mut repetitive_fraction = 0.0;
        for reverse in [false, true] {
            repetitive_fraction +=
                self.look_up(query, reverse, seeding, table, ANCHORING.hits_per_spaced_seed, false) / 2.0;
            vectorized!(_ => for (seed, hits) in &self.found {
                let offset = seed.position - Packed::START;
                let flanks = ReadFlanks::around(query.strand(reverse), offset, seeding.span());
                for &hit in *hits {
                    let window = reference.window(hit.position() - flanks.before);
                    if flanks.look_related(window, ANCHORING.extra_flank_score) {
                        self.anchors.add(reverse, hit, offset, seeding.span());
                    }
                }
            });
        }
        repetitive_fraction
    }

    /// Looks up one strand's seeds, and keeps the rarest, up to `hits_per_seed` on average.
    /// Returns the fraction that it skips.
    fn look_up(
        &mut self,
        query: &Query,
        reverse: bool,
        seeding: &impl Seeding,
        table: &'a SeedTable,
        hits_per_seed: usize,
        sample_frequent: bool,
    ) -> f32 {
        self.seeds.clear();
        self.found.clear();
        // For each number of hits, the total of the seeds that have that many.
        let mut hits_by_frequency = [0; ANCHORING.max_hits + 2];
        vectorized!(_ => {
            let read = query.strand(reverse).planes();
            seeding.scan(read, query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
            table.find(&self.seeds, #[inline(always)] |seed, hits| {
                hits_by_frequency[hits.len().min(ANCHORING.max_hits + 1)] += hits.len();
                self.found.push((*seed, hits));
            });
        });
        let mut budget = (hits_per_seed * self.seeds.len() + ANCHORING.extra_hits) as isize;
        let is_affordable = |frequency: &usize| {
            budget -= hits_by_frequency[*frequency] as isize;
            budget >= 0
        };
        let max_hits = (1..=ANCHORING.max_hits).take_while(is_affordable).count();
        let before = self.found.len();
        if !sample_frequent && self.found.iter().any(|(_, hits)| hits.len() <= max_hits) {
            self.found.retain(|(_, hits)| hits.len() <= max_hits);
            return (before - self.found.len()) as f32 / self.seeds.len() as f32;
        }
        // The read lies in a repeat of many copies, and gets the first few.
        let frequent = self.found.iter_mut().filter(|(_, hits)| hits.len() > max_hits);
        frequent.for_each(|(_, hits)| *hits = &hits[..hits_per_seed.min(hits.len())]);
        1.0
    }
}
