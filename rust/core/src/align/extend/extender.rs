//! Chooses the band for each kind of gapped alignment, and runs the kernel on it.

use std::ops::Range;

use super::parameters::EXTENSION;
use crate::align::alignment::{Alignment, Candidate, Cigar, Point};
use crate::align::kernel::{
    Banded, EndRule, LANES, MAX_ROWS, MAX_WIDTH, OUTSIDE, PROBE_LEN, Traceback, Ungapped, best_ungapped, find_probe,
    min_differences,
};
use crate::align::scoring::Scoring;
use crate::index::ContigView;
use crate::seq::Packed;
use crate::simd::vectorized;

/// The longest net indel between two anchors that fits the band.
pub const MAX_BRIDGED_INDEL: i64 = (MAX_WIDTH - 2 * EXTENSION.max_bridge_margin - LANES) as i64;

/// Cheap tests that a candidate must pass before it is aligned with gaps.
#[derive(Clone, Copy)]
pub struct Cutoffs {
    pub min_ungapped_score: i32,
    /// The most that the differences which it is certain to have may cost.
    pub max_loss: i32,
}

impl Cutoffs {
    pub const NONE: Self = Self { min_ungapped_score: 0, max_loss: i32::MAX };
}

#[derive(Default)]
pub struct Extender {
    banded: Banded,
    window: Packed,
}

impl Extender {
    /// The best local alignment of a short read near a candidate's diagonal, if it passes the `cutoffs`.
    pub fn extend(
        &mut self,
        read: &Packed,
        contig: &ContigView,
        candidate: Candidate,
        cutoffs: Cutoffs,
        scoring: &Scoring,
    ) -> Option<Alignment> {
        let min_score = cutoffs.min_ungapped_score;
        let [low, high] = vectorized!(_ => self.diagonals_in_use(read, contig, candidate.start, min_score, scoring))?;
        let width = ((high - low + 2 * EXTENSION.band_margin + 1) as usize).next_multiple_of(LANES);
        // The spare lanes go to opposite sides on the two strands, so that both copies of an inverted repeat get the
        // same band.
        let first = match candidate.reverse {
            false => low - EXTENSION.band_margin,
            true => high + EXTENSION.band_margin + 1 - width as i64,
        };
        if cutoffs.max_loss < i32::MAX {
            let differences = vectorized!(_ => min_differences(read, contig, first, width));
            if differences as i32 * scoring.substitution_loss() > cutoffs.max_loss {
                return None;
            }
        }
        self.load(read, 0..read.len(), contig, first, width);
        let Traceback { from, to, score } = self.banded.align(EndRule::Local, scoring);
        let [mut from, mut to] =
            [from, to].map(|(row, lane)| Point { query: row, target: first + (row + lane) as i64 });
        let mut cigar = Cigar(self.banded.backwards.0.iter().rev().copied().collect());
        let score = score + cigar.trim_gaps(&mut from, &mut to, scoring);
        let start = contig.wrap(from.target);
        let query = from.query..to.query;
        (score > 0).then(|| Alignment {
            contig: candidate.contig,
            reverse: candidate.reverse,
            start,
            end: start + to.target - from.target,
            cigar,
            score,
            clipped_score: scoring.clipped(score, &query, read.len()),
            query,
            ..Default::default()
        })
    }

    /// The same without cutoffs, for as much of the start of a read of any length as one band can take.
    pub fn extend_prefix(
        &mut self,
        read: &Packed,
        contig: &ContigView,
        candidate: Candidate,
        scoring: &Scoring,
    ) -> Option<Alignment> {
        if read.len() <= MAX_ROWS {
            return self.extend(read, contig, candidate, Cutoffs::NONE, scoring);
        }
        let mut prefix = Packed::default();
        prefix.fill(MAX_ROWS, |offset| read.window(offset as isize));
        self.extend(&prefix, contig, candidate, Cutoffs::NONE, scoring)
    }

    /// The lowest and highest of the candidate's diagonal and those on which the read's ends lie.
    /// None if the best ungapped alignment scores less than `min_score`.
    #[inline(always)]
    fn diagonals_in_use(
        &mut self,
        read: &Packed,
        contig: &ContigView,
        start: i64,
        min_score: i32,
        scoring: &Scoring,
    ) -> Option<[i64; 2]> {
        let len = read.len();
        contig.fetch(start, len, &mut self.window);
        let Ungapped { query, score, .. } = best_ungapped(read, &self.window, contig.inside(start, len), scoring);
        if score < min_score * len.min(EXTENSION.full_score_length) as i32 / EXTENSION.full_score_length as i32 {
            return None;
        }
        let (mut low, mut high) = (start, start);
        for (clipped, offset) in [(query.start, 0), (len - query.end, len.saturating_sub(PROBE_LEN))] {
            if clipped < EXTENSION.min_searched_clip {
                continue;
            }
            let expected = start + offset as i64;
            let searched = expected - EXTENSION.max_short_indel..expected + EXTENSION.max_short_indel + 1;
            let mut shift = i64::MAX;
            find_probe(contig, read.window(offset as isize), searched, |found| {
                shift = std::cmp::min_by_key(shift, found - expected, |shift| shift.abs());
            });
            // A small shift is well within the margin.
            if shift.abs() <= EXTENSION.max_short_indel && shift.abs() > EXTENSION.band_margin / 2 {
                (low, high) = (low.min(start + shift), high.max(start + shift));
            }
        }
        Some([low, high])
    }

    /// Appends the best global alignment from one point to another, and returns its score.
    pub fn bridge(
        &mut self,
        read: &Packed,
        contig: &ContigView,
        from: Point,
        to: Point,
        scoring: &Scoring,
        cigar: &mut Cigar,
    ) -> i32 {
        let rows = to.query - from.query;
        let net_indel = to.target - from.target - rows as i64;
        let span = net_indel.unsigned_abs() as usize + 1;
        let margin = (EXTENSION.min_bridge_margin + rows / EXTENSION.bases_per_margin).min(EXTENSION.max_bridge_margin);
        let width = (span + 2 * margin).next_multiple_of(LANES);
        let origin = (width - span) / 2 + (-net_indel).max(0) as usize;
        self.load(read, from.query..to.query, contig, from.target - origin as i64, width);
        self.banded.target[..origin].fill(OUTSIDE);
        let goal = origin.wrapping_add_signed(net_indel as isize);
        let score = self.banded.align(EndRule::Global { origin, goal }, scoring).score;
        cigar.extend(self.banded.backwards.0.iter().rev());
        score
    }

    /// Aligns from a point towards `limit` in the read, which may lie on either side, for as long as the score rises.
    /// Appends the steps in the order of travel, and returns where they end and their score.
    pub fn extend_end(
        &mut self,
        read: &Packed,
        contig: &ContigView,
        mut at: Point,
        limit: usize,
        scoring: &Scoring,
        cigar: &mut Cigar,
    ) -> (Point, i32) {
        const WIDTH: usize = EXTENSION.end_band;
        const ORIGIN: usize = WIDTH / 2;
        let backwards = limit < at.query;
        let mut score = 0;
        while at.query != limit {
            let rows = at.query.abs_diff(limit).min(EXTENSION.end_step);
            if backwards {
                let first = at.target + ORIGIN as i64 - (rows + WIDTH) as i64;
                self.load(read, at.query - rows..at.query, contig, first, WIDTH);
                self.banded.query.reverse();
                self.banded.target.reverse();
            } else {
                self.load(read, at.query..at.query + rows, contig, at.target - ORIGIN as i64, WIDTH);
            }
            self.banded.target[..ORIGIN].fill(OUTSIDE);
            let is_last_step = rows == at.query.abs_diff(limit);
            let bonus = if is_last_step && (limit == 0 || limit == read.len()) { scoring.clip } else { 0 };
            let path = self.banded.align(EndRule::Extension { origin: ORIGIN, bonus }, scoring);
            cigar.extend(self.banded.backwards.0.iter().rev());
            score += path.score;
            let (read_bases, lane) = path.to;
            let contig_bases = (read_bases + lane - ORIGIN) as i64;
            at = match backwards {
                true => Point { query: at.query - read_bases, target: at.target - contig_bases },
                false => Point { query: at.query + read_bases, target: at.target + contig_bases },
            };
            if is_last_step || read_bases < EXTENSION.min_end_progress {
                break;
            }
        }
        (at, score)
    }

    /// Gives the kernel some `rows` of the read, and the contig for `width` diagonals from position `first` on.
    fn load(&mut self, read: &Packed, rows: Range<usize>, contig: &ContigView, first: i64, width: usize) {
        let len = rows.len() + width;
        vectorized!(_ => {
            self.window.fill(rows.len(), #[inline(always)] |offset| read.window((rows.start + offset) as isize));
            self.window.write_codes(&mut self.banded.query);
            contig.fetch(first, len, &mut self.window);
            self.window.write_codes(&mut self.banded.target);
        });
        let inside = contig.inside(first, len);
        if inside.len() < len {
            self.banded.target[..inside.start].fill(OUTSIDE);
            self.banded.target[inside.end..].fill(OUTSIDE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::testing::{cigar_text, forward};
    use crate::simulate::{random_dna, reference};

    /// 100 bases, 30 that a read may lack, and 600 more. The A and T on either side pin the deletion.
    fn genome() -> Vec<u8> {
        let mut rng = fastrand::Rng::with_seed(8);
        [random_dna(&mut rng, 99), b"A".to_vec(), b"C".repeat(30), b"T".to_vec(), random_dna(&mut rng, 599)].concat()
    }

    #[test]
    fn a_deletion_wider_than_the_band_is_found() {
        let genome = genome();
        let read = Packed::new(&[&genome[..100], &genome[130..180]].concat());
        let reference = reference(&[genome]);
        let extend = |start, cutoffs| {
            Extender::default().extend(&read, &reference.view(0, false), forward(0, start), cutoffs, &Scoring::SHORT)
        };
        for start in [0, 30] {
            let hit = extend(start, Cutoffs::NONE).unwrap();
            assert_eq!((hit.start, &cigar_text(&hit.cigar)[..], hit.score), (0, "100M30D50M", 114));
        }
        assert_eq!(extend(400, Cutoffs { min_ungapped_score: 19, ..Cutoffs::NONE }), None);
        assert_eq!(extend(400, Cutoffs { max_loss: 30, ..Cutoffs::NONE }), None);
    }

    #[test]
    fn a_bridge_spans_an_indel_and_an_end_stops_where_the_read_stops_matching() {
        let genome = genome();
        let read = Packed::new(&[&genome[..100], &genome[130..630], &b"N".repeat(100)].concat());
        let reference = reference(&[genome]);
        let contig = reference.view(0, false);
        let [from, to] = [Point { query: 90, target: 90 }, Point { query: 110, target: 140 }];
        let mut extender = Extender::default();
        let mut cigar = Cigar::default();
        assert_eq!(extender.bridge(&read, &contig, from, to, &Scoring::LONG, &mut cigar), 40 - 64);
        let end = extender.extend_end(&read, &contig, to, read.len(), &Scoring::LONG, &mut cigar);
        assert_eq!(end, (Point { query: 600, target: 630 }, 980));
        assert_eq!(cigar_text(&cigar), "10M30D500M");
    }
}
