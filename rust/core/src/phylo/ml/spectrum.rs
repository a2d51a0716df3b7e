//! The substitution model in the form that a search needs: four rate categories, and the eigenvectors of its matrix.
//!
//! With e(k) = exp(eigenvalue(k) * rate * t) - 1 for the three eigenvalues that are not 0,
//!
//! ```text
//! frequency(a) * P(a, b) = frequency(a) * [a = b] + sum over k of e(k) * vector(k, a) * vector(k, b)
//! ```
//!
//! so an edge's likelihood and its derivatives cost a few products, and stay exact on the shortest edges.

use crate::phylo::place::SubstitutionModel;

/// Neighbouring categories of the model are merged into this many, which halves the time and the memory.
pub const CATEGORIES: usize = 4;
/// Jacobi's method is exact to rounding after about five sweeps.
const SWEEPS: usize = 8;

/// For each category, the chance of each base after each other.
pub type Transitions = [[[f32; 4]; 4]; CATEGORIES];

pub struct Spectrum {
    pub frequencies: [f32; 4],
    pub weights: [f32; CATEGORIES],
    pub vectors: [[f32; 4]; 3],
    /// Each eigenvalue times each category's rate.
    pub decays: [[f64; 3]; CATEGORIES],
}

impl Spectrum {
    pub fn new(model: &SubstitutionModel) -> Self {
        const STEP: f64 = 0.05;
        let roots = model.frequencies.map(f64::sqrt);
        let chances = model.process().transitions(STEP);
        let mut pairs = eigen(std::array::from_fn(|a| std::array::from_fn(|b| chances[a][b] * roots[a] / roots[b])));
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (rates, weights) = model.rates();
        let merged = |category: usize| category * rates.len() / CATEGORIES..(category + 1) * rates.len() / CATEGORIES;
        let weight = |category: usize| weights[merged(category)].iter().sum::<f64>();
        let rate = |category: usize| merged(category).map(|at| rates[at] * weights[at]).sum::<f64>() / weight(category);
        Self {
            frequencies: model.frequencies.map(|frequency| frequency as f32),
            weights: std::array::from_fn(|category| weight(category) as f32),
            vectors: std::array::from_fn(|k| std::array::from_fn(|a| (pairs[k].1[a] * roots[a]) as f32)),
            decays: std::array::from_fn(|category| std::array::from_fn(|k| rate(category) * pairs[k].0.ln() / STEP)),
        }
    }

    pub fn transitions(&self, length: f64) -> Transitions {
        self.decays.map(|decays| {
            let changes = decays.map(|decay| (decay * length).exp_m1() as f32);
            let chance = |a: usize, b: usize| {
                let change: f32 = changes.iter().zip(&self.vectors).map(|(e, vector)| e * vector[a] * vector[b]).sum();
                ((a == b) as u8 as f32 + change / self.frequencies[a]).max(0.0)
            };
            std::array::from_fn(|a| std::array::from_fn(|b| chance(a, b)))
        })
    }
}

/// The eigenvalues of a symmetric matrix, each with its vector, by Jacobi's rotations.
fn eigen(mut matrix: [[f64; 4]; 4]) -> [(f64, [f64; 4]); 4] {
    let mut vectors: [[f64; 4]; 4] = std::array::from_fn(|a| std::array::from_fn(|b| (a == b) as u8 as f64));
    for (p, q) in (0..SWEEPS).flat_map(|_| (0..4).flat_map(|q| (0..q).map(move |p| (p, q)))) {
        let (sin, cos) = (0.5 * (2.0 * matrix[p][q]).atan2(matrix[q][q] - matrix[p][p])).sin_cos();
        for row in matrix.iter_mut().chain(&mut vectors) {
            [row[p], row[q]] = [cos * row[p] - sin * row[q], sin * row[p] + cos * row[q]];
        }
        let [upper, lower] = [matrix[p], matrix[q]];
        matrix[p] = std::array::from_fn(|at| cos * upper[at] - sin * lower[at]);
        matrix[q] = std::array::from_fn(|at| sin * upper[at] + cos * lower[at]);
    }
    std::array::from_fn(|k| (matrix[k][k], vectors.map(|row| row[k])))
}
