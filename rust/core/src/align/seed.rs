//! From a short read's seeds to candidate places.

use std::hint::select_unpredictable;

use super::packing::Packing;
use super::query::LONGEST_SHORT_READ;
use super::{Query, Scoring};
use crate::index::{Index, Occurrence, Seeded};
use crate::pmer::{Seed, Seeding, SpacedSeeds};
use crate::seq::{Block, Packed, low_bits};
use crate::simd::vectorized;

/// The first round follows seeds that occur at most this often.
pub const RARE: usize = 8;

/// So many candidates' bases are on their way at a time. Asking for all of a repeat's at once is slower.
pub const PREFETCHED: usize = 8;

/// A place for a read: where its first base lies, if it has no gap. Candidates sort as their votes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub reverse: bool,
    pub contig: usize,
    pub start: i64,
}

/// What a search proves about the places that it did not propose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Proof {
    /// Seeds that do not overlap and whose occurrences were all proposed. Every other place differs from
    /// the read in each of them.
    pub differences: u32,
    /// The share of the read whose seeds were too frequent to follow.
    pub blind_share: f32,
}

/// Where a seed of the read meets the reference: the seed's offset on that strand, and the strand.
#[inline(always)]
pub fn orient(seed: &Seed, occurrence: Occurrence, span: usize, read_len: usize) -> (usize, bool) {
    let (offset, reverse) = (seed.position - Packed::START, seed.flipped != occurrence.flipped());
    (if reverse { read_len - span - offset } else { offset }, reverse)
}

/// A strand, a diagonal and the offset of a seed on it, packed to sort in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote(u64);

impl Vote {
    const OFFSET_BITS: u32 = 10;

    #[inline(always)]
    fn new(reverse: bool, position: usize, offset: usize) -> Self {
        let diagonal = position + (1 << Self::OFFSET_BITS) - offset;
        Self((reverse as u64) << 63 | (diagonal << Self::OFFSET_BITS | offset) as u64)
    }

    #[inline(always)]
    fn place(self) -> u64 {
        self.0 >> Self::OFFSET_BITS
    }

    #[inline(always)]
    fn parts(self) -> (bool, usize, usize) {
        let offset = self.0 as usize % (1 << Self::OFFSET_BITS);
        (
            self.0 >> 63 == 1,
            (self.0 << 1 >> (Self::OFFSET_BITS + 1)) as usize + offset - (1 << Self::OFFSET_BITS),
            offset,
        )
    }
}

/// The seeding of one read. The first round looks up a few seeds that tile the read. It goes in three steps,
/// so that a caller can align other reads while the memory for the next step arrives.
pub struct Seeder<'a> {
    index: &'a Index,
    /// Sorted and distinct.
    pub candidates: Vec<Candidate>,
    tiling: Vec<Seed>,
    likely: u64,
    /// All seeds and those that are not tiles, once the second round has begun.
    seeds: Vec<Seed>,
    others: Vec<Seed>,
    found: Vec<(Seed, &'a [Occurrence])>,
    votes: Vec<Vote>,
    /// Whether `found` has all seeds, and not only the tiles.
    has_all: bool,
    packing: Packing,
}

impl<'a> Seeder<'a> {
    pub fn new(index: &'a Index) -> Self {
        let (candidates, tiling, seeds, others, found, votes, packing) = Default::default();
        Self { index, candidates, tiling, likely: 0, seeds, others, found, votes, has_all: false, packing }
    }

    pub fn tile(&mut self, query: &Query) {
        self.tiling.clear();
        self.seeds.clear();
        self.others.clear();
        self.has_all = false;
        if !query.is_long() {
            vectorized!(_ => {
                let Seeded { seeding, table } = &self.index.words;
                seeding.tile(query.strand(false).planes(), query.positions(), #[inline(always)] |seed| self.tiling.push(seed));
                table.prefetch(&self.tiling);
            });
        }
    }

    pub fn filter_tiles(&mut self) {
        self.likely = vectorized!(_ => self.index.words.table.likely(&self.tiling));
    }

    /// Proposes the places of the tiles that occur at most `limit` times. Most reads need no more.
    pub fn follow_tiles(&mut self, query: &Query, limit: usize) -> Proof {
        let Seeded { seeding, table } = &self.index.words;
        self.votes.clear();
        self.found.clear();
        let (tiles, mut frequent) = (self.tiling.len() as u32, 0);
        vectorized!(_ => table.find_likely(&self.tiling, self.likely, #[inline(always)] |seed, occurrences| {
            self.found.push((*seed, occurrences));
            if occurrences.len() <= limit {
                vote(&mut self.votes, seed, occurrences.iter(), seeding.span(), query.len());
            } else {
                frequent += 1;
            }
        }));
        self.elect();
        if self.candidates.is_empty() && tiles > 0 {
            self.begin_second_round(query);
        }
        Proof { differences: tiles - frequent, blind_share: frequent as f32 / tiles.max(1) as f32 }
    }

    fn begin_second_round(&mut self, query: &Query) {
        let Seeded { seeding, table } = &self.index.words;
        vectorized!(_ => {
            seeding.scan(query.strand(false).planes(), query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
            self.others.extend_from_slice(&self.seeds);
            let (mut next_tile, mut kept) = (0, 0);
            for seed in &self.seeds {
                let is_tile = seed.position >= next_tile;
                next_tile = select_unpredictable(is_tile, seed.position + seeding.span(), next_tile);
                self.others[kept] = *seed;
                kept += !is_tile as usize;
            }
            self.others.truncate(kept);
            table.prefetch(&self.others);
        });
    }

    /// Looks up all of the read's seeds, and says how often they occur together.
    pub fn count_places(&mut self, query: &Query) -> usize {
        let table = &self.index.words.table;
        if self.seeds.is_empty() {
            self.begin_second_round(query);
        }
        if !std::mem::replace(&mut self.has_all, true) {
            vectorized!(_ => for seeds in self.others.chunks(64) {
                table.find_likely(seeds, table.likely(seeds), #[inline(always)] |seed, occurrences| self.found.push((*seed, occurrences)));
            });
        }
        self.found.iter().map(|(_, occurrences)| occurrences.len()).sum()
    }

    /// Follows just so many seeds that do not overlap, if some such have at most `budget` places together.
    /// In an old repeat, the few seeds that hold a copy's own changes rule out the thousands of others.
    pub fn cheapest_proof(&mut self, query: &Query, differences: u32, budget: usize) -> Option<Proof> {
        let (span, mut places) = (self.index.words.seeding.span(), [0; LONGEST_SHORT_READ]);
        for (seed, occurrences) in &self.found {
            places[seed.position - Packed::START] = occurrences.len().min(budget + 1) as u32;
        }
        let offsets = self.seeds.iter().map(|seed| seed.position - Packed::START);
        let costs = offsets.map(|offset| (offset, places[offset]));
        let chosen = self.packing.cheapest(costs, span, differences as usize, budget as u32)?;
        self.votes.clear();
        let mut frequent = 0;
        for (seed, occurrences) in &self.found {
            frequent += (occurrences.len() > RARE) as usize;
            if chosen.contains(&(seed.position - Packed::START)) {
                vote(&mut self.votes, seed, occurrences.iter(), span, query.len());
            }
        }
        self.elect();
        Some(Proof { differences, blind_share: frequent as f32 / self.seeds.len() as f32 })
    }

    /// Goes on to all of the read's seeds, and follows the rarest until it has `budget` places.
    pub fn all_words(&mut self, query: &Query, budget: usize) -> Proof {
        let (span, tiles) = (self.index.words.seeding.span(), self.tiling.len() as u32);
        self.count_places(query);
        self.votes.clear();
        let followed = self.keep_rarest(budget);
        for (seed, occurrences) in &self.found[..followed] {
            vote(&mut self.votes, seed, occurrences.iter(), span, query.len());
        }
        if let Some((seed, occurrences)) = self.found.get(followed).filter(|_| self.votes.len() < SAMPLE) {
            // The read lies in a repeat, and deserves one of the copies.
            let step = occurrences.len().div_ceil(SAMPLE);
            vote(&mut self.votes, seed, occurrences.iter().skip(query.lot() % step).step_by(step), span, query.len());
        }
        self.elect();
        let skipped = &self.found[followed..];
        if skipped.is_empty() {
            return Proof { differences: tiles, blind_share: 0.0 };
        }
        let (mut differences, mut free) = (0, 0);
        for seed in &self.seeds {
            if seed.position >= free && skipped.iter().all(|(other, _)| other.position != seed.position) {
                (differences, free) = (differences + 1, seed.position + span);
            }
        }
        Proof { differences, blind_share: skipped.len() as f32 / self.seeds.len().max(1) as f32 }
    }

    /// Proposes the places of spaced seeds whose surroundings look related too.
    pub fn spaced(&mut self, query: &Query, spaced: &'a Seeded<SpacedSeeds>, budget: usize) {
        let (planes, span) = (self.index.reference.planes(), spaced.seeding.span());
        let exceeds_cache = size_of_val(planes.0) > 1 << 18;
        self.votes.clear();
        for reverse in [false, true] {
            let read = query.strand(reverse);
            self.seeds.clear();
            self.found.clear();
            vectorized!(_ => {
                spaced.seeding.scan(read.planes(), query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
                spaced.table.find(&self.seeds, #[inline(always)] |seed, occurrences| self.found.push((*seed, occurrences)));
            });
            let followed = self.keep_rarest(budget);
            vectorized!(_ => for (number, (seed, occurrences)) in self.found[..followed].iter().enumerate() {
                if let Some((_, later)) = self.found[..followed].get(number + 3).filter(|_| exceeds_cache) {
                    later.iter().for_each(|occurrence| planes.prefetch_window(occurrence.position() - (64 - span) / 2));
                }
                let offset = seed.position - Packed::START;
                let context = Context::around(read, offset, span);
                for occurrence in *occurrences {
                    if context.looks_related(planes.window(occurrence.position() - context.lead), 0) {
                        self.votes.push(Vote::new(reverse, occurrence.position(), offset));
                    }
                }
            });
        }
        self.elect();
    }

    /// Moves the rarest seeds that fit the budget to the front, and says how many they are.
    fn keep_rarest(&mut self, budget: usize) -> usize {
        if self.found.iter().map(|(_, occurrences)| occurrences.len()).sum::<usize>() <= budget {
            return self.found.len();
        }
        self.found.sort_unstable_by_key(|(seed, occurrences)| (occurrences.len(), seed.position));
        let mut spent = 0;
        let fits = |(_, occurrences): &&(Seed, &[Occurrence])| {
            spent += occurrences.len();
            spent <= budget
        };
        self.found.iter().take_while(fits).count()
    }

    fn elect(&mut self) {
        let reference = &self.index.reference;
        self.votes.sort_unstable();
        self.votes.dedup_by_key(|vote| vote.place());
        self.candidates.clear();
        self.candidates.extend(self.votes.iter().map(|vote| {
            let (reverse, position, offset) = vote.parts();
            let contig = reference.contig_at(position);
            Candidate { contig, reverse, start: (position - reference.contigs[contig].offset) as i64 - offset as i64 }
        }));
        for candidate in self.candidates.iter().take(PREFETCHED) {
            reference.site(candidate.contig, false).prefetch(candidate.start);
        }
    }
}

/// How many copies of a repeat are tried when no seed is rare enough to follow.
const SAMPLE: usize = 16;

#[inline(always)]
fn vote<'a>(
    votes: &mut Vec<Vote>,
    seed: &Seed,
    occurrences: impl Iterator<Item = &'a Occurrence>,
    span: usize,
    len: usize,
) {
    for &occurrence in occurrences {
        let (offset, reverse) = orient(seed, occurrence, span, len);
        let vote = Vote::new(reverse, occurrence.position(), offset);
        if votes.last().is_none_or(|last| last.place() != vote.place()) {
            votes.push(vote);
        }
    }
}

/// The 64 bases of a read around a spaced seed. One comparison of them rejects nearly all chance hits.
pub struct Context {
    bases: Block,
    /// How many of them come before the seed.
    pub lead: usize,
    needed: i32,
}

impl Context {
    #[inline(always)]
    pub fn around(read: &Packed, offset: usize, span: usize) -> Self {
        let first = offset.saturating_sub((64 - span) / 2).min(read.len().saturating_sub(64));
        let (bases, lead) = (read.window(first as isize), offset - first);
        let bases = bases.masked(!(low_bits(span) << lead));
        // Counted up from a transversion, unrelated bases score 4.25 each, with a deviation of 4.9.
        // About one chance hit in 100 passes.
        let flank = bases.known.count_ones() as f32;
        Self { bases, lead, needed: (2.5 * 4.9 * flank.sqrt() + 4.25 * flank) as i32 }
    }

    /// A `margin` makes the test stricter.
    #[inline(always)]
    pub fn looks_related(&self, reference: Block, margin: i32) -> bool {
        let Scoring { matched, transition, transversion, .. } = Scoring::DIVERGED;
        let (same_ring, matches) =
            (self.bases.same_ring(reference).count_ones(), self.bases.matches(reference).count_ones());
        (matched + transition) * matches as i32 + (transversion - transition) * same_ring as i32 >= self.needed + margin
    }
}
