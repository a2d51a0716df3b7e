//! The metrics that compare counts of n-grams, through an inverted index.
//!
//! Each is a function of a sum over the n-grams that two strings share. The strings that have an n-gram are
//! grouped by its weight in them, so a term, with its logarithms, is computed once for a whole group.

use std::iter::repeat_n;
use std::ops::Range;

use super::grams::{check_length, grams};
use super::{Gauge, Prepared, Strings};
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::Ragged;
use crate::simd::vectorized;

/// Below, K is the sum of the terms, and S = K(x, y) / sqrt(K(x, x) K(y, y)).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// sqrt(1 - K), with the term ((p + q) log2(p + q) - p log2 p - q log2 q) / 2. The events are each letter,
    /// with weight 2, and each n-gram of the string between its start and end marks, with weight 1.
    JensenShannon,
    /// 1 - S, with the product of the counts times idf^2, where idf = 1 + ln((1 + strings) / (1 + holders)).
    Cosine,
    /// sqrt(1 - S), with the product of the counts.
    Spectrum,
    /// sqrt(1 - S), with 1.
    Presence,
    /// sqrt(1 - S), with the lesser count.
    Intersection,
}

/// No code point.
const MARK: u32 = char::MAX as u32 + 1;
/// Adding and then subtracting this rounds to a multiple of 2^-42, so that equal distances come out equal,
/// whatever terms they were summed from.
const ROUNDER: f64 = 1536.0;

/// For each string, its n-grams in order, with their weights.
type Events = Ragged<(u32, f64)>;

pub struct Profiles {
    profile: Profile,
    queries: Events,
    /// For each n-gram, its weights, each with the `holders` that have that weight.
    groups: Ragged<(f64, Range<usize>)>,
    holders: Vec<u32>,
    squared_idf: Vec<f64>,
    /// 1 / sqrt(K(y, y)) for each item.
    scales: Vec<f64>,
}

impl Profile {
    #[inline(always)]
    fn term(self, p: f64, q: f64, squared_idf: f64) -> f64 {
        match self {
            Self::JensenShannon => ((p + q) * (p + q).log2() - (p * p.log2() + q * q.log2())) / 2.0,
            Self::Cosine => p * q * squared_idf,
            Self::Spectrum => p * q,
            Self::Presence => 1.0,
            Self::Intersection => p.min(q),
        }
    }

    /// Each string's events with their weights, and a number above all events.
    fn weigh(self, n: usize, sets: [&Strings; 2]) -> Result<([Events; 2], usize)> {
        check_length(n)?;
        let shingled = self == Self::JensenShannon;
        // Without marks at both ends, a string shorter than n is padded to be one n-gram.
        let frame = |string: &[u32], framed: &mut Strings| {
            let (before, after) = if shingled { (n - 1, n - 1) } else { (0, n.saturating_sub(string.len())) };
            framed.push(repeat_n(MARK, before).chain(string.iter().copied()).chain(repeat_n(MARK, after)));
        };
        let framed = sets.map(|strings| {
            let mut framed = Strings::default();
            strings.iter().for_each(|string| frame(string, &mut framed));
            framed
        });
        let (ngrams, count) = grams(framed.each_ref(), n)?;
        let (letters, alphabet) = if shingled { grams(sets, 1)? } else { Default::default() };
        let mut weighed = [Ragged::default(), Ragged::default()];
        let mut events = Vec::new();
        for set in 0..2 {
            for (string, ngrams) in ngrams[set].iter().enumerate() {
                checkpoint()?;
                events.clear();
                events.extend(ngrams);
                if shingled {
                    events.extend(letters[set].get(string).iter().flat_map(|&letter| [count as u32 + letter; 2]));
                }
                events.sort_unstable();
                let total = if shingled { events.len() as f64 } else { 1.0 };
                weighed[set].push(events.chunk_by(u32::eq).map(|run| (run[0], run.len() as f64 / total)));
            }
        }
        Ok((weighed, count + alphabet))
    }
}

impl Profiles {
    pub fn new(profile: Profile, n: usize, queries: &Strings, collection: &Strings) -> Result<Self> {
        let ([queries, collection], events) = profile.weigh(n, [queries, collection])?;
        let mut ends = vec![0; events];
        collection.items.iter().for_each(|&(event, _)| ends[event as usize] += 1);
        let idf = |holders: usize| 1.0 + ((1 + collection.len()) as f64 / (1 + holders) as f64).ln();
        let squared_idf = ends.iter().map(|&holders| idf(holders).powi(2)).collect();
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut postings = vec![(0, 0); collection.items.len()];
        for (item, events) in collection.iter().enumerate() {
            for &(event, weight) in events {
                postings[ends[event as usize]] = (weight.to_bits(), item as u32);
                ends[event as usize] += 1;
            }
        }
        let (mut groups, mut start) = (Ragged::default(), 0);
        for end in ends {
            postings[start..end].sort_by_key(|&(weight, _)| weight);
            groups.push(postings[start..end].chunk_by(|a, b| a.0 == b.0).map(|group| {
                start += group.len();
                (f64::from_bits(group[0].0), start - group.len()..start)
            }));
        }
        let holders = postings.into_iter().map(|(_, item)| item).collect();
        let mut profiles = Self { profile, queries, groups, holders, squared_idf, scales: Vec::new() };
        profiles.scales = collection.iter().map(|events| profiles.scale(events)).collect();
        Ok(profiles)
    }

    fn scale(&self, events: &[(u32, f64)]) -> f64 {
        if self.profile == Profile::JensenShannon {
            return 1.0;
        }
        let own =
            events.iter().map(|&(event, weight)| self.profile.term(weight, weight, self.squared_idf[event as usize]));
        own.sum::<f64>().sqrt().recip()
    }
}

impl Prepared for Profiles {
    fn gauge(&self) -> Box<dyn Gauge + '_> {
        Box::new((self, vec![0.0; self.scales.len()]))
    }
}

impl Gauge for (&Profiles, Vec<f64>) {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        let (profiles, sums) = (self.0, &mut self.1[..]);
        let events = profiles.queries.get(query);
        for &(event, own) in events {
            for (weight, holders) in profiles.groups.get(event as usize) {
                let term = profiles.profile.term(own, *weight, profiles.squared_idf[event as usize]);
                profiles.holders[holders.clone()].iter().for_each(|&item| sums[item as usize] += term);
            }
        }
        let (own_scale, rooted) = (profiles.scale(events), profiles.profile != Profile::Cosine);
        vectorized!(_ => {
            for (sum, scale) in sums.iter_mut().zip(&profiles.scales) {
                let gap = (1.0 - *sum * (own_scale * scale) + ROUNDER - ROUNDER).max(0.0);
                *sum = if rooted { gap.sqrt() } else { gap };
            }
        });
        distances.iter_mut().zip(items).for_each(|(distance, &item)| *distance = sums[item as usize]);
        sums.fill(0.0);
        Ok(())
    }
}
