//! Felsenstein's pruning, up the tree and down again, with a site pattern in each of 16 SIMD lanes.
//!
//! The lanes of a block share one rate category. A pattern is pruned only in the categories that it may well be in,
//! and on a large tree those are one or two of the eight. Memory is O(nodes) and time O(nodes * patterns).

use std::sync::{Mutex, PoisonError};

use fearless_simd::{f32x16, i32x16, prelude::*};
use rayon::prelude::*;

use super::model::{BaseMatrix, RATES, SubstitutionModel};
use super::site_patterns::SitePatterns;
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;
use crate::simd::vectorized;
use crate::store::ArrayMut;
use crate::tree::Tree;

const LANES: usize = 16;
/// Blocks are summed in this many parts whatever the threads, so that rounding does not depend on them.
const PARTS: usize = 8;
/// A category with less of a pattern's posterior is dropped.
const LEAST_WEIGHT: f32 = 0.002;
/// The categories beside one with this much of the posterior are tried again, so that a pattern can move.
const WEIGHT_TO_MOVE: f32 = 0.1;
/// This floor keeps products out of the slow subnormal range.
const TINY: f32 = 1e-14;
/// A probability of 1 in [`BaseProbabilities`].
pub const CERTAIN: f32 = 65535.0;

/// The probability of each base, in 65,535ths.
pub type BaseProbabilities = [u16; 4];
/// For one pattern, the posterior of each rate category.
pub type RateWeights = [f32; RATES];
type ByLane = [f32; LANES];
type ByBase<S> = [f32x16<S>; 4];

/// The substitutions that the data imply, beside those that the model expects.
#[derive(Clone)]
pub struct Substitutions {
    /// For each edge, those seen and those expected.
    pub by_edge: Vec<[f64; 2]>,
    /// By the base above an edge and the base below.
    pub seen: BaseMatrix,
    pub expected: BaseMatrix,
}

/// Up to 16 patterns in one category, each with its weight.
struct PatternBlock {
    category: usize,
    members: Vec<(usize, f32)>,
}

/// An edge, with its nodes numbered among the tips or among the inner nodes.
#[derive(Clone, Copy)]
struct Branch {
    child: u32,
    parent: u32,
    leads_to_tip: bool,
    /// No earlier branch has this parent.
    is_first: bool,
}

struct PruningScratch {
    tips: Vec<[u8; LANES]>,
    /// For each inner node, first the likelihood of what is below it, and then its posterior.
    inner: Vec<[ByLane; 4]>,
}

pub struct Pruning<'a> {
    patterns: &'a SitePatterns,
    branches: Vec<Branch>,
    frequencies: [f32; 4],
    priors: RateWeights,
    /// By category and edge.
    transitions: Vec<Vec<[[f32; 4]; 4]>>,
}

impl<'a> Pruning<'a> {
    pub fn new(tree: &Tree, patterns: &'a SitePatterns, model: &SubstitutionModel) -> Self {
        let mut counts = [0, 0];
        let mut number = |node: usize| {
            let count = &mut counts[tree.is_tip(node) as usize];
            std::mem::replace(count, *count + 1)
        };
        let numbers: Vec<u32> = (0..tree.nodes.len()).map(&mut number).collect();
        let edges = tree.edges();
        let branch = |&(node, parent, _): &(usize, usize, f64)| Branch {
            child: numbers[node],
            parent: numbers[parent],
            leads_to_tip: tree.is_tip(node),
            is_first: tree.nodes[parent].children[0] == node,
        };
        let (rates, priors) = model.rates();
        let process = model.process();
        let by_edge = |rate: &f64| {
            edges.iter().map(|edge| process.transitions(rate * edge.2).map(|row| row.map(|p| p as f32))).collect()
        };
        Self {
            patterns,
            branches: edges.iter().map(branch).collect(),
            frequencies: model.frequencies.map(|frequency| frequency as f32),
            priors: priors.map(|prior| prior as f32),
            transitions: rates.par_iter().map(by_edge).collect(),
        }
    }

    /// Replaces each pattern's weights with its posterior among the categories that it had, and those beside them.
    /// Returns the patterns' log-likelihoods.
    pub fn weigh(&self, weights: &mut [RateWeights]) -> Result<Vec<f32>> {
        let blocks = self.blocks(|pattern, category| {
            let own = &weights[pattern];
            let near = &own[category.saturating_sub(1)..RATES.min(category + 2)];
            (own[category] > 0.0 || near.iter().any(|&weight| weight >= WEIGHT_TO_MOVE)) as u8 as f32
        });
        let parts = self.in_parts(&blocks, |blocks, scratch| {
            let of_block = |block| {
                self.load_tips(block, scratch)?;
                Ok(vectorized!(simd => self.ascend(simd, block, scratch)))
            };
            blocks.iter().map(of_block).collect::<Result<Vec<ByLane>>>()
        })?;
        weights.fill([f32::NEG_INFINITY; RATES]);
        for (block, log_likelihoods) in blocks.iter().zip(parts.into_iter().flatten()) {
            for (&(pattern, _), log_likelihood) in block.members.iter().zip(log_likelihoods) {
                weights[pattern][block.category] = log_likelihood;
            }
        }
        let to_posterior = |own: &mut RateWeights| {
            let top = own.iter().fold(f32::NEG_INFINITY, |top, &value| top.max(value));
            let odds: RateWeights = std::array::from_fn(|at| self.priors[at] * (own[at] - top).exp());
            let total: f32 = odds.iter().sum();
            let kept = odds.map(|odds| if odds >= LEAST_WEIGHT * total { odds } else { 0.0 });
            *own = kept.map(|odds| odds / kept.iter().sum::<f32>());
            top + total.ln()
        };
        Ok(weights.iter_mut().map(to_posterior).collect())
    }

    pub fn substitutions(&self, weights: &[RateWeights]) -> Result<Substitutions> {
        let none = Substitutions {
            by_edge: vec![[0.0; 2]; self.branches.len()],
            seen: [[0.0; 4]; 4],
            expected: [[0.0; 4]; 4],
        };
        let blocks = self.blocks(|pattern, category| weights[pattern][category] * self.patterns.counts[pattern] as f32);
        let parts = self.in_parts(&blocks, |blocks, scratch| {
            let mut sums = none.clone();
            for block in blocks {
                self.load_tips(block, scratch)?;
                vectorized!(simd => {
                    self.ascend(simd, block, scratch);
                    self.count(simd, block, scratch, &mut sums);
                });
            }
            Ok(sums)
        })?;
        let add =
            |totals: &mut [f64], more: &[f64]| totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
        Ok(parts.into_iter().fold(none, |mut total, part| {
            add(total.by_edge.as_flattened_mut(), part.by_edge.as_flattened());
            add(total.seen.as_flattened_mut(), part.seen.as_flattened());
            add(total.expected.as_flattened_mut(), part.expected.as_flattened());
            total
        }))
    }

    /// The bases of each node at each column, node by node.
    pub fn ancestors(&self, weights: &[RateWeights]) -> Result<ArrayMut<BaseProbabilities>> {
        let SitePatterns { first_columns, pattern_of, .. } = self.patterns;
        let nodes = self.branches.len() + 1;
        let bases = Mutex::new(ArrayMut::<BaseProbabilities>::zeroed(nodes * pattern_of.len())?);
        self.in_parts(&self.blocks(|pattern, category| weights[pattern][category]), |blocks, scratch| {
            let mut found = vec![[[0u16; LANES]; 4]; nodes];
            for block in blocks {
                self.load_tips(block, scratch)?;
                vectorized!(simd => {
                    self.ascend(simd, block, scratch);
                    found[nodes - 1] = rounded(load(simd, &scratch.inner[scratch.inner.len() - 1]));
                    self.descend(simd, block, scratch, #[inline(always)] |edge, _, pairs| {
                        found[edge] = rounded(sum_over_parent(pairs));
                    });
                });
                // These sums are of integers, so their order does not matter.
                let mut bases = bases.lock().unwrap_or_else(PoisonError::into_inner);
                for (row, found) in bases.chunks_mut(pattern_of.len()).zip(&found) {
                    for (lane, &(pattern, _)) in block.members.iter().enumerate() {
                        let own = &mut row[first_columns[pattern] as usize];
                        *own = std::array::from_fn(|base| own[base].saturating_add(found[base][lane]));
                    }
                }
            }
            Ok(())
        })?;
        let mut bases = bases.into_inner().unwrap_or_else(PoisonError::into_inner);
        bases.par_chunks_mut(pattern_of.len()).for_each(|row| {
            for (column, &pattern) in pattern_of.iter().enumerate() {
                row[column] = row[first_columns[pattern as usize] as usize];
            }
        });
        Ok(bases)
    }

    /// Each pattern in each category in which it has a `weight`.
    fn blocks(&self, weight: impl Fn(usize, usize) -> f32) -> Vec<PatternBlock> {
        let mut blocks = Vec::new();
        for category in 0..RATES {
            let weighted = (0..self.patterns.counts.len()).map(|pattern| (pattern, weight(pattern, category)));
            let members: Vec<(usize, f32)> = weighted.filter(|&(_, weight)| weight > 0.0).collect();
            blocks.extend(members.chunks(LANES).map(|members| PatternBlock { category, members: members.to_vec() }));
        }
        blocks
    }

    fn in_parts<T: Send>(
        &self,
        blocks: &[PatternBlock],
        work: impl Fn(&[PatternBlock], &mut PruningScratch) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let tips = self.patterns.codes(0).len();
        let scratch = || PruningScratch {
            tips: vec![[UNKNOWN; LANES]; tips],
            inner: vec![[[0.0; LANES]; 4]; self.branches.len() + 1 - tips],
        };
        let parts = blocks.par_chunks(blocks.len().div_ceil(PARTS));
        parts.map_init(scratch, |scratch, blocks| work(blocks, scratch)).collect()
    }

    /// Lanes that the block leaves free keep what they had, and have no weight.
    fn load_tips(&self, block: &PatternBlock, scratch: &mut PruningScratch) -> Result<()> {
        for (lane, &(pattern, _)) in block.members.iter().enumerate() {
            scratch.tips.iter_mut().zip(self.patterns.codes(pattern)).for_each(|(tip, &code)| tip[lane] = code);
        }
        checkpoint()
    }

    /// Returns the log-likelihoods, and leaves the root's posterior times the weights in the scratch.
    #[inline(always)]
    fn ascend<S: Simd>(&self, simd: S, block: &PatternBlock, scratch: &mut PruningScratch) -> ByLane {
        // The powers of two that were taken out to keep the products from underflowing.
        let mut exponents = i32x16::splat(simd, 0);
        for (branch, chances) in self.branches.iter().zip(&self.transitions[block.category]) {
            let mut product = message(chances, scratch.below(simd, branch));
            let parent = &mut scratch.inner[branch.parent as usize];
            if !branch.is_first {
                let earlier = load(simd, parent);
                product = by_base(
                    #[inline(always)]
                    |base| product[base] * earlier[base],
                );
                let exponent: i32x16<S> = (sum(product).to_bits() >> 23).cast_signed() - 127;
                let scale = f32x16::from_bits(((-exponent + 127) << 23).cast_unsigned());
                product = by_base(
                    #[inline(always)]
                    |base| (product[base] * scale).max(TINY),
                );
                exponents += exponent;
            }
            store(product, parent);
        }
        let root = scratch.inner.len() - 1;
        let below = load(simd, &scratch.inner[root]);
        let joint = by_base(
            #[inline(always)]
            |base| below[base] * self.frequencies[base],
        );
        let total = sum(joint);
        let weights = f32x16::from_fn(simd, |lane| block.members.get(lane).map_or(0.0, |member| member.1));
        store(
            by_base(
                #[inline(always)]
                |base| joint[base] * weights / total,
            ),
            &mut scratch.inner[root],
        );
        std::array::from_fn(|lane| total[lane].ln() + exponents[lane] as f32 * std::f32::consts::LN_2)
    }

    /// Visits each edge with its parent's posterior, and with that of each pair of a base above and a base below.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        block: &PatternBlock,
        scratch: &mut PruningScratch,
        mut visit: impl FnMut(usize, ByBase<S>, [ByBase<S>; 4]),
    ) {
        for (edge, (branch, chances)) in self.branches.iter().zip(&self.transitions[block.category]).enumerate().rev() {
            let below = scratch.below(simd, branch);
            let above = load(simd, &scratch.inner[branch.parent as usize]);
            let message = message(chances, below);
            let pairs = by_base(
                #[inline(always)]
                |a| {
                    let outside = (above[a] / message[a]).max(TINY);
                    by_base(
                        #[inline(always)]
                        |b| below[b] * chances[a][b] * outside,
                    )
                },
            );
            if !branch.leads_to_tip {
                store(sum_over_parent(pairs), &mut scratch.inner[branch.child as usize]);
            }
            visit(edge, above, pairs);
        }
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, block: &PatternBlock, scratch: &mut PruningScratch, sums: &mut Substitutions) {
        let zero = f32x16::splat(simd, 0.0);
        let mut seen = [[zero; 4]; 4];
        self.descend(
            simd,
            block,
            scratch,
            #[inline(always)]
            |edge, above, pairs| {
                let chances = &self.transitions[block.category][edge];
                let (mut seen_here, mut expected_here) = (zero, 0.0);
                for a in 0..4 {
                    let parents = sum_of_lanes(above[a]);
                    for b in [a ^ 1, a ^ 2, a ^ 3] {
                        seen[a][b] += pairs[a][b];
                        seen_here += pairs[a][b];
                        sums.expected[a][b] += (parents * chances[a][b]) as f64;
                        expected_here += parents * chances[a][b];
                    }
                }
                sums.by_edge[edge][0] += sum_of_lanes(seen_here) as f64;
                sums.by_edge[edge][1] += expected_here as f64;
            },
        );
        for (total, &seen) in sums.seen.as_flattened_mut().iter_mut().zip(seen.as_flattened()) {
            *total += sum_of_lanes(seen) as f64;
        }
    }
}

impl PruningScratch {
    /// The likelihood of what is below a branch, for each base at its lower end.
    #[inline(always)]
    fn below<S: Simd>(&self, simd: S, branch: &Branch) -> ByBase<S> {
        if !branch.leads_to_tip {
            return load(simd, &self.inner[branch.child as usize]);
        }
        let codes = &self.tips[branch.child as usize];
        let codes = i32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| codes[lane] as i32,
        );
        let (one, zero) = (f32x16::splat(simd, 1.0), f32x16::splat(simd, 0.0));
        let unknown = codes.simd_eq(UNKNOWN as i32).select(one, zero);
        by_base(
            #[inline(always)]
            |base| codes.simd_eq(base as i32).select(one, unknown),
        )
    }
}

/// Like `array::from_fn`, but sure to be inlined.
#[inline(always)]
fn by_base<T>(value: impl Fn(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

#[inline(always)]
fn load<S: Simd>(simd: S, from: &[ByLane; 4]) -> ByBase<S> {
    by_base(
        #[inline(always)]
        |base| f32x16::load_array_ref(simd, &from[base]),
    )
}

#[inline(always)]
fn store<S: Simd>(values: ByBase<S>, to: &mut [ByLane; 4]) {
    *to = by_base(
        #[inline(always)]
        |base| values[base].to_array(),
    );
}

#[inline(always)]
fn rounded<S: Simd>(posterior: ByBase<S>) -> [[u16; LANES]; 4] {
    by_base(
        #[inline(always)]
        |base| {
            let scaled: i32x16<S> = (posterior[base] * CERTAIN + 0.5).min(CERTAIN).to_int();
            std::array::from_fn(
                #[inline(always)]
                |lane| scaled[lane] as u16,
            )
        },
    )
}

#[inline(always)]
fn sum<S: Simd>([a, c, g, t]: ByBase<S>) -> f32x16<S> {
    (a + c) + (g + t)
}

#[inline(always)]
fn sum_over_parent<S: Simd>(pairs: [ByBase<S>; 4]) -> ByBase<S> {
    by_base(
        #[inline(always)]
        |b| {
            sum(by_base(
                #[inline(always)]
                |a| pairs[a][b],
            ))
        },
    )
}

/// In a fixed order, so that every instruction set rounds alike.
#[inline(always)]
fn sum_of_lanes<S: Simd>(values: f32x16<S>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let four = low + high;
    (four[0] + four[2]) + (four[1] + four[3])
}

/// The likelihood of what is below an edge, for each base at its upper end. It uses no fused multiply-add, which
/// would round differently from one instruction set to the next.
#[inline(always)]
fn message<S: Simd>(chances: &[[f32; 4]; 4], below: ByBase<S>) -> ByBase<S> {
    by_base(
        #[inline(always)]
        |a| {
            sum(by_base(
                #[inline(always)]
                |b| below[b] * chances[a][b],
            ))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, random_text};
    use crate::tree::newick;

    #[test]
    fn equals_the_sum_over_all_histories() {
        const WIDTH: usize = 60;
        let tree = newick::parse("test", "((a:0.1,b:0.00001):0.2,c:0.3,(d:0.05,e:1.5,f:0.02):0.1);").unwrap();
        let mut rng = fastrand::Rng::with_seed(12);
        let tips: Vec<usize> = tree.tips().collect();
        let rows: Vec<Vec<u8>> = tips.iter().map(|_| codes(&random_text(&mut rng, b"AAAAAAGGCTN", WIDTH))).collect();
        let exchanges = std::array::from_fn(|a| std::array::from_fn(|b| 1.0 + (a * b) as f64));
        let model = SubstitutionModel { frequencies: [0.1, 0.2, 0.3, 0.4], exchanges, alpha: 0.6 };
        let patterns = SitePatterns::new(&rows);
        assert!(patterns.counts.len() < WIDTH);
        let (rates, priors) = model.rates();
        let process = model.process();
        at_every_level(|| {
            let pruning = Pruning::new(&tree, &patterns, &model);
            let mut weights = vec![[1.0; RATES]; patterns.counts.len()];
            let log_likelihoods = pruning.weigh(&mut weights).unwrap();
            let bases = pruning.ancestors(&weights).unwrap();
            let mut changes_above_first_inner = 0.0;
            for column in 0..WIDTH {
                let mut by_first_inner = [0.0; 4];
                let mut changed = 0.0;
                for (history, category) in (0..64).flat_map(|history| (0..RATES).map(move |at| (history, at))) {
                    let state = |node: usize| match [2, 7, 8].iter().position(|&inner| inner == node) {
                        Some(inner) => history >> (2 * inner) & 3,
                        None => rows[tips.binary_search(&node).unwrap()][column] as usize,
                    };
                    let edges = tree.edges().into_iter().filter(|edge| state(edge.0) < 4);
                    let step = |(node, parent, length)| {
                        process.transitions(length * rates[category])[state(parent)][state(node)]
                    };
                    let chance = priors[category] * model.frequencies[state(8)] * edges.map(step).product::<f64>();
                    by_first_inner[state(2)] += chance;
                    changed += if state(2) == state(8) { 0.0 } else { chance };
                }
                let likelihood: f64 = by_first_inner.iter().sum();
                changes_above_first_inner += changed / likelihood;
                assert!((log_likelihoods[patterns.pattern_of[column] as usize] as f64 - likelihood.ln()).abs() < 1e-3);
                for (found, expected) in bases[2 * WIDTH + column].into_iter().zip(by_first_inner) {
                    assert!(((found as f32 / CERTAIN) as f64 - expected / likelihood).abs() < 5e-3);
                }
            }
            let seen = pruning.substitutions(&weights).unwrap().by_edge[2][0];
            assert!((seen / changes_above_first_inner - 1.0).abs() < 5e-3);
        });
    }
}
