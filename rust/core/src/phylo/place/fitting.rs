//! Fits the substitution model together with the branch lengths.
//!
//! Each round of pruning gives the substitutions that the data imply on every edge. Lengths and exchange rates are
//! then scaled so that the model expects as many, which converges within a few rounds and needs no derivatives.

use super::model::{RATES, SubstitutionModel, gamma_weights};
use super::pruning::{Pruning, RateWeights, Substitutions};
use super::site_patterns::SitePatterns;
use crate::Result;
use crate::tree::Tree;

const ROUNDS: usize = 10;
/// Branch lengths stay in this range, in substitutions per site.
const LENGTHS: std::ops::Range<f64> = 1e-5..3.0;
/// The mean branch length that fitting starts from, and the factor by which a branch may then differ from it.
const FIRST_LENGTH: f64 = 0.02;
const FIRST_LENGTH_SPREAD: f64 = 10.0;
/// Fitting starts with transitions this many times as fast as transversions, and with this gamma shape.
const FIRST_TRANSITION_RATIO: f64 = 3.0;
const FIRST_SHAPE: f64 = 0.5;

impl SubstitutionModel {
    /// Fits the model, and replaces the tree's lengths. Also returns the rate categories of each pattern.
    pub fn fit(tree: &mut Tree, patterns: &SitePatterns) -> Result<(Self, Vec<RateWeights>)> {
        let mut model = Self::first_guess(patterns);
        rescale_lengths(tree);
        let mut weights = vec![[1.0; RATES]; patterns.counts.len()];
        for _ in 0..ROUNDS {
            let pruning = Pruning::new(tree, patterns, &model);
            pruning.weigh(&mut weights)?;
            let substitutions = pruning.substitutions(&weights)?;
            for (node, [seen, expected]) in tree.nodes.iter_mut().zip(&substitutions.by_edge) {
                let factor = (seen + 1e-9) / (expected + 1e-9);
                node.length = node.length.map(|length| (length * factor).clamp(LENGTHS.start, LENGTHS.end));
            }
            model.update_exchanges(&substitutions);
            model.alpha = likeliest_shape(&weights, &patterns.counts);
        }
        Ok((model, weights))
    }

    fn first_guess(patterns: &SitePatterns) -> Self {
        let mut totals = [1.0; 4];
        for (composition, &columns) in patterns.compositions().iter().zip(&patterns.counts) {
            totals.iter_mut().zip(composition).for_each(|(total, &tips)| *total += tips as f64 * columns as f64);
        }
        let exchange = |a: usize, b: usize| if a ^ b == 2 { FIRST_TRANSITION_RATIO } else { 1.0 };
        Self {
            frequencies: totals.map(|total| total / totals.iter().sum::<f64>()),
            exchanges: std::array::from_fn(|a| std::array::from_fn(|b| exchange(a, b))),
            alpha: FIRST_SHAPE,
        }
    }

    fn update_exchanges(&mut self, substitutions: &Substitutions) {
        // A pseudocount keeps a small alignment from ruling any change out.
        let [seen, expected] =
            [substitutions.seen, substitutions.expected].map(|counts| counts.map(|row| row.map(|count| count + 1.0)));
        let mean_exchange = self.exchanges.as_flattened().iter().sum::<f64>() / 16.0;
        let overall = seen.as_flattened().iter().sum::<f64>() / expected.as_flattened().iter().sum::<f64>();
        for (a, b) in (0..16).map(|cell| (cell / 4, cell % 4)).filter(|(a, b)| a != b) {
            self.exchanges[a][b] *=
                (seen[a][b] + seen[b][a]) / (expected[a][b] + expected[b][a]) / overall / mean_exchange;
        }
    }
}

/// The given lengths may be in any unit, or absent, so they only say where to start.
fn rescale_lengths(tree: &mut Tree) {
    let root = tree.root();
    let mean = tree.edges().iter().map(|edge| edge.2.max(0.0)).sum::<f64>() / root as f64;
    for node in &mut tree.nodes[..root] {
        let relative = node.length.filter(|_| mean > 0.0).map_or(1.0, |length| length / mean);
        node.length = Some(FIRST_LENGTH * relative.clamp(1.0 / FIRST_LENGTH_SPREAD, FIRST_LENGTH_SPREAD));
    }
    tree.nodes[root].length = None;
}

/// The gamma shape that best explains how many columns are in each category, from a grid of 0.05 to 16.
fn likeliest_shape(weights: &[RateWeights], counts: &[u32]) -> f64 {
    let mut columns = [0.0; RATES];
    for (weights, &count) in weights.iter().zip(counts) {
        columns.iter_mut().zip(weights).for_each(|(total, &weight)| *total += weight as f64 * count as f64);
    }
    let fit = |shape: f64| gamma_weights(shape).iter().zip(columns).map(|(prior, used)| used * prior.ln()).sum::<f64>();
    let shapes = (0..100).map(|step| 0.05 * 1.06f64.powi(step)).map(|shape| (fit(shape), shape));
    shapes.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(FIRST_SHAPE, |(_, shape)| shape)
}
