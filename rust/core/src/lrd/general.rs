//! LRD for any alphabet, in time that does not depend on m.

use crate::pmer::{Identities, Symbol, identify};
use crate::{Error, Result};

/// One side of an LRD, kept as two parts so that no m can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Half {
    /// The offsets below m, summed.
    pub offsets: u64,
    /// The p-mers that cost m.
    pub capped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halves {
    pub left: Half,
    pub right: Half,
}

impl Halves {
    pub fn total(self, m: u64) -> u64 {
        self.left.offsets + self.right.offsets + m * (self.left.capped + self.right.capped)
    }
}

/// ```
/// let halves = rankseq_core::lrd::lrd(b"CCGAATACG", b"TGACTCA", 1, 10).unwrap();
/// assert_eq!((halves.left.offsets, halves.right.offsets, halves.total(10)), (19, 12, 31));
/// ```
pub fn lrd<S: Symbol>(x: &[S], y: &[S], p: usize, m: u64) -> Result<Halves> {
    if p == 0 {
        return Err(Error::Usage("p must be at least 1".into()));
    }
    if x.len() + y.len() >= u32::MAX as usize {
        return Err(Error::Usage("LRD takes two strings of fewer than 2^32 letters together".into()));
    }
    // Beyond both lengths there is no p-mer, whatever p is.
    let Identities { numbers: [x, y], count } = identify([x, y], p.min(x.len().max(y.len()) + 1))?;
    Ok(Sweeper::new(count).halves(&x, &y, m))
}

const NONE: u32 = u32::MAX;

/// LRD between strings of numbered p-mers, with memory that serves any number of pairs.
pub struct Sweeper {
    latest: Vec<u32>,
    behind: Vec<u32>,
}

impl Sweeper {
    /// For p-mers numbered below `count`.
    pub fn new(count: usize) -> Self {
        Self { latest: vec![NONE; count], behind: Vec::new() }
    }

    pub fn halves(&mut self, x: &[u32], y: &[u32], m: u64) -> Halves {
        Halves { left: self.half(x, y, m), right: self.half(y, x, m) }
    }

    /// One sweep finds each p-mer's nearest twin at or before it, and one from the far end the nearest after.
    fn half(&mut self, x: &[u32], y: &[u32], m: u64) -> Half {
        let Self { latest, behind } = self;
        let forget = |latest: &mut [u32]| y.iter().for_each(|&twin| latest[twin as usize] = NONE);
        let offset = |i: usize, j: u32| if j == NONE { NONE } else { j.abs_diff(i as u32) };
        behind.clear();
        for (i, &pmer) in x.iter().enumerate() {
            if let Some(&twin) = y.get(i) {
                latest[twin as usize] = i as u32;
            }
            behind.push(offset(i, latest[pmer as usize]));
        }
        forget(latest);
        let mut half = Half::default();
        for i in (0..x.len().max(y.len())).rev() {
            if let Some(&twin) = y.get(i) {
                latest[twin as usize] = i as u32;
            }
            if let Some(&pmer) = x.get(i) {
                let nearest = behind[i].min(offset(i, latest[pmer as usize])) as u64;
                let capped = nearest >= m.min(NONE as u64);
                half.capped += capped as u64;
                half.offsets += if capped { 0 } else { nearest };
            }
        }
        forget(latest);
        half
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lrd::naive_left;
    use crate::simulate::{mutate, random_text};

    #[test]
    fn equals_the_definition() {
        let mut rng = fastrand::Rng::with_seed(4);
        let bytes: Vec<u8> = (0..=255).collect();
        for _ in 0..1500 {
            let letters = [&b"A"[..], b"AAAAAAAAC", b"ACGT", &bytes][rng.usize(..4)];
            let len = rng.usize(..200);
            let cut = rng.usize(..20);
            let x = random_text(&mut rng, letters, len);
            let y = mutate(&mut rng, &x[cut.min(len)..], 0.02);
            let (p, m) = ([rng.usize(1..6), rng.usize(1..150)][rng.usize(..2)], rng.usize(..40));
            let Halves { left, right } = lrd(&x, &y, p, m as u64).unwrap();
            let value = |half: Half| half.offsets as usize + m * half.capped as usize;
            assert_eq!((value(left), value(right)), (naive_left(&x, &y, p, m, None), naive_left(&y, &x, p, m, None)));
        }
    }
}
