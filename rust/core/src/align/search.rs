//! The search for one short read: its seeds and the alignments found so far.

use super::aligner::MapContext;
use super::alignment::{Alignment, Candidate};
use super::quality::{Odds, choose_single};
use super::query::Query;
use super::scoring::Scoring;
use super::seed::{self, Examiner, Round, SEEDING, SeedBound, Seeder};
use super::trace::trace;
use super::verify::Verifier;
use crate::index::Index;

/// How many steps [`ReadSearch::prepare`] has.
pub const PREPARATION_STEPS: usize = 3;

pub struct ReadSearch<'a> {
    pub query: Query,
    pub hits: Vec<Alignment>,
    pub seeder: Seeder<'a>,
}

impl<'a> ReadSearch<'a> {
    pub fn new(index: &'a Index, mate: usize) -> Self {
        Self { query: Query::for_mate(mate), hits: Vec::new(), seeder: Seeder::new(index) }
    }

    /// One step of looking up the first seeds. Each prefetches what the next reads. Only step 0 uses `bases`.
    #[inline(always)]
    pub fn prepare(&mut self, step: usize, bases: &[u8]) {
        match step {
            0 => {
                self.query.load(bases);
                self.seeder.pick_tiles(&self.query);
            }
            1 => self.seeder.filter_tiles(),
            _ => self.seeder.follow_tiles(&self.query, SEEDING.budget.hits_per_tile),
        }
    }

    /// Aligns the read at the hits of its tiles. Returns whether no other place can come close.
    #[inline]
    pub fn first_round(&mut self, context: MapContext<'a>, verifier: &mut Verifier) -> bool {
        self.hits.clear();
        let mut examiner = BestPlace { context, query: &self.query, hits: &mut self.hits, verifier };
        seed::examine(context, &self.query, &self.seeder, Round::Tiles, &mut examiner)
    }

    pub fn later_rounds(&mut self, context: MapContext<'a>, verifier: &mut Verifier) {
        let mut examiner = BestPlace { context, query: &self.query, hits: &mut self.hits, verifier };
        seed::later_rounds(context, &self.query, &mut self.seeder, SEEDING.budget, &mut examiner);
    }

    /// By how many differences the seeds' bound exceeds what is needed. None while an unseen place may come close.
    pub fn spare_differences(&self, scoring: &Scoring) -> Option<u32> {
        self.seeder.bound.min_differences.checked_sub(differences_needed(&self.hits, &self.query, scoring)?)
    }

    /// There must be a hit.
    pub fn odds(&self, context: MapContext) -> Odds {
        Odds::among(&self.hits, &self.query, self.seeder.bound, context)
    }

    /// The best alignment of the read on its own, with its MAPQ.
    #[inline]
    pub fn choose(&mut self, context: MapContext) -> Option<Alignment> {
        choose_single(&mut self.hits, &self.query, self.seeder.bound, context)
    }
}

/// The differences that every unseen place must have for the best of the `hits` to be safe.
#[inline]
fn differences_needed(hits: &[Alignment], query: &Query, scoring: &Scoring) -> Option<u32> {
    let best = hits.iter().map(|hit| hit.clipped_score).max()?;
    Some(scoring.differences(query.len(), best) + SEEDING.safe_lead)
}

/// Aligns each round's candidates, until the best place is known.
struct BestPlace<'a> {
    context: MapContext<'a>,
    query: &'a Query,
    hits: &'a mut Vec<Alignment>,
    verifier: &'a mut Verifier,
}

impl Examiner for BestPlace<'_> {
    #[inline]
    fn examine(&mut self, _: Round, candidates: &[Candidate], bound: SeedBound) -> bool {
        self.verifier.verify(self.context, self.query, candidates, self.hits);
        let Some(needed) = self.differences_needed() else { return false };
        let is_done = bound.min_differences >= needed;
        trace!(
            self.context,
            self.query,
            Seed,
            "any place not yet tried has {} or more differences, and {needed} would make the best one safe: {}",
            bound.min_differences,
            if is_done { "seeding is done" } else { "doubt remains" }
        );
        is_done
    }

    #[inline]
    fn differences_needed(&self) -> Option<u32> {
        differences_needed(self.hits, self.query, self.context.scoring(self.query))
    }
}
