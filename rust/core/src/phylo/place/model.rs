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

/// The terms of the Taylor series of a transition matrix...
const TERMS: usize = 8;
/// ...which is good to 1e-8 up to this many changes of the base that changes fastest.
const LONGEST_STEP: f64 = 0.2;

/// A model's rate matrix Q, ready to give transition probabilities.
pub struct MarkovProcess {
    /// `Q^k / k!`, from k = 0 on.
    terms: [BaseMatrix; TERMS],
    fastest: f64,
}

impl MarkovProcess {
    /// The chance of each base after each other, `distance` substitutions per site later, by scaling and squaring.
    pub fn transitions(&self, distance: f64) -> BaseMatrix {
        let (mut step, mut halvings) = (distance, 0);
        while step * self.fastest > LONGEST_STEP {
            step /= 2.0;
            halvings += 1;
        }
        let mut chances = [[0.0; 4]; 4];
        for term in self.terms.iter().rev() {
            let cells = chances.as_flattened_mut().iter_mut().zip(term.as_flattened());
            cells.for_each(|(chance, term)| *chance = *chance * step + term);
        }
        (0..halvings).fold(chances, |chances, _| product(&chances, &chances))
    }
}

impl SubstitutionModel {
    pub fn process(&self) -> MarkovProcess {
        let Self { frequencies, exchanges, .. } = self;
        let mut rates: BaseMatrix = std::array::from_fn(|a| {
            std::array::from_fn(|b| if a == b { 0.0 } else { exchanges[a][b] * frequencies[b] })
        });
        let flow: f64 = (0..4).map(|a| frequencies[a] * rates[a].iter().sum::<f64>()).sum();
        let mut terms = [[[0.0; 4]; 4]; TERMS];
        for (a, row) in rates.iter_mut().enumerate() {
            row[a] = -row.iter().sum::<f64>();
            *row = row.map(|rate| rate / flow);
            terms[0][a][a] = 1.0;
        }
        for k in 1..TERMS {
            terms[k] = product(&terms[k - 1], &rates).map(|row| row.map(|entry| entry / k as f64));
        }
        MarkovProcess { terms, fastest: (0..4).map(|a| -rates[a][a]).fold(0.0, f64::max) }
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
            assert!((model.process().transitions(distance)[1][3] / changed - 1.0).abs() < 1e-7);
        }
        // With alpha 1 the distribution is exponential.
        assert!((gamma_weights(1.0)[RATES - 1] - f64::exp(-(3.4f64 * 6.5).sqrt())).abs() < 1e-3);
    }
}
