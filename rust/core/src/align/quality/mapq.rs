//! MAPQ: the odds of a read's other places, seen and unseen, against those of the chosen one.

use super::chance::{beats_chance, is_far_beyond_chance, nats_above_chance};
use super::parameters::QUALITY;
use crate::align::aligner::MapContext;
use crate::align::alignment::Alignment;
use crate::align::query::Query;
use crate::align::seed::SeedBound;
use crate::align::trace::{Rounded, trace};

/// Likelihoods relative to that of a read's best alignment.
#[derive(Clone, Copy)]
pub struct Odds {
    best_score: i32,
    nats_per_point: f32,
    /// That the read comes from a copy of a repeat that was not tried.
    pub unseen: f32,
    /// That it belongs nowhere, and its best alignment is chance.
    pub chance: f32,
}

impl Odds {
    /// `best` must beat chance.
    pub fn new(best: &Alignment, query: &Query, bound: SeedBound, context: MapContext) -> Self {
        let scoring = context.scoring(query);
        // The more a read differs from its best place, the less one more difference says against a rival.
        let mismatch_loss = scoring.matched as f32 + (scoring.transition + 2 * scoring.transversion) as f32 / 3.0;
        let aligned = best.query.len() as f32;
        let loss = scoring.matched as f32 * aligned - best.score as f32;
        let error_rate = (loss / mismatch_loss / aligned).clamp(*QUALITY.error_rate.start(), *QUALITY.error_rate.end());
        let nats_per_point = (3.0 * (1.0 - error_rate) / error_rate).ln() / mismatch_loss;
        let mut odds = Self { best_score: best.clipped_score, nats_per_point, unseen: 0.0, chance: 0.0 };
        if bound.repetitive_fraction > 0.0 {
            // An unseen copy differs in every seed that was followed, but may do better where none was.
            let unseen_region = (QUALITY.unseen_region_factor * bound.repetitive_fraction).min(1.0);
            let lead = (bound.min_differences as i32 * scoring.substitution_loss()) as f32
                - scoring.loss(query.len(), best.clipped_score) as f32 * unseen_region;
            odds.unseen = QUALITY.unseen_copies * (-nats_per_point * lead.max(0.0)).exp();
            trace!(
                context,
                query,
                Mapq,
                "{:.0}% of the seeds are repetitive, and copies that were not tried have {} or more differences",
                100.0 * bound.repetitive_fraction,
                bound.min_differences
            );
        }
        if !is_far_beyond_chance(best, scoring) {
            let margin = nats_above_chance(context.reference().bases(), best, query, context);
            odds.chance = QUALITY.borderline_chance_odds * (-margin.max(0.0)).exp();
        }
        odds
    }

    /// Relative to the first of the best `hits`. There must be one.
    pub fn among(hits: &[Alignment], query: &Query, bound: SeedBound, context: MapContext) -> Self {
        let best =
            hits.iter().fold(&hits[0], |best, hit| if hit.clipped_score > best.clipped_score { hit } else { best });
        Self::new(best, query, bound, context)
    }

    #[inline]
    pub fn of(&self, clipped_score: i32) -> f32 {
        match clipped_score - self.best_score {
            0 => 1.0,
            lead => (self.nats_per_point * lead.min(QUALITY.max_lead) as f32).exp(),
        }
    }
}

/// Takes the best of a short read's `hits`, if it beats chance, and gives it its MAPQ.
pub fn choose_single(
    hits: &mut Vec<Alignment>,
    query: &Query,
    bound: SeedBound,
    context: MapContext,
) -> Option<Alignment> {
    let best = pick_best(0..hits.len(), |&i| hits[i].clipped_score as f32, query.tie_break_hash())?;
    if !beats_chance(&hits[best], query, context) {
        return None;
    }
    if hits.len() == 1 && bound.repetitive_fraction == 0.0 && is_far_beyond_chance(&hits[0], context.scoring(query)) {
        trace!(
            context, query, Mapq at hits[0].place(),
            "MAPQ {}: no other place comes close, and no seed was skipped", QUALITY.max_mapq
        );
        return hits.pop().map(|hit| Alignment { mapq: QUALITY.max_mapq, ..hit });
    }
    let odds = Odds::among(hits, query, bound, context);
    let mut hit = hits.swap_remove(best);
    let rivals: f32 = hits.iter().map(|rival| odds.of(rival.clipped_score)).sum();
    hit.mapq = mapq(1.0, rivals + odds.unseen + odds.chance);
    trace!(
        context, query, Mapq at hit.place(),
        "MAPQ {}: the odds against this place are {} for {} other alignment(s), {} for repeat copies \
         that were not tried, and {} for chance",
        hit.mapq, Rounded(rivals), hits.len(), Rounded(odds.unseen), Rounded(odds.chance)
    );
    Some(hit)
}

/// The Phred-scaled chance that a rival is right, given the likelihoods of the chosen place and of all rivals.
#[inline]
pub fn mapq(chosen: f32, rivals: f32) -> u8 {
    match rivals / (chosen + rivals) {
        error if error < QUALITY.min_error => QUALITY.max_mapq,
        error if error < QUALITY.tie_error => (-10.0 * error.log10()) as u8,
        _ => 0,
    }
}

/// The item of highest `value`. The hash picks among equals.
pub fn pick_best<T>(
    items: impl Iterator<Item = T> + Clone,
    value: impl Fn(&T) -> f32,
    tie_break_hash: usize,
) -> Option<T> {
    let best = items.clone().map(|item| value(&item)).reduce(f32::max)?;
    let mut tied = items.filter(|item| value(item) == best);
    let count = tied.clone().count();
    tied.nth(if count > 1 { tie_break_hash % count } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, query, ungapped};
    use crate::simulate::random_dna;

    /// The MAPQ of a read of 100 bases that has alignments of these scores.
    fn mapq_of(scores: &[i32], bound: SeedBound) -> Option<u8> {
        let genome = random_dna(&mut fastrand::Rng::with_seed(9), 5000);
        let read = query(&genome[..100]);
        // The test against chance reads the bases, so an alignment that scores this little must be as short.
        let len = |score: i32| if score < 30 { score } else { 100 };
        let mut hits = scores.iter().map(|&score| ungapped(0, len(score) as _, score)).collect();
        choose_single(&mut hits, &read, bound, aligner(&[genome], Mode::Fast).context().unwrap()).map(|hit| hit.mapq)
    }

    #[test]
    fn each_mismatch_of_a_rival_adds_to_the_mapq() {
        let mapqs = [100, 95, 90, 85].map(|rival| mapq_of(&[rival, 100], SeedBound::default()));
        assert_eq!(mapqs, [0, 22, 45, 60].map(Some));
        assert!(mapq_of(&[60, 55], SeedBound::default()) < Some(22));
    }

    #[test]
    fn copies_that_were_not_tried_are_rivals_too() {
        let mapqs = [0, 1, 2, 4]
            .map(|min_differences| mapq_of(&[100], SeedBound { min_differences, repetitive_fraction: 0.5 }));
        assert_eq!(mapqs, [0, 13, 35, 60].map(Some));
    }

    #[test]
    fn an_alignment_that_could_be_chance_is_no_place() {
        assert_eq!(mapq_of(&[12], SeedBound::default()), None);
        assert_eq!(mapq_of(&[], SeedBound::default()), None);
    }

    #[test]
    fn ties_are_spread_evenly() {
        let picks = [0, 1, 2, 3].map(|hash| pick_best(0..4, |&i| [5.0, 1.0, 5.0, 2.0][i], hash));
        assert_eq!(picks, [0, 2, 0, 2].map(Some));
    }
}
