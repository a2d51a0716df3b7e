//! A query's log-likelihood at the midpoint of every edge, as a sum of table rows.
//!
//! The table has the cost (minus the log-probability) of each base at each column, for three pendant lengths.
//! A query mostly agrees with the consensus, so the consensus costs are kept as running sums, and the other
//! rows as differences from it: a read of 150 bases adds about a dozen rows. Costs are 16 bits wide and wrap,
//! which is exact as long as a stretch's true total fits.

use fearless_simd::{f32x16, i32x16, prelude::*, u16x32};
use rayon::prelude::*;

use super::lengths::{AlignedBase, Emissions};
use super::pruning::BaseProbabilities;
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;
use crate::simd::{inlined, prefetch, vectorized};
use crate::store::{Array, ArrayMut};
use crate::tree::{Edge, Tree};

pub const PENDANTS: usize = 3;
/// Costs are in these parts of a nat.
pub const UNITS: f32 = 64.0;
/// Edges to a block, whose sums fit the vector registers.
const WIDTH: usize = 64;
/// A column has a row for each base, one for no base, and the running sum up to it.
const ROWS: usize = 6;
const RUNNING: usize = 5;
/// No base costs more than `-ln(ERROR / 3)`, so this many fit 16 bits.
const LONGEST_STRETCH: usize = 150;
/// A longer run of columns that the query skips ends a stretch.
const LONGEST_SKIP: u32 = 24;
/// So many rows of the next block are on their way while one is summed.
const PREFETCHED_ROWS: usize = 32;

/// The costs in a row of a full block, and the vectors that hold them.
const ROW_LEN: usize = PENDANTS * WIDTH;
const VECTORS: usize = ROW_LEN / 32;

pub struct ScoreTables {
    /// For each column the commonest base, or `UNKNOWN` if most references have none.
    consensus: Vec<u8>,
    edges: usize,
    /// By block of edges, column, kind of row, pendant and edge. The last block holds only the edges that are left.
    costs: Array<u16>,
}

/// The rows to add for a query. A stretch is the running sum at its end, less that at its start, plus rows.
#[derive(Default)]
pub struct RowPlan {
    rows: Vec<u32>,
    /// The row to subtract, and the end in `rows`.
    stretches: Vec<(u32, usize)>,
}

impl ScoreTables {
    pub fn new(
        tree: &Tree,
        bases: &[BaseProbabilities],
        consensus: Vec<u8>,
        emissions: &Emissions,
        steps: [usize; PENDANTS],
    ) -> Result<Self> {
        let width = consensus.len();
        let edges = tree.edges();
        let len_per_edge = (width + 1) * ROWS * PENDANTS;
        // Whole vectors are read from the short rows of the last block, so one row more is kept free.
        let mut table = ArrayMut::<u16>::zeroed(edges.len() * len_per_edge + ROW_LEN)?;
        table.par_chunks_mut(WIDTH * len_per_edge).zip(edges.par_chunks(WIDTH)).try_for_each(|(block, edges)| {
            let ends = |&(node, parent, _): &Edge| [node, parent].map(|node| &bases[node * width..][..width]);
            let edges_in_block = edges.len();
            for (group, edges) in edges.chunks(16).enumerate() {
                let ends: Vec<_> = edges.iter().map(ends).collect();
                let mut lanes = BlockLanes { edges_in_block, first: 16 * group, count: edges.len(), block };
                vectorized!(simd => lanes.fill(simd, &ends, &consensus, emissions, steps));
            }
            checkpoint()
        })?;
        Ok(Self { consensus, edges: edges.len(), costs: table.freeze()? })
    }

    /// Replaces `costs` with those of a sorted query: for each pendant, one for each edge.
    pub fn score(&self, query: &[AlignedBase], plan: &mut RowPlan, costs: &mut [Vec<i32>; PENDANTS]) {
        self.plan(query, plan);
        let block_len = (self.consensus.len() + 1) * ROWS * ROW_LEN;
        costs.iter_mut().for_each(|costs| costs.resize(self.edges, 0));
        vectorized!(simd => for (number, first_edge) in (0..self.edges).step_by(WIDTH).enumerate() {
            let edges = WIDTH.min(self.edges - first_edge);
            let next_row_len = PENDANTS * WIDTH.min(self.edges - first_edge - edges);
            for &row in plan.rows.iter().take(PREFETCHED_ROWS).filter(|_| next_row_len > 0) {
                let start = (number + 1) * block_len + row as usize * next_row_len;
                (0..ROW_LEN / 32).for_each(|line| prefetch(&self.costs, start + 32 * line));
            }
            let block = &self.costs[number * block_len..];
            let mut totals = [0i32; ROW_LEN];
            let mut first = 0;
            for &(start, end) in &plan.stretches {
                let row = inlined(#[inline(always)] |row: u32| &block[row as usize * PENDANTS * edges..][..ROW_LEN]);
                let part = inlined(#[inline(always)] |row: &[u16], part: usize| u16x32::from_slice(simd, &row[32 * part..][..32]));
                // A little more than nothing, so that rounding cannot take a sum below zero.
                let mut sums = [u16x32::splat(simd, LONGEST_STRETCH as u16); VECTORS];
                sums.iter_mut().enumerate().for_each(#[inline(always)] |(i, sum)| *sum -= part(row(start), i));
                for &added in &plan.rows[std::mem::replace(&mut first, end)..end] {
                    let added = row(added);
                    sums.iter_mut().enumerate().for_each(#[inline(always)] |(i, sum)| *sum += part(added, i));
                }
                for (totals, sum) in totals.chunks_exact_mut(32).zip(sums) {
                    totals.iter_mut().zip(sum.to_array()).for_each(|(total, sum)| *total += sum as i32 - LONGEST_STRETCH as i32);
                }
            }
            for (costs, totals) in costs.iter_mut().zip(totals.chunks(edges)) {
                match edges {
                    WIDTH => costs[first_edge..][..WIDTH].copy_from_slice(&totals[..WIDTH]),
                    _ => costs[first_edge..][..edges].copy_from_slice(totals),
                }
            }
        });
    }

    fn plan(&self, query: &[AlignedBase], plan: &mut RowPlan) {
        plan.rows.clear();
        plan.stretches.clear();
        let row = |column: u32, kind: usize| column * ROWS as u32 + kind as u32;
        for stretch in
            query.chunk_by(|a, b| b.column - a.column <= LONGEST_SKIP).flat_map(|run| run.chunks(LONGEST_STRETCH))
        {
            let mut next = stretch[0].column;
            for &AlignedBase { column, base } in stretch {
                let skipped = (next..column).filter(|&skipped| self.consensus[skipped as usize] != UNKNOWN);
                plan.rows.extend(skipped.map(|skipped| row(skipped, UNKNOWN as usize)));
                if base != self.consensus[column as usize] {
                    plan.rows.push(row(column, base as usize));
                }
                next = column + 1;
            }
            plan.rows.push(row(next, RUNNING));
            plan.stretches.push((row(stretch[0].column, RUNNING), plan.rows.len()));
        }
    }
}

/// Up to 16 neighbouring edges of a block of the table.
struct BlockLanes<'a> {
    block: &'a mut [u16],
    edges_in_block: usize,
    first: usize,
    count: usize,
}

impl BlockLanes<'_> {
    /// `ends` has the bases below and above each edge.
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        ends: &[[&[BaseProbabilities]; 2]],
        consensus: &[u8],
        emissions: &Emissions,
        steps: [usize; PENDANTS],
    ) {
        // The running sums keep their fractions: the consensus costs are so small that rounding errors would add up.
        const FRACTION_BITS: u32 = 14;
        let mut running = [i32x16::splat(simd, 1 << (FRACTION_BITS - 1)); PENDANTS];
        let zero = f32x16::splat(simd, 0.0);
        let mut sums = [[1; 4]; 16];
        for (column, &common) in consensus.iter().enumerate() {
            for (sums, [below, above]) in sums.iter_mut().zip(ends) {
                *sums = std::array::from_fn(|base| below[column][base] as i32 + above[column][base] as i32);
            }
            let mut midpoints = [zero; 4];
            for (base, midpoint) in midpoints.iter_mut().enumerate() {
                *midpoint = i32x16::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| sums[lane][base],
                )
                .to_float::<f32x16<S>>()
                    * 0.5;
            }
            for (pendant, &step) in steps.iter().enumerate() {
                let mut costs = [zero; 5];
                for (base, cost) in costs[..4].iter_mut().enumerate() {
                    let [a, c, g, t] = emissions.at_step(AlignedBase { column: column as u32, base: base as u8 }, step);
                    *cost = ln((midpoints[0] * a + midpoints[1] * c) + (midpoints[2] * g + midpoints[3] * t)) * -UNITS;
                }
                let usual = costs[common as usize];
                running[pendant] += (usual * (1 << FRACTION_BITS) as f32 + 0.5).to_int::<i32x16<S>>();
                self.write((column + 1) * ROWS + RUNNING, pendant, running[pendant] >> FRACTION_BITS);
                for (symbol, cost) in costs.into_iter().enumerate() {
                    // The offset makes the cast round to nearest, and wraps away.
                    self.write(column * ROWS + symbol, pendant, (cost - usual + 65536.5).to_int::<i32x16<S>>());
                }
            }
        }
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, row: usize, pendant: usize, costs: i32x16<S>) {
        let costs: [u16; 16] = std::array::from_fn(
            #[inline(always)]
            |lane| costs[lane] as u16,
        );
        let slots = &mut self.block[(row * PENDANTS + pendant) * self.edges_in_block + self.first..];
        match self.count {
            16 => slots[..16].copy_from_slice(&costs),
            count => slots[..count].copy_from_slice(&costs[..count]),
        }
    }
}

/// Good to 1e-6, in plain arithmetic that gives the same bits everywhere.
#[inline(always)]
fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.to_bits().cast_signed();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32x16::from_bits((bits - (exponent << 23)).cast_unsigned());
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    exponent.to_float::<f32x16<S>>() * std::f32::consts::LN_2
        + z * (square * (square * (square * (2.0 / 7.0) + 0.4) + 2.0 / 3.0) + 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phylo::place::likelihood::Reconstruction;
    use crate::phylo::place::site_patterns::SitePatterns;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, random_text};
    use crate::tree::newick;

    #[test]
    fn sums_equal_the_log_likelihoods() {
        let tips: Vec<String> = (0..70).map(|tip| format!("t{tip}:0.1")).collect();
        let mut tree = newick::parse("test", &format!("({});", tips.join(","))).unwrap();
        let mut rng = fastrand::Rng::with_seed(13);
        let rows: Vec<Vec<u8>> = (0..70).map(|_| codes(&random_text(&mut rng, b"AAAAAAAAAAAAAGCN", 900))).collect();
        let Reconstruction { model, columns, bases, .. } =
            Reconstruction::fit(&mut tree, &SitePatterns::new(&rows)).unwrap();
        let emissions = Emissions::new(&model, &columns);
        let steps = [0, 50, 100];
        let query: Vec<AlignedBase> = (0..900)
            .filter(|column| column % 17 > 1 && column / 50 != 9)
            .map(|column| AlignedBase { column, base: rng.u8(..4) })
            .collect();
        let consensus = codes(&random_text(&mut rng, b"ACGTN", 900));
        at_every_level(|| {
            let mut costs = Default::default();
            ScoreTables::new(&tree, &bases, consensus.clone(), &emissions, steps).unwrap().score(
                &query,
                &mut RowPlan::default(),
                &mut costs,
            );
            for (edge, pendant) in (0..70).flat_map(|edge| (0..PENDANTS).map(move |pendant| (edge, pendant))) {
                let cost = |&seen: &AlignedBase| {
                    let [below, above] = [edge, 70].map(|node| bases[node * 900 + seen.column as usize]);
                    -(0..4)
                        .map(|ancestor| {
                            emissions.at_step(seen, steps[pendant])[ancestor]
                                * (below[ancestor] as f32 + above[ancestor] as f32)
                                / 2.0
                        })
                        .sum::<f32>()
                        .ln()
                };
                assert!((costs[pendant][edge] as f32 / UNITS - query.iter().map(cost).sum::<f32>()).abs() < 0.6);
            }
        });
    }
}
