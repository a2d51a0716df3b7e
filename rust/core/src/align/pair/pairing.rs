//! Mate rescue: looks for each mate beside the other's alignments, before the likeliest pair is chosen.

use super::insert::InsertSizes;
use super::likeliest::{MateState, likeliest_pair};
use super::parameters::PAIRING;
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Candidate};
use crate::align::kernel::{PROBE_LEN, find_probe};
use crate::align::quality::{beats_chance, beats_chance_within};
use crate::align::query::Query;
use crate::align::search::ReadSearch;
use crate::align::trace::trace;
use crate::align::verify::Verifier;
use crate::simd::vectorized;

pub struct Pairing<'a> {
    pub context: MapContext<'a>,
    pub inserts: &'a InsertSizes,
    pub verifier: &'a mut Verifier,
    pub candidates: &'a mut Vec<Candidate>,
}

fn own_and_other<T>([first, second]: &mut [T; 2], mate: usize) -> (&mut T, &mut T) {
    if mate == 0 { (first, second) } else { (second, first) }
}

impl Pairing<'_> {
    /// Each mate's alignment, with its MAPQ.
    pub fn resolve(&mut self, mates: &mut [ReadSearch; 2]) -> [Option<Alignment>; 2] {
        let mut states = mates.each_mut().map(|mate| self.keep_best(mate));
        for (mate, state) in states.iter_mut().enumerate() {
            let (own, other) = own_and_other(mates, mate);
            state.searched_beside = self.rescue(&own.hits[..state.significant], &own.query, other);
        }
        for mate in 0..2 {
            let (own, other) = own_and_other(mates, mate);
            self.drop_chance_hits(own, states[mate].significant, &other.hits[..states[1 - mate].significant]);
        }
        if mates.iter().any(|mate| mate.hits.is_empty()) {
            return mates.each_mut().map(|mate| mate.choose(self.context));
        }
        likeliest_pair(self.context, self.inserts, mates, &states)
    }

    /// Whether a read aligns so well beside its mate's only place that no copy of it elsewhere could make a likelier
    /// pair. A read in a repeat then needs no more seeds.
    pub fn is_placed_by_mate(&mut self, mates: &mut [ReadSearch; 2], mate: usize) -> bool {
        let (own, other) = own_and_other(mates, mate);
        let scoring = self.context.scoring(&own.query);
        let len = own.query.len();
        let ([partner], Some(spare), PROBE_LEN..) = (&other.hits[..], other.spare_differences(scoring), len) else {
            return false;
        };
        self.look_beside(partner, &own.query);
        self.verify(own);
        let max_differences = spare.min(PAIRING.max_differences_beside_mate);
        let is_good = |hit: &Alignment| scoring.differences(len, hit.clipped_score) <= max_differences;
        let is_placed = own.hits.iter().any(|hit| is_good(hit) && self.is_proper(partner, hit));
        if is_placed {
            trace!(self.context, own.query, Pair, "it aligns well beside its mate's only place: seeding is done");
        }
        is_placed
    }

    /// Sorts a mate's alignments, best first, and drops those beyond the limit.
    fn keep_best(&self, mate: &mut ReadSearch) -> MateState {
        let ReadSearch { query, hits, .. } = mate;
        if hits.len() > 1 {
            // Rotating first lets every copy of a repeat be among those kept.
            let turn = query.tie_break_hash() % hits.len();
            hits.rotate_left(turn);
            hits.sort_by_key(|hit| -hit.clipped_score);
        }
        let best_dropped = hits.get(PAIRING.max_kept).map(|hit| hit.clipped_score);
        hits.truncate(PAIRING.max_kept);
        let significant = hits.iter().take_while(|hit| beats_chance(hit, query, self.context)).count();
        MateState { significant, searched_beside: 0, best_dropped }
    }

    fn is_proper(&self, a: &Alignment, b: &Alignment) -> bool {
        self.inserts.proper_size(a, b, &self.context.contig(a.contig)).is_some()
    }

    /// Looks for the `other` mate beside those of a read's best `hits` that have no partner yet.
    /// Returns a bit for each hit beside which it has now been found or looked for.
    fn rescue(&mut self, hits: &[Alignment], query: &Query, other: &mut ReadSearch) -> u64 {
        let max_loss = PAIRING.rescue_substitutions * self.context.scoring(query).substitution_loss();
        let mut searched = 0;
        let mut rescues = 0;
        for (rank, hit) in hits.iter().enumerate() {
            if !other.hits.iter().any(|partner| self.is_proper(hit, partner)) {
                let is_far_behind = hit.clipped_score + max_loss < hits[0].clipped_score;
                if is_far_behind || rescues == PAIRING.max_rescues || other.query.len() < PROBE_LEN {
                    continue;
                }
                rescues += 1;
                self.look_beside(hit, &other.query);
            }
            searched |= 1 << rank;
        }
        self.verify(other);
        searched
    }

    /// Adds candidates for a read where it would make a proper pair with the `partner`.
    fn look_beside(&mut self, partner: &Alignment, query: &Query) {
        trace!(self.context, query, Pair at partner.place(), "looking beside this place of its mate");
        let view = self.context.contig(partner.contig);
        let starts = self.inserts.mate_starts(partner, query.len());
        let contig = partner.contig;
        let reverse = !partner.reverse;
        vectorized!(_ => for number in 0..PAIRING.rescue_probes {
            let offset = (number * (query.len() - PROBE_LEN) / (PAIRING.rescue_probes - 1)) as i64;
            let probe = query.strand(reverse).window(offset as isize);
            find_probe(&view, probe, starts.start + offset..starts.end + offset, |position| {
                self.candidates.push(Candidate { contig, reverse, start: position - offset });
            });
        });
    }

    fn verify(&mut self, mate: &mut ReadSearch) {
        self.candidates.sort_unstable();
        self.candidates.dedup();
        self.verifier.verify_rescued(self.context, &mate.query, self.candidates, &mut mate.hits);
        self.candidates.clear();
    }

    /// Tests the alignments after the first `significant` ones. Beside one of the `partners`, only the range of proper
    /// insert sizes has been searched, so a much weaker alignment beats chance. One that fails stays as a rival if one
    /// of its kind that is at least as good passes: of two equal copies, only one may.
    fn drop_chance_hits(&self, mate: &mut ReadSearch, significant: usize, partners: &[Alignment]) {
        let ReadSearch { query, hits, .. } = mate;
        if hits.len() == significant {
            return;
        }
        let is_paired = |hit: &Alignment| partners.iter().any(|partner| self.is_proper(hit, partner));
        let proper_sizes = (self.inserts.proper.end - self.inserts.proper.start) as u64;
        let passes = |&(rank, hit): &(usize, &Alignment)| {
            let searched_bases = if is_paired(hit) { proper_sizes } else { self.context.reference().bases() };
            rank < significant || beats_chance_within(searched_bases, hit, query, self.context)
        };
        // The best score that passes, away from a partner and beside one.
        let mut best = [None; 2];
        for (_, hit) in hits.iter().enumerate().filter(passes) {
            let slot = &mut best[is_paired(hit) as usize];
            *slot = Some(hit.clipped_score).max(*slot);
        }
        hits.extract_if(significant.., |hit| Some(hit.clipped_score) > best[is_paired(hit) as usize]).for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::search::PREPARATION_STEPS;
    use crate::align::testing::{aligner, substituted};
    use crate::simulate::{random_dna, reverse_complement};

    /// The start and MAPQ of each mate, after only the first round of seeding.
    fn resolved(genome: &[u8], first: &[u8], second: &[u8]) -> [Option<(i64, u8)>; 2] {
        let aligner = aligner(&[genome.to_vec()], Mode::Fast);
        let context = aligner.context().unwrap();
        let mut verifier = Verifier::default();
        let mut mates = [first, &reverse_complement(second)].map(|bases| {
            let mut search = ReadSearch::new(&aligner.index, 0);
            (0..PREPARATION_STEPS).for_each(|step| search.prepare(step, bases));
            search.first_round(context, &mut verifier);
            search
        });
        let inserts = InsertSizes::learn((280..320).collect());
        let mut pairing = Pairing { context, inserts: &inserts, verifier: &mut verifier, candidates: &mut Vec::new() };
        pairing.resolve(&mut mates).map(|hit| hit.map(|hit| (hit.start, hit.mapq)))
    }

    #[test]
    fn a_mate_without_a_seed_is_rescued_but_an_unrelated_one_is_not() {
        let mut rng = fastrand::Rng::with_seed(10);
        let genome = random_dna(&mut rng, 5000);
        let diverged = substituted(&genome[1200..1300], (5..100).step_by(11));
        assert_eq!(resolved(&genome, &genome[1000..1100], &diverged), [Some((1000, 60)), Some((1200, 60))]);
        assert_eq!(resolved(&genome, &genome[1000..1100], &random_dna(&mut rng, 100)), [Some((1000, 60)), None]);
    }

    #[test]
    fn a_unique_mate_picks_the_copy_of_a_repeat() {
        let mut rng = fastrand::Rng::with_seed(11);
        let repeat = random_dna(&mut rng, 400);
        let genome = [random_dna(&mut rng, 1000), repeat.clone(), random_dna(&mut rng, 1000), repeat].concat();
        assert_eq!(resolved(&genome, &genome[2200..2300], &genome[2400..2500]), [Some((2200, 60)), Some((2400, 60))]);
        let [first, second] = resolved(&genome, &genome[1000..1100], &genome[1200..1300]).map(Option::unwrap);
        assert_eq!((second.0 - first.0, first.1, second.1), (200, 0, 0));
    }
}
