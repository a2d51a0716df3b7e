//! Finds the bases of a read that say nothing of its origin: homopolymers and short tandem repeats.

use super::parameters::COMPLEXITY;
use crate::seq::{Packed, ones, run_starts};

/// Makes them N in `letters`, which are those of `read`, if there are enough to matter. Returns whether it did.
#[inline(always)]
pub fn mask_repeats(read: &Packed, letters: &mut [u8]) -> bool {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for period in COMPLEXITY.periods {
        let stride = 64 - period - COMPLEXITY.least_run;
        let mut periodic = 0;
        for start in (0..read.len()).step_by(stride) {
            let window = read.window(start as isize);
            let equal = window.matches(window.map(|plane| plane >> period));
            let counted = (1 << stride) - 1;
            periodic += (equal & counted).count_ones();
            for offset in ones(run_starts(equal, COMPLEXITY.least_run) & counted) {
                runs.push((start + offset, start + offset + COMPLEXITY.least_run + period));
            }
        }
        if periodic as f64 > COMPLEXITY.periodic_share * read.len() as f64 {
            letters.fill(b'N');
            return true;
        }
    }
    runs.sort_unstable();
    let mut end = 0;
    let mut masked = 0;
    for run in &runs {
        masked += run.1.saturating_sub(run.0.max(end));
        end = end.max(run.1);
    }
    if masked < COMPLEXITY.least_masked {
        return false;
    }
    runs.into_iter().for_each(|(start, end)| letters[start..end].fill(b'N'));
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{mutate, random_dna};

    fn unmasked(read: &[u8]) -> usize {
        let mut letters = read.to_vec();
        mask_repeats(&Packed::new(read), &mut letters);
        letters.iter().filter(|&&letter| letter != b'N').count()
    }

    #[test]
    fn repeats_are_masked_despite_errors_and_other_bases_are_not() {
        let mut rng = fastrand::Rng::with_seed(3);
        for unit in [&b"G"[..], b"CA", b"CAG", b"TTAGGG", b"TTTAGGG"] {
            let repeat = unit.repeat(150 / unit.len());
            assert!(unmasked(&mutate(&mut rng, &repeat, 0.03)) < 15);
            let tailed = [&random_dna(&mut rng, 100), &repeat[..49]].concat();
            assert!((90..=100).contains(&unmasked(&tailed)));
        }
        assert!((0..1000).all(|_| unmasked(&random_dna(&mut rng, 150)) == 150));
    }
}
