//! The likelihood of a query as a function of where on an edge it hangs, and by how long a branch.
//!
//! An edge seldom has more than one change in a column, and then the bases at a share x of the way up it are
//! `(1 - x) * below + x * above`. So only the nodes' bases are kept. The query's base b has the probability
//! `sum over s of bases[s] * P(pendant * rate)[s][b]`, with the column's own rate. Eight values of x, or
//! eight pendant lengths, are tried at once.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::model::SubstitutionModel;
use super::pruning::{BaseProbabilities, CERTAIN};
use crate::simd::vectorized;

/// What the references say about one column.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Column {
    pub rate: f32,
    pub log_likelihood: f32,
}

/// A base of a query, in the column that it aligns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AlignedBase {
    pub column: u32,
    pub base: u8,
}

/// The chance of a sequencing or alignment error. It caps what one base can say against an edge.
pub const ERROR: f32 = 0.0036;
/// Column rates are rounded to this many levels.
const LEVELS: usize = 24;
/// Pendant lengths are steps of a geometric scale.
const STEPS: usize = 128;
const SHORTEST: f32 = 2e-4;
const GROWTH: f32 = 1.075;
const COARSE: usize = STEPS / 8;
/// Midpoints of equal parts would miss the long query that hangs right beside a node.
const POSITIONS: [f32; 8] = [0.01, 0.07, 0.2, 0.39, 0.61, 0.8, 0.93, 0.99];

pub fn pendant_length(step: f32) -> f32 {
    SHORTEST * GROWTH.powf(step)
}

pub fn nearest_step(pendant: f64) -> usize {
    (((pendant as f32 / SHORTEST).ln() / GROWTH.ln()).round().max(0.0) as usize).min(STEPS - 1)
}

/// The chance of seeing a base at the tip of a pendant branch, per 65,535th of each base where it attaches.
pub struct Emissions {
    levels: Vec<u8>,
    /// By level and base seen; then by ancestral base and pendant step.
    fine: Vec<[[f32; STEPS]; 4]>,
    coarse: Vec<[[f32; 8]; 4]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    pub log_likelihood: f32,
    /// The share of the edge that is below it.
    pub position: f32,
    pub pendant: f32,
}

impl Emissions {
    pub fn new(model: &SubstitutionModel, columns: &[Column]) -> Self {
        let level_rate = |level: usize| 0.02 * 1.32f64.powi(level as i32);
        let levels = columns
            .iter()
            .map(|column| (((column.rate / 0.02).ln() / 1.32f32.ln()).round().max(0.0) as u8).min(LEVELS as u8 - 1));
        let process = model.process();
        let mut fine = vec![[[0.0; STEPS]; 4]; 4 * LEVELS];
        for (level, step) in (0..LEVELS).flat_map(|level| (0..STEPS).map(move |step| (level, step))) {
            let chances = process.transitions(level_rate(level) * pendant_length(step as f32) as f64);
            for (ancestor, seen) in (0..16).map(|cell| (cell / 4, cell % 4)) {
                fine[4 * level + seen][ancestor][step] =
                    ((1.0 - 4.0 * ERROR / 3.0) * chances[ancestor][seen] as f32 + ERROR / 3.0) / CERTAIN;
            }
        }
        let coarse = fine
            .iter()
            .map(|ancestral| ancestral.map(|steps| std::array::from_fn(|lane| steps[COARSE / 2 + lane * COARSE])))
            .collect();
        Self { levels: levels.collect(), fine, coarse }
    }

    #[inline(always)]
    fn row(&self, seen: AlignedBase) -> usize {
        4 * self.levels[seen.column as usize] as usize + seen.base as usize
    }

    /// By ancestral base.
    #[inline(always)]
    pub fn at_step(&self, seen: AlignedBase, step: usize) -> [f32; 4] {
        let ancestral = &self.fine[self.row(seen)];
        [ancestral[0][step], ancestral[1][step], ancestral[2][step], ancestral[3][step]]
    }

    /// The likeliest attachment to the edge between two nodes, by turns along each axis.
    pub fn attach(&self, query: &[AlignedBase], ends: [&[BaseProbabilities]; 2]) -> Attachment {
        let mut step = self.rough_pendant(query, ends);
        let mut best = self.best_position(query, ends, step);
        for _ in 0..3 {
            let first = ((step - 3.5).round().max(0.0) as usize).min(STEPS - 8);
            let moved = first as f32 + self.best_of_pendants(query, ends, best.position, Some(first)) - step;
            step += moved;
            best = self.best_position(query, ends, step);
            if moved.abs() < 2.5 {
                break;
            }
        }
        best
    }

    /// The step of the likeliest pendant length at the edge's midpoint, from eight across the whole scale.
    pub fn rough_pendant(&self, query: &[AlignedBase], ends: [&[BaseProbabilities]; 2]) -> f32 {
        (COARSE / 2) as f32 + self.best_of_pendants(query, ends, 0.5, None) * COARSE as f32
    }

    /// Looks only at the columns in which the two nodes differ, so the log-likelihood is partial.
    pub fn attach_roughly(
        &self,
        query: &[AlignedBase],
        ends: [&[BaseProbabilities]; 2],
        step: f32,
        informative: &mut Vec<AlignedBase>,
    ) -> Attachment {
        let differs = |seen: &&AlignedBase| {
            let [below, above] = ends.map(|bases| bases[seen.column as usize][seen.base as usize] as u32 + 64);
            16 * below.abs_diff(above) > below
        };
        informative.clear();
        informative.extend(query.iter().filter(differs));
        let found = self.best_position(informative, ends, step);
        Attachment { position: if informative.is_empty() { 0.5 } else { found.position }, ..found }
    }

    /// The best lane of the coarse steps, or of eight fine ones.
    fn best_of_pendants(
        &self,
        query: &[AlignedBase],
        [below, above]: [&[BaseProbabilities]; 2],
        position: f32,
        first_fine: Option<usize>,
    ) -> f32 {
        peak(vectorized!(simd => log_product(simd, query, #[inline(always)] |seen| {
            let below = below[seen.column as usize];
            let above = above[seen.column as usize];
            let row = self.row(seen);
            let mut chance = f32x8::splat(simd, 0.0);
            for ancestor in 0..4 {
                let steps = first_fine.map_or(&self.coarse[row][ancestor][..], |first| &self.fine[row][ancestor][first..first + 8]);
                chance += f32x8::from_slice(simd, steps) * (below[ancestor] as f32 + position * (above[ancestor] as f32 - below[ancestor] as f32));
            }
            chance
        })))
        .0
    }

    fn best_position(&self, query: &[AlignedBase], [below, above]: [&[BaseProbabilities]; 2], step: f32) -> Attachment {
        let rounded = step.round() as usize;
        let (lane, log_likelihood) = peak(vectorized!(simd => log_product(simd, query, #[inline(always)] |seen| {
            let emissions = self.at_step(seen, rounded);
            let chance = |bases: BaseProbabilities| (0..4).map(|ancestor| bases[ancestor] as f32 * emissions[ancestor]).sum::<f32>();
            let (low, high) = (chance(below[seen.column as usize]), chance(above[seen.column as usize]));
            f32x8::load_array(simd, POSITIONS) * (high - low) + low
        })));
        let left = (lane as usize).min(6);
        let position = POSITIONS[left] + (lane - left as f32) * (POSITIONS[left + 1] - POSITIONS[left]);
        // The likelihood still rises towards the node, as it does for a query that equals a tip.
        let position = if lane == 0.0 { 0.0 } else { position };
        Attachment { log_likelihood, position, pendant: pendant_length(step) }
    }
}

/// The logarithm of a product of chances, with one `ln` in all: the exponent is moved out now and then.
#[inline(always)]
fn log_product<S: Simd>(simd: S, query: &[AlignedBase], chance: impl Fn(AlignedBase) -> f32x8<S>) -> [f32; 8] {
    let mut product = f32x8::splat(simd, 1.0);
    let mut exponent = i32x8::splat(simd, 0);
    for few in query.chunks(12) {
        for &seen in few {
            product *= chance(seen);
        }
        exponent += (product.to_bits() >> 23).cast_signed() - 127;
        product = f32x8::from_bits(product.to_bits() & 0x007F_FFFF | 1f32.to_bits());
    }
    std::array::from_fn(|lane| product[lane].ln() + exponent[lane] as f32 * std::f32::consts::LN_2)
}

/// The lane, and the value, at the top of a parabola through the highest value and its neighbours.
fn peak(values: [f32; 8]) -> (f32, f32) {
    let best = (0..8).fold(0, |best, lane| if values[lane] > values[best] { lane } else { best });
    let Some(&[before, top, after]) = values.get(best.wrapping_sub(1)..best + 2) else {
        return (best as f32, values[best]);
    };
    let shift = (after - before) / (2.0 * (2.0 * top - before - after).max(1e-6));
    (best as f32 + shift, top + (after - before) * shift / 4.0)
}
