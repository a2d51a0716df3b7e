//! Banded alignment with affine gaps (Gotoh 1982), 16 diagonals to a vector.
//!
//! Row i has taken i bases of the query, and lane j of it i + j bases of the target:
//!
//! ```text
//! I[i][j] = max(H[i-1][j+1] - open, I[i-1][j+1]) - extend
//! G[i][j] = max(H[i-1][j] + s(query[i-1], target[i-1+j]), I[i][j])
//! H[i][j] = max(G[i][j], max over k < j of G[i][k] - open - (j - k) * extend)
//! ```
//!
//! The last line is a prefix maximum, which takes four shifts. Only H is kept: the traceback finds each gap
//! by its cost. Time and memory are O(rows * width).

use fearless_simd::{i16x16, prelude::*, u8x32};

use crate::align::alignment::{Cigar, Op};
use crate::align::scoring::Scoring;
use crate::seq::UNKNOWN;
use crate::simd::vectorized;

pub const LANES: usize = 16;
/// The code of a target position that no alignment may use.
pub const OUTSIDE: u8 = 5;
/// Scores are 16 bits wide. These two limits keep them from saturating.
pub const MAX_ROWS: usize = 3500;
pub const MAX_WIDTH: usize = 2048;

const NEVER: i16 = i16::MIN;

/// Where an alignment may start and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndRule {
    /// Starts and ends anywhere. Reaching either end of the query earns the clip cost.
    Local,
    /// Starts in lane `origin` and ends anywhere. Reaching the end of the query earns `bonus`.
    Extension { origin: usize, bonus: i32 },
    /// Runs from lane `origin` to lane `goal` of the last row.
    Global { origin: usize, goal: usize },
}

/// The best alignment: its first and last cell as (row, lane), and its score without bonuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traceback {
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub score: i32,
}

type LaneScores = [i16; LANES];

#[derive(Default)]
pub struct Banded {
    pub query: Vec<u8>,
    /// The codes of `query.len() + width` positions. LaneScores before an origin must be `OUTSIDE`.
    pub target: Vec<u8>,
    /// The steps of the last alignment, last first.
    pub backwards: Cigar,
    /// For each query code, its score against every target position.
    profile: Vec<i16>,
    scores: Vec<LaneScores>,
    insertions: Vec<LaneScores>,
}

impl Banded {
    pub fn align(&mut self, ends: EndRule, scoring: &Scoring) -> Traceback {
        let (rows, width) = (self.query.len(), self.target.len() - self.query.len());
        assert!(rows <= MAX_ROWS && width <= MAX_WIDTH && width.is_multiple_of(LANES));
        let blocks = width / LANES;
        self.start(ends, scoring, blocks);
        let floor = if ends == EndRule::Local { 0 } else { NEVER };
        let (peak, peak_row) = vectorized!(simd => {
            self.build_profile(simd, scoring);
            // One block is the usual case, and with a constant its loop disappears.
            if blocks == 1 { self.fill(simd, 1, floor, scoring) } else { self.fill(simd, blocks, floor, scoring) }
        });
        let row = |row: usize| &self.scores.as_flattened()[row * width..][..width];
        let best_in = |number: usize, centre: usize| {
            let best = row(number).iter().fold(NEVER, |best, &score| best.max(score));
            let lanes = (0..width).filter(|&lane| row(number)[lane] == best);
            (best as i32, (number, lanes.min_by_key(|lane| lane.abs_diff(centre)).unwrap_or(centre)))
        };
        let free_end = |bonus: i32, centre: usize| match best_in(rows, centre) {
            (score, cell) if score + bonus >= peak as i32 => cell,
            _ => best_in(peak_row, centre).1,
        };
        let to = match ends {
            EndRule::Local => free_end(scoring.clip, width / 2),
            EndRule::Extension { origin, bonus } => free_end(bonus, origin),
            EndRule::Global { goal, .. } => (rows, goal),
        };
        self.trace_back(to, ends, scoring)
    }

    fn start(&mut self, ends: EndRule, scoring: &Scoring, blocks: usize) {
        let cells = (self.query.len() + 1) * blocks;
        if self.scores.len() < cells {
            self.scores.resize(cells, [0; LANES]);
        }
        self.insertions.clear();
        self.insertions.resize(blocks, [NEVER; LANES]);
        let first = self.scores[..blocks].as_flattened_mut();
        match ends {
            EndRule::Local => first.fill(scoring.clip as i16),
            EndRule::Extension { origin, .. } | EndRule::Global { origin, .. } => {
                for (lane, score) in first.iter_mut().enumerate() {
                    *score = lane.checked_sub(origin).map_or(NEVER, |gap| -scoring.gap(gap) as i16);
                }
                first[origin] = 0;
            }
        }
    }

    fn stride(&self) -> usize {
        self.target.len().next_multiple_of(32)
    }

    #[inline(always)]
    fn build_profile<S: Simd>(&mut self, simd: S, scoring: &Scoring) {
        let len = self.target.len();
        let stride = self.stride();
        self.target.resize(stride, OUTSIDE);
        if self.profile.len() < 5 * stride {
            self.profile.resize(5 * stride, 0);
        }
        let by_difference = [scoring.matched, -scoring.transversion, -scoring.transition, -scoring.transversion];
        for (code, profile) in self.profile.chunks_exact_mut(stride).take(5).enumerate() {
            let mut table = [-scoring.unknown as u8; 32];
            table[OUTSIDE as usize] = 0x80;
            if code != UNKNOWN as usize {
                (0..4).for_each(|base| table[base] = by_difference[base ^ code] as u8);
            }
            let table = u8x32::block_splat(fearless_simd::u8x16::from_slice(simd, &table[..16]));
            for (codes, out) in self.target.chunks_exact(32).zip(profile.chunks_exact_mut(32)) {
                let (low, high) = table.swizzle_dyn_within_blocks(u8x32::from_slice(simd, codes)).cast_signed().widen();
                low.simd_eq(-128).select(i16x16::splat(simd, NEVER), low).store_slice(&mut out[..LANES]);
                high.simd_eq(-128).select(i16x16::splat(simd, NEVER), high).store_slice(&mut out[LANES..]);
            }
        }
        self.target.truncate(len);
    }

    /// Returns the highest score and the first row that has it.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, blocks: usize, floor: i16, scoring: &Scoring) -> (i16, usize) {
        let stride = self.stride();
        let (open, extend) = (scoring.gap_open as i16, scoring.gap_extend as i16);
        let never = i16x16::splat(simd, NEVER);
        let ramp = i16x16::from_fn(simd, |lane| lane as i16 * extend);
        let load = |lanes: Option<&LaneScores>| lanes.map_or(never, |lanes| i16x16::load_array_ref(simd, lanes));
        let (mut above, mut below) = self.scores.split_at_mut(blocks);
        let insertions = &mut self.insertions[..blocks];
        let (mut first, mut first_insertion) = (load(above.first()), never);
        let mut peak = i16x16::splat(simd, above[0][0].max(0));
        let mut peak_row = i16x16::splat(simd, 0);
        for (i, &code) in self.query.iter().enumerate() {
            let substitutions = &self.profile[code as usize * stride + i..][..blocks * LANES];
            let (row, rest) = below.split_at_mut(blocks);
            let (mut diagonal, mut insertion) = (first, first_insertion);
            let mut carry = never;
            let mut row_peak = never;
            for block in 0..blocks {
                let (next, next_insertion) = (load(above.get(block + 1)), load(insertions.get(block + 1)));
                let opened = diagonal.saturating_sub(open).max(insertion);
                let inserted = opened.slide::<1>(next.saturating_sub(open).max(next_insertion)).saturating_sub(extend);
                let substitution = i16x16::from_slice(simd, &substitutions[block * LANES..][..LANES]);
                let best = diagonal.saturating_add(substitution).max(floor).max(inserted);
                let running = prefix_max(simd, best.saturating_add(ramp)).max(carry);
                let best = best.max(running.saturating_sub(ramp + open));
                carry = i16x16::splat(simd, running[LANES - 1]).saturating_sub(extend * LANES as i16);
                best.store_array(&mut row[block]);
                if block == 0 {
                    (first, first_insertion) = (best, inserted);
                } else {
                    inserted.store_array(&mut insertions[block]);
                }
                (diagonal, insertion) = (next, next_insertion);
                row_peak = row_peak.max(best);
            }
            peak_row = row_peak.simd_gt(peak).select(i16x16::splat(simd, i as i16 + 1), peak_row);
            peak = peak.max(row_peak);
            (above, below) = (row, rest);
        }
        let highest = peak.reduce_max();
        (highest, peak.simd_eq(highest).select(peak_row, i16x16::splat(simd, i16::MAX)).reduce_min() as usize)
    }

    /// Prefers matches to gaps, which leaves every gap as far left as it can go.
    fn trace_back(&mut self, to: (usize, usize), ends: EndRule, scoring: &Scoring) -> Traceback {
        let width = self.target.len() - self.query.len();
        let stride = self.stride();
        let scores = self.scores.as_flattened();
        let at = |row: usize, lane: usize| scores[row * width + lane] as i32;
        let (mut row, mut lane) = to;
        self.backwards.0.clear();
        loop {
            let run_end = row;
            let mut here = at(row, lane);
            while row > 0 && !(ends == EndRule::Local && here == 0 && at(row - 1, lane) == 0) {
                let substitution = self.profile[self.query[row - 1] as usize * stride + row - 1 + lane];
                if at(row - 1, lane) + substitution as i32 != here {
                    break;
                }
                row -= 1;
                here -= substitution as i32;
            }
            self.backwards.push(Op::Match, run_end - row);
            if ends == EndRule::Local && (row == 0 || here == 0) {
                break;
            }
            let gap = (1..width).find_map(|len| {
                let before = here + scoring.gap(len);
                if len <= lane && at(row, lane - len) == before {
                    Some((Op::Deletion, len, (row, lane - len)))
                } else {
                    (len <= row && lane + len < width && at(row - len, lane + len) == before)
                        .then(|| (Op::Insertion, len, (row - len, lane + len)))
                }
            });
            let Some((op, len, cell)) = gap else { break };
            self.backwards.push(op, len);
            (row, lane) = cell;
        }
        Traceback { from: (row, lane), to, score: at(to.0, to.1) - at(row, lane) }
    }
}

/// Shifts within the two 128-bit halves are three times quicker than shifts across them.
#[inline(always)]
fn prefix_max<S: Simd>(simd: S, mut scores: i16x16<S>) -> i16x16<S> {
    let never = i16x16::splat(simd, NEVER);
    scores = scores.max(never.slide_within_blocks::<7>(scores));
    scores = scores.max(never.slide_within_blocks::<6>(scores));
    scores = scores.max(never.slide_within_blocks::<4>(scores));
    let last_of_each_half = scores.swizzle_dyn_within_blocks(u8x32::from_fn(simd, |byte| 14 + byte as u8 % 2));
    scores.max(never.slide::<8>(last_of_each_half))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, mutate, random_text};

    fn substitution(scoring: &Scoring, base: u8, target: u8) -> i32 {
        match (base, target) {
            (_, OUTSIDE) => -1_000_000,
            (UNKNOWN, _) | (_, UNKNOWN) => -scoring.unknown,
            _ => [scoring.matched, -scoring.transversion, -scoring.transition, -scoring.transversion]
                [(base ^ target) as usize],
        }
    }

    /// The best score with its bonuses, trying every gap length at every cell.
    fn naive(query: &[u8], target: &[u8], ends: EndRule, scoring: &Scoring) -> i32 {
        let (rows, width) = (query.len(), target.len() - query.len());
        let mut h = vec![vec![-1_000_000; width]; rows + 1];
        for i in 0..=rows {
            for j in 0..width {
                let start = match ends {
                    EndRule::Local => Some(if i == 0 { scoring.clip } else { 0 }),
                    EndRule::Extension { origin, .. } | EndRule::Global { origin, .. } => {
                        ((i, j) == (0, origin)).then_some(0)
                    }
                };
                let matched = (i > 0).then(|| h[i - 1][j] + substitution(scoring, query[i - 1], target[i - 1 + j]));
                let deleted = (1..=j).map(|len| h[i][j - len] - scoring.gap(len));
                let inserted = (1..=i.min(width - 1 - j)).map(|len| h[i - len][j + len] - scoring.gap(len));
                h[i][j] = deleted.chain(inserted).chain(start).chain(matched).max().unwrap_or(-1_000_000);
            }
        }
        let free = |bonus: i32| (h[rows].iter().max().unwrap() + bonus).max(*h.iter().flatten().max().unwrap());
        match ends {
            EndRule::Local => free(scoring.clip),
            EndRule::Extension { bonus, .. } => free(bonus),
            EndRule::Global { goal, .. } => h[rows][goal],
        }
    }

    fn rescore(banded: &Banded, path: Traceback, scoring: &Scoring) -> i32 {
        let (mut i, mut t) = (path.from.0, path.from.0 + path.from.1);
        let mut score = 0;
        for step in banded.backwards.0.iter().rev() {
            score += match step.op {
                Op::Match => (0..step.len as usize)
                    .map(|k| substitution(scoring, banded.query[i + k], banded.target[t + k]))
                    .sum(),
                _ => -scoring.gap(step.len as usize),
            };
            (i, t) = (i + step.consumes().0, t + step.consumes().1 as usize);
        }
        assert_eq!((i, t - i), path.to);
        score
    }

    #[test]
    fn finds_an_optimal_path_of_each_kind() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(8);
            let mut banded = Banded::default();
            for _ in 0..600 {
                let scoring = [Scoring::SHORT, Scoring::LONG, Scoring::DIVERGED][rng.usize(..3)];
                let (rows, width) = (rng.usize(..70), LANES * rng.usize(1..4));
                let rate = rng.f64();
                let origin = rng.usize(..width);
                let source = random_text(&mut rng, b"AACCGGTTN", 2 * (rows + width));
                banded.query = codes(&mutate(&mut rng, &source, rate * rate)[..rows]);
                banded.target = [vec![OUTSIDE; origin], codes(&source[..rows + width - origin])].concat();
                let goal = rng.usize(origin.saturating_sub(rows)..width);
                let ends = [EndRule::Local, EndRule::Extension { origin, bonus: 7 }, EndRule::Global { origin, goal }]
                    [rng.usize(..3)];
                let path = banded.align(ends, &scoring);
                let bonus = match ends {
                    EndRule::Local => scoring.clip * ((path.from.0 == 0) as i32 + (path.to.0 == rows) as i32),
                    EndRule::Extension { bonus, .. } => bonus * (path.to.0 == rows) as i32,
                    EndRule::Global { .. } => 0,
                };
                assert_eq!(path.score + bonus, naive(&banded.query, &banded.target, ends, &scoring));
                assert_eq!(path.score, rescore(&banded, path, &scoring));
                assert!(ends == EndRule::Local || path.from == (0, origin));
            }
        });
    }
}
