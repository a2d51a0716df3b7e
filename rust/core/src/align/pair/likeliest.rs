//! The likeliest combination of two mates' alignments, and each mate's MAPQ.

use smallvec::SmallVec;

use super::insert::InsertSizes;
use super::parameters::PAIRING;
use crate::align::aligner::MapContext;
use crate::align::alignment::Alignment;
use crate::align::quality::{Odds, mapq, pick_best};
use crate::align::search::ReadSearch;
use crate::align::trace::{Rounded, trace};

/// What rescue leaves known of one mate's alignments.
pub struct MateState {
    /// How many of the first ones beat chance without the other mate's help.
    pub significant: usize,
    /// A bit for each one beside which the other mate has been found or looked for.
    pub searched_beside: u64,
    /// The best clipped score among those that were not kept.
    pub best_dropped: Option<i32>,
}

/// Both mates must have a hit.
pub fn likeliest_pair(
    context: MapContext,
    inserts: &InsertSizes,
    mates: &mut [ReadSearch; 2],
    states: &[MateState; 2],
) -> [Option<Alignment>; 2] {
    let odds = [0, 1].map(|mate| {
        let mut odds = mates[mate].odds(context);
        odds.unseen += states[mate].best_dropped.map_or(0.0, |score| odds.of(score));
        odds
    });
    let likelihoods_of = |mate: usize| -> SmallVec<[f32; 8]> {
        mates[mate].hits.iter().map(|hit| odds[mate].of(hit.clipped_score)).collect()
    };
    let alone = [likelihoods_of(0), likelihoods_of(1)];
    let size_of = |[i, j]: [usize; 2]| {
        let first = &mates[0].hits[i];
        inserts.proper_size(first, &mates[1].hits[j], &context.contig(first.contig))
    };
    let together = |[i, j]: [usize; 2]| {
        alone[0][i] * alone[1][j] * size_of([i, j]).map_or(PAIRING.improper_odds, |size| inserts.odds(size))
    };
    let combinations = (0..alone[0].len()).flat_map(|i| (0..alone[1].len()).map(move |j| [i, j]));
    let weighted: SmallVec<[([usize; 2], f32); 4]> = combinations.map(|pair| (pair, together(pair))).collect();
    let Some(&(chosen, _)) = pick_best(weighted.iter(), |(_, weight)| *weight, mates[0].query.tie_break_hash()) else {
        return [None, None];
    };
    trace!(
        context,
        mates[0].query,
        Pair,
        "the likeliest of {} combination(s) of places is {}",
        weighted.len(),
        size_of(chosen).map_or("not a proper pair".into(), |size| format!("a proper pair with an insert of {size}"))
    );

    // The likelihood of alignment i of one mate, if the other mate's true place is not among its alignments.
    let with_mate_unseen = |mate: usize, i: usize| {
        let was_searched = i < 64 && states[mate].searched_beside >> i & 1 == 1;
        let Odds { unseen, chance, .. } = odds[1 - mate];
        let pairing_odds = if was_searched { PAIRING.improper_odds } else { 1.0 };
        alone[mate][i] * (unseen * pairing_odds + chance * PAIRING.improper_odds)
    };
    let both_unseen = odds[0].unseen * odds[1].unseen + odds[0].chance * odds[1].chance;
    let mapqs = [0, 1].map(|mate| {
        // For this mate's other alignments, and for the chosen one.
        let mut support = [0.0; 2];
        weighted.iter().for_each(|(pair, weight)| support[(pair[mate] == chosen[mate]) as usize] += weight);
        (0..alone[mate].len()).for_each(|i| support[(i == chosen[mate]) as usize] += with_mate_unseen(mate, i));
        let [rivals, own] = support;
        let unseen: f32 = (0..alone[1 - mate].len()).map(|j| with_mate_unseen(1 - mate, j)).sum();
        let quality = mapq(own, rivals + unseen + both_unseen);
        trace!(
            context, mates[mate].query, Mapq at mates[mate].hits[chosen[mate]].place(),
            "MAPQ {quality}: given the mate, the odds against this place are {} for {} other alignment(s), {} \
             that this read belongs at none of them, and {} that neither mate does",
            Rounded(rivals / own), alone[mate].len() - 1, Rounded(unseen / own), Rounded(both_unseen / own)
        );
        quality
    });
    [0, 1].map(|mate| Some(Alignment { mapq: mapqs[mate], ..mates[mate].hits.swap_remove(chosen[mate]) }))
}
