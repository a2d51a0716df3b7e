//! The metrics that compare counts of n-grams, through an inverted index.
//!
//! Each is a function of a sum over the n-grams that two strings share. The strings that have an n-gram are
//! grouped by its weight in them, so a term, with its logarithms, is computed once for a whole group.
//!
//! The other strand of a query is its own n-grams, each replaced by its reverse complement, so it needs no index.

use std::iter::repeat_n;

use super::grams::{check_length, grams};
use super::measurer::{Measurer, PreparedMetric};
use super::strings::{Strands, Strings, with_reverse_complements};
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::Ragged;
use crate::simd::vectorized;

/// Below, K is the sum of the terms, and S = K(x, y) / sqrt(K(x, x) K(y, y)).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GramMetric {
    /// sqrt(1 - K), with the term ((p + q) log2(p + q) - p log2 p - q log2 q) / 2. The events are each letter,
    /// with weight 2, and each n-gram of the string between its start and end marks, with weight 1.
    JensenShannon,
    /// 1 - S, with the product of the counts times idf^2, where idf = 1 + ln((1 + strings) / (1 + df)), and df is
    /// the number of strings that have the n-gram. If both strands count, relatives are first put on one strand.
    Cosine,
    /// sqrt(1 - S), with the product of the counts.
    Spectrum,
    /// sqrt(1 - S), with 1.
    Presence,
    /// sqrt(1 - S), with the lesser count.
    Intersection,
}

/// Pads and frames strings. It is no code point.
const MARK: u32 = char::MAX as u32 + 1;
/// Adding and then subtracting this rounds to a multiple of 2^-42, so that equal distances come out equal,
/// whatever terms they were summed from.
const ROUNDER: f64 = 1536.0;

/// A group that holds one item in so many is kept as a mask over all items. Adding under a mask takes 8 items a
/// step, which pays on the conserved n-grams of a gene.
const MASKED_FROM_ONE_IN: usize = 6;

/// The items in which an event has one weight.
struct WeightGroup {
    weight: f64,
    /// Within `masks` if the group is large, and otherwise within `postings`.
    start: usize,
    len: u32,
}

/// For each string, its events in the order of their numbers, with their weights. An event is an n-gram or, for
/// Jensen-Shannon, also a letter.
type Events = Ragged<(u32, f64)>;

struct EventCounts {
    queries: Events,
    collection: Events,
    /// Above the numbers of all events.
    count: usize,
    /// Each event's reverse complement, if both strands count.
    complements: Option<Vec<u32>>,
}

pub struct GramIndex {
    metric: GramMetric,
    queries: Events,
    complements: Option<Vec<u32>>,
    /// A row for each event.
    groups: Ragged<WeightGroup>,
    postings: Vec<u32>,
    masks: Vec<i8>,
    /// Empty but for the cosine.
    squared_idf: Vec<f64>,
    /// 1 / sqrt(K(y, y)) for each item.
    scales: Vec<f64>,
}

impl GramMetric {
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

    /// Jensen-Shannon marks both ends. The others pad a string that is shorter than n to be one n-gram.
    fn frame(self, n: usize, strings: &Strings) -> Strings {
        let mut framed = Strings::default();
        for string in strings.iter() {
            let (before, after) =
                if self == Self::JensenShannon { (n - 1, n - 1) } else { (0, n.saturating_sub(string.len())) };
            framed.push(repeat_n(MARK, before).chain(string.iter().copied()).chain(repeat_n(MARK, after)));
        }
        framed
    }

    fn count_events(self, n: usize, strands: Strands, sets: [&Strings; 2]) -> Result<EventCounts> {
        check_length(n)?;
        let with_letters = self == Self::JensenShannon;
        let mut rows = sets.map(|strings| Vec::from_iter(0..strings.len()));
        let doubled = (strands == Strands::Both).then(|| with_reverse_complements(sets));
        let sets = doubled.as_ref().map_or(sets, <[Strings; 2]>::each_ref);
        let (ngrams, ngram_count) = grams(sets.map(|strings| self.frame(n, strings)).each_ref(), n)?;
        let (letters, alphabet) = if with_letters { grams(sets, 1)? } else { Default::default() };
        if self == Self::Cosine && strands == Strands::Both {
            rows[1] = orient(sets[1], &ngrams[1], ngram_count);
        }
        let complements = doubled.map(|_| {
            let of_letters = complements(&letters, alphabet).into_iter().map(|letter| ngram_count as u32 + letter);
            complements(&ngrams, ngram_count).into_iter().chain(of_letters).collect()
        });
        let mut weighed = [Ragged::default(), Ragged::default()];
        let mut events = Vec::new();
        for set in 0..2 {
            for &string in &rows[set] {
                checkpoint()?;
                events.clear();
                events.extend(ngrams[set].get(string));
                if with_letters {
                    events.extend(letters[set].get(string).iter().flat_map(|&letter| [ngram_count as u32 + letter; 2]));
                }
                events.sort_unstable();
                let total = if with_letters { events.len() as f64 } else { 1.0 };
                weighed[set].push(events.chunk_by(u32::eq).map(|run| (run[0], run.len() as f64 / total)));
            }
        }
        let [queries, collection] = weighed;
        Ok(EventCounts { queries, collection, count: ngram_count + alphabet, complements })
    }
}

/// Each n-gram's reverse complement, given sets whose second halves are the reverse complements of their first.
fn complements(sets: &[Strings; 2], count: usize) -> Vec<u32> {
    let mut complements = vec![0; count];
    for set in sets {
        for (given, reverse) in set.iter().zip(set.iter().skip(set.len() / 2)).take(set.len() / 2) {
            for (&gram, &complement) in given.iter().zip(reverse.iter().rev()) {
                complements[gram as usize] = complement;
                complements[complement as usize] = gram;
            }
        }
    }
    complements
}

/// For each string of a set whose second half is the reverse complements of its first, the row of the strand that
/// shares more n-grams with the strings before it. They are taken in alphabetical order, so the idf depends on neither
/// their order nor their strands, and relatives that are all on one strand stay together.
fn orient(strings: &Strings, ngrams: &Strings, count: usize) -> Vec<usize> {
    let size = strings.len() / 2;
    let mut strands: Vec<[usize; 2]> = (0..size).map(|row| [row, size + row]).collect();
    strands.iter_mut().for_each(|both| both.sort_by_key(|&row| strings.get(row)));
    strands.sort_unstable_by_key(|both| strings.get(both[0]));
    let mut seen = vec![0u32; count];
    let mut rows = vec![0; size];
    for copies in strands.chunk_by(|a, b| strings.get(a[0]) == strings.get(b[0])) {
        let shared = copies[0].map(|row| ngrams.get(row).iter().map(|&gram| seen[gram as usize] as u64).sum::<u64>());
        let chosen = (shared[1] > shared[0]) as usize;
        ngrams.get(copies[0][chosen]).iter().for_each(|&gram| seen[gram as usize] += 1);
        copies.iter().for_each(|both| rows[both[0] % size] = both[chosen]);
    }
    rows
}

impl EventCounts {
    fn squared_idf(&self, copies: &[usize]) -> Vec<f64> {
        let mut frequencies = vec![0; self.count];
        for (events, copies) in self.collection.iter().zip(copies) {
            events.iter().for_each(|&(event, _)| frequencies[event as usize] += copies);
        }
        let strings: usize = copies.iter().sum();
        let idf = |frequency: usize| 1.0 + ((1 + strings) as f64 / (1 + frequency) as f64).ln();
        frequencies.into_iter().map(|frequency| idf(frequency).powi(2)).collect()
    }
}

#[inline(always)]
fn is_masked(group_len: usize, items: usize) -> bool {
    group_len * MASKED_FROM_ONE_IN >= items.max(64)
}

impl GramIndex {
    /// `sets` are the queries and the collection, whose items each stand for so many `copies`.
    pub fn new(metric: GramMetric, n: usize, strands: Strands, sets: [&Strings; 2], copies: &[usize]) -> Result<Self> {
        let counts = metric.count_events(n, strands, sets)?;
        let squared_idf = if metric == GramMetric::Cosine { counts.squared_idf(copies) } else { Vec::new() };
        let EventCounts { queries, collection, count, complements } = counts;
        let mut ends = vec![0; count];
        collection.items.iter().for_each(|&(event, _)| ends[event as usize] += 1);
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut postings = vec![(0, 0); collection.items.len()];
        for (item, events) in collection.iter().enumerate() {
            for &(event, weight) in events {
                postings[ends[event as usize]] = (weight.to_bits(), item as u32);
                ends[event as usize] += 1;
            }
        }
        let mut groups = Ragged::default();
        let mut sparse = Vec::new();
        let mut masks = Vec::new();
        let mut first = 0;
        for end in ends {
            postings[first..end].sort_by_key(|&(weight, _)| weight);
            groups.push(postings[first..end].chunk_by(|a, b| a.0 == b.0).map(|group| {
                let start;
                if is_masked(group.len(), collection.len()) {
                    start = masks.len();
                    masks.resize(start + collection.len(), 0);
                    group.iter().for_each(|&(_, item)| masks[start + item as usize] = -1);
                } else {
                    start = sparse.len();
                    sparse.extend(group.iter().map(|&(_, item)| item));
                }
                WeightGroup { weight: f64::from_bits(group[0].0), start, len: group.len() as u32 }
            }));
            first = end;
        }
        let mut index =
            Self { metric, queries, complements, groups, postings: sparse, masks, squared_idf, scales: Vec::new() };
        index.scales = collection.iter().map(|events| index.scale(events)).collect();
        Ok(index)
    }

    #[inline(always)]
    fn term(&self, event: u32, p: f64, q: f64) -> f64 {
        self.metric.term(p, q, self.squared_idf.get(event as usize).copied().unwrap_or(1.0))
    }

    fn scale(&self, events: &[(u32, f64)]) -> f64 {
        if self.metric == GramMetric::JensenShannon {
            return 1.0;
        }
        events.iter().map(|&(event, weight)| self.term(event, weight, weight)).sum::<f64>().sqrt().recip()
    }

    /// Turns `sums`, which must be 0, into the query's distances to all items.
    fn distances(&self, query: &[(u32, f64)], sums: &mut [f64]) {
        let own_scale = self.scale(query);
        let rooted = self.metric != GramMetric::Cosine;
        vectorized!(_ => {
            for &(event, own) in query {
                for &WeightGroup { weight, start, len } in self.groups.get(event as usize) {
                    let term = self.term(event, own, weight);
                    if is_masked(len as usize, sums.len()) {
                        for (sum, &mask) in sums.iter_mut().zip(&self.masks[start..]) {
                            *sum += f64::from_bits(term.to_bits() & mask as i64 as u64);
                        }
                    } else {
                        self.postings[start..][..len as usize].iter().for_each(|&item| sums[item as usize] += term);
                    }
                }
            }
            for (sum, scale) in sums.iter_mut().zip(&self.scales) {
                let gap = (1.0 - *sum * (own_scale * scale) + ROUNDER - ROUNDER).max(0.0);
                *sum = if rooted { gap.sqrt() } else { gap };
            }
        });
    }
}

struct GramMeasurer<'a> {
    index: &'a GramIndex,
    sums: Vec<f64>,
    reverse_query: Vec<(u32, f64)>,
}

impl PreparedMetric for GramIndex {
    fn measurer(&self) -> Box<dyn Measurer + '_> {
        Box::new(GramMeasurer { index: self, sums: vec![0.0; self.scales.len()], reverse_query: Vec::new() })
    }
}

impl Measurer for GramMeasurer<'_> {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        let Self { index, sums, reverse_query } = self;
        let query = index.queries.get(query);
        index.distances(query, sums);
        distances.iter_mut().zip(items).for_each(|(distance, &item)| *distance = sums[item as usize]);
        sums.fill(0.0);
        if let Some(complements) = &index.complements {
            reverse_query.clear();
            reverse_query.extend(query.iter().map(|&(event, weight)| (complements[event as usize], weight)));
            index.distances(reverse_query, sums);
            distances.iter_mut().zip(items).for_each(|(distance, &item)| *distance = distance.min(sums[item as usize]));
            sums.fill(0.0);
        }
        Ok(())
    }
}
