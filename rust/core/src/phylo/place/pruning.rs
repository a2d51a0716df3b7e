//! Felsenstein's pruning, up the tree and down again, with one rate in each SIMD lane.
//!
//! Columns are taken a few at a time, so memory is O(nodes) and time O(nodes * columns).

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, prelude::*};
use rayon::prelude::*;

use super::model::{RATES, SubstitutionModel};
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;
use crate::simd::vectorized;
use crate::store::ArrayMut;
use crate::tree::Tree;

const BLOCK: usize = 8;
/// Columns are summed in this many parts whatever the threads, so that rounding does not depend on them.
const PARTS: usize = 8;

type ByRate = [f32; RATES];
type Vector = [ByRate; 4];
/// By the base above an edge and the base below: the sum over columns of the posterior of that pair, divided
/// by its transition probability.
pub type Joint = [Vector; 4];
/// The probability of each base, in 65,535ths.
pub type BaseProbabilities = [u16; 4];

pub struct Pruning<'a> {
    tree: &'a Tree,
    rows: &'a [Vec<u8>],
    model: &'a SubstitutionModel,
    transitions: Vec<Joint>,
    priors: ByRate,
}

/// What the references say about one column.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Column {
    pub rate: f32,
    pub log_likelihood: f32,
}

struct Scratch {
    /// First the likelihood of what is below each node, then the node's posterior.
    nodes: Vec<[Vector; BLOCK]>,
    messages: Vec<[Vector; BLOCK]>,
    /// The posterior of each rate, and the log-likelihood.
    columns: [(ByRate, f32); BLOCK],
}

impl<'a> Pruning<'a> {
    /// `rows` has an entry for each node: a tip's codes, or nothing.
    pub fn new(tree: &'a Tree, rows: &'a [Vec<u8>], model: &'a SubstitutionModel) -> Self {
        let (rates, weights) = model.rates();
        let by_rate = |node: &crate::tree::Node| {
            let chances = rates.map(|rate| model.transitions(rate * node.length.unwrap_or(0.0)));
            std::array::from_fn(|a| std::array::from_fn(|b| chances.map(|chances| chances[a][b] as f32)))
        };
        Self {
            tree,
            rows,
            model,
            transitions: tree.nodes.par_iter().map(by_rate).collect(),
            priors: weights.map(|weight| weight as f32),
        }
    }

    fn parts(&self) -> Vec<Range<usize>> {
        let width = self.rows[0].len();
        let part = width.div_ceil(PARTS).next_multiple_of(BLOCK);
        (0..width).step_by(part).map(|start| start..width.min(start + part)).collect()
    }

    fn each_block(
        &self,
        part: Range<usize>,
        joints: &mut [Joint],
        mut visit: impl FnMut(Range<usize>, &Scratch),
    ) -> Result<()> {
        let blank = vec![[[[0.0; RATES]; 4]; BLOCK]; self.tree.nodes.len()];
        let mut scratch = Scratch { nodes: blank.clone(), messages: blank, columns: Default::default() };
        for start in part.clone().step_by(BLOCK) {
            checkpoint()?;
            let block = start..part.end.min(start + BLOCK);
            vectorized!(simd => {
                self.ascend(simd, block.clone(), &mut scratch);
                self.descend(simd, block.len(), &mut scratch, joints);
            });
            visit(block, &scratch);
        }
        Ok(())
    }

    /// A joint for each edge, and how many columns each rate accounts for.
    pub fn joints(&self) -> Result<(Vec<Joint>, [f64; RATES])> {
        let sum_part = |part: Range<usize>| {
            let mut joints = vec![Joint::default(); self.tree.root()];
            let mut usage = [0.0; RATES];
            self.each_block(part, &mut joints, |block, scratch| {
                for (weights, _) in &scratch.columns[..block.len()] {
                    usage.iter_mut().zip(weights).for_each(|(used, &weight)| *used += weight as f64);
                }
            })?;
            Ok((joints, usage))
        };
        let mut parts: Vec<(Vec<Joint>, [f64; RATES])> =
            self.parts().into_par_iter().map(sum_part).collect::<Result<_>>()?;
        let (mut joints, mut usage) = parts.remove(0);
        for (more_joints, more_usage) in parts {
            let totals: &mut [f32] = bytemuck::cast_slice_mut(&mut joints);
            totals
                .iter_mut()
                .zip(bytemuck::cast_slice::<_, f32>(&more_joints))
                .for_each(|(total, more)| *total += more);
            usage.iter_mut().zip(more_usage).for_each(|(total, more)| *total += more);
        }
        Ok((joints, usage))
    }

    /// The bases of each node at each column, node by node, and the columns.
    pub fn ancestors(&self) -> Result<(ArrayMut<BaseProbabilities>, Vec<Column>)> {
        let width = self.rows[0].len();
        let parts = self.parts();
        let (rates, _) = self.model.rates();
        let mut bases = ArrayMut::<BaseProbabilities>::zeroed(self.tree.nodes.len() * width)?;
        let mut columns = vec![Column::default(); width];
        let mut slices: Vec<Vec<&mut [BaseProbabilities]>> = parts.iter().map(|_| Vec::new()).collect();
        for row in bases.chunks_mut(width) {
            row.chunks_mut(parts[0].len()).zip(&mut slices).for_each(|(slice, slices)| slices.push(slice));
        }
        parts.par_iter().zip(slices).zip(columns.par_chunks_mut(parts[0].len())).try_for_each(
            |((part, mut rows), columns)| {
                self.each_block(part.clone(), &mut [], |block, scratch| {
                    let at = block.start - part.start..block.end - part.start;
                    for (row, posteriors) in rows.iter_mut().zip(&scratch.nodes) {
                        for (bases, posterior) in row[at.clone()].iter_mut().zip(posteriors) {
                            *bases = posterior.map(|lanes| (lanes.iter().sum::<f32>() * 65535.0 + 0.5) as u16);
                        }
                    }
                    for (column, &(weights, log_likelihood)) in columns[at].iter_mut().zip(&scratch.columns) {
                        *column = Column {
                            rate: weights.iter().zip(rates).map(|(weight, rate)| weight * rate as f32).sum(),
                            log_likelihood,
                        };
                    }
                })
            },
        )?;
        Ok((bases, columns))
    }

    #[inline(always)]
    fn ascend<S: Simd>(&self, simd: S, block: Range<usize>, scratch: &mut Scratch) {
        // The powers of two that were taken out of each column to keep it from underflowing.
        let mut exponents = [i32x8::splat(simd, 0); BLOCK];
        for (number, node) in self.tree.nodes.iter().enumerate() {
            let chances = &self.transitions[number];
            for (slot, column) in block.clone().enumerate() {
                let mut below = [f32x8::splat(simd, 1.0); 4];
                if let Some(&code) = self.rows[number].get(column).filter(|&&code| code != UNKNOWN) {
                    below = [f32x8::splat(simd, 0.0); 4];
                    below[code as usize % 4] = f32x8::splat(simd, 1.0);
                }
                for &child in &node.children {
                    let message = load(simd, &scratch.messages[child][slot]);
                    (0..4).for_each(
                        #[inline(always)]
                        |base| below[base] *= message[base],
                    );
                    let exponent: i32x8<S> = (sum(below).to_bits() >> 23).cast_signed() - 127;
                    let scale = f32x8::from_bits(((-exponent + 127) << 23).cast_unsigned());
                    // The floor keeps products out of the slow subnormal range.
                    (0..4).for_each(
                        #[inline(always)]
                        |base| below[base] = (below[base] * scale).max(1e-14),
                    );
                    exponents[slot] += exponent;
                }
                for base in 0..4 {
                    below[base].store_array(&mut scratch.nodes[number][slot][base]);
                    dot(load(simd, &chances[base]), below).store_array(&mut scratch.messages[number][slot][base]);
                }
            }
        }
        for (slot, root) in scratch.nodes[self.tree.root()].iter_mut().enumerate().take(block.len()) {
            let mut posterior = load(simd, root);
            (0..4).for_each(|base| posterior[base] *= self.model.frequencies[base] as f32);
            let highest = exponents[slot].reduce_max();
            let total = sum(posterior);
            let likelihoods: ByRate = std::array::from_fn(|lane| {
                self.priors[lane] * total[lane] * 2f32.powi((exponents[slot][lane] - highest).max(-80))
            });
            let likelihood: f32 = likelihoods.iter().sum();
            let weights = likelihoods.map(|share| (share / likelihood).max(1e-7));
            scratch.columns[slot] = (weights, likelihood.ln() + highest as f32 * std::f32::consts::LN_2);
            (0..4).for_each(|base| {
                (posterior[base] * f32x8::load_array(simd, weights) / total).store_array(&mut root[base])
            });
        }
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, slots: usize, scratch: &mut Scratch, joints: &mut [Joint]) {
        for (number, node) in self.tree.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent else { continue };
            let chances = &self.transitions[number];
            for slot in 0..slots {
                let below = load(simd, &scratch.nodes[number][slot]);
                let message = load(simd, &scratch.messages[number][slot]);
                let mut outside = load(simd, &scratch.nodes[parent][slot]);
                (0..4).for_each(
                    #[inline(always)]
                    |a| outside[a] = (outside[a] / message[a]).max(1e-20),
                );
                for b in 0..4 {
                    let arriving =
                        dot(load(simd, &[chances[0][b], chances[1][b], chances[2][b], chances[3][b]]), outside);
                    (arriving * below[b]).store_array(&mut scratch.nodes[number][slot][b]);
                }
                if let Some(joint) = joints.get_mut(number) {
                    for (a, b) in (0..16).map(|cell| (cell / 4, cell % 4)) {
                        (f32x8::load_array(simd, joint[a][b]) + outside[a] * below[b]).store_array(&mut joint[a][b]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, vector: &Vector) -> [f32x8<S>; 4] {
    let [a, c, g, t] = vector;
    [
        f32x8::load_array_ref(simd, a),
        f32x8::load_array_ref(simd, c),
        f32x8::load_array_ref(simd, g),
        f32x8::load_array_ref(simd, t),
    ]
}

#[inline(always)]
fn sum<S: Simd>([a, c, g, t]: [f32x8<S>; 4]) -> f32x8<S> {
    (a + c) + (g + t)
}

/// Without fused multiply-add, which would round differently from one instruction set to the next.
#[inline(always)]
fn dot<S: Simd>(x: [f32x8<S>; 4], y: [f32x8<S>; 4]) -> f32x8<S> {
    sum([x[0] * y[0], x[1] * y[1], x[2] * y[2], x[3] * y[3]])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{codes, random_text};
    use crate::tree::newick;

    #[test]
    fn equals_the_sum_over_all_histories() {
        let tree = newick::parse("test", "((a:0.1,b:0.00001):0.2,c:0.3,(d:0.05,e:1.5,f:0.02):0.1);").unwrap();
        let mut rng = fastrand::Rng::with_seed(12);
        let row = |node: usize| {
            if tree.is_tip(node) { codes(&random_text(&mut rng, b"AAAGGCTN", 21)) } else { vec![] }
        };
        let rows: Vec<Vec<u8>> = (0..tree.nodes.len()).map(row).collect();
        let exchanges = std::array::from_fn(|a| std::array::from_fn(|b| 1.0 + (a * b) as f64));
        let model = SubstitutionModel { frequencies: [0.1, 0.2, 0.3, 0.4], exchanges, alpha: 0.6 };
        let (bases, columns) = Pruning::new(&tree, &rows, &model).ancestors().unwrap();
        let inner = [2, 7, 8];
        let (rates, weights) = model.rates();
        for (at, column) in columns.iter().enumerate() {
            let mut by_first_inner = [0.0; 4];
            for (history, lane) in (0..64).flat_map(|history| (0..RATES).map(move |lane| (history, lane))) {
                let state = |node: usize| {
                    inner
                        .iter()
                        .position(|&other| other == node)
                        .map_or_else(|| rows[node][at] as usize, |i| history >> (2 * i) & 3)
                };
                let edges = tree.edges().into_iter().filter(|edge| state(edge.0) < 4);
                let chance: f64 = edges
                    .map(|(node, parent, length)| model.transitions(length * rates[lane])[state(parent)][state(node)])
                    .product();
                by_first_inner[state(2)] += weights[lane] * model.frequencies[state(8)] * chance;
            }
            let likelihood: f64 = by_first_inner.iter().sum();
            assert!((column.log_likelihood as f64 - likelihood.ln()).abs() < 1e-3);
            (0..4).for_each(|base| {
                assert!((bases[2 * 21 + at][base] as f64 / 65535.0 - by_first_inner[base] / likelihood).abs() < 1e-3)
            });
        }
    }
}
