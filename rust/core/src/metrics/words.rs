//! Edit distance from one string to a run of short ones. Each of those is the pattern of a 16-bit lane, so one
//! load gives 32 of them the rows that hold a letter.

use fearless_simd::{prelude::*, u16x32};

use super::Strings;
use super::myers::advance;

const LANES: usize = 32;
const LONGEST: usize = 16;
/// The tables take two bytes for each string and each letter of the alphabet.
const LARGEST_ALPHABET: usize = 128;

pub struct Words {
    alphabet: usize,
    /// Group by group, and within a group letter by letter.
    rows_of: Vec<[u16; LANES]>,
    /// For each group, all the rows of its words.
    rows: Vec<[u16; LANES]>,
    too_long: Vec<u32>,
}

impl Words {
    /// None unless most strings are short words in a small alphabet.
    pub fn new(strings: &Strings, alphabet: usize) -> Option<Self> {
        let too_long: Vec<u32> =
            (0..strings.len() as u32).filter(|&at| strings.get(at as usize).len() > LONGEST).collect();
        if alphabet > LARGEST_ALPHABET || 2 * too_long.len() > strings.len() {
            return None;
        }
        let groups = strings.len().div_ceil(LANES);
        let (mut rows_of, mut rows) = (vec![[0; LANES]; groups * alphabet], vec![[0; LANES]; groups]);
        for (at, string) in strings.iter().enumerate() {
            for (row, &letter) in string.iter().take(LONGEST).enumerate() {
                rows_of[at / LANES * alphabet + letter as usize][at % LANES] |= 1 << row;
                rows[at / LANES][at % LANES] |= 1 << row;
            }
        }
        Some(Self { alphabet, rows_of, rows, too_long })
    }

    /// Sets the distances to the strings from `first` on, and returns those of them that were too long.
    #[inline(always)]
    pub fn measure<S: Simd>(&self, simd: S, query: &[u32], first: usize, distances: &mut [f64]) -> &[u32] {
        let (end, zero) = (first + distances.len(), u16x32::splat(simd, 0));
        for group in first / LANES..end.div_ceil(LANES) {
            let (rows_of, mut steps) = (&self.rows_of[group * self.alphabet..][..self.alphabet], [!zero, zero]);
            for &letter in query {
                steps = advance(steps, u16x32::load_array_ref(simd, &rows_of[letter as usize]), &mut [zero + 1, zero]);
            }
            let rows = u16x32::load_array_ref(simd, &self.rows[group]);
            let rises = ((steps[0] & rows).count_ones() - (steps[1] & rows).count_ones()).to_array();
            let (from, to) = (first.max(group * LANES), end.min((group + 1) * LANES));
            for (distance, &rise) in distances[from - first..to - first].iter_mut().zip(&rises[from % LANES..]) {
                *distance = (query.len() as i32 + rise as i16 as i32) as f64;
            }
        }
        let before = |limit: usize| self.too_long.partition_point(|&item| (item as usize) < limit);
        &self.too_long[before(first)..before(end)]
    }
}
