//! The sketch of one genome.

use std::ops::Range;

use super::anchors::{Anchor, Spacing, scan_anchors};
use super::flanks::{Flanks, flanks_around};
use crate::seq::Planes;
use crate::simd::vectorized;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sketch {
    pub spacing: Spacing,
    /// Ascending, so that a sketch of wider spacing is a prefix.
    pub hashes: Vec<u32>,
    pub flanks: Vec<Flanks>,
}

impl Sketch {
    /// Of the contigs that lie in `range`. An anchor is left out if it occurs twice, or if it lies so near to an
    /// unknown base or the end of a contig that a flank is incomplete.
    pub fn new(planes: Planes, range: Range<usize>, spacing: Spacing) -> Self {
        Self::with_anchors(planes, range, spacing).0
    }

    /// Also returns where its anchors are.
    pub fn with_anchors(planes: Planes, range: Range<usize>, spacing: Spacing) -> (Self, Vec<Anchor>) {
        let mut anchors: Vec<Anchor> = Vec::new();
        vectorized!(_ => scan_anchors(planes, range.clone(), spacing, #[inline(always)] |anchor| anchors.push(anchor)));
        anchors.sort_unstable_by_key(|anchor| anchor.hash);
        let unique = anchors.chunk_by(|a, b| a.hash == b.hash).filter(|copies| copies.len() == 1).flatten();
        let (anchors, mut flanks): (Vec<Anchor>, Vec<Flanks>) =
            unique.filter_map(|&anchor| Some((anchor, Flanks::new(flanks_around(planes, anchor))?))).unzip();
        flanks.shrink_to_fit();
        (Self { spacing, hashes: anchors.iter().map(|anchor| anchor.hash).collect(), flanks }, anchors)
    }

    /// Drops anchors until it is no denser than `spacing`.
    pub fn thin(&mut self, spacing: Spacing) {
        self.spacing = self.spacing.max(spacing);
        let kept = self.hashes.partition_point(|&hash| hash <= spacing.highest_hash());
        self.hashes.truncate(kept);
        self.hashes.shrink_to_fit();
        self.flanks.truncate(kept);
        self.flanks.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_dna, reference, reverse_complement};

    fn sketch(contigs: &[Vec<u8>], spacing: u32) -> Sketch {
        let reference = reference(contigs);
        Sketch::new(reference.planes(), reference.positions(), Spacing::new(spacing))
    }

    #[test]
    fn strand_and_repeats_do_not_count_and_thinning_equals_a_wider_spacing() {
        let mut rng = fastrand::Rng::with_seed(2);
        let [genome, repeat] = [20_000, 3000].map(|len| random_dna(&mut rng, len));
        let mut dense = sketch(std::slice::from_ref(&genome), 20);
        assert!(dense.hashes.len() > 900);
        assert_eq!(sketch(&[repeat.clone(), reverse_complement(&genome), repeat], 20), dense);
        dense.thin(Spacing::new(250));
        assert_eq!(dense, sketch(&[genome], 250));
    }
}
