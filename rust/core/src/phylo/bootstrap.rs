//! Support values for a tree from distances, by resampling blocks of the genomes.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::distance::{BLOCKS, CAP, Evidence, blocks_of_pairs};
use super::genome::PreparedGenome;
use super::matrix::Triangle;
use super::splits::{Splits, splits_of};
use crate::Result;
use crate::lrd::DnaLrd;
use crate::tree::Tree;

/// Resampling keeps 512 bytes for each pair, which bounds the genomes.
pub const MOST_TO_RESAMPLE: usize = 4000;
/// An edge that is shorter is an arbitrary choice among ties, which is no support.
const SHORTEST_REAL_EDGE: f64 = 1e-9;

/// The pairs as they were measured. `evidence` is in the order of `distances`.
pub struct Measurements<'a> {
    pub genomes: &'a [PreparedGenome],
    pub distances: &'a Triangle,
    pub evidence: &'a [Option<Evidence>],
    pub lrd: DnaLrd,
}

/// For each split, the number of replicates whose tree has it. `build` makes the tree of a replicate's distances.
pub fn resample(
    Measurements { genomes, distances, evidence, lrd }: Measurements,
    replicates: usize,
    seed: u64,
    build: impl Fn(Triangle) -> Result<Tree> + Sync,
) -> Result<Splits<usize>> {
    let names: Vec<String> = genomes.iter().map(|genome| genome.name.clone()).collect();
    let blocks = blocks_of_pairs(genomes, evidence, lrd)?;
    let unweighted: Vec<Option<f64>> = blocks.iter().map(|blocks| blocks.distance(&[1.0; BLOCKS])).collect();
    let replicate = |number: usize| {
        let mut rng = fastrand::Rng::with_seed(seed ^ (number as u64) << 32);
        let mut weights = [0.0; BLOCKS];
        (0..BLOCKS).for_each(|_| weights[rng.usize(..BLOCKS)] += 1.0);
        let mut resampled = distances.try_clone()?;
        for ((distance, blocks), unweighted) in resampled.values.iter_mut().zip(&blocks).zip(&unweighted) {
            // The blocks give the noise, and the measured distance its corrections.
            if let (Some(drawn), Some(unweighted), true) =
                (blocks.distance(&weights), unweighted, *distance < CAP as f32)
            {
                *distance = (*distance as f64 + drawn - unweighted).clamp(0.0, 0.999 * CAP) as f32;
            }
        }
        let tree = build(resampled)?;
        let real = splits_of(&tree, &names)
            .into_iter()
            .zip(&tree.nodes)
            .filter(|(_, node)| node.length > Some(SHORTEST_REAL_EDGE));
        Ok(real.map(|(split, _)| split).collect::<FxHashSet<_>>())
    };
    let mut counts = Splits::default();
    for splits in (0..replicates).into_par_iter().map(replicate).collect::<Result<Vec<_>>>()? {
        splits.into_iter().for_each(|split| *counts.0.entry(split).or_default() += 1);
    }
    Ok(counts)
}
