//! The test against chance.
//!
//! The expected number of chance alignments is `K * m * n * exp(-lambda * score)` (Karlin and Altschul 1990). Lambda
//! follows the composition of the aligned bases, so that AT-rich and low-complexity reads have to score more.
//!
//! That holds them to too much, since fixed scores give a match of two rare bases no more than any other. So an
//! alignment that fails is judged again by a likelihood ratio: the read as a relative of the reference, against the
//! read on its own. Chance reaches a ratio of r at fewer than one place in r, whatever the composition.

use super::background::background_log_likelihood;
use super::parameters::QUALITY;
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Op};
use crate::align::kernel::edits_and_score;
use crate::align::query::Query;
use crate::align::scoring::Scoring;
use crate::align::trace::trace;
use crate::index::ContigView;
use crate::seq::{Block, Packed, UNKNOWN, low_bits};

/// Whether a search of the whole reference would seldom find an alignment as good by chance.
#[inline]
pub fn beats_chance(hit: &Alignment, query: &Query, context: MapContext) -> bool {
    beats_chance_within(context.reference().bases(), hit, query, context)
}

/// The same for a search of `searched_bases` bases.
#[inline]
pub fn beats_chance_within(searched_bases: u64, hit: &Alignment, query: &Query, context: MapContext) -> bool {
    let scoring = context.scoring(query);
    if is_beyond_doubt(hit, scoring) {
        return true;
    }
    let margin = nats_above_chance(searched_bases, hit, query, context);
    trace!(
        context, query, Chance at hit.place(),
        "score {} has the E-value {:.1e} in {searched_bases} bases, and the limit is {:.0e}: {}",
        hit.score,
        scoring.max_evalue as f64 * (-margin as f64).exp(),
        scoring.max_evalue,
        if margin >= 0.0 { "it beats chance" } else { "it could be chance" }
    );
    margin >= 0.0
}

/// Whether its score alone shows that an alignment beats chance. It is the stricter test.
pub fn beats_chance_by_score(hit: &Alignment, query: &Query, context: MapContext) -> bool {
    is_beyond_doubt(hit, context.scoring(query))
        || nats_by_score(context.reference().bases(), hit, query, context) >= 0.0
}

#[inline]
fn is_beyond_doubt(hit: &Alignment, scoring: &Scoring) -> bool {
    let perfect_score = scoring.matched as i64 * hit.query.len() as i64;
    let is_close_match = hit.query.len() >= QUALITY.close_match_length
        && QUALITY.close_match_score.is_reached_by(hit.score as i64, perfect_score);
    hit.score >= scoring.accepted_score || is_close_match
}

/// Whether chance is too unlikely to affect the MAPQ of an alignment that beats it.
pub fn is_far_beyond_chance(hit: &Alignment, scoring: &Scoring) -> bool {
    hit.score >= QUALITY.certain_matches * scoring.matched
}

/// The logarithm of the number of places, on both strands, over the highest E-value that is accepted.
fn nats_needed(searched_bases: u64, query: &Query, scoring: &Scoring) -> f32 {
    (2.0 * query.len() as f32 * searched_bases as f32 / scoring.max_evalue).ln()
}

fn nats_by_score(searched_bases: u64, hit: &Alignment, query: &Query, context: MapContext) -> f32 {
    let scoring = context.scoring(query);
    let read = query.strand(hit.reverse);
    let contig = context.contig(hit.contig);
    let in_read = frequencies(hit.query.len(), |offset| read.window((hit.query.start + offset) as isize));
    let in_contig = frequencies((hit.end - hit.start) as usize, |offset| contig.window(hit.start + offset as i64));
    let nats_per_point = |scoring: &Scoring| gapped_lambda(lambda(in_read, in_contig, scoring), scoring);
    let mut nats = nats_per_point(scoring) * hit.score as f32;
    if nats < QUALITY.min_useful_lambda * hit.score as f32 {
        let strict = &Scoring::SHORT;
        let (_, strict_score) = edits_and_score(hit, read, &contig, strict);
        nats = nats.max(nats_per_point(strict) * strict_score as f32);
    }
    nats - nats_needed(searched_bases, query, scoring) - QUALITY.karlin_k.ln()
}

/// The natural logarithm of the highest E-value that is accepted over that of this alignment.
pub fn nats_above_chance(searched_bases: u64, hit: &Alignment, query: &Query, context: MapContext) -> f32 {
    let margin = nats_by_score(searched_bases, hit, query, context);
    if margin >= 0.0 {
        return margin;
    }
    let needed = nats_needed(searched_bases, query, context.scoring(query));
    let read = query.strand(hit.reverse);
    let contig = context.contig(hit.contig);
    let in_read = frequencies(hit.query.len(), |offset| read.window((hit.query.start + offset) as isize));
    let related = log_likelihood_ratio(hit, read, &contig, in_read);
    let by_composition: f32 = in_read.iter().filter(|&&share| share > 0.0).map(|share| share * share.ln()).sum();
    if related < needed {
        return margin;
    }
    let codes = &read.codes()[hit.query.clone()];
    let known = codes.iter().filter(|&&code| code != UNKNOWN).count() as f32;
    margin.max(related + known * by_composition - background_log_likelihood(codes) - needed)
}

/// The logarithm of how much likelier the aligned bases are as a relative of the contig than as draws from their own
/// `frequencies`.
fn log_likelihood_ratio(hit: &Alignment, read: &Packed, contig: &ContigView, frequencies: [f32; 4]) -> f32 {
    // By the read's base: matches, transitions and transversions.
    let mut pairs = [[0; 3]; 4];
    let mut gaps = 0.0;
    for (step, ours, theirs) in hit.steps() {
        let len = step.len as usize;
        if step.op != Op::Match {
            let extend = QUALITY.gap_extend_chance;
            gaps += (QUALITY.gap_open_chance * (1.0 - extend)).ln() + (len - 1) as f32 * extend.ln();
            continue;
        }
        gaps -= 2.0 * QUALITY.gap_open_chance * len as f32;
        for offset in (0..len).step_by(64) {
            let bases = read.window((ours + offset) as isize).masked(low_bits(len - offset));
            let facing = contig.window(theirs + offset as i64);
            let (same, same_ring) = (bases.matches(facing), bases.same_ring(facing));
            for (kind, mask) in [same, same_ring & !same, facing.known & !same_ring].into_iter().enumerate() {
                pairs.iter_mut().zip(bases.masked(mask).composition()).for_each(|(pairs, count)| pairs[kind] += count);
            }
        }
    }
    let at_divergence = |redrawn: f32| {
        let of_base = |base: usize| {
            let anywhere = redrawn * (1.0 - QUALITY.within_ring_share);
            let in_ring = anywhere + redrawn * QUALITY.within_ring_share / (frequencies[base] + frequencies[base ^ 2]);
            let ratios = [in_ring + (1.0 - redrawn) / frequencies[base], in_ring, anywhere];
            ratios.iter().zip(pairs[base]).map(|(ratio, count)| count as f32 * ratio.ln()).sum::<f32>()
        };
        (0..4).filter(|&base| frequencies[base] > 0.0).map(of_base).sum::<f32>()
    };
    let best = QUALITY.divergences.map(at_divergence).into_iter().fold(f32::NEG_INFINITY, f32::max);
    best + gaps - (QUALITY.divergences.len() as f32).ln()
}

/// The shares of A, C, G and T among `len` bases, where `window(i)` gives the 64 from position `i` on.
fn frequencies(len: usize, window: impl Fn(usize) -> Block) -> [f32; 4] {
    let mut counts = [0; 4];
    for offset in (0..len).step_by(64) {
        let block = window(offset).masked(low_bits(len - offset));
        counts.iter_mut().zip(block.composition()).for_each(|(total, count)| *total += count);
    }
    counts.map(|count| count as f32 / counts.iter().sum::<u32>().max(1) as f32)
}

/// Gaps give chance more paths, and so lower lambda: a little for even composition, and to nothing where
/// it is so biased that gaps are cheap.
fn gapped_lambda(lambda: f32, scoring: &Scoring) -> f32 {
    let weight = |cost: i32| (-lambda * cost as f32).exp();
    let all_gaps = 2.0 * weight(scoring.gap(1)) / (1.0 - weight(scoring.gap_extend));
    let lost = all_gaps * (QUALITY.gap_correction_linear + QUALITY.gap_correction_quadratic * all_gaps);
    (lambda * (1.0 - lost)).max(0.0)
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
    for _ in 0..QUALITY.newton_steps {
        let terms = pairs.map(|(chance, score)| (chance * (lambda * score as f32).exp(), score as f32));
        let (value, slope) =
            terms.iter().fold((-1.0, 0.0), |(value, slope), (term, score)| (value + term, slope + term * score));
        lambda -= value / slope;
    }
    lambda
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
