//! How likely a read is if it is related to nothing.

use super::parameters::QUALITY;
use crate::seq::UNKNOWN;

/// The log-likelihood of the known bases under the best of some models that learn from the read itself: its
/// composition, and Markov chains, which know homopolymers and microsatellites.
pub fn background_log_likelihood(codes: &[u8]) -> f32 {
    let mut counts = [0.0f64; 5];
    codes.iter().for_each(|&code| counts[code as usize] += 1.0);
    let known: f64 = counts[..4].iter().sum();
    let by_composition: f64 =
        counts[..4].iter().filter(|&&count| count > 0.0).map(|count| count * (count / known).ln()).sum();
    let by_context = |order: u32| {
        let prior: [f64; 4] = std::array::from_fn(|base| QUALITY.context_pseudocount * counts[base] / known);
        let mut seen = [prior; 64];
        let mut context = 0;
        let mut chance = |&code: &u8| {
            if code == UNKNOWN {
                return 1.0;
            }
            let after = &mut seen[context];
            let chance = after[code as usize] / after.iter().sum::<f64>();
            after[code as usize] += 1.0;
            context = (4 * context + code as usize) % 4usize.pow(order);
            chance
        };
        // So few chances cannot underflow.
        codes.chunks(32).map(|few| few.iter().map(&mut chance).product::<f64>().ln()).sum::<f64>()
    };
    by_composition.max(by_context(1)).max(by_context(3)) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{codes, random_dna};

    #[test]
    fn repeats_are_likely_and_random_bases_are_not() {
        let random = codes(&random_dna(&mut fastrand::Rng::with_seed(2), 200));
        assert!((background_log_likelihood(&random) / 200.0 + 4f32.ln()).abs() < 0.03);
        assert!(background_log_likelihood(&codes(&b"ACGTT".repeat(40))) > -50.0);
        assert_eq!(background_log_likelihood(&codes(b"AAAANAAAA")), 0.0);
    }
}
