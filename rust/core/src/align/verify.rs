//! From candidates to alignments: most are settled without gaps, and LRD shortlists the rest.
//!
//! LRD never has the last word. A deletion costs it more than five substitutions, so it would prefer a
//! paralogue; the alignment score picks the place.

use super::bounds::sure_mismatches;
use super::extend::{Demand, Extender};
use super::gapless::{Stretch, Tally, best_stretch, lie_apart};
use super::mapper::Target;
use super::seed::{Candidate, PREFETCHED};
use super::{Alignment, Cigar, Query, Scoring};
use crate::index::Site;
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

/// This many candidates are extended if their LRD is at all promising...
const ALWAYS_EXTENDED: usize = 3;
/// ...and up to this many if it is within `CLOSE_CALL` of the best, which is about three substitutions.
const MOST_EXTENDED: usize = 12;
/// Room for those, and for the other diagonals that they turn out to cover.
const MOST_PENDING: usize = 2 * MOST_EXTENDED;
const CLOSE_CALL: u64 = 72;
/// Diagonals this close may be one alignment with a gap between them.
const NEIGHBOURING: i64 = 48;

/// A candidate that needs gaps or clipping, and how far its LRD is below that of unrelated sequence.
#[derive(Clone, Copy)]
struct Pending {
    candidate: Candidate,
    own_saving: u64,
    saving: u64,
}

#[derive(Default)]
pub struct Verifier {
    pub extender: Extender,
    window: Packed,
    pending: Vec<Pending>,
    /// For each candidate, whether an earlier alignment has it.
    known: Vec<bool>,
}

impl Verifier {
    /// Adds the alignments of sorted `candidates` to `hits`, which may hold earlier ones.
    pub fn verify(&mut self, target: Target, query: &Query, candidates: &[Candidate], hits: &mut Vec<Alignment>) {
        self.verify_against(0, target, query, candidates, hits);
    }

    /// The same, but the candidates need not rival the earlier hits: a mate vouches for them.
    pub fn verify_apart(&mut self, target: Target, query: &Query, candidates: &[Candidate], hits: &mut Vec<Alignment>) {
        self.verify_against(hits.len(), target, query, candidates, hits);
    }

    fn verify_against(
        &mut self,
        first_rival: usize,
        target: Target,
        query: &Query,
        candidates: &[Candidate],
        hits: &mut Vec<Alignment>,
    ) {
        self.pending.clear();
        if candidates.is_empty() {
            return;
        }
        let scoring = target.scoring(query);
        self.mark_known(candidates, hits);
        let mut most_loss = tolerated_loss(&hits[first_rival..], query, scoring);
        vectorized!(_ => for (number, (&candidate, &known)) in candidates.iter().zip(&self.known).enumerate() {
            if let Some(later) = candidates.get(number + PREFETCHED) {
                target.site(later.contig).prefetch(later.start);
            }
            let (read, site) = (query.strand(candidate.reverse), target.site(candidate.contig));
            // On a circle, seeds on either side of the origin propose one place twice.
            if known || site.circular && hits.iter().any(|hit| covers(hit, candidate, &site)) {
                continue;
            }
            site.fetch(candidate.start, read.len(), &mut self.window);
            let tally = Tally::of(read, &self.window);
            let too_many = |mismatches: u32| mismatches as i32 * scoring.substitution_loss() > most_loss;
            if too_many(tally.mismatches()) && too_many(sure_mismatches(read, &self.window)) {
                continue;
            }
            match settle(tally, read, &self.window, site.inside(candidate.start, read.len()), scoring) {
                Some(Stretch { query: span, score, .. }) => {
                    let start = site.wrap(candidate.start + span.start as i64);
                    let (end, cigar) = (start + span.len() as i64, Cigar::gapless(span.len()));
                    let merit = merit(score, &span, read.len(), scoring);
                    let Candidate { contig, reverse, .. } = candidate;
                    hits.push(Alignment { contig, reverse, start, end, query: span, cigar, score, merit, ..Default::default() });
                    most_loss = most_loss.min(tolerated_loss(&hits[hits.len() - 1..], query, scoring));
                }
                None => {
                    let saving = DnaLrd::READS.ceiling(read.len()) - DnaLrd::READS.between(read, &self.window);
                    self.pending.push(Pending { candidate, own_saving: saving, saving });
                }
            }
        });
        if !self.pending.is_empty() {
            self.extend_shortlist(first_rival, target, query, hits);
        }
    }

    fn mark_known(&mut self, candidates: &[Candidate], hits: &[Alignment]) {
        debug_assert!(candidates.is_sorted());
        self.known.clear();
        self.known.resize(candidates.len(), false);
        for hit in hits {
            let [a, b] = hit.diagonals().map(|start| Candidate { contig: hit.contig, reverse: hit.reverse, start });
            let first = candidates.partition_point(|&candidate| candidate < a.min(b));
            let count = candidates[first..].iter().take_while(|&&candidate| candidate <= a.max(b)).count();
            self.known[first..first + count].fill(true);
        }
    }

    fn extend_shortlist(&mut self, first_rival: usize, target: Target, query: &Query, hits: &mut Vec<Alignment>) {
        let (scoring, ceiling) = (target.scoring(query), DnaLrd::READS.ceiling(query.len()));
        // Two places that no gap or clip can equal leave the read in a tie, whatever else is found.
        let least_loss = scoring.gap(1).min(scoring.clip + scoring.matched);
        let best_merit = hits[first_rival..].iter().map(|hit| hit.merit).max().unwrap_or(0);
        let is_tied = hits[first_rival..].iter().filter(|hit| hit.merit == best_merit).nth(1).is_some();
        if is_tied && scoring.matched * query.len() as i32 - best_merit < least_loss {
            return;
        }
        self.credit_neighbours(ceiling);
        let order = |pending: &Pending| (!(pending.saving << 32 | pending.own_saving), pending.candidate);
        if self.pending.len() > MOST_PENDING {
            self.pending.select_nth_unstable_by_key(MOST_PENDING, order);
            self.pending.truncate(MOST_PENDING);
        }
        self.pending.sort_unstable_by_key(order);
        // A settled hit has no LRD yet, but a substitution takes about 2 * p * m from the saving.
        let losses = hits[first_rival..]
            .iter()
            .map(|hit| (scoring.matched * query.len() as i32 - hit.merit) / scoring.substitution_loss());
        let best =
            losses.min().map_or(0, |losses| ceiling.saturating_sub(24 * losses as u64)).max(self.pending[0].saving);
        let mut extended = 0;
        for &Pending { candidate, own_saving, saving } in &self.pending {
            let needed = if extended < ALWAYS_EXTENDED { best / 2 } else { best.saturating_sub(CLOSE_CALL) };
            if saving < needed || extended == MOST_EXTENDED {
                break;
            }
            let site = target.site(candidate.contig);
            if hits.iter().any(|hit| covers(hit, candidate, &site)) {
                continue;
            }
            extended += 1;
            let floor = if 3 * own_saving < ceiling { scoring.gapless_floor } else { 0 };
            let most_loss = tolerated_loss(&hits[first_rival..], query, scoring);
            let Some(hit) = self.extender.extend(
                query.strand(candidate.reverse),
                &site,
                candidate,
                Demand { floor, most_loss },
                scoring,
            ) else {
                continue;
            };
            match hits.iter_mut().find(|other| same_place(other, &hit, &site)) {
                Some(other) if other.merit < hit.merit => *other = hit,
                Some(_) => {}
                None => hits.push(hit),
            }
        }
    }

    /// A gap too long for LRD to see across splits a read's saving between two diagonals.
    fn credit_neighbours(&mut self, ceiling: u64) {
        for i in 1..self.pending.len() {
            let [a, b] = [self.pending[i - 1], self.pending[i]];
            let apart = b.candidate.start - a.candidate.start;
            if (a.candidate.contig, a.candidate.reverse) == (b.candidate.contig, b.candidate.reverse)
                && apart <= NEIGHBOURING
            {
                let together =
                    if apart < DnaLrd::READS.m as i64 { 0 } else { (a.own_saving + b.own_saving).min(ceiling) };
                self.pending[i - 1].saving = a.saving.max(together);
                self.pending[i].saving = b.saving.max(together);
            }
        }
    }
}

/// A place whose mismatches cost more than this is too far behind the best of the `hits` to bear on the MAPQ.
#[inline(always)]
fn tolerated_loss(hits: &[Alignment], query: &Query, scoring: &Scoring) -> i32 {
    let shortfall = hits.iter().map(|hit| scoring.matched * query.len() as i32 - hit.merit).min();
    shortfall.map_or(i32::MAX, |least| least * 5 / 4 + 3 * scoring.substitution_loss())
}

/// The alignment on this diagonal, if no gap is likely to improve it.
#[inline(always)]
fn settle(
    tally: Tally,
    read: &Packed,
    window: &Packed,
    inside: std::ops::Range<usize>,
    scoring: &Scoring,
) -> Option<Stretch> {
    match tally.mismatches() as usize {
        many if many > read.len() / 10 + 1 => None,
        few if few == 0 || inside.len() == read.len() && lie_apart(few, read, window) => {
            Some(Stretch { query: inside, score: tally.score(scoring), suggests_gap: false })
        }
        _ => Some(best_stretch(read, window, inside, scoring))
            .filter(|stretch| !stretch.suggests_gap && stretch.query.len() == read.len()),
    }
}

#[inline(always)]
pub fn merit(score: i32, aligned: &std::ops::Range<usize>, read_len: usize, scoring: &Scoring) -> i32 {
    score - scoring.clip * ((aligned.start > 0) as i32 + (aligned.end < read_len) as i32)
}

#[inline(always)]
fn covers(hit: &Alignment, candidate: Candidate, site: &Site) -> bool {
    (hit.contig, hit.reverse) == (candidate.contig, candidate.reverse) && {
        let [first, last] = hit.diagonals().map(|diagonal| site.offset(diagonal, candidate.start));
        first.signum() * last.signum() <= 0
    }
}

fn same_place(a: &Alignment, b: &Alignment, site: &Site) -> bool {
    let shares = |diagonal: &i64| b.diagonals().iter().any(|&other| site.offset(*diagonal, other) == 0);
    (a.contig, a.reverse) == (b.contig, b.reverse) && a.diagonals().iter().any(shares)
}
