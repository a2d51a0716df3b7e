//! Compares one pair of sketches, of assemblies or of reads. `panel` does the same for many assemblies at once.

use std::cmp::Ordering;

use super::anchors::Spacing;
use super::genome::Sketch;
use super::windows::{Similarity, SiteCounts, WindowSums, compare_window};
use crate::seq::Block;
use crate::simd::vectorized;

/// Anchors with their flanks.
pub trait Sketched {
    fn spacing(&self) -> Spacing;

    /// Ascending.
    fn hashes(&self) -> &[u32];

    /// An anchor's flanks, and the chance that a base in them is a read error.
    fn flanks(&self, anchor: usize) -> ([Block; 2], f32);

    /// The share of the genome's anchors that the sketch has.
    fn breadth(&self) -> f64 {
        1.0
    }

    /// The share of the sketch's anchors that the genome has.
    fn genuine_share(&self) -> f64 {
        1.0
    }
}

impl Sketched for Sketch {
    fn spacing(&self) -> Spacing {
        self.spacing
    }

    fn hashes(&self) -> &[u32] {
        &self.hashes
    }

    #[inline(always)]
    fn flanks(&self, anchor: usize) -> ([Block; 2], f32) {
        (self.flanks[anchor].sides(), 0.0)
    }
}

/// Visits the indices of each pair of equal hashes.
#[inline(always)]
pub(super) fn each_shared(ours: &[u32], theirs: &[u32], mut visit: impl FnMut(usize, usize)) {
    let mut i = 0;
    let mut j = 0;
    while i < ours.len() && j < theirs.len() {
        match ours[i].cmp(&theirs[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => {
                for copy in (j..theirs.len()).take_while(|&copy| theirs[copy] == ours[i]) {
                    visit(i, copy);
                }
                i += 1;
            }
        }
    }
}

/// How many anchors the pair would share if the smaller genome lay unchanged in the larger.
pub(super) fn most_shared(ours: &(impl Sketched + ?Sized), theirs: &(impl Sketched + ?Sized)) -> f64 {
    let highest = ours.spacing().max(theirs.spacing()).highest_hash();
    let count = |hashes: &[u32]| match hashes.last() {
        Some(&last) if last > highest => hashes.partition_point(|&hash| hash <= highest) as f64,
        _ => hashes.len() as f64,
    };
    let if_ours_is_smaller = count(ours.hashes()) * ours.genuine_share() * theirs.breadth();
    if_ours_is_smaller.min(count(theirs.hashes()) * theirs.genuine_share() * ours.breadth())
}

/// The sketches may have any spacings; the wider one counts.
pub fn compare(ours: &(impl Sketched + ?Sized), theirs: &(impl Sketched + ?Sized)) -> Similarity {
    compare_by_locus(ours, theirs, |_, _| {})
}

/// Also visits the hash and the counts of each window.
pub fn compare_by_locus(
    ours: &(impl Sketched + ?Sized),
    theirs: &(impl Sketched + ?Sized),
    mut visit: impl FnMut(u32, SiteCounts),
) -> Similarity {
    let mut sums = WindowSums::default();
    let hashes = ours.hashes();
    vectorized!(_ => each_shared(hashes, theirs.hashes(), #[inline(always)] |i, j| {
        let (our_flanks, our_errors) = ours.flanks(i);
        let (their_flanks, their_errors) = theirs.flanks(j);
        visit(hashes[i], sums.add(compare_window(our_flanks, their_flanks), our_errors + their_errors));
    }));
    sums.similarity(most_shared(ours, theirs))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_dna, reference, substitute};

    #[test]
    fn fast_and_slow_regions_count_alike_and_foreign_dna_does_not() {
        let mut rng = fastrand::Rng::with_seed(1);
        let genome = random_dna(&mut rng, 400_000);
        let slow = substitute(&mut rng, &genome[..150_000], 0.01);
        let fast = substitute(&mut rng, &genome[150_000..300_000], 0.07);
        let other = [slow, fast, random_dna(&mut rng, 200_000)].concat();
        let [ours, theirs] = [(genome, 64), (other, 32)].map(|(bases, spacing)| {
            let reference = reference(&[bases]);
            Sketch::new(reference.planes(), reference.positions(), Spacing::new(spacing))
        });
        let found = compare(&ours, &theirs);
        assert!((found.mismatch_share / 0.04 - 1.0).abs() < 0.06, "{found:?}");
        assert!((found.aligned_fraction - 0.75).abs() < 0.05, "{found:?}");
        assert_eq!(found, compare(&theirs, &ours));
    }
}
