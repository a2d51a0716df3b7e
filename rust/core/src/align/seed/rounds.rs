//! The order of the seeding rounds, for the aligner and for the search of many genomes alike.

use super::parameters::SeedBudget;
use super::seeder::{SeedBound, Seeder};
use crate::align::aligner::MapContext;
use crate::align::alignment::Candidate;
use crate::align::query::Query;
use crate::align::trace::trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// A few seeds that cover the read and do not overlap. Most reads need no more.
    Tiles,
    /// In a repeat, a few hits, to learn how well the read can align.
    RepeatSample,
    /// In a repeat, just enough seeds to rule out the other copies.
    Distinguishing,
    /// All contiguous seeds, rarest first.
    Words,
    Spaced,
}

impl Round {
    fn describe(self) -> &'static str {
        match self {
            Self::Tiles => "seeds that tile the read",
            Self::RepeatSample => "the read is in a repeat, so a sample of its rarest seeds' hits",
            Self::Distinguishing => "the read is in a repeat, so the rarest seeds that can rule out other copies",
            Self::Words => "all seeds, rarest first",
            Self::Spaced => "spaced seeds whose flanks look related",
        }
    }
}

/// What looks at each round's candidates, and decides when seeding can stop.
pub trait Examiner {
    /// Returns whether no further round is needed.
    fn examine(&mut self, round: Round, candidates: &[Candidate], bound: SeedBound) -> bool;

    /// The differences that every unseen place must have for the best so far to be safe. None before the first hit.
    fn differences_needed(&self) -> Option<u32>;
}

/// Hands over the candidates of the round that the `seeder` has just run.
#[inline(always)]
pub fn examine(
    context: MapContext,
    query: &Query,
    seeder: &Seeder,
    round: Round,
    examiner: &mut impl Examiner,
) -> bool {
    trace!(context, query, Seed, "{}: {} candidate(s)", round.describe(), seeder.candidates.len());
    if round != Round::Spaced {
        trace!(context, query, Seed, "{}", seeder.describe_seeds());
    }
    examiner.examine(round, &seeder.candidates, seeder.bound)
}

/// The rounds after the tiles.
pub fn later_rounds<'a>(
    context: MapContext<'a>,
    query: &Query,
    seeder: &mut Seeder<'a>,
    budget: SeedBudget,
    examiner: &mut impl Examiner,
) {
    if let Some(sample) = budget.repeat_sample
        && seeder.look_up_all(query) > sample
    {
        if examiner.differences_needed().is_none() {
            seeder.follow_rarest(query, sample);
            if examine(context, query, seeder, Round::RepeatSample, examiner) {
                return;
            }
        }
        if let Some(needed) = examiner.differences_needed()
            && seeder.follow_distinguishing(query, needed, budget.word_hits)
        {
            examine(context, query, seeder, Round::Distinguishing, examiner);
            return;
        }
    }
    seeder.follow_rarest(query, budget.word_hits);
    if !examine(context, query, seeder, Round::Words, examiner)
        && let Some(spaced) = context.spaced
    {
        seeder.follow_spaced(query, spaced, budget.spaced_hits);
        examine(context, query, seeder, Round::Spaced, examiner);
    }
}
