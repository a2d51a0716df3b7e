//! The metrics that compare where letters stand, each in one pass over a pair.

use super::grams::grams;
use super::measurer::{Measurer, PreparedMetric};
use super::strings::Strings;
use crate::Result;
use crate::lrd::Sweeper;
use crate::parallel::checkpoint;
use crate::simd::vectorized;

pub struct Positional {
    kind: PositionalMetric,
    sets: [Strings; 2],
}

enum PositionalMetric {
    Hamming,
    /// A string is its (letter, position) pairs, sorted.
    Rank,
    /// A string is the numbers of its p-mers.
    Lrd {
        pmers: usize,
        m: u64,
    },
}

impl Positional {
    pub fn hamming(queries: &Strings, collection: &Strings) -> Self {
        Self { kind: PositionalMetric::Hamming, sets: [queries.clone(), collection.clone()] }
    }

    pub fn rank(queries: &Strings, collection: &Strings) -> Self {
        let by_letter = |string: &[u32]| {
            let mut pairs: Vec<[u32; 2]> = string.iter().zip(1..).map(|(&letter, at)| [letter, at]).collect();
            pairs.sort_unstable();
            pairs.into_flattened()
        };
        Self {
            kind: PositionalMetric::Rank,
            sets: [queries, collection].map(|strings| strings.iter().map(by_letter).collect()),
        }
    }

    pub fn lrd(queries: &Strings, collection: &Strings, p: usize, m: u64) -> Result<Self> {
        let (sets, pmers) = grams([queries, collection], p)?;
        Ok(Self { kind: PositionalMetric::Lrd { pmers, m }, sets })
    }
}

/// The positions that differ, with those that only one string has.
fn hamming(x: &[u32], y: &[u32]) -> u64 {
    let differing = || x.iter().zip(y).map(|(a, b)| (a != b) as u32).sum::<u32>();
    let differing = if x.len() < 32 { differing() } else { vectorized!(_ => differing()) };
    differing as u64 + x.len().abs_diff(y.len()) as u64
}

/// Dinu's rank distance: the k-th occurrence of a letter costs its offset from the k-th in the other string,
/// or its own position, counted from 1, if there is none.
fn rank(x: &[[u32; 2]], y: &[[u32; 2]]) -> u64 {
    let (mut i, mut j, mut sum) = (0, 0, 0);
    while i < x.len() && j < y.len() {
        let (in_x, in_y) = (x[i][0] <= y[j][0], y[j][0] <= x[i][0]);
        sum += (x[i][1] * in_x as u32).abs_diff(y[j][1] * in_y as u32) as u64;
        (i, j) = (i + in_x as usize, j + in_y as usize);
    }
    sum + x[i..].iter().chain(&y[j..]).map(|&[_, position]| position as u64).sum::<u64>()
}

impl PreparedMetric for Positional {
    fn measurer(&self) -> Box<dyn Measurer + '_> {
        Box::new((self, Sweeper::new(if let PositionalMetric::Lrd { pmers, .. } = self.kind { pmers } else { 0 })))
    }
}

impl Measurer for (&Positional, Sweeper) {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        let (Positional { kind, sets: [queries, collection] }, sweeper) = self;
        let x = queries.get(query);
        for (&item, distance) in items.iter().zip(distances) {
            let y = collection.get(item as usize);
            if x.len() + y.len() > 1000 {
                checkpoint()?;
            }
            *distance = match *kind {
                PositionalMetric::Hamming => hamming(x, y),
                PositionalMetric::Rank => rank(x.as_chunks().0, y.as_chunks().0),
                PositionalMetric::Lrd { m, .. } => sweeper.halves(x, y, m).total(m),
            } as f64;
        }
        Ok(())
    }
}
