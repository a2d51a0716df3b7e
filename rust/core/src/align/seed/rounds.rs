//! The order of the seeding rounds, for the aligner and for the search of many genomes alike.

use super::parameters::{SEEDING, SeedBudget};
use super::seeder::{SeedBound, Seeder};
use crate::align::aligner::MapContext;
use crate::align::alignment::Candidate;
use crate::align::query::Query;
use crate::align::trace::trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// A few seeds that cover the read and do not overlap. Most reads need no more.
    Tiles,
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

    /// The differences that every unseen place must have for the best so far to be safe.
    /// None before the first hit, or if every good place is wanted and not only the best.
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
    if let Some(needed) = examiner.differences_needed()
        && seeder.look_up_all(query) > SEEDING.repeat_hits
        && seeder.follow_distinguishing(query, needed, budget.word_hits)
    {
        examine(context, query, seeder, Round::Distinguishing, examiner);
        return;
    }
    seeder.follow_rarest(query, budget.word_hits);
    if !examine(context, query, seeder, Round::Words, examiner)
        && let Some(spaced) = context.spaced
    {
        seeder.follow_spaced(query, spaced, budget.spaced_hits);
        examine(context, query, seeder, Round::Spaced, examiner);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, forward, query, substituted};
    use crate::simulate::random_dna;

    /// Is never satisfied, and notes for each round whether it has the start of the first contig.
    struct Recorder(Vec<(Round, bool)>);

    impl Examiner for Recorder {
        fn examine(&mut self, round: Round, candidates: &[Candidate], _: SeedBound) -> bool {
            self.0.push((round, candidates.contains(&forward(0, 0))));
            false
        }

        fn differences_needed(&self) -> Option<u32> {
            Some(2)
        }
    }

    fn rounds(contigs: &[Vec<u8>], bases: &[u8]) -> Vec<(Round, bool)> {
        let aligner = aligner(contigs, Mode::Sensitive);
        let read = query(bases);
        let mut seeder = Seeder::new(&aligner.index);
        seeder.pick_tiles(&read);
        seeder.filter_tiles();
        seeder.follow_tiles(&read, SEEDING.budget.hits_per_tile);
        let mut recorder = Recorder(Vec::new());
        later_rounds(aligner.context().unwrap(), &read, &mut seeder, SEEDING.budget, &mut recorder);
        recorder.0
    }

    #[test]
    fn spaced_seeds_find_what_contiguous_ones_miss() {
        let genome = random_dna(&mut fastrand::Rng::with_seed(4), 3000);
        let read = substituted(&genome[..150], (0..150).step_by(9));
        assert_eq!(rounds(&[genome], &read), [(Round::Words, false), (Round::Spaced, true)]);
    }

    #[test]
    fn in_a_repeat_a_few_rare_seeds_are_enough() {
        let unit = random_dna(&mut fastrand::Rng::with_seed(5), 150);
        let own = substituted(&unit, [40, 110]);
        let copies = [vec![own.clone()], vec![unit; 100]].concat();
        assert_eq!(rounds(&copies, &own), [(Round::Distinguishing, true)]);
    }
}
