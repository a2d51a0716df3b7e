//! The arithmetic of Felsenstein's pruning, with a site pattern in each of 16 SIMD lanes.
//!
//! There is no fused multiply-add, which would round differently from one instruction set to the next.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};

use super::spectrum::{CATEGORIES, Spectrum, Transitions};
use crate::simd::vectorized;

pub const LANES: usize = 16;
/// This floor keeps the product of three values out of the slow subnormal range.
const TINY: f32 = 1e-11;

pub type Lanes = [f32; LANES];
type BaseVectors<S> = [f32x16<S>; 4];

/// The likelihood of a subtree for 16 patterns, by category and by the base at its top.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Partial {
    values: [[Lanes; 4]; CATEGORIES],
    /// The power of two that was taken out, to keep it from underflowing.
    exponents: [i32; LANES],
}

/// What is on one side of an edge, block by block. A tip has a mask of the lanes in which it may have each base.
#[derive(Clone, Copy)]
pub enum Subtree<'a> {
    Tip(&'a [[u16; 4]]),
    Inner(&'a [Partial]),
}

/// A subtree with the edge that leads to it.
pub type SubtreeWithEdge<'a> = (Subtree<'a>, Transitions);

/// The likelihood across one edge, for 16 patterns, as a function of its length. See `spectrum`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct EdgeTerms {
    at_no_length: Lanes,
    terms: [[Lanes; 3]; CATEGORIES],
    exponents: [i32; LANES],
}

impl Subtree<'_> {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, block: usize, category: usize) -> BaseVectors<S> {
        let mut bases = [f32x16::splat(simd, 0.0); 4];
        for (base, values) in bases.iter_mut().enumerate() {
            *values = match self {
                Self::Tip(masks) => {
                    mask32x16::from_bitmask(simd, masks[block][base] as u64).select(f32x16::splat(simd, 1.0), *values)
                }
                Self::Inner(partials) => f32x16::load_array_ref(simd, &partials[block].values[category][base]),
            };
        }
        bases
    }

    #[inline(always)]
    fn exponents<S: Simd>(self, simd: S, block: usize) -> i32x16<S> {
        match self {
            Self::Tip(_) => i32x16::splat(simd, 0),
            Self::Inner(partials) => i32x16::load_array_ref(simd, &partials[block].exponents),
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(values: BaseVectors<S>, factors: &[f32; 4]) -> f32x16<S> {
    (values[0] * factors[0] + values[1] * factors[1]) + (values[2] * factors[2] + values[3] * factors[3])
}

#[inline(always)]
fn times<S: Simd>(a: BaseVectors<S>, b: BaseVectors<S>) -> BaseVectors<S> {
    [a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]]
}

/// The likelihood of a subtree, by the base at the near end of its edge.
#[inline(always)]
fn across<S: Simd>(simd: S, (subtree, transitions): &SubtreeWithEdge, block: usize, category: usize) -> BaseVectors<S> {
    let below = subtree.load(simd, block, category);
    let [a, c, g, t] = &transitions[category];
    [dot(below, a), dot(below, c), dot(below, g), dot(below, t)]
}

#[inline(always)]
fn exponent_of<S: Simd>(values: f32x16<S>) -> i32x16<S> {
    (values.to_bits() >> 23).cast_signed() - 127
}

/// The logarithm of `values * 2^exponents`, by the series of atanh around 1.5.
#[inline(always)]
fn ln<S: Simd>(values: f32x16<S>, exponents: i32x16<S>) -> f32x16<S> {
    const LN_CENTRE: f32 = 0.405_465_1;
    let mantissa = f32x16::from_bits(values.to_bits() & 0x007F_FFFF | 1f32.to_bits());
    let z = (mantissa - 1.5) / (mantissa + 1.5);
    let square = z * z;
    let series = z * (((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0);
    let powers: f32x16<S> = (exponents + exponent_of(values)).to_float();
    powers * std::f32::consts::LN_2 + (series + LN_CENTRE)
}

/// The subtree that two branches make.
pub fn join(left: &SubtreeWithEdge, right: &SubtreeWithEdge, out: &mut [Partial]) {
    vectorized!(simd => for (block, out) in out.iter_mut().enumerate() {
        let mut highest = f32x16::splat(simd, TINY * TINY);
        let mut joined = [[highest; 4]; CATEGORIES];
        for (category, bases) in joined.iter_mut().enumerate() {
            *bases = times(across(simd, left, block, category), across(simd, right, block, category));
            highest = highest.max(bases[0].max(bases[1]).max(bases[2].max(bases[3])));
        }
        let exponents = exponent_of(highest);
        let scale = f32x16::from_bits(((-exponents + 127) << 23).cast_unsigned());
        for (values, out) in joined.as_flattened().iter().zip(out.values.as_flattened_mut()) {
            (*values * scale).max(TINY).store_array(out);
        }
        (exponents + left.0.exponents(simd, block) + right.0.exponents(simd, block)).store_array(&mut out.exponents);
    })
}

/// The log-likelihood of each pattern, on the tree that three branches make.
pub fn at_node(spectrum: &Spectrum, [a, b, c]: [&SubtreeWithEdge; 3], out: &mut [Lanes]) {
    vectorized!(simd => for (block, out) in out.iter_mut().enumerate() {
        let mut likelihood = f32x16::splat(simd, f32::MIN_POSITIVE);
        for (category, &weight) in spectrum.weights.iter().enumerate() {
            let two = times(across(simd, a, block, category), across(simd, b, block, category));
            likelihood += dot(times(two, across(simd, c, block, category)), &spectrum.frequencies) * weight;
        }
        let exponents = a.0.exponents(simd, block) + b.0.exponents(simd, block) + c.0.exponents(simd, block);
        ln(likelihood, exponents).store_array(out);
    })
}

pub fn edge_terms(spectrum: &Spectrum, [near, far]: [Subtree; 2], out: &mut [EdgeTerms]) {
    vectorized!(simd => for (block, out) in out.iter_mut().enumerate() {
        let mut at_no_length = f32x16::splat(simd, 0.0);
        for (category, &weight) in spectrum.weights.iter().enumerate() {
            let [ours, theirs] = [near.load(simd, block, category), far.load(simd, block, category)];
            at_no_length += dot(times(ours, theirs), &spectrum.frequencies) * weight;
            for (vector, term) in spectrum.vectors.iter().zip(&mut out.terms[category]) {
                (dot(ours, vector) * dot(theirs, vector) * weight).store_array(term);
            }
        }
        at_no_length.store_array(&mut out.at_no_length);
        (near.exponents(simd, block) + far.exponents(simd, block)).store_array(&mut out.exponents);
    })
}

impl EdgeTerms {
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, factors: &[[f32; 3]; CATEGORIES]) -> f32x16<S> {
        let mut sum = f32x16::splat(simd, 0.0);
        for ([a, b, c], factors) in self.terms.iter().zip(factors) {
            sum += f32x16::load_array_ref(simd, a) * factors[0]
                + f32x16::load_array_ref(simd, b) * factors[1]
                + f32x16::load_array_ref(simd, c) * factors[2];
        }
        sum
    }

    #[inline(always)]
    fn likelihood<S: Simd>(&self, simd: S, changes: &[[f32; 3]; CATEGORIES]) -> f32x16<S> {
        (f32x16::load_array_ref(simd, &self.at_no_length) + self.sum(simd, changes)).max(TINY * TINY)
    }
}

/// The factors of the terms in an edge's likelihood, or in its derivative of this order.
fn factors(spectrum: &Spectrum, length: f64, order: i32) -> [[f32; 3]; CATEGORIES] {
    let factor =
        |decay: f64| if order == 0 { (decay * length).exp_m1() } else { decay.powi(order) * (decay * length).exp() };
    spectrum.decays.map(|decays| decays.map(|decay| factor(decay) as f32))
}

/// The first two derivatives of the log-likelihood by the edge's length. `counts` are the columns of each pattern.
pub fn derivatives(spectrum: &Spectrum, terms: &[EdgeTerms], counts: &[Lanes], length: f64) -> [f64; 2] {
    let [changes, slopes, bends] = [0, 1, 2].map(|order| factors(spectrum, length, order));
    vectorized!(simd => {
        let mut sums = [f32x16::splat(simd, 0.0); 2];
        for (terms, counts) in terms.iter().zip(counts) {
            let inverse = f32x16::splat(simd, 1.0) / terms.likelihood(simd, &changes);
            let slope = terms.sum(simd, &slopes) * inverse;
            let counts = f32x16::load_array_ref(simd, counts);
            sums[0] += counts * slope;
            sums[1] += counts * (terms.sum(simd, &bends) * inverse - slope * slope);
        }
        [sums[0].to_array(), sums[1].to_array()]
    })
    .map(|lanes| lanes.iter().map(|&sum| sum as f64).sum())
}

/// The log-likelihood of each pattern, if the edge has this length.
pub fn at_edge(spectrum: &Spectrum, terms: &[EdgeTerms], length: f64, out: &mut [Lanes]) {
    let changes = factors(spectrum, length, 0);
    vectorized!(simd => for (terms, out) in terms.iter().zip(out) {
        ln(terms.likelihood(simd, &changes), i32x16::load_array_ref(simd, &terms.exponents)).store_array(out);
    })
}

/// The sum over all columns of their patterns' values.
pub fn total(values: &[Lanes], counts: &[Lanes]) -> f64 {
    let mut sums = [0.0; LANES];
    vectorized!(_ => for (values, counts) in values.iter().zip(counts) {
        for lane in 0..LANES {
            sums[lane] += values[lane] as f64 * counts[lane] as f64;
        }
    });
    sums.iter().sum()
}
