//! Which proteins are related, and how strongly.
//!
//! Seeds are spaced words in an alphabet of ten groups of amino acids. Each seed that two proteins share is
//! extended without gaps under BLOSUM62, and the pair's evidence is that of its best segments that do not
//! overlap, each less a penalty for the size of the search (Karlin and Altschul 1993).

use rayon::prelude::*;

use crate::Result;
use crate::parallel::{advance, checkpoint};
use crate::seq::Ragged;

const LETTERS: &[u8; 20] = b"ARNDCQEGHILKMFPSTWYV";
/// Murphy, Wallqvist and Levy (2000).
const GROUPS: [&[u8]; 10] = [b"LVIM", b"C", b"A", b"G", b"ST", b"P", b"FYW", b"EDNQ", b"KR", b"H"];
const SHAPE: [usize; 5] = [0, 1, 2, 4, 5];
const SEEDS: usize = 100_000;
/// Any other letter, or one in a stretch of low complexity.
const MASKED: u8 = 20;

/// Henikoff and Henikoff (1992), in the order of `LETTERS`.
#[rustfmt::skip]
const BLOSUM62: [[i8; 20]; 20] = [
    [ 4, -1, -2, -2,  0, -1, -1,  0, -2, -1, -1, -1, -1, -2, -1,  1,  0, -3, -2,  0],
    [-1,  5,  0, -2, -3,  1,  0, -2,  0, -3, -2,  2, -1, -3, -2, -1, -1, -3, -2, -3],
    [-2,  0,  6,  1, -3,  0,  0,  0,  1, -3, -3,  0, -2, -3, -2,  1,  0, -4, -2, -3],
    [-2, -2,  1,  6, -3,  0,  2, -1, -1, -3, -4, -1, -3, -3, -1,  0, -1, -4, -3, -3],
    [ 0, -3, -3, -3,  9, -3, -4, -3, -3, -1, -1, -3, -1, -2, -3, -1, -1, -2, -2, -1],
    [-1,  1,  0,  0, -3,  5,  2, -2,  0, -3, -2,  1,  0, -3, -1,  0, -1, -2, -1, -2],
    [-1,  0,  0,  2, -4,  2,  5, -2,  0, -3, -3,  1, -2, -3, -1,  0, -1, -3, -2, -2],
    [ 0, -2,  0, -1, -3, -2, -2,  6, -2, -4, -4, -2, -3, -3, -2,  0, -2, -2, -3, -3],
    [-2,  0,  1, -1, -3,  0,  0, -2,  8, -3, -3, -1, -2, -1, -2, -1, -2, -2,  2, -3],
    [-1, -3, -3, -3, -1, -3, -3, -4, -3,  4,  2, -3,  1,  0, -3, -2, -1, -3, -1,  3],
    [-1, -2, -3, -4, -1, -2, -3, -4, -3,  2,  4, -2,  2,  0, -3, -2, -1, -2, -1,  1],
    [-1,  2,  0, -1, -3,  1,  1, -2, -1, -3, -2,  5, -1, -3, -1,  0, -1, -3, -2, -2],
    [-1, -1, -2, -3, -1,  0, -2, -3, -2,  1,  2, -1,  5,  0, -2, -1, -1, -1, -1,  1],
    [-2, -3, -3, -3, -2, -3, -3, -3, -1,  0,  0, -3,  0,  6, -4, -2, -2,  1,  3, -1],
    [-1, -2, -2, -1, -3, -1, -1, -2, -2, -3, -3, -1, -2, -4,  7, -1, -1, -4, -3, -2],
    [ 1, -1,  1,  0, -1,  0,  0,  0, -1, -2, -2,  0, -1, -2, -1,  4,  1, -3, -2, -2],
    [ 0, -1,  0, -1, -1, -1, -1, -2, -2, -1, -1, -1, -1, -2, -1,  1,  5, -2, -2,  0],
    [-3, -3, -4, -4, -2, -2, -3, -2, -2, -3, -2, -3, -1,  1, -4, -3, -2, 11,  2, -3],
    [-2, -2, -2, -3, -2, -1, -2, -3,  2, -1, -1, -2, -1,  3, -3, -2, -2,  2,  7, -1],
    [ 0, -3, -3, -3, -1, -2, -2, -3, -3,  3,  1, -2,  1, -1, -2, -2,  0, -3, -1,  4],
];
/// Of gapless alignment under BLOSUM62.
const LAMBDA: f64 = 0.3176;
const K: f64 = 0.134;
/// Extension stops once the score is this far below its best, as in BLAST (7 bits).
const X_DROP: i32 = 16;
/// A seed is extended only if a window around it scores this much, which rules out most chance seeds.
const PREFILTER_SCORE: i32 = 20;
const PREFILTER_WINDOW: usize = 16;
/// A weaker segment would hardly repay `FURTHER_SEGMENT`.
const WEAKEST_SEGMENT: i32 = 36;
/// Bounds the work on a pair of repetitive proteins.
const MOST_SEGMENTS: usize = 100;
/// Extension overshoots a gap by a few letters, so chained segments may overlap by this many.
const MOST_OVERLAP: usize = 8;
/// A window with at most `LOW_COMPLEXITY_LETTERS` kinds of letter is masked. The window is SEG's.
const LOW_COMPLEXITY_WINDOW: usize = 12;
const LOW_COMPLEXITY_LETTERS: u32 = 5;
/// The penalty, in nats, for each segment after the first: the log of the number of places where it could lie.
const FURTHER_SEGMENT: f64 = 10.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Homologue {
    pub query: usize,
    pub item: usize,
    /// -log2 of how many pairs of unrelated proteins of these lengths would score as well.
    pub bits: f64,
}

fn encode(protein: &[u32]) -> Vec<u8> {
    let code =
        |&letter: &u32| LETTERS.iter().position(|&known| known as u32 == letter & !0x20).map_or(MASKED, |at| at as u8);
    let plain: Vec<u8> = protein.iter().map(code).collect();
    let mut codes = plain.clone();
    for (start, window) in plain.windows(LOW_COMPLEXITY_WINDOW).enumerate() {
        if window.iter().fold(0u32, |seen, code| seen | 1 << code).count_ones() <= LOW_COMPLEXITY_LETTERS {
            codes[start..start + LOW_COMPLEXITY_WINDOW].fill(MASKED);
        }
    }
    codes
}

/// Each seed's number, with its position.
fn seeds<'a>(codes: &'a [u8], group_of: &'a [usize; 20]) -> impl Iterator<Item = (usize, usize)> + 'a {
    let seed =
        |window: &[u8]| SHAPE.iter().try_fold(0, |seed, &at| Some(10 * seed + group_of.get(window[at] as usize)?));
    codes.windows(SHAPE[4] + 1).enumerate().filter_map(move |(at, window)| Some((seed(window)?, at)))
}

/// The best score from the start of the pairs on, and how many pairs give it.
#[inline(always)]
fn extend<'a>(scores: &[[i8; 32]; 32], pairs: impl Iterator<Item = (&'a u8, &'a u8)>) -> (i32, usize) {
    let (mut score, mut best) = (0, (0, 0));
    for (len, (&a, &b)) in pairs.enumerate() {
        score += scores[a as usize % 32][b as usize % 32] as i32;
        best = if score > best.0 { (score, len + 1) } else { best };
        if score < best.0 - X_DROP {
            break;
        }
    }
    best
}

/// Lambda for the letters of this pair. Two proteins that are rich in the same letters score well by chance, and
/// have a lower one (Schäffer et al. 2001).
fn pair_lambda(pair: [&[u8]; 2]) -> f64 {
    let [x, y] = pair.map(|codes| {
        let mut counts = [0.0; 21];
        codes.iter().for_each(|&code| counts[code as usize] += 1.0);
        counts
    });
    // By score, from the least, -4, up.
    let mut counts = [0.0; 16];
    (0..400).for_each(|at| counts[(BLOSUM62[at / 20][at % 20] + 4) as usize] += x[at / 20] * y[at % 20]);
    let excess =
        |lambda: f64| (-4..).zip(counts).map(|(score, count)| count * (lambda * score as f64).exp_m1()).sum::<f64>();
    (1..=6).fold(0.0, |lambda, halving| {
        let higher = lambda + LAMBDA / (1 << halving) as f64;
        if excess(higher) <= 0.0 { higher } else { lambda }
    })
}

/// The pairs with at least `least_bits`, by query and then by item.
pub fn homologues(queries: &Ragged<u32>, collection: &Ragged<u32>, least_bits: f64) -> Result<Vec<Homologue>> {
    let group_of = LETTERS.map(|letter| GROUPS.iter().position(|group| group.contains(&letter)).unwrap_or(0));
    let scores = std::array::from_fn(|a| std::array::from_fn(|b| if a.max(b) < 20 { BLOSUM62[a][b] } else { -1 }));
    let items: Ragged<u8> = collection.iter().map(encode).collect();
    let mut places = vec![Vec::new(); SEEDS];
    for (item, codes) in items.iter().enumerate() {
        seeds(codes, &group_of).for_each(|(seed, at)| places[seed].push((item as u32, at as u32)));
    }
    let search = |query: usize| {
        checkpoint()?;
        advance(1);
        let x = encode(queries.get(query));
        // How far each diagonal has been extended, by item and offset.
        let mut reached = rustc_hash::FxHashMap::default();
        let mut segments = Vec::new();
        for (seed, i) in seeds(&x, &group_of) {
            for &(item, j) in &places[seed] {
                let y = items.get(item as usize);
                let j = j as usize;
                let diagonal = (item, j.wrapping_sub(i));
                // A window of fixed length has no branch to mispredict.
                let before = i.min(j).min(5);
                let window = x[i - before..].iter().zip(&y[j - before..]).take(PREFILTER_WINDOW);
                let window_score: i32 = window.map(|(&a, &b)| scores[a as usize % 32][b as usize % 32] as i32).sum();
                if window_score < PREFILTER_SCORE || reached.get(&diagonal).is_some_and(|&end| i < end) {
                    continue;
                }
                let right = extend(&scores, x[i..].iter().zip(&y[j..]));
                let left = extend(&scores, x[..i].iter().rev().zip(y[..j].iter().rev()));
                if left.0 + right.0 >= WEAKEST_SEGMENT {
                    reached.insert(diagonal, i + right.1);
                    segments.push((item as usize, -(left.0 + right.0), [i - left.1, j - left.1], left.1 + right.1));
                }
            }
        }
        segments.sort_unstable();
        let pairs = segments.chunk_by(|a, b| a.0 == b.0).filter_map(|segments| {
            let item = segments[0].0;
            let mut chain = Vec::<([usize; 2], usize)>::new();
            let mut total = 0.0;
            for &(_, negated, starts, len) in segments.iter().take(MOST_SEGMENTS) {
                let precedes = |(a, len): ([usize; 2], usize), b: [usize; 2]| {
                    a[0] + len <= b[0] + MOST_OVERLAP && a[1] + len <= b[1] + MOST_OVERLAP
                };
                if chain.iter().all(|&other| precedes(other, starts) || precedes((starts, len), other.0)) {
                    chain.push((starts, len));
                    total -= negated as f64;
                }
            }
            let y = items.get(item);
            let cost = (K * x.len() as f64 * y.len() as f64).ln() + FURTHER_SEGMENT * (chain.len() - 1) as f64;
            let bits =
                |lambda: f64| Some((lambda * total - cost) / std::f64::consts::LN_2).filter(|&bits| bits >= least_bits);
            bits(LAMBDA).and_then(|_| bits(pair_lambda([&x, y]))).map(|bits| Homologue { query, item, bits })
        });
        Ok(pairs.collect::<Vec<_>>())
    };
    Ok((0..queries.len()).into_par_iter().map(search).collect::<Result<Vec<_>>>()?.concat())
}
