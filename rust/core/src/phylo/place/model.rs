//! The substitution model: GTR with gamma-distributed rates.

/// The number of rate categories, one for each SIMD lane.
pub const RATES: usize = 8;

pub type BaseMatrix = [[f64; 4]; 4];

/// The rates are fixed, and the gamma distribution gives each the weight of its bin.
const GRID: [f64; RATES] = [0.02, 0.09, 0.22, 0.48, 0.95, 1.8, 3.4, 6.5];

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct SubstitutionModel {
    pub frequencies: [f64; 4],
    /// Symmetric; the diagonal is unused.
    pub exchanges: BaseMatrix,
    pub alpha: f64,
}

fn product(a: &BaseMatrix, b: &BaseMatrix) -> BaseMatrix {
    a.map(|row| std::array::from_fn(|j| (0..4).map(|k| row[k] * b[k][j]).sum()))
}

impl SubstitutionModel {
    /// The chance of each base after each other, `distance` substitutions per site later.
    pub fn transitions(&self, distance: f64) -> BaseMatrix {
        let Self { frequencies, exchanges, .. } = self;
        let mut rates: BaseMatrix = std::array::from_fn(|a| {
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
}

/// The mass of a gamma distribution of mean 1 around each rate of the grid, by the midpoint rule.
pub fn gamma_weights(alpha: f64) -> [f64; RATES] {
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
        let model = SubstitutionModel { frequencies: [0.25; 4], exchanges: [[2.0; 4]; 4], alpha: 1.0 };
        for distance in [1e-5, 0.03, 0.4, 20.0] {
            let changed = 0.25 * (1.0 - f64::exp(-distance / 0.75));
            assert!((model.transitions(distance)[1][3] / changed - 1.0).abs() < 1e-7);
        }
        // With alpha 1 the distribution is exponential.
        assert!((gamma_weights(1.0)[RATES - 1] - f64::exp(-(3.4f64 * 6.5).sqrt())).abs() < 1e-3);
    }
}
