//! Local alignment of a query to a run of columns, in a band of 32 rows that follows a guide.
//!
//! Row i has taken i bases of the query. With s and d a column's scores for a base and for none:
//!
//! ```text
//! M[c][i] = max(H[c-1][i-1], start) + s[c](query[i-1])
//! D[c][i] = max(H[c-1][i] - open, D[c-1][i]) + max(d[c], -extend)
//! G[c][i] = max(M[c][i], H[c-1][i] + d[c], D[c][i])
//! H[c][i] = max(G[c][i], max over k < i of G[c][k] - open - (i - k) * extend)
//! ```
//!
//! D is for a deletion that no reference has. Time and memory are O(columns).

use fearless_simd::{i16x32, prelude::*};

use super::column_profile::{ColumnScores, POINTS_PER_NAT};
use crate::seq::UNKNOWN;
use crate::simd::vectorized;

pub const BAND: usize = 32;
/// Scores are 16 bits wide, and these limits keep them and the columns' numbers from saturating.
pub const MOST_ROWS: usize = 1400;
const MOST_COLUMNS: usize = i16::MAX as usize;
/// A gap that the references do not share costs 4 nats, and 1 for each base.
const GAP_OPEN: i16 = 4 * POINTS_PER_NAT as i16;
const GAP_EXTEND: i16 = POINTS_PER_NAT as i16;
/// Reaching an end of the query earns 10 nats, so that a few mismatches there are not clipped.
const END_BONUS: i16 = 10 * POINTS_PER_NAT as i16;
const NEVER: i16 = i16::MIN;
/// The code of a row outside the query.
const OUTSIDE: i16 = -1;

#[derive(Clone, Copy)]
pub struct GuidedColumn {
    /// As in `Columns::of_position`.
    pub column: u32,
    pub scores: ColumnScores,
    /// The row that the guide has reached after this column. It never falls.
    pub row: i32,
}

#[derive(Default)]
pub struct ProfileKernel {
    /// Each aligned base of the query with its column, last first.
    pub aligned: Vec<(usize, u32)>,
    /// By row, with `BAND` rows outside the query at either end.
    codes: Vec<i16>,
    /// For each column, H and D.
    cells: Vec<[[i16; BAND]; 2]>,
}

impl ProfileKernel {
    /// Replaces `aligned`, and returns the score in nats.
    pub fn align(&mut self, query: &[u8], columns: &[GuidedColumn]) -> f32 {
        assert!(query.len() <= MOST_ROWS);
        let columns = &columns[..columns.len().min(MOST_COLUMNS)];
        self.codes.clear();
        self.codes.resize(BAND + 1, OUTSIDE);
        self.codes.extend(query.iter().map(|&code| code as i16));
        self.codes.extend([OUTSIDE; BAND]);
        self.cells.clear();
        self.aligned.clear();
        let (peak, last, lane) = vectorized!(simd => self.fill(simd, query.len(), columns));
        if peak <= 0 {
            return 0.0;
        }
        let end = first_row(&columns[last], query.len()) + lane as i32;
        let start = self.trace_back(query, columns, last, end);
        let bonuses = END_BONUS * ((start == 1) as i16 + (end == query.len() as i32) as i16);
        (peak - bonuses) as f32 / POINTS_PER_NAT
    }

    /// Returns the best score with its bonuses, and the column and lane of its last match.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, rows: usize, columns: &[GuidedColumn]) -> (i16, usize, usize) {
        let splat = |value: i16| i16x32::splat(simd, value);
        let lanes = i16x32::from_fn(simd, |lane| lane as i16);
        let ramp = lanes * GAP_EXTEND;
        let (mut best, mut deleted) = (splat(NEVER), splat(NEVER));
        let (mut peak, mut peak_column) = (splat(0), splat(0));
        let mut first = columns.first().map_or(0, |column| first_row(column, rows));
        for (number, column) in columns.iter().enumerate() {
            let mut diagonal = best.shift_elements_right::<1>(NEVER);
            while first < first_row(column, rows) {
                diagonal = best;
                best = best.shift_elements_left::<1>(NEVER);
                deleted = deleted.shift_elements_left::<1>(NEVER);
                first += 1;
            }
            let codes = i16x32::from_slice(simd, &self.codes[(first + BAND as i32) as usize..][..BAND]);
            let mut scores = codes.simd_eq(OUTSIDE).select(splat(NEVER), splat(0));
            for base in 0..4 {
                scores = codes.simd_eq(base as i16).select(splat(column.scores.bases[base] as i16), scores);
            }
            let row = lanes + first as i16;
            let start = row.simd_eq(1).select(splat(END_BONUS), splat(0));
            let matched = diagonal.max(start).saturating_add(scores);
            let ended = matched.saturating_add(row.simd_eq(rows as i16).select(splat(END_BONUS), splat(0)));
            peak_column = ended.simd_gt(peak).select(splat(number as i16), peak_column);
            peak = peak.max(ended);

            let skip = column.scores.skip as i16;
            deleted = best.saturating_sub(GAP_OPEN).max(deleted).saturating_add(skip.max(-GAP_EXTEND));
            best = matched.max(best.saturating_add(skip)).max(deleted);
            best = best.max(prefix_max(best.saturating_add(ramp)).saturating_sub(ramp + GAP_OPEN));
            self.cells.push([best.to_array(), deleted.to_array()]);
        }
        let lane = (0..BAND).fold(0, |top, lane| if peak[lane] > peak[top] { lane } else { top });
        (peak[lane], peak_column[lane] as usize, lane)
    }

    /// From a match in this column and row. Returns the row of the first match.
    fn trace_back(&mut self, query: &[u8], columns: &[GuidedColumn], mut number: usize, mut row: i32) -> i32 {
        // A cell's H and D, where `number` counts columns from 1.
        let cell = |number: usize, row: i32| {
            let found = number.checked_sub(1).and_then(|at| {
                let lane =
                    usize::try_from(row - first_row(&columns[at], query.len())).ok().filter(|&lane| lane < BAND)?;
                Some([self.cells[at][0][lane] as i32, self.cells[at][1][lane] as i32])
            });
            found.unwrap_or([NEVER as i32; 2])
        };
        let start = |row: i32| if row == 1 { END_BONUS as i32 } else { 0 };
        loop {
            self.aligned.push((row as usize - 1, columns[number].column));
            let mut score = cell(number, row - 1)[0];
            if score <= start(row) {
                return row;
            }
            row -= 1;
            // Back through skipped columns and inserted bases, to the match before.
            loop {
                let ColumnScores { bases, skip } = columns[number - 1].scores;
                let code = query[row as usize - 1];
                let substitution = if code == UNKNOWN { 0 } else { bases[code as usize] as i32 };
                if cell(number - 1, row - 1)[0].max(start(row)) + substitution == score {
                    break;
                } else if cell(number - 1, row)[0] + skip as i32 == score {
                    number -= 1;
                } else if cell(number, row)[1] == score {
                    while cell(number - 1, row)[1] > cell(number - 1, row)[0] - GAP_OPEN as i32 {
                        number -= 1;
                    }
                    number -= 1;
                } else {
                    let is_gap =
                        |len: &i32| cell(number, row - len)[0] - GAP_OPEN as i32 - GAP_EXTEND as i32 * len == score;
                    let Some(len) = (1..row.min(BAND as i32)).find(is_gap) else { return row };
                    row -= len;
                }
                score = cell(number, row)[0];
            }
            number -= 1;
        }
    }
}

/// The row in the band's first lane.
#[inline(always)]
fn first_row(column: &GuidedColumn, rows: usize) -> i32 {
    (column.row - BAND as i32 / 2).clamp(0, (rows as i32 + 1 - BAND as i32).max(0))
}

#[inline(always)]
fn prefix_max<S: Simd>(mut scores: i16x32<S>) -> i16x32<S> {
    scores = scores.max(scores.shift_elements_right::<1>(NEVER));
    scores = scores.max(scores.shift_elements_right::<2>(NEVER));
    scores = scores.max(scores.shift_elements_right::<4>(NEVER));
    scores = scores.max(scores.shift_elements_right::<8>(NEVER));
    scores.max(scores.shift_elements_right::<16>(NEVER))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    fn substitution(column: &GuidedColumn, code: u8) -> i32 {
        column.scores.bases.get(code as usize).map_or(0, |&score| score as i32)
    }

    fn bonus(is_end: bool) -> i32 {
        END_BONUS as i32 * is_end as i32
    }

    /// The best score of skipping these columns: each at its own cost, or runs of them as deletions.
    fn skipping(columns: &[GuidedColumn]) -> i32 {
        let [best, _] = columns.iter().fold([0, -1_000_000], |[best, deleted], column| {
            let skip = column.scores.skip as i32;
            let deleted = deleted.max(best - GAP_OPEN as i32) + skip.max(-GAP_EXTEND as i32);
            [deleted.max(best + skip), deleted]
        });
        best
    }

    /// The score of what lies between two matches, each a base and a column.
    fn between(columns: &[GuidedColumn], from: (usize, usize), to: (usize, usize)) -> i32 {
        let inserted = (to.0 - from.0 - 1) as i32;
        skipping(&columns[from.1 + 1..to.1]) - (inserted > 0) as i32 * (GAP_OPEN as i32 + GAP_EXTEND as i32 * inserted)
    }

    #[test]
    fn finds_the_best_chain_of_matches() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(3);
            let mut kernel = ProfileKernel::default();
            for _ in 0..60 {
                // All rows fit the band.
                let query: Vec<u8> = (0..rng.usize(1..BAND)).map(|_| rng.u8(..5)).collect();
                let column = |column: u32| {
                    let scores = ColumnScores { bases: [(); 4].map(|()| rng.i8(-90..40)), skip: rng.i8(-70..1) };
                    GuidedColumn { column, scores, row: column as i32 }
                };
                let columns: Vec<GuidedColumn> = (0..24).map(column).collect();
                let mut ending = vec![vec![0; columns.len()]; query.len()];
                for (i, c) in (0..query.len()).flat_map(|i| (0..columns.len()).map(move |c| (i, c))) {
                    let earlier = (0..i).flat_map(|j| (0..c).map(move |b| (j, b)));
                    let before = earlier.map(|(j, b)| ending[j][b] + between(&columns, (j, b), (i, c)));
                    ending[i][c] = before.fold(bonus(i == 0), i32::max) + substitution(&columns[c], query[i]);
                }
                let best =
                    (0..query.len()).map(|i| ending[i].iter().max().unwrap() + bonus(i + 1 == query.len())).max();

                let score = (kernel.align(&query, &columns) * POINTS_PER_NAT) as i32;
                let path: Vec<_> = kernel.aligned.iter().rev().map(|&(i, column)| (i, column as usize)).collect();
                let matches: i32 = path.iter().map(|&(i, c)| substitution(&columns[c], query[i])).sum();
                assert_eq!(score, matches + path.windows(2).map(|two| between(&columns, two[0], two[1])).sum::<i32>());
                assert_eq!(
                    Some(score + bonus(path[0].0 == 0) + bonus(path[path.len() - 1].0 + 1 == query.len())),
                    best
                );
            }
        });
    }
}
