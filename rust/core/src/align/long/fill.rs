//! From a chain to an alignment: fills the gaps between its anchors, and extends its ends.

use std::ops::Range;

use super::anchors::ChainAnchor;
use super::parameters::FILLING;
use crate::align::alignment::{Cigar, Op, Point};
use crate::align::extend::{Extender, MAX_BRIDGED_INDEL};
use crate::align::kernel::{MAX_ROWS, MatchCounts};
use crate::align::scoring::Scoring;
use crate::index::ContigView;
use crate::seq::Packed;
use crate::simd::vectorized;

/// A few bases at the end of a chain, off the diagonal of the rest, are more likely chance or a tandem
/// repeat than a long indel. Returns the `range` without them, unless nothing is left.
pub fn without_stray_ends(anchors: &[ChainAnchor], range: Range<usize>) -> Option<Range<usize>> {
    let start = range.start + count_strays(anchors[range.clone()].iter());
    let end = range.end - count_strays(anchors[start..range.end].iter().rev());
    (start < end).then_some(start..end)
}

fn count_strays<'a>(inwards: impl Iterator<Item = &'a ChainAnchor> + Clone) -> usize {
    let mut matched = 0;
    let mut strays = 0;
    for (i, (outer, inner)) in inwards.clone().zip(inwards.skip(1)).enumerate() {
        matched += outer.len;
        if matched > FILLING.trusted_end_bases {
            break;
        }
        let indel = (outer.diagonal() - inner.diagonal()).abs();
        if FILLING.max_end_indel.is_exceeded_by(indel, matched) {
            strays = i + 1;
        }
    }
    strays
}

/// An alignment that grows along a chain.
pub struct ChainFiller<'a> {
    pub read: &'a Packed,
    pub contig: ContigView<'a>,
    pub scoring: &'a Scoring,
    pub extender: &'a mut Extender,
    pub cigar: Cigar,
    pub score: i32,
}

impl ChainFiller<'_> {
    /// Aligns within a `part` of the read. Returns where the alignment starts and ends, and how many anchors it
    /// passed before any break.
    pub fn fill(
        &mut self,
        anchors: &[ChainAnchor],
        contig_offset: i64,
        part: &Range<usize>,
    ) -> Option<(Point, Point, usize)> {
        let trimmed = |anchor: &ChainAnchor| {
            let trim = (anchor.len / 2).min(FILLING.anchor_trim);
            [anchor.query + trim, anchor.query + anchor.len - trim].map(|query| {
                let query = query.clamp(part.start as i64, part.end as i64);
                Point { query: query as usize, target: query + anchor.diagonal() - contig_offset }
            })
        };
        let [mut at, _] = trimmed(&anchors[0]);
        let mut backwards = Cigar::default();
        let (mut from, score) =
            self.extender.extend_end(self.read, &self.contig, at, part.start, self.scoring, &mut backwards);
        self.cigar.extend(backwards.0.iter().rev());
        self.score = score;
        let mut passed = anchors.len();
        for (i, anchor) in anchors.iter().enumerate() {
            let [mut first, last] = trimmed(anchor);
            let overlap = (at.query as i64 - first.query as i64).max(at.target - first.target).max(0);
            first = Point { query: first.query + overlap as usize, target: first.target + overlap };
            if first.query > last.query || is_detour(anchors, i, at) {
                continue;
            }
            if !self.join(at, first) {
                passed = i;
                break;
            }
            self.score += self.count_matches(first, last.query - first.query).score(self.scoring);
            self.cigar.push(Op::Match, last.query - first.query);
            at = last;
        }
        let (mut to, score) =
            self.extender.extend_end(self.read, &self.contig, at, part.end, self.scoring, &mut self.cigar);
        self.score += score + self.cigar.trim_gaps(&mut from, &mut to, self.scoring);
        (!self.cigar.0.is_empty()).then_some((from, to, passed))
    }

    fn count_matches(&self, from: Point, len: usize) -> MatchCounts {
        let mut counts = MatchCounts::default();
        vectorized!(_ => counts.add_run(self.read, from.query, &self.contig, from.target, len));
        counts
    }

    /// Aligns the bases between two points. Returns false, and adds nothing, if they are unrelated.
    fn join(&mut self, from: Point, to: Point) -> bool {
        let rows = to.query - from.query;
        let net_indel = to.target - from.target - rows as i64;
        if net_indel == 0 {
            let counts = self.count_matches(from, rows);
            if counts.mismatches() <= FILLING.max_ungapped_mismatches {
                self.cigar.push(Op::Match, rows);
                self.score += counts.score(self.scoring);
                return true;
            }
        }
        if rows > MAX_ROWS || net_indel.abs() > MAX_BRIDGED_INDEL {
            return false;
        }
        let steps_before = self.cigar.0.len();
        let last_step = self.cigar.0.last().copied();
        let score = self.extender.bridge(self.read, &self.contig, from, to, self.scoring, &mut self.cigar);
        // One long indel is an event like any other, and does not count against the bases around it.
        let score_without_indel = score + self.scoring.gap(net_indel.unsigned_abs() as usize);
        let are_related = score_without_indel > -FILLING.break_matches * self.scoring.matched;
        if are_related {
            self.score += score;
        } else {
            self.cigar.0.truncate(steps_before.saturating_sub(1));
            self.cigar.0.extend(last_step);
        }
        are_related
    }
}

/// Whether anchor `i` leaves the diagonal that the alignment is on, only for the next few to return.
fn is_detour(anchors: &[ChainAnchor], i: usize, at: Point) -> bool {
    let Some(previous) = i.checked_sub(1).map(|previous| anchors[previous].diagonal()) else { return false };
    let shift = (anchors[i].diagonal() - previous).abs();
    let returns = |next: &ChainAnchor| {
        next.query < at.query as i64 + FILLING.detour_bases && 2 * (next.diagonal() - previous).abs() < shift
    };
    shift > FILLING.min_detour_shift
        && anchors[i].len < FILLING.max_detour_length
        && anchors[i + 1..].iter().take(FILLING.detour_anchors).any(returns)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anchors(layout: &[(i64, i64, i64)]) -> Vec<ChainAnchor> {
        layout
            .iter()
            .map(|&(query, diagonal, len)| ChainAnchor { reverse: false, target: query + diagonal, query, len })
            .collect()
    }

    #[test]
    fn a_short_end_off_the_diagonal_is_dropped_and_a_long_one_kept() {
        let short_ends = anchors(&[(0, 0, 16), (50, 300, 200), (300, 301, 200), (520, 600, 16)]);
        assert_eq!(without_stray_ends(&short_ends, 0..4), Some(1..3));
        let long_ends = anchors(&[(0, 0, 150), (200, 300, 200)]);
        assert_eq!(without_stray_ends(&long_ends, 0..2), Some(0..2));
    }
}
