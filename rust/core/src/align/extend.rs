//! Gapped alignment of a read, or a part of one, against a contig.

use std::ops::Range;

use super::alignment::Point;
use super::banded::{Banded, Ends, LANES, MAX_ROWS, MAX_WIDTH, OUTSIDE, Path};
use super::bounds::fewest_differences;
use super::gapless::{PIECE, Stretch, best_stretch, find_piece};
use super::seed::Candidate;
use super::verify::merit;
use super::{Alignment, Cigar, Scoring};
use crate::index::Site;
use crate::seq::Packed;
use crate::simd::vectorized;

/// The longest gap that a short read's clipped end is searched across.
const LONGEST_GAP: i64 = 50;
/// Diagonals of the band on either side of those that the alignment is known to use.
const MARGIN: i64 = 7;
/// The same, at most, between two points; and the longest net indel that then fits the band.
const WIDEST_MARGIN: usize = 64;
pub const LONGEST_DRIFT: i64 = (MAX_WIDTH - 2 * WIDEST_MARGIN - LANES) as i64;

/// What a candidate must show to be worth extending.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The score of its best gapless stretch.
    pub floor: i32,
    /// What the differences that it is sure to have may cost.
    pub most_loss: i32,
}

impl Demand {
    const NONE: Self = Self { floor: 0, most_loss: i32::MAX };
}

#[derive(Default)]
pub struct Extender {
    banded: Banded,
    window: Packed,
}

impl Extender {
    /// The best local alignment of a short read near a candidate's diagonal; none if that falls short of the `demand`.
    pub fn extend(
        &mut self,
        read: &Packed,
        site: &Site,
        candidate: Candidate,
        demand: Demand,
        scoring: &Scoring,
    ) -> Option<Alignment> {
        let [low, high] = vectorized!(_ => self.diagonals_in_use(read, site, candidate.start, demand.floor, scoring))?;
        let (first, width) = (low - MARGIN, ((high - low + 2 * MARGIN + 1) as usize).next_multiple_of(LANES));
        let least_loss =
            || vectorized!(_ => fewest_differences(read, site, first, width)) as i32 * scoring.substitution_loss();
        if demand.most_loss < i32::MAX && least_loss() > demand.most_loss {
            return None;
        }
        self.load(read, 0..read.len(), site, first, width);
        let Path { from, to, score } = self.banded.align(Ends::Local, scoring);
        let [mut from, mut to] =
            [from, to].map(|(row, lane)| Point { query: row, target: first + (row + lane) as i64 });
        let mut cigar = Cigar(self.banded.backwards.0.iter().rev().copied().collect());
        let score = score + cigar.trim_gaps(&mut from, &mut to, scoring);
        let (Candidate { contig, reverse, .. }, start, query) =
            (candidate, site.wrap(from.target), from.query..to.query);
        let (end, merit) = (start + to.target - from.target, merit(score, &query, read.len(), scoring));
        (score > 0).then(|| Alignment { contig, reverse, start, end, query, cigar, score, merit, ..Default::default() })
    }

    /// The same without a demand, for as much of a read of any length as one band can take.
    pub fn extend_head(
        &mut self,
        read: &Packed,
        site: &Site,
        candidate: Candidate,
        scoring: &Scoring,
    ) -> Option<Alignment> {
        if read.len() <= MAX_ROWS {
            return self.extend(read, site, candidate, Demand::NONE, scoring);
        }
        let mut head = Packed::default();
        head.fill(MAX_ROWS, |offset| read.window(offset as isize));
        self.extend(&head, site, candidate, Demand::NONE, scoring)
    }

    /// The lowest and highest of the candidate's diagonal and those on which the read's ends lie.
    #[inline(always)]
    fn diagonals_in_use(
        &mut self,
        read: &Packed,
        site: &Site,
        start: i64,
        floor: i32,
        scoring: &Scoring,
    ) -> Option<[i64; 2]> {
        site.fetch(start, read.len(), &mut self.window);
        let Stretch { query, score, .. } = best_stretch(read, &self.window, site.inside(start, read.len()), scoring);
        if score < (floor * read.len().min(50) as i32) / 50 {
            return None;
        }
        let (mut low, mut high) = (start, start);
        for (clipped, offset) in [(query.start, 0), (read.len() - query.end, read.len().saturating_sub(PIECE))] {
            if clipped + 2 < PIECE {
                continue;
            }
            let (expected, mut nearest) = (start + offset as i64, i64::MAX);
            find_piece(
                site,
                read.window(offset as isize),
                expected - LONGEST_GAP..expected + LONGEST_GAP + 1,
                |found| {
                    nearest = std::cmp::min_by_key(nearest, found - expected, |shift| shift.abs());
                },
            );
            if nearest.abs() <= LONGEST_GAP && nearest.abs() > MARGIN / 2 {
                (low, high) = (low.min(start + nearest), high.max(start + nearest));
            }
        }
        Some([low, high])
    }

    /// Appends the best alignment from one point to another, and returns its score.
    pub fn bridge(
        &mut self,
        read: &Packed,
        site: &Site,
        from: Point,
        to: Point,
        scoring: &Scoring,
        cigar: &mut Cigar,
    ) -> i32 {
        let rows = to.query - from.query;
        let drift = to.target - from.target - rows as i64;
        let span = drift.unsigned_abs() as usize + 1;
        let width = (span + 2 * (4 + rows / 24).min(WIDEST_MARGIN)).next_multiple_of(LANES);
        let origin = (width - span) / 2 + (-drift).max(0) as usize;
        self.load(read, from.query..to.query, site, from.target - origin as i64, width);
        self.banded.target[..origin].fill(OUTSIDE);
        let goal = origin.wrapping_add_signed(drift as isize);
        let score = self.banded.align(Ends::Global { origin, goal }, scoring).score;
        cigar.extend(self.banded.backwards.0.iter().rev());
        score
    }

    /// Aligns outwards from a point for as long as that pays, at most to `limit` in the read, on either
    /// side. Appends the steps in the order of travel, and returns where they end and their score.
    pub fn reach(
        &mut self,
        read: &Packed,
        site: &Site,
        mut at: Point,
        limit: usize,
        scoring: &Scoring,
        cigar: &mut Cigar,
    ) -> (Point, i32) {
        const ROWS: usize = 256;
        const WIDTH: usize = 3 * LANES;
        const ORIGIN: usize = WIDTH / 2;
        let (backwards, mut score) = (limit < at.query, 0);
        // Each round centres the band anew on where the last one ended.
        while at.query != limit {
            let rows = at.query.abs_diff(limit).min(ROWS);
            if backwards {
                self.load(
                    read,
                    at.query - rows..at.query,
                    site,
                    at.target + ORIGIN as i64 - (rows + WIDTH) as i64,
                    WIDTH,
                );
                self.banded.query.reverse();
                self.banded.target.reverse();
            } else {
                self.load(read, at.query..at.query + rows, site, at.target - ORIGIN as i64, WIDTH);
            }
            self.banded.target[..ORIGIN].fill(OUTSIDE);
            let last_round = rows == at.query.abs_diff(limit);
            let bonus = if last_round && (limit == 0 || limit == read.len()) { scoring.clip } else { 0 };
            let path = self.banded.align(Ends::Extension { origin: ORIGIN, bonus }, scoring);
            cigar.extend(self.banded.backwards.0.iter().rev());
            let (taken, passed) = (path.to.0, (path.to.0 + path.to.1 - ORIGIN) as i64);
            score += path.score;
            at = match backwards {
                true => Point { query: at.query - taken, target: at.target - passed },
                false => Point { query: at.query + taken, target: at.target + passed },
            };
            if last_round || taken < ROWS / 4 {
                break;
            }
        }
        (at, score)
    }

    fn load(&mut self, read: &Packed, rows: Range<usize>, site: &Site, first: i64, width: usize) {
        let len = rows.len() + width;
        vectorized!(_ => {
            self.window.fill(rows.len(), #[inline(always)] |offset| read.window((rows.start + offset) as isize));
            self.window.write_codes(&mut self.banded.query);
            site.fetch(first, len, &mut self.window);
            self.window.write_codes(&mut self.banded.target);
        });
        let inside = site.inside(first, len);
        if inside.len() < len {
            self.banded.target[..inside.start].fill(OUTSIDE);
            self.banded.target[inside.end..].fill(OUTSIDE);
        }
    }
}
