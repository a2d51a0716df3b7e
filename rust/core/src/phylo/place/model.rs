//! GTR with gamma-distributed rates, fitted together with the branch lengths.
//!
//! Each round of pruning gives, for every edge and rate, how often each base at its top faces each at its
//! bottom. Lengths and exchange rates are then scaled so that the model expects as many changes as that,
//! which converges within a few rounds and needs no derivatives.

use super::pruning::{Joint, Pruning, RATES};
use crate::Result;
use crate::tree::Tree;

pub type Matrix = [[f64; 4]; 4];

/// The rates are fixed, and the gamma distribution gives each the weight of its bin.
const GRID: [f64; RATES] = [0.02, 0.09, 0.22, 0.48, 0.95, 1.8, 3.4, 6.5];
const ROUNDS: usize = 10;
const LENGTHS: std::ops::Range<f64> = 1e-5..3.0;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Model {
    pub frequencies: [f64; 4],
    /// Symmetric; the diagonal is unused.
    pub exchanges: Matrix,
    pub alpha: f64,
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    a.map(|row| std::array::from_fn(|j| (0..4).map(|k| row[k] * b[k][j]).sum()))
}

impl Model {
    /// The chance of each base after each other, `distance` substitutions per site later.
    pub fn transitions(&self, distance: f64) -> Matrix {
        let Self { frequencies, exchanges, .. } = self;
        let mut rates: Matrix = std::array::from_fn(|a| {
            std::array::from_fn(|b| if a == b { 0.0 } else { exchanges[a][b] * frequencies[b] })
        });
        let flow: f64 = (0..4).map(|a| frequencies[a] * rates[a].iter().sum::<f64>()).sum();
        // Scaling and squaring, with a Taylor series for the small step.
        let halvings = (distance * 32.0).log2().ceil().max(0.0) as i32;
        for (a, row) in rates.iter_mut().enumerate() {
            row[a] = -row.iter().sum::<f64>();
            *row = row.map(|rate| rate * distance / flow / 2f64.powi(halvings));
        }
        let mut step = [[0.0; 4]; 4];
        for term in (1..=6).rev() {
            step = product(&rates, &step).map(|row| row.map(|entry| entry / term as f64));
            (0..4).for_each(|a| step[a][a] += 1.0);
        }
        (0..halvings).fold(step, |step, _| product(&step, &step))
    }

    /// The rates, whose mean is 1, and their weights.
    pub fn rates(&self) -> ([f64; RATES], [f64; RATES]) {
        let weights = gamma_weights(self.alpha);
        let mean: f64 = GRID.iter().zip(weights).map(|(rate, weight)| rate * weight).sum();
        (GRID.map(|rate| rate / mean), weights)
    }

    /// Fits the model to `rows`, the codes of the tips by node, and replaces the tree's lengths.
    pub fn fit(tree: &mut Tree, rows: &[Vec<u8>]) -> Result<Self> {
        let mut counts = [1.0; 5];
        rows.iter().flatten().for_each(|&code| counts[code as usize] += 1.0);
        let frequencies = std::array::from_fn(|base| counts[base] / counts[..4].iter().sum::<f64>());
        let exchanges = std::array::from_fn(|a| std::array::from_fn(|b| if a ^ b == 2 { 3.0 } else { 1.0 }));
        let mut model = Self { frequencies, exchanges, alpha: 0.5 };
        // The given lengths may be in any unit, or absent, so they only say where to start.
        let (root, edges) = (tree.root(), tree.edges());
        let mean = edges.iter().map(|edge| edge.2.max(0.0)).sum::<f64>() / edges.len() as f64;
        for node in &mut tree.nodes[..root] {
            node.length =
                Some(0.02 * node.length.filter(|_| mean > 0.0).map_or(1.0, |length| (length / mean).clamp(0.1, 10.0)));
        }
        tree.nodes[root].length = None;
        for _ in 0..ROUNDS {
            let (joints, usage) = Pruning::new(tree, rows, &model).joints()?;
            model.update(tree, &joints, usage);
        }
        Ok(model)
    }

    fn update(&mut self, tree: &mut Tree, joints: &[Joint], usage: [f64; RATES]) {
        let (rates, _) = self.rates();
        // A pseudocount keeps a small alignment from ruling any change out.
        let (mut seen, mut expected) = ([[1.0; 4]; 4], [[1.0; 4]; 4]);
        for (node, joint) in tree.nodes.iter_mut().zip(joints) {
            let Some(length) = &mut node.length else { continue };
            let (mut seen_here, mut expected_here) = (1e-9, 1e-9);
            for (lane, rate) in rates.iter().enumerate() {
                let chances = self.transitions(*length * rate);
                for (a, row) in joint.iter().enumerate() {
                    let pairs: [f64; 4] = std::array::from_fn(|b| row[b][lane] as f64 * chances[a][b]);
                    for b in (0..4).filter(|&b| b != a) {
                        let expectation = pairs.iter().sum::<f64>() * chances[a][b];
                        (seen[a][b], expected[a][b]) = (seen[a][b] + pairs[b], expected[a][b] + expectation);
                        (seen_here, expected_here) = (seen_here + pairs[b], expected_here + expectation);
                    }
                }
            }
            *length = (*length * seen_here / expected_here).clamp(LENGTHS.start, LENGTHS.end);
        }
        let mean_exchange = self.exchanges.as_flattened().iter().sum::<f64>() / 16.0;
        let overall = seen.as_flattened().iter().sum::<f64>() / expected.as_flattened().iter().sum::<f64>();
        for (a, b) in (0..16).map(|cell| (cell / 4, cell % 4)).filter(|(a, b)| a != b) {
            self.exchanges[a][b] *=
                (seen[a][b] + seen[b][a]) / (expected[a][b] + expected[b][a]) / overall / mean_exchange;
        }
        let fit =
            |alpha: &f64| gamma_weights(*alpha).iter().zip(usage).map(|(weight, used)| used * weight.ln()).sum::<f64>();
        self.alpha = (0..100)
            .map(|step| 0.05 * 1.06f64.powi(step))
            .max_by(|a, b| fit(a).total_cmp(&fit(b)))
            .unwrap_or(self.alpha);
    }
}

/// The mass of a gamma distribution of mean 1 around each rate of the grid, by the midpoint rule.
fn gamma_weights(alpha: f64) -> [f64; RATES] {
    const STEPS: usize = 8;
    let border = |bin: usize| if bin == RATES { 30.0 } else { (GRID[bin - 1] * GRID[bin]).sqrt() };
    let masses: [f64; RATES] = std::array::from_fn(|bin| {
        if bin == 0 {
            return border(1).powf(alpha) / alpha * (-alpha * GRID[0]).exp();
        }
        let width = (border(bin + 1) / border(bin)).ln() / STEPS as f64;
        let rates = (0..STEPS).map(|step| border(bin) * (width * (step as f64 + 0.5)).exp());
        rates.map(|rate| width * rate.powf(alpha) * (-alpha * rate).exp()).sum()
    });
    masses.map(|mass| (mass / masses.iter().sum::<f64>()).max(1e-9))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_rates_give_jukes_cantor() {
        let model = Model { frequencies: [0.25; 4], exchanges: [[2.0; 4]; 4], alpha: 1.0 };
        for distance in [1e-5, 0.03, 0.4, 20.0] {
            let changed = 0.25 * (1.0 - f64::exp(-distance / 0.75));
            assert!((model.transitions(distance)[1][3] / changed - 1.0).abs() < 1e-7);
        }
        // With alpha 1 the distribution is exponential.
        assert!((gamma_weights(1.0)[RATES - 1] - f64::exp(-(3.4f64 * 6.5).sqrt())).abs() < 1e-3);
    }
}
