//! Agglomerative clustering by the nearest-neighbour chain (Müllner 2011, arXiv:1109.2378), in O(n^2) time.
//!
//! A chain grows from each cluster to its nearest until two are each other's. Those merge, and the rest of the chain
//! stays valid. Ties go to the cluster before in the chain and then to the first, which gives SciPy's hierarchy.

use crate::Result;
use crate::parallel::checkpoint;

#[derive(Clone, Copy, Debug)]
pub enum Linkage {
    Average,
    Complete,
    Single,
    Ward,
}

impl Linkage {
    /// From a third cluster to the union of two that lie `between` apart (Lance and Williams 1967).
    fn joined(self, [a, b]: [f64; 2], between: f64, [size_a, size_b, size]: [f64; 3]) -> f64 {
        match self {
            Self::Average => (size_a * a + size_b * b) / (size_a + size_b),
            Self::Complete => a.max(b),
            Self::Single => a.min(b),
            Self::Ward => {
                let share = 1.0 / (size_a + size_b + size);
                ((size + size_a) * share * a * a + (size + size_b) * share * b * b - size * share * between * between)
                    .sqrt()
            }
        }
    }

    /// Each merge as an item of either cluster and their distance, nearest first. Each item stands for a number of
    /// identical `copies`. `distances` has each pair of items once, row by row, and is overwritten.
    pub fn merges(self, distances: &mut [f64], copies: &[usize]) -> Result<Vec<(usize, usize, f64)>> {
        let count = copies.len();
        let cell = |a: usize, b: usize| {
            let (low, high) = (a.min(b), a.max(b));
            count * low - low * (low + 1) / 2 + high - low - 1
        };
        let mut sizes: Vec<f64> = copies.iter().map(|&copies| copies as f64).collect();
        if matches!(self, Self::Ward) && copies.iter().any(|&copies| copies > 1) {
            // Ward's distance between two clusters grows with their sizes, even if each is one point.
            for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
                distances[cell(a, b)] *= (2.0 * sizes[a] * sizes[b] / (sizes[a] + sizes[b])).sqrt();
            }
        }
        let mut active = Vec::from_iter(0..count);
        let mut chain = Vec::new();
        let mut merges = Vec::new();
        while active.len() > 1 {
            checkpoint()?;
            let tip = chain.pop().unwrap_or(active[0]);
            let before = chain.last().copied();
            let mut nearest = before.map(|before| (before, distances[cell(tip, before)]));
            for &other in active.iter().filter(|&&other| other != tip) {
                if nearest.is_none_or(|(_, least)| distances[cell(tip, other)] < least) {
                    nearest = Some((other, distances[cell(tip, other)]));
                }
            }
            let Some((next, between)) = nearest else { break };
            if Some(next) != before {
                chain.extend([tip, next]);
                continue;
            }
            chain.pop();
            let (gone, kept) = (tip.min(next), tip.max(next));
            active.retain(|&other| other != gone);
            for &other in active.iter().filter(|&&other| other != kept) {
                let apart = [distances[cell(gone, other)], distances[cell(kept, other)]];
                distances[cell(kept, other)] = self.joined(apart, between, [sizes[gone], sizes[kept], sizes[other]]);
            }
            sizes[kept] += sizes[gone];
            merges.push((gone, kept, between));
        }
        merges.sort_by(|a, b| a.2.total_cmp(&b.2));
        Ok(merges)
    }
}

/// The group of each item once these pairs are joined. WordGroups are numbered in the order of their first items.
///
/// ```
/// assert_eq!(rankseq_core::metrics::components(5, [(3, 1), (4, 3)]), [0, 1, 2, 1, 1]);
/// ```
pub fn components(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut sets = UnionFind::new(count);
    pairs.into_iter().for_each(|(a, b)| sets.join(a, b));
    sets.groups()
}

pub struct UnionFind {
    /// Each item points to an earlier one of its group, or to itself.
    earlier: Vec<usize>,
}

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self { earlier: Vec::from_iter(0..count) }
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let earlier = &mut self.earlier;
        let [a, b] = [a, b].map(|mut item| {
            while earlier[item] != item {
                earlier[item] = earlier[earlier[item]];
                item = earlier[item];
            }
            item
        });
        earlier[a.max(b)] = a.min(b);
    }

    /// Each item's group, numbered in the order of their first items.
    pub fn groups(&self) -> Vec<usize> {
        let mut groups = Vec::with_capacity(self.earlier.len());
        let mut found = 0;
        for (item, &earlier) in self.earlier.iter().enumerate() {
            groups.push(if earlier == item { found } else { groups[earlier] });
            found += (earlier == item) as usize;
        }
        groups
    }
}
