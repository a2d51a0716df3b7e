//! Differences that a read must have near a place. They rule out far copies of a repeat before any is aligned.

use crate::index::Site;
use crate::seq::{Packed, low_bits, run_starts};

/// Short enough to count most differences apart, and long enough to match few diagonals by chance.
const WORD: usize = 6;

/// The mismatches that no gap will mend: those in runs of 32 bases that plainly lie on this diagonal, less the
/// worst such run, in which a gap may hide.
#[inline(always)]
pub fn sure_mismatches(read: &Packed, window: &Packed) -> u32 {
    let (mut total, mut worst) = (0, 0);
    for (ours, theirs) in read.blocks().iter().zip(window.blocks()) {
        let known = ours.known & theirs.known;
        for run in [known & low_bits(32), known & !low_bits(32)] {
            let count = (run & !ours.matches(*theirs)).count_ones();
            let counted = count * (3 * count <= run.count_ones()) as u32;
            (total, worst) = (total + counted, worst.max(counted));
        }
    }
    total - worst
}

/// The fewest differences of any alignment within `width` diagonals from `first`, a multiple of 16: the words of the
/// read that match on none of them, and do not overlap. Unknown bases cost little, so they count as matches.
#[inline(always)]
pub fn fewest_differences(read: &Packed, site: &Site, first: i64, width: usize) -> u32 {
    const DIAGONALS: usize = 16;
    const STRIDE: usize = 66 - DIAGONALS - WORD;
    let (mut count, mut free) = (0, 0usize);
    for start in (0..read.len()).step_by(STRIDE) {
        let (ours, mut found) = (read.window(start as isize), 0);
        for group in (0..width).step_by(DIAGONALS) {
            let window = site.window(first + (start + group) as i64);
            for shift in 0..DIAGONALS {
                let theirs = window.map(|plane| plane >> shift);
                found |= run_starts(ours.matches(theirs) | !(ours.known & theirs.known), WORD);
            }
        }
        let mut missing = !found & low_bits(STRIDE) & !low_bits(free.saturating_sub(start));
        while missing != 0 {
            let end = missing.trailing_zeros() as usize + WORD;
            (count, free, missing) = (count + 1, start + end, missing & !low_bits(end));
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{mutate, random_dna, reference};

    #[test]
    fn a_gap_alone_leaves_hardly_a_sure_mismatch() {
        let mut rng = fastrand::Rng::with_seed(13);
        for len in 70..200 {
            let (window, gap) = (random_dna(&mut rng, len + 1), rng.usize(..len));
            let read = Packed::new(&[&window[..gap], &window[gap + 1..]].concat());
            assert!(sure_mismatches(&read, &Packed::new(&window[..len])) <= 2);
        }
    }

    #[test]
    fn substitutions_are_sure_but_for_those_of_one_run() {
        let window = b"A".repeat(128);
        let read = b"AAAAAAAC".repeat(16);
        assert_eq!(sure_mismatches(&Packed::new(&read), &Packed::new(&window)), 16 - 4);
    }

    #[test]
    fn fewest_differences_are_the_words_that_match_nowhere() {
        let mut rng = fastrand::Rng::with_seed(12);
        for _ in 0..300 {
            let (contig, len, width) = (random_dna(&mut rng, 400), rng.usize(..200), 16 * rng.usize(1..4));
            let read = mutate(&mut rng, &contig[30..30 + len], 0.1);
            let (mut expected, mut free) = (0, 0);
            for start in 0..read.len() {
                let word = &read[start..read.len().min(start + WORD)];
                if start >= free && !(20..20 + width).any(|first| contig[first + start..].starts_with(word)) {
                    (expected, free) = (expected + 1, start + WORD);
                }
            }
            let reference = reference(&[contig]);
            assert_eq!(fewest_differences(&Packed::new(&read), &reference.site(0, false), 20, width), expected);
        }
    }
}
