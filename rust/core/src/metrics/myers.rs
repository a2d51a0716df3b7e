//! Edit distance from one pattern to eight strings at once, a string in each lane.
//!
//! ```text
//! D[i][j] = min(D[i-1][j] + 1, D[i][j-1] + 1, D[i-1][j-1] + (pattern[i] != string[j]))
//! ```
//!
//! A column of D is held as the bits of its steps up and down (Myers 1999). Only the blocks of 64 rows that a
//! path within the cutoff could cross are computed (Ukkonen 1985), and since D never falls along a diagonal, a
//! string is given up once the diagonal that leads to its last cell passes the cutoff.

use fearless_simd::{prelude::*, u64x8};

use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::low_bits;

pub const LANES: usize = 8;
/// Columns between two checks of the cutoff.
const STRIDE: usize = 32;

#[derive(Clone, Copy)]
struct Deltas {
    up: [u64; LANES],
    down: [u64; LANES],
}

impl Deltas {
    const FIRST_COLUMN: Self = Self { up: [u64::MAX; LANES], down: [0; LANES] };

    #[inline(always)]
    fn rise(&self, lane: usize, rows: usize) -> isize {
        let mask = low_bits(rows.min(64));
        (self.up[lane] & mask).count_ones() as isize - (self.down[lane] & mask).count_ones() as isize
    }
}

#[derive(Default)]
pub struct BitPattern {
    letters: Vec<u32>,
    /// For each letter of the alphabet and each block, the rows that hold it.
    rows_of: Vec<u64>,
    blocks: usize,
    column: Vec<Deltas>,
}

/// Moves a block one column on. `carry` is the horizontal step above it, up and down, and becomes that below it.
#[inline(always)]
pub fn advance<S: Simd, V: SimdInt<S>>([up, down]: [V; 2], equal: V, carry: &mut [V; 2]) -> [V; 2] {
    let top = 8 * size_of::<V::Element>() as u32 - 1;
    let free = equal | carry[1];
    let level = (((free & up) + up) ^ up) | free | down;
    let (right_up, right_down) = (down | !(level | up), level & up);
    let above = std::mem::replace(carry, [right_up >> top, right_down >> top]);
    let (right_up, right_down) = (right_up << 1 | above[0], right_down << 1 | above[1]);
    [right_down | !(level | right_up), right_up & level]
}

// A column is an index into each of the strings, which the lint takes for an index into the array of them.
#[allow(clippy::needless_range_loop)]
impl BitPattern {
    /// Letters are numbers below `alphabet`.
    pub fn set(&mut self, letters: &[u32], alphabet: usize) {
        for (row, letter) in self.letters.drain(..).enumerate() {
            self.rows_of[letter as usize * self.blocks + row / 64] = 0;
        }
        self.blocks = letters.len().div_ceil(64).max(1);
        if self.rows_of.len() < alphabet * self.blocks {
            self.rows_of = vec![0; alphabet * self.blocks];
        }
        self.letters.extend(letters);
        for (row, &letter) in letters.iter().enumerate() {
            self.rows_of[letter as usize * self.blocks + row / 64] |= 1 << (row % 64);
        }
    }

    /// Each string is the first `lens` letters of a slice that is at least as long as the longest string.
    /// A distance above `cutoff` comes back as some number above it.
    #[inline(always)]
    pub fn distances<S: Simd>(
        &mut self,
        simd: S,
        strings: [&[u32]; LANES],
        lens: [usize; LANES],
        cutoff: usize,
    ) -> Result<[usize; LANES]> {
        match self.blocks {
            1 => Ok(self.in_one_block(simd, strings, lens)),
            _ => self.in_a_band(simd, strings, lens, cutoff.min(u32::MAX as usize) as isize),
        }
    }

    #[inline(always)]
    fn in_one_block<S: Simd>(&self, simd: S, strings: [&[u32]; LANES], lens: [usize; LANES]) -> [usize; LANES] {
        let longest = lens.into_iter().max().unwrap_or(0);
        let strings = strings.map(|string| &string[..longest]);
        let zero = u64x8::splat(simd, 0);
        let ends = u64x8::from_fn(simd, |lane| lens[lane] as u64);
        let mut steps = [!zero, zero];
        let mut last = steps;
        for column in 0..longest {
            let equal = u64x8::from_fn(simd, |lane| self.rows_of[strings[lane][column] as usize]);
            steps = advance(steps, equal, &mut [zero + 1, zero]);
            let ends_here = ends.simd_eq(column as u64 + 1);
            last = [ends_here.select(steps[0], last[0]), ends_here.select(steps[1], last[1])];
        }
        let last = Deltas { up: last[0].to_array(), down: last[1].to_array() };
        let mut distances = lens;
        for (lane, distance) in distances.iter_mut().enumerate() {
            *distance = distance.wrapping_add_signed(last.rise(lane, self.letters.len()));
        }
        distances
    }

    #[inline(always)]
    fn in_a_band<S: Simd>(
        &mut self,
        simd: S,
        strings: [&[u32]; LANES],
        lens: [usize; LANES],
        cutoff: isize,
    ) -> Result<[usize; LANES]> {
        let excess = lens.map(|len| len as isize - self.letters.len() as isize);
        let mut open = excess.map(|excess| excess.abs() <= cutoff);
        let mut distances = [usize::MAX; LANES];
        // D just above the first block, less the column's number.
        let mut above = [0; LANES];
        let mut first = 0;
        let mut column = 0;
        self.column.clear();
        loop {
            let (mut least, mut most) = (isize::MAX, isize::MIN);
            let mut stop = column + STRIDE;
            for lane in 0..LANES {
                if !open[lane] {
                    continue;
                }
                let row = column as isize - excess[lane];
                let mut value = above[lane] + column as isize;
                for block in first..(row.max(0) as usize).div_ceil(64) {
                    value +=
                        self.column.get(block).unwrap_or(&Deltas::FIRST_COLUMN).rise(lane, row as usize - 64 * block);
                }
                if column == lens[lane] {
                    distances[lane] = value as usize;
                }
                open[lane] = column < lens[lane] && (row < 0 || value <= cutoff);
                if open[lane] {
                    (least, most) = (least.min(excess[lane]), most.max(excess[lane]));
                    stop = stop.min(lens[lane]);
                }
            }
            if least > most {
                return Ok(distances);
            }
            let (top, bottom) = (column as isize - (cutoff + most) / 2, stop as isize + (cutoff - least) / 2);
            let end = (bottom as usize).div_ceil(64).clamp(self.column.len(), self.blocks);
            self.column.resize(end, Deltas::FIRST_COLUMN);
            while 64 * (first as isize + 1) <= top {
                above.iter_mut().enumerate().for_each(|(lane, above)| *above += self.column[first].rise(lane, 64));
                first += 1;
            }
            if end - first > 256 {
                checkpoint()?;
            }
            let band = &mut self.column[first..end];
            for column in column..stop {
                let mut rows_of = [&[][..]; LANES];
                for lane in 0..LANES {
                    rows_of[lane] = &self.rows_of[strings[lane][column] as usize * self.blocks + first..][..band.len()];
                }
                let mut carry = [u64x8::splat(simd, 1), u64x8::splat(simd, 0)];
                for (block, steps) in band.iter_mut().enumerate() {
                    let before = [u64x8::load_array_ref(simd, &steps.up), u64x8::load_array_ref(simd, &steps.down)];
                    let [up, down] = advance(before, u64x8::from_fn(simd, |lane| rows_of[lane][block]), &mut carry);
                    *steps = Deltas { up: up.to_array(), down: down.to_array() };
                }
            }
            column = stop;
        }
    }
}
