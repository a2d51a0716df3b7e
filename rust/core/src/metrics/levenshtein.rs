//! Levenshtein distance, and an exact search that measures few strings.
//!
//! The search takes strings in the order of their lower bounds, while the cutoff falls.

use std::sync::OnceLock;

use fearless_simd::{prelude::*, u16x32};

use super::grams::grams;
use super::measurer::{Measurer, PreparedMetric};
use super::myers::{BitPattern, LANES};
use super::nearest::NearestItems;
use super::qgram_filter::{QgramFilter, TILE};
use super::strings::Strings;
use super::words::ShortWords;
use crate::error::with_commas;
use crate::parallel::checkpoint;
use crate::seq::ones;
use crate::simd::vectorized;
use crate::{Error, Result};

/// The time is quadratic: a pair of this length takes a minute.
const LONGEST: usize = 1_000_000;
/// A narrower band than this saves nothing.
const NARROWEST: usize = 64;

pub struct Levenshtein {
    queries: Strings,
    collection: Strings,
    alphabet: usize,
    filter: OnceLock<QgramFilter>,
    words: OnceLock<Option<ShortWords>>,
}

impl Levenshtein {
    pub fn new(queries: &Strings, collection: &Strings) -> Result<Self> {
        let longest = queries.iter().chain(collection.iter()).map(<[u32]>::len).max().unwrap_or(0);
        if longest > LONGEST {
            let cause = format!("Levenshtein takes up to {} letters. Use another metric", with_commas(LONGEST as u64));
            return Err(Error::in_file("the strings", cause));
        }
        let ([queries, mut collection], alphabet) = grams([queries, collection], 1)?;
        // A lane reads on past the end of its string.
        collection.items.resize(collection.items.len() + longest, 0);
        Ok(Self { queries, collection, alphabet: alphabet.max(1), filter: OnceLock::new(), words: OnceLock::new() })
    }
}

impl PreparedMetric for Levenshtein {
    fn measurer(&self) -> Box<dyn Measurer + '_> {
        Box::new(LevenshteinMeasurer {
            strings: self,
            pattern: BitPattern::default(),
            guess: NARROWEST,
            missing: Vec::new(),
            shortlist: Vec::new(),
        })
    }
}

struct LevenshteinMeasurer<'a> {
    strings: &'a Levenshtein,
    pattern: BitPattern,
    /// A cutoff that the next distances probably lie within, since the last ones did.
    guess: usize,
    missing: Vec<[u16; TILE]>,
    shortlist: Vec<u32>,
}

impl LevenshteinMeasurer<'_> {
    /// The distances to one to eight items.
    #[inline(always)]
    fn distances<S: Simd>(&mut self, simd: S, items: &[u32], cutoff: usize) -> Result<[usize; LANES]> {
        let collection = &self.strings.collection;
        let mut strings = [&[][..]; LANES];
        let mut lens = [0; LANES];
        for lane in 0..LANES {
            let span = collection.span(items[lane.min(items.len() - 1)] as usize);
            (strings[lane], lens[lane]) = (&collection.items[span.start..], span.len());
        }
        loop {
            let tried = self.guess.min(cutoff);
            let found = self.pattern.distances(simd, strings, lens, tried)?;
            let farthest = found.into_iter().max().unwrap_or(0);
            if tried == cutoff || farthest <= tried {
                self.guess = NARROWEST + farthest.min(tried) * 9 / 8;
                return Ok(found);
            }
            self.guess *= 2;
        }
    }

    /// Shortlists the items that miss `fewest..=most` q-grams.
    #[inline(always)]
    fn shortlist<S: Simd>(&mut self, simd: S, fewest: u16, most: u16, end: usize) {
        self.shortlist.clear();
        let pairs = self.missing.as_flattened().as_chunks::<32>().0.as_chunks::<2>().0;
        for (halves, start) in pairs.iter().zip((0..end as u32).step_by(64)) {
            let mut chosen = 0;
            for (half, missing) in halves.iter().enumerate() {
                chosen |=
                    (u16x32::load_array_ref(simd, missing) - fewest).simd_le(most - fewest).to_bitmask() << (32 * half);
            }
            self.shortlist.extend(ones(chosen).map(|bit| start + bit as u32));
        }
        self.shortlist.truncate(self.shortlist.partition_point(|&item| (item as usize) < end));
    }
}

impl Measurer for LevenshteinMeasurer<'_> {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        let Levenshtein { queries, collection, alphabet, words, .. } = self.strings;
        let query = queries.get(query);
        self.pattern.set(query, *alphabet);
        // Words are measured 32 neighbours at a time, which pays only if most of those are wanted.
        let is_run = items.len() >= 64 && items.iter().zip(items[0]..).all(|(&item, next)| item == next);
        let words = is_run.then(|| words.get_or_init(|| ShortWords::new(collection, *alphabet)).as_ref()).flatten();
        vectorized!(simd => {
            let mut rest = items;
            if let Some(words) = words {
                rest = words.measure(simd, query, items[0] as usize, distances);
            }
            for (group, items_here) in rest.chunks(LANES).enumerate() {
                for (lane, (&item, found)) in items_here.iter().zip(self.distances(simd, items_here, usize::MAX)?).enumerate() {
                    let at = if words.is_some() { (item - items[0]) as usize } else { group * LANES + lane };
                    distances[at] = found as u32 as f64;
                }
            }
            Ok(())
        })
    }

    fn search(&mut self, query: usize, all: &[u32], nearest: &mut NearestItems) -> Result<()> {
        let Levenshtein { queries, collection, alphabet, filter, .. } = self.strings;
        let query = queries.get(query);
        let filter = filter.get_or_init(|| QgramFilter::new(collection));
        self.pattern.set(query, *alphabet);
        vectorized!(simd => {
            filter.missing(query, &mut self.missing);
            let mut next = Some(self.missing.as_flattened().iter().fold(u16::MAX, |least, &missing| least.min(missing)));
            while let Some(fewest) = next {
                checkpoint()?;
                let bound = (fewest as usize).div_ceil(filter.q) as f64;
                // A tie is kept only if it comes early enough.
                let end = all.partition_point(|&item| nearest.would_keep(item, bound));
                if end == 0 {
                    break;
                }
                let most = fewest.saturating_add(fewest / 8);
                self.shortlist(simd, fewest, most, end);
                let shortlist = std::mem::take(&mut self.shortlist);
                for items in shortlist.chunks(LANES) {
                    if !nearest.would_keep(items[0], bound) {
                        break;
                    }
                    let found = self.distances(simd, items, nearest.cutoff() as usize)?;
                    items.iter().zip(found).for_each(|(&item, found)| nearest.offer(item, found as f64));
                }
                self.shortlist = shortlist;
                next = most.checked_add(1);
            }
            Ok(())
        })
    }
}
