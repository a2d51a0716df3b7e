//! Fits the substitution model together with the branch lengths.
//!
//! Each round of pruning gives, for every edge and rate, how often each base at its top faces each at its
//! bottom. Lengths and exchange rates are then scaled so that the model expects as many changes as that,
//! which converges within a few rounds and needs no derivatives.

use super::model::{RATES, SubstitutionModel, gamma_weights};
use super::pruning::{Joint, Pruning};
use crate::Result;
use crate::tree::Tree;

const ROUNDS: usize = 10;
/// Branch lengths stay in this range, in substitutions per site.
const LENGTHS: std::ops::Range<f64> = 1e-5..3.0;
/// The mean branch length that fitting starts from.
const FIRST_LENGTH: f64 = 0.02;

impl SubstitutionModel {
    /// Fits the model to `rows`, the codes of the tips by node, and replaces the tree's lengths.
    pub fn fit(tree: &mut Tree, rows: &[Vec<u8>]) -> Result<Self> {
        let mut counts = [1.0; 5];
        rows.iter().flatten().for_each(|&code| counts[code as usize] += 1.0);
        let frequencies = std::array::from_fn(|base| counts[base] / counts[..4].iter().sum::<f64>());
        let exchanges = std::array::from_fn(|a| std::array::from_fn(|b| if a ^ b == 2 { 3.0 } else { 1.0 }));
        let mut model = Self { frequencies, exchanges, alpha: 0.5 };
        // The given lengths may be in any unit, or absent, so they only say where to start.
        let root = tree.root();
        let edges = tree.edges();
        let mean = edges.iter().map(|edge| edge.2.max(0.0)).sum::<f64>() / edges.len() as f64;
        for node in &mut tree.nodes[..root] {
            node.length = Some(
                FIRST_LENGTH
                    * node.length.filter(|_| mean > 0.0).map_or(1.0, |length| (length / mean).clamp(0.1, 10.0)),
            );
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
                        seen[a][b] += pairs[b];
                        expected[a][b] += expectation;
                        seen_here += pairs[b];
                        expected_here += expectation;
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
