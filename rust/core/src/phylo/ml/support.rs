//! Support values by resampling the log-likelihoods of the columns (Kishino, Miyata and Hasegawa 1990).
//!
//! The rivals of an edge are the trees that lack it and are one move of a subtree away. In a replicate, the edge is
//! supported if the tree is likelier than all of them. A tie counts against it, so an edge that a fragment could lie on
//! either side of gets no support. Columns are drawn in blocks, since neighbours share their history and their errors
//! of alignment.

use rustc_hash::FxHashMap;

use super::search::{LEAST_GAIN, PROMISING_LOSS, Regraft, Search};
use crate::Result;
use crate::parallel::checkpoint;
use crate::simd::vectorized;

const MOST_BLOCKS: usize = 256;

struct Replicates<'a> {
    pattern_of_column: &'a [u32],
    block_len: usize,
    /// For each block, how often each replicate has it.
    draws: Vec<Vec<f32>>,
    /// The log-likelihoods of the patterns on the tree itself.
    own: Vec<f32>,
    /// For each edge that has a rival, the replicates in which it lost.
    lost: FxHashMap<[usize; 2], Vec<bool>>,
}

impl Replicates<'_> {
    /// The rival that moves a subtree along `path` lacks all edges of the path but the last.
    fn challenge(&mut self, path: &[usize], rival: &[f32]) {
        let mut gains = vec![0.0; self.draws[0].len()];
        vectorized!(_ => for (patterns, draws) in self.pattern_of_column.chunks(self.block_len).zip(&self.draws) {
            let gain: f32 = patterns.iter().map(|&pattern| rival[pattern as usize] - self.own[pattern as usize]).sum();
            gains.iter_mut().zip(draws).for_each(|(total, times)| *total += times * gain);
        });
        for edge in path[..path.len() - 1].windows(2) {
            let lost = self.lost.entry(sorted(edge[0], edge[1])).or_insert_with(|| vec![false; gains.len()]);
            lost.iter_mut().zip(&gains).for_each(|(lost, &gain)| *lost |= gain > -LEAST_GAIN as f32);
        }
    }
}

fn sorted(a: usize, b: usize) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

/// For each of the search's edges, the number of replicates that support it. The search must have ended.
pub fn supporting_replicates(
    search: &mut Search,
    pattern_of_column: &[u32],
    count: usize,
    seed: u64,
) -> Result<Vec<usize>> {
    let block_len = pattern_of_column.len().div_ceil(MOST_BLOCKS);
    let blocks = pattern_of_column.len().div_ceil(block_len);
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut draws = vec![vec![0.0; count]; blocks];
    for replicate in (0..count).flat_map(|replicate| std::iter::repeat_n(replicate, blocks)) {
        draws[rng.usize(..blocks)][replicate] += 1.0;
    }
    let own = search.likelihood.by_pattern().to_vec();
    let mut replicates = Replicates { pattern_of_column, block_len, draws, own, lost: FxHashMap::default() };
    let log_likelihood = search.log_likelihood;
    for joint in search.joints() {
        for pruned in search.subtrees_at(joint) {
            checkpoint()?;
            let mut nearest = Vec::new();
            let mut farther = Vec::new();
            search.likelihood.try_elsewhere(&search.tree, pruned, log_likelihood, |trial| {
                let place = Regraft { path: trial.path.to_vec(), log_likelihood: trial.log_likelihood };
                // A path of three nodes crosses one edge, which must meet its rivals at their best.
                if trial.path.len() == 3 {
                    nearest.push(place);
                } else if trial.log_likelihood > log_likelihood - 2.0 * PROMISING_LOSS {
                    replicates.challenge(trial.path, trial.by_pattern);
                    farther.push(place);
                }
            })?;
            for Regraft { path, .. } in nearest.into_iter().chain(search.promising(farther)) {
                search.try_in_full(pruned, &path);
                replicates.challenge(&path, search.likelihood.by_pattern());
            }
        }
    }
    let supporting =
        |(a, b, _)| replicates.lost.get(&sorted(a, b)).map_or(0, |lost| lost.iter().filter(|&&lost| !lost).count());
    Ok(search.tree.edges().into_iter().map(supporting).collect())
}
