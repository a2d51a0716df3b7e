//! Lower bounds on a read's differences from a place. They rule out distant copies of a repeat without aligning them.

use super::parameters::KERNELS;
use crate::index::ContigView;
use crate::seq::{Packed, low_bits, run_starts};

const WORD: usize = KERNELS.bound_word_len;

/// The mismatches that no gap can remove: those in runs of 32 bases that plainly lie on this diagonal, less the
/// worst such run, in which a gap may hide.
#[inline(always)]
pub fn certain_mismatches(read: &Packed, window: &Packed) -> u32 {
    let mut total = 0;
    let mut worst = 0;
    for (ours, theirs) in read.blocks().iter().zip(window.blocks()) {
        let known = ours.known & theirs.known;
        for run in [known & low_bits(32), known & !low_bits(32)] {
            let count = (run & !ours.matches(*theirs)).count_ones();
            let counted = count * !KERNELS.max_mismatches_on_diagonal.is_exceeded_by(count, run.count_ones()) as u32;
            total += counted;
            worst = worst.max(counted);
        }
    }
    total - worst
}

/// The fewest differences of any alignment within `width` diagonals from `first`, a multiple of 16: the words of the
/// read that match on none of them, and do not overlap. Unknown bases cost little, so they count as matches.
#[inline(always)]
pub fn min_differences(read: &Packed, contig: &ContigView, first: i64, width: usize) -> u32 {
    const DIAGONALS: usize = 16;
    const STRIDE: usize = 66 - DIAGONALS - WORD;
    let mut count = 0;
    let mut covered_to = 0usize;
    for start in (0..read.len()).step_by(STRIDE) {
        let ours = read.window(start as isize);
        let mut found = 0;
        for group in (0..width).step_by(DIAGONALS) {
            let window = contig.window(first + (start + group) as i64);
            for shift in 0..DIAGONALS {
                let theirs = window.map(|plane| plane >> shift);
                found |= run_starts(ours.matches(theirs) | !(ours.known & theirs.known), WORD);
            }
        }
        let mut missing = !found & low_bits(STRIDE) & !low_bits(covered_to.saturating_sub(start));
        while missing != 0 {
            let end = missing.trailing_zeros() as usize + WORD;
            count += 1;
            covered_to = start + end;
            missing &= !low_bits(end);
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{mutate, random_dna, reference};

    #[test]
    fn a_gap_alone_leaves_hardly_a_certain_mismatch() {
        let mut rng = fastrand::Rng::with_seed(13);
        for len in 70..200 {
            let window = random_dna(&mut rng, len + 1);
            let gap = rng.usize(..len);
            let read = Packed::new(&[&window[..gap], &window[gap + 1..]].concat());
            assert!(certain_mismatches(&read, &Packed::new(&window[..len])) <= 2);
        }
    }

    #[test]
    fn substitutions_are_certain_but_for_those_of_one_run() {
        let window = b"A".repeat(128);
        let read = b"AAAAAAAC".repeat(16);
        assert_eq!(certain_mismatches(&Packed::new(&read), &Packed::new(&window)), 16 - 4);
    }

    #[test]
    fn min_differences_are_the_words_that_match_nowhere() {
        let mut rng = fastrand::Rng::with_seed(12);
        for _ in 0..300 {
            let contig = random_dna(&mut rng, 400);
            let len = rng.usize(..200);
            let width = 16 * rng.usize(1..4);
            let read = mutate(&mut rng, &contig[30..30 + len], 0.1);
            let mut expected = 0;
            let mut free = 0;
            for start in 0..read.len() {
                let word = &read[start..read.len().min(start + WORD)];
                if start >= free && !(20..20 + width).any(|first| contig[first + start..].starts_with(word)) {
                    expected += 1;
                    free = start + WORD;
                }
            }
            let reference = reference(&[contig]);
            assert_eq!(min_differences(&Packed::new(&read), &reference.view(0, false), 20, width), expected);
        }
    }
}
