//! Neighbour joining (Saitou and Nei 1987) and UPGMA, in place on one triangle.
//!
//! Both join the pair of least `d(i, j) - u(i) - u(j)`, where u is a node's mean distance to the others, or
//! 0 for UPGMA. Each row remembers the least `d(i, j) - u(j)` of its last scan. No u has since risen by more
//! than the sum of each round's largest rise, so that gives a true lower bound, and only rows whose bound
//! beats the best pair so far are scanned. The result is exact, and the time about O(n^2) on real data.

use fearless_simd::{f32x16, prelude::*};

use super::matrix::{Triangle, row_start};
use crate::Result;
use crate::parallel::checkpoint;
use crate::simd::{prefetch, vectorized};
use crate::tree::Edge;

/// A cluster that is still to be joined.
#[derive(Clone, Copy)]
struct Cluster {
    node: usize,
    /// Its distances to all others, summed.
    sum: f64,
    tips: f32,
    height: f64,
}

struct Joiner {
    distances: Triangle,
    /// UPGMA, and not neighbour joining.
    average: bool,
    clusters: Vec<Cluster>,
    /// Each cluster's mean distance to the others.
    u: Vec<f32>,
    /// For each row, its least `d - u` plus the `drift` of that moment.
    least: Vec<f32>,
    drift: f32,
}

/// The edges of a rooted binary tree, whose tips are the taxa and whose root is node `2 * taxa - 2`.
/// With `average` it is UPGMA.
pub fn join(distances: Triangle, average: bool) -> Result<Vec<Edge>> {
    let taxa = distances.taxa;
    let mut sums = vec![0.0; taxa];
    for row in 0..taxa {
        let values = &distances.values[row_start(row)..][..row];
        values.iter().zip(&mut sums).for_each(|(&value, sum)| *sum += value as f64);
        sums[row] = values.iter().map(|&value| value as f64).sum();
    }
    let clusters =
        sums.into_iter().enumerate().map(|(node, sum)| Cluster { node, sum, tips: 1.0, height: 0.0 }).collect();
    let mut joiner =
        Joiner { distances, average, clusters, u: vec![0.0; taxa], least: vec![f32::NEG_INFINITY; taxa], drift: 0.0 };
    joiner.update_means(usize::MAX);
    joiner.drift = 0.0;
    let mut edges = Vec::new();
    for node in taxa..2 * taxa - 1 {
        checkpoint()?;
        let (i, j) = vectorized!(simd => joiner.closest_pair(simd));
        edges.extend(vectorized!(_ => joiner.merge(i, j, node)));
    }
    Ok(edges)
}

impl Joiner {
    fn row(&self, row: usize) -> &[f32] {
        &self.distances.values[row_start(row)..][..row]
    }

    /// Returns (i, j) with j < i.
    #[inline(always)]
    fn closest_pair<S: Simd>(&mut self, simd: S) -> (usize, usize) {
        let count = self.clusters.len();
        let lowest = least_difference(simd, &self.least[1..count], &self.u[1..count]);
        let first = (1..count).find(|&row| self.least[row] - self.u[row] == lowest).unwrap_or(1);
        let mut best = f32::INFINITY;
        let mut best_row = first;
        let mut best_least = 0.0;
        for row in [first].into_iter().chain(1..count) {
            if self.least[row] - self.drift - self.u[row] < best {
                let least = least_difference(simd, self.row(row), &self.u[..row]);
                self.least[row] = least + self.drift;
                if least - self.u[row] < best {
                    best = least - self.u[row];
                    best_row = row;
                    best_least = least;
                }
            }
        }
        (best_row, self.row(best_row).iter().zip(&self.u).position(|(d, u)| d - u == best_least).unwrap_or(0))
    }

    /// The new node takes slot j, and the last slot moves to i, so that the triangle stays dense.
    #[inline(always)]
    fn merge(&mut self, i: usize, j: usize, node: usize) -> [Edge; 2] {
        let a = self.clusters[i];
        let b = self.clusters[j];
        let last = self.clusters.len() - 1;
        let between = self.distances.get(i, j);
        let height = between as f64 / 2.0;
        let (weight, shortcut, lengths) = if self.average {
            (a.tips / (a.tips + b.tips), 0.0, [height - a.height, height - b.height])
        } else {
            let skew = if last > 1 { (a.sum - b.sum) / (2 * (last - 1)) as f64 } else { 0.0 };
            (0.5, between / 2.0, [height + skew, height - skew])
        };
        let values = &mut self.distances.values[..];
        let mut sum = 0.0;
        let cell = |x: usize, y: usize| row_start(x.max(y)) + x.min(y);
        for k in (0..=last).filter(|&k| k != i && k != j) {
            prefetch(values, cell(k + 16, i));
            prefetch(values, cell(k + 16, j));
            let (to_a, to_b) = (values[cell(k, i)], values[cell(k, j)]);
            let joined = weight * to_a + (1.0 - weight) * to_b - shortcut;
            values[cell(k, j)] = joined;
            if k < last {
                values[cell(k, i)] = values[cell(k, last)];
            }
            self.clusters[k].sum += joined as f64 - to_a as f64 - to_b as f64;
            sum += joined as f64;
        }
        if i < last {
            values[cell(i, j)] = values[cell(last, j)];
        }
        self.clusters[j] = Cluster { node, sum, tips: a.tips + b.tips, height };
        self.clusters.swap_remove(i);
        self.u.swap_remove(i);
        self.update_means(j);
        for changed in [i, j].into_iter().filter(|&changed| changed < last) {
            self.least[changed] = f32::NEG_INFINITY;
        }
        let values = &self.distances.values[..];
        for changed in [j, i] {
            for row in changed + 1..last {
                prefetch(values, row_start(row + 16) + changed);
                self.least[row] = self.least[row].min(values[row_start(row) + changed] - self.u[changed] + self.drift);
            }
        }
        // A negative length is noise around 0. Its sibling gives up as much, so the pair's distance holds.
        let excess = lengths.map(|length| length.min(0.0));
        [(a.node, node, (lengths[0] + excess[1]).max(0.0)), (b.node, node, (lengths[1] + excess[0]).max(0.0))]
    }

    /// Updates `u`, and adds its largest rise to `drift`. The cluster in slot `new` has no earlier `u`.
    #[inline(always)]
    fn update_means(&mut self, new: usize) {
        if self.average || self.clusters.len() < 3 {
            return;
        }
        let scale = 1.0 / (self.clusters.len() - 2) as f64;
        let mut rise = f32::NEG_INFINITY;
        for (k, (slot, u)) in self.clusters.iter().zip(&mut self.u).enumerate() {
            let change = (slot.sum * scale) as f32 - *u;
            rise = if k != new && change > rise { change } else { rise };
            *u = (slot.sum * scale) as f32;
        }
        self.drift += rise;
    }
}

#[inline(always)]
fn least_difference<S: Simd>(simd: S, values: &[f32], offsets: &[f32]) -> f32 {
    let (values, value_rest) = values.as_chunks::<16>();
    let (offsets, offset_rest) = offsets.as_chunks::<16>();
    let mut least = f32x16::splat(simd, f32::INFINITY);
    for (values, offsets) in values.iter().zip(offsets) {
        least = least.min(f32x16::load_array_ref(simd, values) - f32x16::load_array_ref(simd, offsets));
    }
    value_rest.iter().zip(offset_rest).fold(least.reduce_min(), |least, (value, offset)| least.min(value - offset))
}
