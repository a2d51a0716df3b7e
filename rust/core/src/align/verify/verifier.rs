//! Compares a read with each candidate without gaps, then extends the shortlist.

use std::cmp::Reverse;
use std::ops::Range;

use super::parameters::VERIFICATION;
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Candidate, Cigar};
use crate::align::extend::{Cutoffs, Extender};
use crate::align::kernel::{MatchCounts, Ungapped, best_ungapped, certain_mismatches, mismatches_are_isolated};
use crate::align::query::Query;
use crate::align::scoring::Scoring;
use crate::align::seed::SEEDING;
use crate::align::trace::trace;
use crate::index::ContigView;
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

const LRD: DnaLrd = DnaLrd::READS;

/// A candidate that needs gaps or clipping.
struct Shortlisted {
    candidate: Candidate,
    /// How far its LRD lies below that of unrelated sequence.
    saving: u64,
}

#[derive(Default)]
pub struct Verifier {
    pub extender: Extender,
    window: Packed,
    shortlist: Vec<Shortlisted>,
    /// For each candidate, whether an earlier alignment covers it.
    is_covered: Vec<bool>,
}

impl Verifier {
    /// Adds the alignments of sorted `candidates` to `hits`, unless they are far worse than those already there.
    pub fn verify(&mut self, context: MapContext, query: &Query, candidates: &[Candidate], hits: &mut Vec<Alignment>) {
        self.verify_against(0, context, query, candidates, hits);
    }

    /// The same for candidates beside a mate, which are kept even if the read aligns better elsewhere.
    pub fn verify_rescued(
        &mut self,
        context: MapContext,
        query: &Query,
        candidates: &[Candidate],
        hits: &mut Vec<Alignment>,
    ) {
        self.verify_against(hits.len(), context, query, candidates, hits);
    }

    /// The candidates compete with `hits[first_rival..]`.
    fn verify_against(
        &mut self,
        first_rival: usize,
        context: MapContext,
        query: &Query,
        candidates: &[Candidate],
        hits: &mut Vec<Alignment>,
    ) {
        self.shortlist.clear();
        if candidates.is_empty() {
            return;
        }
        let scoring = context.scoring(query);
        self.mark_covered(candidates, hits);
        let mut max_loss = max_rival_loss(&hits[first_rival..], query, scoring);
        vectorized!(_ => for (number, (&candidate, &covered)) in candidates.iter().zip(&self.is_covered).enumerate() {
            if let Some(later) = candidates.get(number + SEEDING.prefetched_candidates) {
                context.contig(later.contig).prefetch(later.start);
            }
            let contig = context.contig(candidate.contig);
            // On a circle, seeds on either side of the origin give one place twice.
            if covered || contig.circular && hits.iter().any(|hit| covers(hit, candidate, &contig)) {
                continue;
            }
            let read = query.strand(candidate.reverse);
            contig.fetch(candidate.start, read.len(), &mut self.window);
            let counts = MatchCounts::of(read, &self.window);
            let too_many = |mismatches: u32| mismatches as i32 * scoring.substitution_loss() > max_loss;
            if too_many(counts.mismatches()) && too_many(certain_mismatches(read, &self.window)) {
                trace!(context, query, Verify at candidate, "{} mismatches: far behind the best", counts.mismatches());
                continue;
            }
            let inside = contig.inside(candidate.start, read.len());
            if let Some(ungapped) = final_without_gaps(counts, read, &self.window, inside, scoring) {
                hits.push(alignment_of(ungapped, candidate, &contig, read.len(), scoring));
                let added = &hits[hits.len() - 1..];
                max_loss = max_loss.min(max_rival_loss(added, query, scoring));
                trace!(context, query, Verify at candidate, "{} mismatch(es): {}", counts.mismatches(), added[0]);
            } else {
                let saving = LRD.ceiling(read.len()) - LRD.between(read, &self.window);
                self.shortlist.push(Shortlisted { candidate, saving });
                trace!(
                    context, query, Verify at candidate, "{} mismatches, LRD {}: it may need gaps or clipping",
                    counts.mismatches(), LRD.ceiling(read.len()) - saving
                );
            }
        });
        if !self.shortlist.is_empty() {
            self.extend_shortlist(first_rival, context, query, hits);
        }
    }

    fn mark_covered(&mut self, candidates: &[Candidate], hits: &[Alignment]) {
        debug_assert!(candidates.is_sorted());
        self.is_covered.clear();
        self.is_covered.resize(candidates.len(), false);
        for hit in hits {
            let [a, b] = hit.diagonals().map(|start| Candidate { start, ..hit.place() });
            let first = candidates.partition_point(|&candidate| candidate < a.min(b));
            let count = candidates[first..].iter().take_while(|&&candidate| candidate <= a.max(b)).count();
            self.is_covered[first..first + count].fill(true);
        }
    }

    /// Keeps the candidates of least LRD, best first.
    fn rank_shortlist(&mut self) {
        let order = |entry: &Shortlisted| (Reverse(entry.saving), entry.candidate);
        if self.shortlist.len() > VERIFICATION.max_shortlisted {
            self.shortlist.select_nth_unstable_by_key(VERIFICATION.max_shortlisted, order);
            self.shortlist.truncate(VERIFICATION.max_shortlisted);
        }
        self.shortlist.sort_unstable_by_key(order);
    }

    fn extend_shortlist(&mut self, first_rival: usize, context: MapContext, query: &Query, hits: &mut Vec<Alignment>) {
        let scoring = context.scoring(query);
        if is_unbeatable_tie(&hits[first_rival..], query, scoring) {
            trace!(context, query, Extend, "none is extended: two places tie, and no gap or clip could beat them");
            return;
        }
        let max_saving = LRD.ceiling(query.len());
        self.rank_shortlist();
        // Earlier hits have no LRD yet, so theirs is estimated from their scores.
        let substitutions =
            least_loss(&hits[first_rival..], query, scoring).map(|loss| loss / scoring.substitution_loss());
        let hits_saving = substitutions.map_or(0, |count| max_saving.saturating_sub(LRD.substitution() * count as u64));
        let best_saving = hits_saving.max(self.shortlist[0].saving);
        let mut extended = 0;
        for &Shortlisted { candidate, saving } in &self.shortlist {
            let min_saving = if extended < VERIFICATION.always_extended {
                VERIFICATION.promising_saving.of(best_saving)
            } else {
                best_saving.saturating_sub(VERIFICATION.close_substitutions * LRD.substitution())
            };
            if saving < min_saving || extended == VERIFICATION.max_extended {
                trace!(
                    context,
                    query, Extend, "after {extended} extension(s), the candidates of higher LRD are dropped"
                );
                break;
            }
            let contig = context.contig(candidate.contig);
            if hits.iter().any(|hit| covers(hit, candidate, &contig)) {
                continue;
            }
            extended += 1;
            let is_weak = !VERIFICATION.weak_saving.is_reached_by(saving, max_saving);
            let cutoffs = Cutoffs {
                min_ungapped_score: if is_weak { scoring.min_ungapped_score } else { 0 },
                max_loss: max_rival_loss(&hits[first_rival..], query, scoring),
            };
            let read = query.strand(candidate.reverse);
            let Some(hit) = self.extender.extend(read, &contig, candidate, cutoffs, scoring) else {
                trace!(context, query, Extend at candidate, "dropped: too weak, or certain to be far behind the best");
                continue;
            };
            trace!(context, query, Extend at hit.place(), "{hit}");
            match hits.iter_mut().find(|other| share_a_diagonal(other, &hit, &contig)) {
                Some(other) if other.clipped_score < hit.clipped_score => *other = hit,
                Some(_) => {}
                None => hits.push(hit),
            }
        }
    }
}

#[inline(always)]
fn least_loss(hits: &[Alignment], query: &Query, scoring: &Scoring) -> Option<i32> {
    hits.iter().map(|hit| scoring.loss(query.len(), hit.clipped_score)).min()
}

/// A place that loses more than this is too far behind the best of the `hits` to affect the MAPQ.
#[inline(always)]
fn max_rival_loss(hits: &[Alignment], query: &Query, scoring: &Scoring) -> i32 {
    let margin = VERIFICATION.rival_substitutions * scoring.substitution_loss();
    least_loss(hits, query, scoring).map_or(i32::MAX, |loss| loss + margin)
}

/// Whether two of the `hits` tie at a score that no alignment with a gap or a clip can reach.
fn is_unbeatable_tie(hits: &[Alignment], query: &Query, scoring: &Scoring) -> bool {
    let best = hits.iter().map(|hit| hit.clipped_score).max().unwrap_or(0);
    let is_tied = hits.iter().filter(|hit| hit.clipped_score == best).nth(1).is_some();
    is_tied && scoring.loss(query.len(), best) < scoring.gap(1).min(scoring.clip + scoring.matched)
}

/// The alignment on this diagonal, if no gap is likely to improve it.
#[inline(always)]
fn final_without_gaps(
    counts: MatchCounts,
    read: &Packed,
    window: &Packed,
    inside: Range<usize>,
    scoring: &Scoring,
) -> Option<Ungapped> {
    match counts.mismatches() as usize {
        many if many > VERIFICATION.max_ungapped_mismatches.of(read.len()) + 1 => None,
        few if few == 0 || inside.len() == read.len() && mismatches_are_isolated(few, read, window) => {
            Some(Ungapped { query: inside, score: counts.score(scoring), suggests_gap: false })
        }
        _ => Some(best_ungapped(read, window, inside, scoring))
            .filter(|best| !best.suggests_gap && best.query.len() == read.len()),
    }
}

#[inline(always)]
fn alignment_of(ungapped: Ungapped, at: Candidate, contig: &ContigView, len: usize, scoring: &Scoring) -> Alignment {
    let Ungapped { query, score, .. } = ungapped;
    let start = contig.wrap(at.start + query.start as i64);
    Alignment {
        contig: at.contig,
        reverse: at.reverse,
        start,
        end: start + query.len() as i64,
        cigar: Cigar::ungapped(query.len()),
        score,
        clipped_score: scoring.clipped(score, &query, len),
        query,
        ..Default::default()
    }
}

/// Whether the candidate's diagonal lies between those of the alignment's ends.
#[inline(always)]
fn covers(hit: &Alignment, candidate: Candidate, contig: &ContigView) -> bool {
    (hit.contig, hit.reverse) == (candidate.contig, candidate.reverse) && {
        let [first, last] = hit.diagonals().map(|diagonal| contig.offset(diagonal, candidate.start));
        first.signum() * last.signum() <= 0
    }
}

fn share_a_diagonal(a: &Alignment, b: &Alignment, contig: &ContigView) -> bool {
    let is_shared = |diagonal: &i64| b.diagonals().iter().any(|&other| contig.offset(*diagonal, other) == 0);
    (a.contig, a.reverse) == (b.contig, b.reverse) && a.diagonals().iter().any(is_shared)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, forward, query, substituted};
    use crate::simulate::random_dna;

    /// The contig and score of each alignment, given the start of each contig as a candidate in two rounds.
    fn verified(contigs: &[Vec<u8>], bases: &[u8]) -> Vec<(usize, i32)> {
        let aligner = aligner(contigs, Mode::Fast);
        let candidates: Vec<_> = (0..contigs.len()).map(|contig| forward(contig, 0)).collect();
        let mut hits = Vec::new();
        for _ in 0..2 {
            Verifier::default().verify(aligner.context().unwrap(), &query(bases), &candidates, &mut hits);
        }
        hits.iter().map(|hit| (hit.contig, hit.score)).collect()
    }

    #[test]
    fn close_rivals_are_kept_once_and_distant_ones_dropped() {
        let mut rng = fastrand::Rng::with_seed(6);
        let read = random_dna(&mut rng, 150);
        let distant = substituted(&read, (5..150).step_by(12));
        let contigs = [read.clone(), substituted(&read, [75]), distant, random_dna(&mut rng, 150)];
        assert_eq!(verified(&contigs, &read), [(0, 150), (1, 145)]);
    }

    #[test]
    fn a_place_that_needs_a_gap_is_extended() {
        let source = random_dna(&mut fastrand::Rng::with_seed(7), 153);
        let read = [&source[..70], &source[73..]].concat();
        assert_eq!(verified(&[substituted(&read, [30, 60, 90]), source], &read), [(0, 135), (1, 141)]);
    }
}
