//! Local Rank Distance: how far each p-mer of one string has to move to meet its twin in the other.
//!
//! ```text
//! left(x, y) = sum over the p-mer positions i of x of min(m, |i - j|),
//!              j the nearest position of the same p-mer in y (m if there is none)
//! LRD(x, y)  = left(x, y) + left(y, x)
//! ```
//!
//! [`lrd`] takes any strings, p and m. [`DnaLrd`] gives the same value on packed DNA, bit-parallel where
//! p and m are small.

mod dna;
mod general;

pub use dna::DnaLrd;
pub use general::{Halves, Sweeper, lrd};

#[cfg(test)]
pub(crate) fn naive_left(x: &[u8], y: &[u8], p: usize, m: usize, matches_nothing: Option<u8>) -> usize {
    let cost = |(i, pmer): (usize, &[u8])| {
        let twins = y.windows(p).enumerate().filter(|&(_, other)| other == pmer);
        let nearest = twins.map(|(j, _)| i.abs_diff(j)).min();
        nearest.filter(|_| matches_nothing.is_none_or(|letter| !pmer.contains(&letter))).map_or(m, |d| d.min(m))
    };
    x.windows(p).enumerate().map(cost).sum()
}
