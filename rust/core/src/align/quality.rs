//! Whether an alignment beats chance, and how sure its place is.

use super::finish::measure;
use super::mapper::Target;
use super::seed::Proof;
use super::{Alignment, Query, Scoring};
use crate::seq::{Block, low_bits};

pub const BEST_MAPQ: u8 = 60;
/// Karlin and Altschul's K. It changes little between scoring schemes, and enters only as a logarithm.
const K: f32 = 0.2;

/// Whether a search of the whole reference would seldom find an alignment as good by chance.
#[inline]
pub fn beats_chance(hit: &Alignment, query: &Query, target: Target) -> bool {
    beats_chance_within(target.bases(), hit, query, target)
}

/// The same for a search of `space` bases.
///
/// The expected number is `K * m * n * exp(-lambda * score)` (Karlin and Altschul 1990). Lambda follows the
/// composition of the aligned bases, so that AT-rich and low-complexity reads have to score more.
#[inline]
pub fn beats_chance_within(space: u64, hit: &Alignment, query: &Query, target: Target) -> bool {
    let scoring = target.scoring(query);
    let close_match =
        hit.query.len() >= 50 && 5 * hit.score as i64 >= 4 * scoring.matched as i64 * hit.query.len() as i64;
    hit.score >= scoring.sure || close_match || nats_above_chance(space, hit, query, target) >= 0.0
}

/// Whether chance is too unlikely to bear on the MAPQ of an alignment that beats it.
pub fn is_far_beyond_chance(hit: &Alignment, scoring: &Scoring) -> bool {
    hit.score >= 60 * scoring.matched
}

fn nats_above_chance(space: u64, hit: &Alignment, query: &Query, target: Target) -> f32 {
    let (scoring, site) = (target.scoring(query), target.site(hit.contig));
    let read =
        frequencies(hit.query.len(), |offset| query.strand(hit.reverse).window((hit.query.start + offset) as isize));
    let reference = frequencies((hit.end - hit.start) as usize, |offset| site.window(hit.start + offset as i64));
    let nats_per_point = |scoring: &Scoring| with_gaps(lambda(read, reference, scoring), scoring);
    let mut nats = nats_per_point(scoring) * hit.score as f32;
    // Where nearly all bases share a ring, scores that forgive transitions cannot beat chance. Strict ones can.
    if nats < 0.1 * hit.score as f32 {
        let strict = &Scoring::SHORT;
        nats = nats.max(nats_per_point(strict) * measure(hit, query.strand(hit.reverse), &site, strict).1 as f32);
    }
    nats - (K * 2.0 * query.len() as f32 * space as f32 / scoring.chance).ln()
}

fn frequencies(len: usize, window: impl Fn(usize) -> Block) -> [f32; 4] {
    let mut counts = [0; 4];
    for offset in (0..len).step_by(64) {
        let block = window(offset).masked(low_bits(len - offset));
        counts.iter_mut().zip(block.composition()).for_each(|(total, count)| *total += count);
    }
    counts.map(|count| count as f32 / counts.iter().sum::<u32>().max(1) as f32)
}

/// Gaps give chance more paths, and so lower lambda: a little for even composition, and to nothing where
/// it is so biased that gaps are cheap. This is an approximation, checked on shuffled reads.
fn with_gaps(lambda: f32, scoring: &Scoring) -> f32 {
    let weight = |cost: i32| (-lambda * cost as f32).exp();
    let all_gaps = 2.0 * weight(scoring.gap(1)) / (1.0 - weight(scoring.gap_extend));
    (lambda * (1.0 - all_gaps * (0.3 + 0.8 * all_gaps))).max(0.0)
}

/// The positive root of `sum of P(pair) * exp(lambda * score(pair)) = 1`, or 0 if chance pairs score well.
fn lambda(read: [f32; 4], reference: [f32; 4], scoring: &Scoring) -> f32 {
    let [same, transition]: [f32; 2] =
        [0, 2].map(|change| (0..4).map(|base| read[base] * reference[base ^ change]).sum());
    let pairs =
        [(same, scoring.matched), (transition, -scoring.transition), (1.0 - same - transition, -scoring.transversion)];
    if same == 0.0 || pairs.iter().map(|&(chance, score)| chance * score as f32).sum::<f32>() >= 0.0 {
        return 0.0;
    }
    // The function is convex and this guess lies right of the root, so Newton's method closes in from there.
    let mut lambda = -same.ln() / scoring.matched as f32;
    for _ in 0..4 {
        let terms = pairs.map(|(chance, score)| (chance * (lambda * score as f32).exp(), score as f32));
        let (value, slope) =
            terms.iter().fold((-1.0, 0.0), |(value, slope), (term, score)| (value + term, slope + term * score));
        lambda -= value / slope;
    }
    lambda
}

/// Turns merits into likelihoods, relative to a read's best alignment.
#[derive(Clone, Copy)]
pub struct Odds {
    best_merit: i32,
    nats_per_point: f32,
    /// The likelihood of all places that the search could not see.
    pub unseen: f32,
    /// The likelihood that the read belongs nowhere, and its best alignment is chance.
    pub stray: f32,
}

impl Odds {
    /// `best` must beat chance.
    pub fn new(best: &Alignment, query: &Query, proof: Proof, target: Target) -> Self {
        let scoring = target.scoring(query);
        // The more a read differs from its best place, the less one more difference says against a rival.
        let mismatch_loss = scoring.matched as f32 + (scoring.transition + 2 * scoring.transversion) as f32 / 3.0;
        let aligned = best.query.len() as f32;
        let loss = scoring.matched as f32 * aligned - best.score as f32;
        let error_rate = (loss / mismatch_loss / aligned).clamp(0.015, 0.5);
        let nats_per_point = (3.0 * (1.0 - error_rate) / error_rate).ln() / mismatch_loss;
        let mut odds = Self { best_merit: best.merit, nats_per_point, unseen: 0.0, stray: 0.0 };
        if proof.blind_share > 0.0 {
            // An unseen copy differs in every seed that was followed, but may do better where none was.
            let shortfall = (scoring.matched * query.len() as i32 - best.merit) as f32;
            let lead = (proof.differences as i32 * scoring.substitution_loss()) as f32
                - shortfall * (2.0 * proof.blind_share).min(1.0);
            odds.unseen = UNSEEN_COPIES * (-nats_per_point * lead.max(0.0)).exp();
        }
        if !is_far_beyond_chance(best, scoring) {
            odds.stray = 0.1 * (-nats_above_chance(target.bases(), best, query, target).max(0.0)).exp();
        }
        odds
    }

    #[inline]
    pub fn of(&self, merit: i32) -> f32 {
        if merit == self.best_merit {
            1.0
        } else {
            (self.nats_per_point * (merit - self.best_merit).min(40) as f32).exp()
        }
    }
}

/// A seed too frequent to follow stands for many copies.
const UNSEEN_COPIES: f32 = 10.0;

/// The Phred-scaled chance that a rival is right. A tie gives 0, as pipelines expect.
#[inline]
pub fn mapq(chosen: f32, rivals: f32) -> u8 {
    match rivals / (chosen + rivals) {
        ..1e-6 => BEST_MAPQ,
        wrong @ ..0.45 => (-10.0 * wrong.log10()) as u8,
        _ => 0,
    }
}

/// One of the items of highest `value`, drawn by `lot`.
pub fn draw_best<T>(items: impl Iterator<Item = T> + Clone, value: impl Fn(&T) -> f32, lot: usize) -> Option<T> {
    let best = items.clone().map(|item| value(&item)).reduce(f32::max)?;
    let mut tied = items.filter(|item| value(item) == best);
    let count = tied.clone().count();
    tied.nth(if count > 1 { lot % count } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lambda_has_its_known_value_and_falls_with_bias() {
        // For +1/-3 on uniform bases, BLAST prints 1.374.
        let blast = Scoring { transition: 3, transversion: 3, ..Scoring::SHORT };
        let [even, biased, poly_a] = [[0.25; 4], [0.45, 0.05, 0.05, 0.45], [1.0, 0.0, 0.0, 0.0]];
        assert!((lambda(even, even, &blast) - 1.374).abs() < 1e-3);
        assert!(lambda(biased, biased, &Scoring::DIVERGED) < 0.6 * lambda(even, even, &Scoring::DIVERGED));
        assert_eq!(lambda(poly_a, poly_a, &Scoring::DIVERGED), 0.0);
    }
}
