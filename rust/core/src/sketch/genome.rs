//! The sketch of one genome.

use std::ops::Range;

use super::anchors::{Anchor, Spacing, scan_genome};
use super::flanks::{Flanks, flanks_around};
use crate::seq::Planes;
use crate::simd::vectorized;

/// At least this share of a genome's anchors have no more copies than the genome itself has.
const USUAL_SHARE: f64 = 0.75;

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
        Self::with_anchors(planes, range, spacing, 1).0
    }

    /// Also returns where its anchors are. If most of the sequence is there several times, up to `most_copies`, as in an
    /// assembly of both haplotypes, an anchor may occur so often, and its first copy counts.
    pub fn with_anchors(
        planes: Planes,
        range: Range<usize>,
        spacing: Spacing,
        most_copies: usize,
    ) -> (Self, Vec<Anchor>) {
        let mut anchors: Vec<Anchor> = Vec::new();
        vectorized!(simd => scan_genome(simd, planes, range.clone(), spacing, #[inline(always)] |anchor| anchors.push(anchor)));
        anchors.sort_unstable_by_key(|anchor| anchor.hash);
        let with_up_to =
            |most: usize| anchors.chunk_by(|a, b| a.hash == b.hash).filter(move |copies| copies.len() <= most);
        let is_enough = |&most: &usize| with_up_to(most).flatten().count() as f64 >= USUAL_SHARE * anchors.len() as f64;
        let usual_copies = (1..most_copies).find(is_enough).unwrap_or(most_copies);
        let unique = with_up_to(usual_copies).filter_map(|copies| copies.iter().min_by_key(|anchor| anchor.position));
        let mut kept = Vec::with_capacity(anchors.len());
        let mut flanks = Vec::with_capacity(anchors.len());
        vectorized!(_ => for &anchor in unique {
            if let Some(complete) = Flanks::new(flanks_around(planes, anchor)) {
                kept.push(anchor);
                flanks.push(complete);
            }
        });
        (Self { spacing, hashes: kept.iter().map(|anchor| anchor.hash).collect(), flanks }, kept)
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
