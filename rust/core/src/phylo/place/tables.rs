//! A query's log-likelihood at the midpoint of every edge, as a sum of table rows.
//!
//! The table has the cost (minus the log-probability) of each base at each column, for three pendant lengths.
//! A query mostly agrees with the consensus, so the consensus costs are kept as running sums, and the other
//! rows as differences from it: a read of 150 bases adds about a dozen rows. Costs are 16 bits wide and wrap,
//! which is exact as long as a stretch's true total fits.

use fearless_simd::{prelude::*, u16x16};
use rayon::prelude::*;

use super::lengths::{AlignedBase, Emissions};
use super::pruning::BaseProbabilities;
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;
use crate::simd::{inlined, prefetch, vectorized};
use crate::store::{Array, ArrayMut};
use crate::tree::Tree;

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

type Row = [[u16; WIDTH]; PENDANTS];

pub struct ScoreTables {
    /// For each column the commonest base, or `UNKNOWN` if most references have none.
    consensus: Vec<u8>,
    /// By block of edges, column and kind of row.
    rows: Array<Row>,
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
        let mut rows = ArrayMut::<Row>::zeroed(edges.len().div_ceil(WIDTH) * (width + 1) * ROWS)?;
        rows.par_chunks_mut((width + 1) * ROWS).zip(edges.par_chunks(WIDTH)).try_for_each(|(rows, edges)| {
            // Rounded only when stored: the consensus costs are so small that their errors would add up.
            let mut running = [[0f64; WIDTH]; PENDANTS];
            for (column, &common) in consensus.iter().enumerate() {
                let mut midpoints = [[16384.0; WIDTH]; 4];
                for (lane, &(node, parent, _)) in edges.iter().enumerate() {
                    let (below, above) = (bases[node * width + column], bases[parent * width + column]);
                    (0..4).for_each(|base| midpoints[base][lane] = (below[base] as f32 + above[base] as f32) / 2.0);
                }
                vectorized!(_ => for (pendant, &step) in steps.iter().enumerate() {
                    let mut costs = [[0.0; WIDTH]; 5];
                    for (base, costs) in costs[..4].iter_mut().enumerate() {
                        let ancestral = emissions.at_step(AlignedBase { column: column as u32, base: base as u8 }, step);
                        for (lane, cost) in costs.iter_mut().enumerate() {
                            *cost = -UNITS * ln((0..4).map(|ancestor| ancestral[ancestor] * midpoints[ancestor][lane]).sum());
                        }
                    }
                    for lane in 0..WIDTH {
                        let total = &mut running[pendant][lane];
                        let usual = costs[common as usize][lane];
                        *total += usual as f64;
                        rows[(column + 1) * ROWS + RUNNING][pendant][lane] = (*total + 0.5) as i64 as u16;
                        // The offset makes the cast round to nearest, and wraps away.
                        (0..5).for_each(|symbol| rows[column * ROWS + symbol][pendant][lane] = (costs[symbol][lane] - usual + 65536.5) as i32 as u16);
                    }
                });
            }
            checkpoint()
        })?;
        Ok(Self { consensus, rows: rows.freeze()? })
    }

    /// Replaces `costs` with those of a sorted query: for each pendant, one for each edge and some padding.
    pub fn score(&self, query: &[AlignedBase], plan: &mut RowPlan, costs: &mut [Vec<i32>; PENDANTS]) {
        self.plan(query, plan);
        let blocks = self.rows.chunks_exact((self.consensus.len() + 1) * ROWS);
        costs.iter_mut().for_each(|costs| costs.resize(blocks.len() * WIDTH, 0));
        vectorized!(simd => for (number, rows) in blocks.enumerate() {
            for &row in plan.rows.iter().take(32) {
                let lines: &[u16] = bytemuck::cast_slice(&self.rows);
                let next_block = ((number + 1) * rows.len() + row as usize) * PENDANTS * WIDTH;
                (0..PENDANTS * WIDTH / 32).for_each(|line| prefetch(lines, next_block + 32 * line));
            }
            let mut totals = [[0i32; WIDTH]; PENDANTS];
            let mut first = 0;
            for &(start, end) in &plan.stretches {
                let part = inlined(#[inline(always)] |row: u32, part: usize| u16x16::from_slice(simd, &rows[row as usize].as_flattened()[16 * part..][..16]));
                // A little more than nothing, so that rounding cannot take a sum below zero.
                let mut sums = [u16x16::splat(simd, LONGEST_STRETCH as u16); PENDANTS * WIDTH / 16];
                sums.iter_mut().enumerate().for_each(#[inline(always)] |(i, sum)| *sum -= part(start, i));
                for &row in &plan.rows[std::mem::replace(&mut first, end)..end] {
                    sums.iter_mut().enumerate().for_each(#[inline(always)] |(i, sum)| *sum += part(row, i));
                }
                for (totals, sum) in totals.as_flattened_mut().chunks_exact_mut(16).zip(sums) {
                    totals.iter_mut().zip(sum.to_array()).for_each(|(total, sum)| *total += sum as i32 - LONGEST_STRETCH as i32);
                }
            }
            costs.iter_mut().zip(totals).for_each(|(costs, totals)| costs[number * WIDTH..][..WIDTH].copy_from_slice(&totals));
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

/// Good to 1e-6, in plain arithmetic that vectorises and gives the same bits everywhere.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    exponent as f32 * std::f32::consts::LN_2 + z * (2.0 + z * z * (2.0 / 3.0 + z * z * (0.4 + z * z * (2.0 / 7.0))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phylo::place::model::SubstitutionModel;
    use crate::phylo::place::pruning::Pruning;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, random_text};
    use crate::tree::newick;

    #[test]
    fn sums_equal_the_log_likelihoods() {
        let tips: Vec<String> = (0..70).map(|tip| format!("t{tip}:0.1")).collect();
        let (tree, mut rng) =
            (newick::parse("test", &format!("({});", tips.join(","))).unwrap(), fastrand::Rng::with_seed(13));
        let rows: Vec<Vec<u8>> = (0..71)
            .map(|node| codes(&random_text(&mut rng, b"AAAAAAAAAAAAAGCN", if node < 70 { 900 } else { 0 })))
            .collect();
        let model = SubstitutionModel { frequencies: [0.25; 4], exchanges: [[1.0; 4]; 4], alpha: 0.5 };
        let (bases, columns) = Pruning::new(&tree, &rows, &model).ancestors().unwrap();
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
