//! Edit distance from one string to a run of short ones. Each of those is the pattern of a 16-bit lane, so one
//! load gives 32 of them the rows that hold a letter. The few words that overflow a lane take a second one.

use fearless_simd::{prelude::*, u16x32};

use super::myers::advance;
use super::strings::Strings;

const LANES: usize = 32;
const ROWS: usize = 16;
/// The tables take two bytes for each string and each letter of the alphabet.
const LARGEST_ALPHABET: usize = 128;

/// The first `BLOCKS * ROWS` letters of some words, in groups of `LANES`.
struct WordGroups<const BLOCKS: usize> {
    alphabet: usize,
    /// Group by group, and within a group letter by letter.
    rows_of: Vec<[[u16; LANES]; BLOCKS]>,
    /// For each group, all the rows of its words.
    rows: Vec<[[u16; LANES]; BLOCKS]>,
}

impl<const BLOCKS: usize> WordGroups<BLOCKS> {
    fn new<'a>(words: impl ExactSizeIterator<Item = &'a [u32]>, alphabet: usize) -> Self {
        let groups = words.len().div_ceil(LANES);
        let blank = [[0; LANES]; BLOCKS];
        let mut rows_of = vec![blank; groups * alphabet];
        let mut rows = vec![blank; groups];
        for (at, word) in words.enumerate() {
            for (row, &letter) in word.iter().take(BLOCKS * ROWS).enumerate() {
                rows_of[at / LANES * alphabet + letter as usize][row / ROWS][at % LANES] |= 1 << (row % ROWS);
                rows[at / LANES][row / ROWS][at % LANES] |= 1 << (row % ROWS);
            }
        }
        Self { alphabet, rows_of, rows }
    }

    /// Passes on the distances to the words from `first` to before `end`, a group at a time with its first word.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, query: &[u32], [first, end]: [usize; 2], mut take: impl FnMut(usize, &[f64])) {
        let zero = u16x32::splat(simd, 0);
        for group in first / LANES..end.div_ceil(LANES) {
            let rows_of = &self.rows_of[group * self.alphabet..][..self.alphabet];
            let mut steps = [[!zero, zero]; BLOCKS];
            for &letter in query {
                let mut carry = [zero + 1, zero];
                for (steps, rows) in steps.iter_mut().zip(&rows_of[letter as usize]) {
                    *steps = advance(*steps, u16x32::load_array_ref(simd, rows), &mut carry);
                }
            }
            let mut rises = zero;
            for ([up, down], rows) in steps.into_iter().zip(&self.rows[group]) {
                let rows = u16x32::load_array_ref(simd, rows);
                rises += (up & rows).count_ones() - (down & rows).count_ones();
            }
            let mut distances = [0.0; LANES];
            for (distance, rise) in distances.iter_mut().zip(rises.to_array()) {
                *distance = (query.len() as i32 + rise as i16 as i32) as f64;
            }
            let (from, to) = (first.max(group * LANES), end.min((group + 1) * LANES));
            take(from, &distances[from % LANES..][..to - from]);
        }
    }
}

pub struct ShortWords {
    all: WordGroups<1>,
    /// Those that need two lanes, and which they are.
    long: (WordGroups<2>, Vec<u32>),
    too_long: Vec<u32>,
}

impl ShortWords {
    /// None unless most strings are words, in a small alphabet.
    pub fn new(strings: &Strings, alphabet: usize) -> Option<Self> {
        let len = |&at: &u32| strings.get(at as usize).len();
        let overflowing = (0..strings.len() as u32).filter(|at| len(at) > ROWS);
        let (long, too_long): (Vec<u32>, Vec<u32>) = overflowing.partition(|at| len(at) <= 2 * ROWS);
        (alphabet <= LARGEST_ALPHABET && 2 * too_long.len() <= strings.len()).then(|| Self {
            all: WordGroups::new(strings.iter(), alphabet),
            long: (WordGroups::new(long.iter().map(|&at| strings.get(at as usize)), alphabet), long),
            too_long,
        })
    }

    /// Sets the distances to the strings from `first` on, and returns those of them that were too long.
    #[inline(always)]
    pub fn measure<S: Simd>(&self, simd: S, query: &[u32], first: usize, distances: &mut [f64]) -> &[u32] {
        let range = [first, first + distances.len()];
        let (long, numbers) = &self.long;
        let among = |items: &[u32]| range.map(|limit| items.partition_point(|&item| (item as usize) < limit));
        self.all.measure(
            simd,
            query,
            range,
            #[inline(always)]
            |at, found| distances[at - first..][..found.len()].copy_from_slice(found),
        );
        long.measure(
            simd,
            query,
            among(numbers),
            #[inline(always)]
            |at, found| {
                numbers[at..].iter().zip(found).for_each(|(&item, &found)| distances[item as usize - first] = found)
            },
        );
        let [from, to] = among(&self.too_long);
        &self.too_long[from..to]
    }
}
