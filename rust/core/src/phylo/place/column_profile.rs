//! Scores for aligning a query to the columns, given what its nearest reference has in each.
//!
//! They are log odds against the model's base frequencies. A query's base is drawn from a mixture: that of the
//! nearest reference after some evolution at the column's rate, that of any reference, or any base. Whether the
//! query has a base in the column at all is a like mixture. So gaps and mismatches go where the references have them.

use rayon::prelude::*;

use super::columns::GAP;
use super::lengths::{AlignedBase, Emissions};
use super::pruning::CERTAIN;
use crate::seq::UNKNOWN;

/// Scores are in these parts of a nat.
pub const POINTS_PER_NAT: f32 = 8.0;
/// The shares of the nearest reference and of any base in the mixture. With the nearest at 0 or at 1, reads of
/// beetle 16S land a tenth farther from their edge.
const NEAREST_SHARE: f32 = 0.55;
const ANY_BASE_SHARE: f32 = 0.05;
/// Each column is taken to have this many more bases than it has, and this many more gaps.
const BASE_PSEUDOCOUNT: f32 = 2.0;
const GAP_PSEUDOCOUNT: f32 = 0.1;
/// A column that fewer of the references fill is used only by way of one that does.
const LEAST_OCCUPANCY: f32 = 0.01;

#[derive(Clone, Copy)]
pub struct ColumnScores {
    pub bases: [i8; 4],
    /// For having no base in the column.
    pub skip: i8,
}

pub struct ColumnProfile {
    /// By column, and by the nearest reference's code there, which may be `UNKNOWN` or `GAP`.
    scores: Vec<[ColumnScores; 6]>,
    /// The columns that enough references fill.
    pub common: Vec<u32>,
    /// For each column and for the end, how many common ones come before it.
    pub common_before: Vec<u32>,
    pub log_frequencies: [f32; 4],
}

impl ColumnProfile {
    /// `step` is the distance to expect between a query and its nearest reference.
    pub fn new(rows: &[impl AsRef<[u8]>], frequencies: [f64; 4], emissions: &Emissions, step: usize) -> Self {
        let frequencies = frequencies.map(|frequency| frequency as f32);
        let counts = count_codes(rows);
        let occupancy = |counts: &[u32; 5]| {
            let bases = counts[..4].iter().sum::<u32>() as f32;
            (bases + GAP_PSEUDOCOUNT) / (bases + counts[4] as f32 + 2.0 * GAP_PSEUDOCOUNT)
        };
        let scores_of = |(column, counts): (usize, &[u32; 5])| {
            let total = counts[..4].iter().sum::<u32>() as f32 + BASE_PSEUDOCOUNT;
            let usual: [f32; 4] =
                std::array::from_fn(|base| (counts[base] as f32 + BASE_PSEUDOCOUNT * frequencies[base]) / total);
            std::array::from_fn(|nearest| {
                let (near, near_occupancy) = match nearest as u8 {
                    UNKNOWN => (usual, occupancy(counts)),
                    GAP => (usual, 0.0),
                    _ => {
                        let chance =
                            |base| emissions.at_step(AlignedBase { column: column as u32, base }, step)[nearest];
                        ([0, 1, 2, 3].map(|base| CERTAIN * chance(base)), 1.0)
                    }
                };
                let filled = NEAREST_SHARE * near_occupancy + (1.0 - NEAREST_SHARE) * occupancy(counts);
                let odds = |base: usize| {
                    let related = NEAREST_SHARE * near[base] + (1.0 - NEAREST_SHARE - ANY_BASE_SHARE) * usual[base];
                    related / frequencies[base] + ANY_BASE_SHARE
                };
                let points = |odds: f32| (POINTS_PER_NAT * odds.ln()).round() as i8;
                ColumnScores {
                    bases: std::array::from_fn(|base| points(filled * odds(base))),
                    skip: points(1.0 - filled),
                }
            })
        };
        let mut common = Vec::new();
        let mut common_before = vec![0];
        for (column, counts) in (0..).zip(&counts) {
            let is_filled = counts[..4].iter().any(|&count| count > 0);
            common.extend((is_filled && occupancy(counts) >= LEAST_OCCUPANCY).then_some(column));
            common_before.push(common.len() as u32);
        }
        Self {
            scores: counts.par_iter().enumerate().map(scores_of).collect(),
            common,
            common_before,
            log_frequencies: frequencies.map(f32::ln),
        }
    }

    /// `column` is as in `Columns::of_position`, and the codes are on the strand that it implies.
    #[inline(always)]
    pub fn scores(&self, column: u32, nearest: u8) -> ColumnScores {
        let by_nearest = &self.scores[column as usize / 2];
        if column.is_multiple_of(2) {
            return by_nearest[nearest as usize];
        }
        let mut scores = by_nearest[if nearest < UNKNOWN { nearest ^ 3 } else { nearest } as usize];
        scores.bases.reverse();
        scores
    }

    /// Whether most references have a base in the column.
    pub fn is_usual(&self, column: u32) -> bool {
        (self.scores(column, UNKNOWN).skip as f32) < -std::f32::consts::LN_2 * POINTS_PER_NAT
    }

    /// The common columns that follow `column` in its own direction, with that direction.
    pub fn after(&self, column: u32) -> impl Iterator<Item = u32> {
        let backwards = column % 2;
        let first = self.common_before[(column / 2 + 1 - backwards) as usize] as usize;
        let count = if backwards == 1 { first } else { self.common.len() - first };
        (0..count).map(move |at| 2 * self.common[if backwards == 1 { first - 1 - at } else { first + at }] + backwards)
    }

    /// How many common columns lie between two that follow each other in a genome; none if they are out of order.
    #[inline(always)]
    pub fn count_between(&self, column: u32, next: u32) -> usize {
        let (low, high) = if column.is_multiple_of(2) { (column, next) } else { (next, column) };
        if high <= low + 2 || low % 2 != high % 2 {
            return 0;
        }
        (self.common_before[high as usize / 2] - self.common_before[low as usize / 2 + 1]) as usize
    }
}

/// For each column, its A, C, G and T, and its gaps. What lies beyond the ends of a partial reference is no gap.
fn count_codes(rows: &[impl AsRef<[u8]>]) -> Vec<[u32; 5]> {
    let mut counts = vec![[0; 5]; rows[0].as_ref().len()];
    for row in rows.iter().map(AsRef::as_ref) {
        let start = row.iter().position(|&code| code != UNKNOWN).unwrap_or(0);
        let end = row.iter().rposition(|&code| code != UNKNOWN).map_or(0, |last| last + 1);
        counts[start..end].iter_mut().zip(&row[start..]).for_each(|(counts, &code)| counts[code as usize] += 1);
    }
    counts
}
