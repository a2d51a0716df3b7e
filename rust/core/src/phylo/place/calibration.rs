//! From likelihoods to probabilities that mean what they say.
//!
//! Likelihood weights are too bold. They take the tree, the alignment and the model as true and the columns as
//! independent, and they give a short edge the same prior as a long one. So an edge that is d nats behind the best
//! gets a probability in proportion to
//!
//! ```text
//! exp(-trust * d) * length^a * exp(b if it leads to a tip) * exp(c if it is the best)
//! ```
//!
//! where log trust is linear in the logarithms of the query's bases and of its pendant length. The coefficients are
//! those that best predict the placements of `leave_out`, whose true edges are known. At that optimum, c makes the
//! best edge's mean probability equal to the share of those placements in which it is right.
//!
//! Long queries have coefficients of their own. Their errors are seldom noise, and can be many nats deep, so for
//! them d is the logarithm of the deficit once that is large.

use super::edge_scores::{EdgeScores, ODDS};
use super::tables::UNITS;
use crate::tree::Tree;

/// Three for trust, and then a, b and c.
const COEFFICIENTS: usize = 6;
pub type Coefficients = [f64; COEFFICIENTS];
/// What five markers had in common, for short and for long queries, and how far one may lie from that. A tree that
/// is too small to show anything stays near it.
const PRIORS: [Coefficients; 2] = [[-1.0, -0.2, -0.1, 1.1, -0.6, 0.2], [-0.4, 0.0, -0.1, 1.1, -0.6, 0.4]];
const PRIOR_DEVIATIONS: Coefficients = [0.3, 0.15, 0.15, 0.3, 0.3, 0.3];
/// Trust is relative to a short or a long query of this many bases, and to this pendant length.
const USUAL_BASES: [f64; 2] = [150.0, 1000.0];
const USUAL_PENDANT: f64 = 0.03;
/// A long query's deficits count less from about this many nats on.
const LARGE_DEFICIT: f32 = 8.0;
/// Added to lengths, since shorter ones are not told apart.
const SHORT_LENGTH: f64 = 0.002;
/// A known placement keeps the edges up to this far behind the best, and at most so many.
const LEARNING_NATS: f32 = 40.0;
const MOST_EDGES_KEPT: usize = 150;
/// An edge gets no probability if trust times d is more than this.
const IMPROBABLE_NATS: f32 = 5.5;
const ROUNDS: usize = 6;

/// For short queries or for long ones.
pub struct Calibration {
    pub coefficients: Coefficients,
    /// In proportion to each edge's probability before the query is seen.
    edge_priors: Vec<f32>,
}

fn query_features(scores: &EdgeScores, bases: usize) -> [f64; 3] {
    let usual_bases = USUAL_BASES[scores.is_refined() as usize];
    [1.0, (bases as f64 / usual_bases).ln(), ((scores.pendant as f64 + SHORT_LENGTH) / USUAL_PENDANT).ln()]
}

/// d, in the tables' units.
#[inline(always)]
fn counted_deficit(scores: &EdgeScores, edge: usize) -> f32 {
    let deficit = scores.deficits[edge] as f32;
    if scores.is_refined() { LARGE_DEFICIT * UNITS * (deficit / (LARGE_DEFICIT * UNITS)).ln_1p() } else { deficit }
}

fn edge_features(tree: &Tree, edge: usize) -> [f64; 2] {
    [(tree.nodes[edge].length.unwrap_or(0.0) + SHORT_LENGTH).ln(), tree.is_tip(edge) as u8 as f64]
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub struct KnownPlacement {
    is_long: bool,
    query: [f64; 3],
    /// For the true edge and then its rivals: the deficit, the edge's features, and whether it is the best.
    edges: Vec<[f64; 4]>,
}

impl KnownPlacement {
    pub fn new(tree: &Tree, scores: &EdgeScores, bases: usize, true_edge: usize) -> Self {
        let mut rivals: Vec<usize> = (0..tree.root())
            .filter(|&edge| {
                edge != true_edge && (scores.is_refined() || (scores.deficits[edge] as f32) < LEARNING_NATS * UNITS)
            })
            .collect();
        if rivals.len() > MOST_EDGES_KEPT {
            rivals.select_nth_unstable_by_key(MOST_EDGES_KEPT, |&edge| (scores.deficits[edge], edge));
            rivals.truncate(MOST_EDGES_KEPT);
        }
        let describe = |edge: usize| {
            let [length, is_tip] = edge_features(tree, edge);
            [
                (counted_deficit(scores, edge) / UNITS).min(LEARNING_NATS) as f64,
                length,
                is_tip,
                (edge == scores.best_edge) as u8 as f64,
            ]
        };
        Self {
            is_long: scores.is_refined(),
            query: query_features(scores, bases),
            edges: [true_edge].into_iter().chain(rivals).map(describe).collect(),
        }
    }

    fn add_derivatives(
        &self,
        coefficients: Coefficients,
        slope: &mut Coefficients,
        information: &mut [Coefficients; COEFFICIENTS],
    ) {
        let Self { query, edges, .. } = self;
        let trust = dot(&coefficients[..3], query).exp();
        let [.., a, b, c] = coefficients;
        // The mean and the second moments of what describes an edge, under the probabilities.
        let mut total = 0.0;
        let mut sums = [0.0; 4];
        let mut products = [[0.0; 4]; 4];
        for edge in edges {
            let odds = dot(edge, &[-trust, a, b, c]).exp();
            total += odds;
            for i in 0..4 {
                sums[i] += odds * edge[i];
                (0..4).for_each(|j| products[i][j] += odds * edge[i] * edge[j]);
            }
        }
        let means = sums.map(|sum| sum / total);
        // An edge's log odds change with a coefficient by a factor times one of those four.
        let by = [(0, -trust * query[0]), (0, -trust * query[1]), (0, -trust * query[2]), (1, 1.0), (2, 1.0), (3, 1.0)];
        for (row, &(i, x)) in by.iter().enumerate() {
            slope[row] += x * (edges[0][i] - means[i]);
            for (column, &(j, y)) in by.iter().enumerate() {
                information[row][column] += x * y * (products[i][j] / total - means[i] * means[j]);
            }
        }
    }
}

/// The most probable coefficients for short and for long queries, by Fisher scoring.
pub fn learn(known: &[KnownPlacement]) -> [Coefficients; 2] {
    [false, true].map(|is_long| {
        let prior = PRIORS[is_long as usize];
        let mut coefficients = prior;
        for _ in 0..ROUNDS {
            let mut slope = [0.0; COEFFICIENTS];
            let mut information = [[0.0; COEFFICIENTS]; COEFFICIENTS];
            for at in 0..COEFFICIENTS {
                information[at][at] = PRIOR_DEVIATIONS[at].powi(-2);
                slope[at] = (prior[at] - coefficients[at]) * information[at][at];
            }
            for placement in known.iter().filter(|placement| placement.is_long == is_long) {
                placement.add_derivatives(coefficients, &mut slope, &mut information);
            }
            let step = solve(information, slope);
            let damping = step.iter().fold(1.0, |longest, step| step.abs().max(longest));
            coefficients.iter_mut().zip(step).for_each(|(coefficient, step)| *coefficient += step / damping);
        }
        coefficients
    })
}

impl Calibration {
    pub fn new(tree: &Tree, coefficients: Coefficients) -> Self {
        let prior = |edge: usize| dot(&coefficients[3..5], &edge_features(tree, edge)).exp() as f32;
        Self { coefficients, edge_priors: (0..tree.root()).map(prior).collect() }
    }

    /// Replaces `out` with the probability of each edge that has any, in order of edge.
    pub fn probabilities(&self, scores: &EdgeScores, bases: usize, out: &mut Vec<(usize, f64)>) {
        let trust = dot(&self.coefficients[..3], &query_features(scores, bases)).exp() as f32;
        let limit = IMPROBABLE_NATS / trust;
        let limit = if scores.is_refined() { LARGE_DEFICIT * (limit / LARGE_DEFICIT).exp_m1() } else { limit };
        let odds = &*ODDS;
        let bonus = self.coefficients[5].exp() as f32;
        let mut total = 0.0;
        out.clear();
        scores.each_within((limit * UNITS) as i32, |edge, _| {
            let prior = self.edge_priors[edge] * if edge == scores.best_edge { bonus } else { 1.0 };
            let own =
                (prior * odds[((trust * counted_deficit(scores, edge)) as u32 as usize).min(odds.len() - 1)]) as f64;
            out.push((edge, own));
            total += own;
        });
        let scale = 1.0 / total;
        out.iter_mut().for_each(|(_, odds)| *odds *= scale);
    }
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut matrix: [Coefficients; COEFFICIENTS], mut values: Coefficients) -> Coefficients {
    for pivot in 0..COEFFICIENTS {
        let pivot_row = matrix[pivot];
        for row in (0..COEFFICIENTS).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row].iter_mut().zip(pivot_row).for_each(|(cell, above)| *cell -= factor * above);
            values[row] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|at| values[at] / matrix[at][at])
}
