//! Runs any metric over all queries, on all threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::both_strands::BothStrands;
use super::gram_index::{GramIndex, GramMetric};
use super::levenshtein::Levenshtein;
use super::linkage::UnionFind;
use super::measurer::PreparedMetric;
use super::nearest::{NearestItems, SearchLimits, SearchMatch};
use super::positional::Positional;
use super::strings::{Strands, Strings, with_reverse_complements};
use crate::error::with_commas;
use crate::parallel::{advance, checkpoint};
use crate::store::zeroed_vec;
use crate::{Error, Result};

/// 8 GiB of distances.
const MOST_CELLS: usize = 1 << 30;
const MOST_NEIGHBOURS: usize = 50_000_000;
/// Leaves room, in 32 bits, for the marks that frame each string.
const MOST_LETTERS: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub enum Metric {
    Levenshtein,
    Hamming,
    Rank,
    Lrd {
        p: usize,
        m: u64,
    },
    /// A comparison of the counts of n-grams.
    Grams {
        metric: GramMetric,
        n: usize,
    },
}

impl Metric {
    fn prepare(self, strands: Strands, sets: [&Strings; 2], copies: &[usize]) -> Result<Box<dyn PreparedMetric>> {
        let [queries, collection] = sets;
        Ok(match self {
            Self::Grams { metric, n } => Box::new(GramIndex::new(metric, n, strands, sets, copies)?),
            _ if strands == Strands::Both => {
                let [both_queries, both_items] = with_reverse_complements(sets);
                let items = (!matches!(self, Self::Levenshtein)).then_some(collection.len() as u32);
                let sets = [&both_queries, if items.is_some() { &both_items } else { collection }];
                let metric = self.prepare(Strands::Given, sets, copies)?;
                Box::new(BothStrands { metric, queries: queries.len(), items })
            }
            Self::Levenshtein => Box::new(Levenshtein::new(queries, collection)?),
            Self::Hamming => Box::new(Positional::hamming(queries, collection)),
            Self::Rank => Box::new(Positional::rank(queries, collection)),
            Self::Lrd { p, m } => Box::new(Positional::lrd(queries, collection, p, m)?),
        })
    }
}

pub struct Comparison {
    prepared: Box<dyn PreparedMetric>,
    queries: usize,
    items: Vec<u32>,
}

fn at_most(count: usize, most: usize, what: &str, advice: &str) -> Result<usize> {
    let cause = || format!("they have more than {} {what}. {advice}", with_commas(most as u64));
    if count > most { Err(Error::in_file("the strings", cause())) } else { Ok(count) }
}

fn zeroed(cells: usize) -> Result<Vec<f64>> {
    zeroed_vec(at_most(cells, MOST_CELLS, "pairs", "Compare them in blocks")?)
}

impl Comparison {
    pub fn new(metric: Metric, strands: Strands, queries: &Strings, collection: &Strings) -> Result<Self> {
        Self::with_copies(metric, strands, [queries, collection], &vec![1; collection.len()])
    }

    /// The same distances as to a collection that has so many `copies` of each item. That matters to the idf.
    pub fn with_copies(metric: Metric, strands: Strands, sets: [&Strings; 2], copies: &[usize]) -> Result<Self> {
        let [queries, collection] = sets;
        at_most(queries.items.len() + collection.items.len(), MOST_LETTERS, "letters", "Split them")?;
        let prepared = metric.prepare(strands, sets, copies)?;
        Ok(Self { prepared, queries: queries.len(), items: (0..collection.len() as u32).collect() })
    }

    /// A row for each query, and a column for each item.
    pub fn matrix(&self) -> Result<Vec<f64>> {
        let mut distances = zeroed(self.queries * self.items.len())?;
        let rows = distances.chunks_mut(self.items.len().max(1)).enumerate();
        self.fill(rows.map(|(query, row)| (query, &self.items[..], row)).collect())?;
        Ok(distances)
    }

    /// Each pair of these items once, in the order of SciPy's `pdist`. The queries must be the collection.
    pub fn condensed(&self, items: &[u32]) -> Result<Vec<f64>> {
        let mut distances = zeroed(items.len() * items.len().saturating_sub(1) / 2)?;
        let mut rest = &mut distances[..];
        let rows = items.iter().zip(1..).filter_map(|(&query, next)| {
            Some((query as usize, &items[next..], rest.split_off_mut(..items.len() - next)?))
        });
        self.fill(rows.collect())?;
        Ok(distances)
    }

    fn fill(&self, rows: Vec<(usize, &[u32], &mut [f64])>) -> Result<()> {
        rows.into_par_iter().try_for_each_init(
            || self.prepared.measurer(),
            |measurer, (query, items, distances)| {
                checkpoint()?;
                advance(1);
                measurer.measure(query, items, distances)
            },
        )
    }

    /// Each query's neighbours, nearest first: in the whole collection, or among its row of `candidates`.
    pub fn nearest(&self, limits: SearchLimits, candidates: Option<&Strings>) -> Result<Vec<Vec<SearchMatch>>> {
        let check = |count| at_most(count, MOST_NEIGHBOURS, "matches", "Ask for fewer or nearer ones");
        if limits.within.is_infinite() {
            check(self.queries * limits.count.min(self.items.len()))?;
        }
        let found = AtomicUsize::new(0);
        let each = (0..self.queries).into_par_iter().map_init(
            || self.prepared.measurer(),
            |measurer, query| {
                checkpoint()?;
                advance(1);
                let mut nearest = NearestItems::new(limits);
                match candidates {
                    Some(candidates) => measurer.offer(query, candidates.get(query), &mut nearest)?,
                    None => measurer.search(query, &self.items, &mut nearest)?,
                }
                let neighbours = nearest.into_sorted();
                check(found.fetch_add(neighbours.len(), Relaxed) + neighbours.len())?;
                Ok(neighbours)
            },
        );
        each.collect()
    }

    /// The connected components of the graph that joins items `within` this distance, without holding its edges.
    /// The queries must be the collection.
    pub fn components(&self, within: f64) -> Result<Vec<usize>> {
        let sets = Mutex::new(UnionFind::new(self.items.len()));
        (0..self.queries).into_par_iter().try_for_each_init(
            || self.prepared.measurer(),
            |measurer, query| {
                checkpoint()?;
                let mut nearest = NearestItems::new(SearchLimits { count: usize::MAX, within });
                measurer.search(query, &self.items, &mut nearest)?;
                let mut sets = sets.lock().unwrap_or_else(PoisonError::into_inner);
                nearest.items().for_each(|item| sets.join(query, item as usize));
                Result::Ok(())
            },
        )?;
        Ok(sets.into_inner().unwrap_or_else(PoisonError::into_inner).groups())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    fn edit_distance(x: &[u32], y: &[u32]) -> f64 {
        let mut row: Vec<usize> = (0..=y.len()).collect();
        for (i, a) in x.iter().enumerate() {
            let mut corner = std::mem::replace(&mut row[0], i + 1);
            for (j, b) in y.iter().enumerate() {
                let best = (corner + (a != b) as usize).min(row[j] + 1).min(row[j + 1] + 1);
                corner = std::mem::replace(&mut row[j + 1], best);
            }
        }
        row[y.len()] as f64
    }

    /// Copies of one string, at all degrees of damage.
    fn relatives(rng: &mut fastrand::Rng, ancestor: &[u32], letters: u32, count: usize) -> Strings {
        let mut relative = || {
            let mut string = ancestor.to_vec();
            for _ in 0..rng.usize(..=ancestor.len() / 3 + 2) >> rng.usize(..4) {
                let (at, longest) = (rng.usize(..=string.len()), if rng.u8(..20) == 0 { 90 } else { 2 });
                let (lost, gained) = (rng.usize(..longest).min(string.len() - at), rng.usize(..longest));
                string.splice(at..at + lost, (0..gained).map(|_| 0x3B1 + rng.u32(..letters)));
            }
            string
        };
        (0..count).map(|_| relative()).collect()
    }

    #[test]
    fn levenshtein_and_its_pruned_search_equal_the_definition() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(6);
            for (len, letters) in [(0, 2), (7, 26), (9, 300), (13, 3), (27, 5), (62, 4), (130, 1), (330, 4), (600, 2)] {
                let ancestor: Vec<u32> = (0..len).map(|_| 0x3B1 + rng.u32(..letters)).collect();
                let [queries, collection] = [6, 75].map(|count| relatives(&mut rng, &ancestor, letters, count));
                let naive = queries.iter().flat_map(|x| collection.iter().map(|y| edit_distance(x, y)));
                let naive: Vec<f64> = naive.collect();
                let comparison = Comparison::new(Metric::Levenshtein, Strands::Given, &queries, &collection).unwrap();
                // On this thread, which is the one whose level is forced.
                let mut measurer = comparison.prepared.measurer();
                for (query, naive) in naive.chunks(75).enumerate() {
                    let mut row = [0.0; 75];
                    measurer.measure(query, &comparison.items, &mut row).unwrap();
                    assert_eq!(row, naive);
                    for (count, within) in [(1, f64::INFINITY), (10, f64::INFINITY), (99, naive[0]), (3, 2.5)] {
                        let mut expected: Vec<_> =
                            naive.iter().zip(0..).map(|(&distance, item)| SearchMatch { item, distance }).collect();
                        expected.retain(|neighbour| neighbour.distance <= within);
                        expected.sort_by(|a, b| a.distance.total_cmp(&b.distance));
                        expected.truncate(count);
                        let mut nearest = NearestItems::new(SearchLimits { count, within });
                        measurer.search(query, &comparison.items, &mut nearest).unwrap();
                        assert_eq!(nearest.into_sorted(), expected);
                    }
                }
            }
        });
    }
}
