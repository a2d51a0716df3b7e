//! From genomes or distances to a rooted tree with support values.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagonals::{DiagonalWalker, Subject};
use super::distance::{CAP, CalibratedLrd, Counts, SampledGenome, each_pair};
use super::join::join;
use super::matrix::{Matrix, Triangle, row_start};
use super::refine::refine;
use crate::error::with_commas;
use crate::index::Reference;
use crate::tree::Tree;
use crate::{Error, Result};

/// Resampling keeps this many blocks for each pair, at 8 bytes each, which bounds the genomes.
const BLOCKS: usize = 64;
const MOST_TO_RESAMPLE: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Neighbour joining, refined by balanced minimum evolution.
    Balanced,
    NeighbourJoining,
    Upgma,
}

#[derive(Clone, Debug)]
pub enum Rooting {
    /// UPGMA's own root; otherwise three branches at the top.
    Default,
    Midpoint,
    Outgroup(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct TreeOptions {
    pub method: Method,
    pub rooting: Rooting,
    pub replicates: usize,
    pub seed: u64,
}

pub fn tree_from_distances(names: &[String], distances: Triangle, options: &TreeOptions) -> Result<Tree> {
    let tree = joined(names, distances, options.method)?;
    match &options.rooting {
        Rooting::Default if options.method == Method::Upgma => Ok(tree),
        Rooting::Default => Ok(tree.midpoint_rooted().unrooted()),
        Rooting::Midpoint => Ok(tree.midpoint_rooted()),
        Rooting::Outgroup(names) => tree.unrooted().outgroup_rooted(names),
    }
}

fn joined(names: &[String], distances: Triangle, method: Method) -> Result<Tree> {
    let taxa = names.len();
    if taxa < 2 {
        return Err(Error::in_file("the input", "a tree needs at least two genomes"));
    }
    Ok(match method {
        Method::Balanced if taxa > 3 => {
            Tree::from_edges(names, &refine(&distances, &join(distances.try_clone()?, false)?)?, taxa)
        }
        _ => Tree::from_edges(names, &join(distances, method == Method::Upgma)?, 2 * taxa - 2),
    })
}

/// Inner nodes are labelled with the percentage of `replicates` that have their split.
pub fn tree_from_genomes(genomes: &Reference, lrd: CalibratedLrd, options: &TreeOptions) -> Result<(Tree, Matrix)> {
    let mut matrix = Matrix::zeroed(genomes, None)?;
    let sampled = SampledGenome::of_each(genomes);
    let taxa = sampled.len();
    let resampling = options.replicates > 0;
    if resampling && taxa > MOST_TO_RESAMPLE {
        return Err(Error::in_file(
            "the genomes",
            format!("support values take up to {}", with_commas(MOST_TO_RESAMPLE as u64)),
        ));
    }
    let labels = if resampling { homologous_blocks(&sampled, lrd)? } else { Vec::new() };
    let mut pair_blocks = vec![[[0f32; 2]; BLOCKS]; if resampling { row_start(taxa) } else { 0 }];
    let measure = |x: &SampledGenome, y: &Subject| {
        let mut blocks = vec![Counts::default(); if resampling { BLOCKS } else { 1 }];
        (
            x.compare(y, lrd, &mut blocks, |position| labels.get(position / 64).map_or(0, |&label| label as usize)),
            blocks,
        )
    };
    each_pair(&sampled, None, measure, |i, j, (distance, blocks)| {
        matrix.set(i, j, distance);
        if let Some(kept) = pair_blocks.get_mut(row_start(i.max(j)) + i.min(j)) {
            // Counting the p-mers without a twin keeps close pairs exact in 32 bits.
            *kept = std::array::from_fn(|block| {
                [blocks[block].pmers, blocks[block].pmers - blocks[block].twins].map(|n| n as f32)
            });
        }
    })?;
    let names = &matrix.rows;
    let mut tree = tree_from_distances(names, Triangle::from_square(names, &matrix.values)?, options)?;
    let chances: Vec<f64> = sampled.iter().map(|genome| genome.chance_twins(lrd)).collect();
    let replicate = |number: usize| {
        let mut rng = fastrand::Rng::with_seed(options.seed ^ (number as u64) << 32);
        let mut weights = [0.0; BLOCKS];
        (0..BLOCKS).for_each(|_| weights[rng.usize(..BLOCKS)] += 1.0);
        let mut distances = Triangle::zeroed(taxa)?;
        for (i, j) in (0..taxa).flat_map(|i| (0..i).map(move |j| (i, j))) {
            // Separate sums do not wait for each other.
            let mut sums = [[0.0; 2]; 8];
            for (blocks, weights) in pair_blocks[row_start(i) + j].chunks_exact(8).zip(weights.chunks_exact(8)) {
                for ((sum, block), weight) in sums.iter_mut().zip(blocks).zip(weights) {
                    *sum = [sum[0] + block[0] as f64 * weight, sum[1] + block[1] as f64 * weight];
                }
            }
            let [pmers, without_twin] = [0, 1].map(|field| sums.iter().map(|sum| sum[field]).sum::<f64>() as i64);
            let resampled = lrd.distance(Counts { pmers, twins: pmers - without_twin }, chances[i]);
            distances.set(i, j, if matrix.values[i * taxa + j] == CAP { CAP } else { resampled } as f32);
        }
        let tree = joined(names, distances, options.method)?;
        // An edge of no length is an arbitrary choice among ties, which is no support.
        let real = splits(&tree, names).into_iter().zip(&tree.nodes).filter(|(_, node)| node.length > Some(1e-9));
        Ok(real.map(|(split, _)| split).collect::<FxHashSet<_>>())
    };
    if resampling {
        let replicates: Vec<FxHashSet<u64>> =
            (0..options.replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;
        let tips_below = tree.fold_tips(|_| 1, |a, b| a + b);
        for ((split, node), tips) in splits(&tree, names).into_iter().zip(&mut tree.nodes).zip(tips_below) {
            if (2..taxa - 1).contains(&tips) {
                node.name = (100 * replicates.iter().filter(|splits| splits.contains(&split)).count()
                    / replicates.len())
                .to_string();
            }
        }
    }
    Ok((tree, matrix))
}

/// For each node, a number that stands for its split of the taxa, whichever side the root is on.
fn splits(tree: &Tree, names: &[String]) -> Vec<u64> {
    let mut rng = fastrand::Rng::with_seed(0);
    let keys: FxHashMap<&str, u64> = names.iter().map(|name| (&name[..], rng.u64(..))).collect();
    let below = tree.fold_tips(|tip| keys[&tree.nodes[tip].name[..]], |a, b| a ^ b);
    below.iter().map(|&key| key.min(key ^ below[tree.root()])).collect()
}

/// A block for each 64 bases of the planes. A replicate must weigh a locus alike in all genomes, so blocks are
/// cut on one genome of middling length and carried over to the others by their diagonals.
fn homologous_blocks(sampled: &[SampledGenome], lrd: CalibratedLrd) -> Result<Vec<u8>> {
    let reference = sampled[0].reference;
    let mut by_length: Vec<usize> = (0..sampled.len()).collect();
    by_length.sort_by_key(|&genome| reference.genomes[genome].len);
    let pivot = by_length[by_length.len() / 2];
    let subject = Subject::new(reference, pivot)?;
    let span = reference.positions_of(pivot);
    let block_len = span.len().div_ceil(BLOCKS);
    let label_genome = |sampled: &SampledGenome| {
        let positions = reference.positions_of(sampled.genome);
        let mut walker = DiagonalWalker::new(lrd.0, 0);
        let mut on_pivot = vec![None; positions.len().div_ceil(64)];
        for (contig, range) in sampled.whole() {
            walker.walk(reference, contig, range, &subject, |found| {
                let ours = reference.contigs[contig].offset + found.position as usize;
                let theirs = reference.contigs[found.diagonal.contig as usize].offset
                    + found.diagonal.facing(found.position).max(0) as usize;
                on_pivot[(ours - positions.start) / 64] = Some(64 * ((theirs - span.start) / 64));
            });
        }
        // What the pivot lacks carries on from the last locus that it has.
        let onwards = |at: &mut usize, on_pivot: Option<usize>| {
            *at = on_pivot.unwrap_or(*at + 64);
            Some((*at / block_len % BLOCKS) as u8)
        };
        (positions.start / 64, on_pivot.into_iter().scan(0, onwards).collect::<Vec<u8>>())
    };
    let mut labels = vec![0; reference.planes().0.len()];
    for (start, own) in sampled.par_iter().map(label_genome).collect::<Vec<_>>() {
        labels[start..][..own.len()].copy_from_slice(&own);
    }
    Ok(labels)
}
