//! Keeps a query's nearest items. Of two at the same distance, the earlier in the collection is nearer.

use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
pub struct SearchLimits {
    /// The most neighbours that a query may have.
    pub count: usize,
    /// The farthest that a neighbour may be.
    pub within: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchMatch {
    pub item: u32,
    pub distance: f64,
}

pub struct NearestItems {
    count: usize,
    /// Distances are not negative, so their bits sort as they do.
    kept: BinaryHeap<(u64, u32)>,
    /// The distance and the number that an item has to beat.
    worst_kept: (f64, u32),
}

impl NearestItems {
    pub fn new(limits: SearchLimits) -> Self {
        Self { count: limits.count, kept: BinaryHeap::new(), worst_kept: (limits.within, u32::MAX) }
    }

    /// What an item must now meet to be kept.
    pub fn limits(&self) -> SearchLimits {
        SearchLimits { count: self.count, within: self.cutoff() }
    }

    /// No item farther than this can be kept.
    #[inline(always)]
    pub fn cutoff(&self) -> f64 {
        self.worst_kept.0
    }

    #[inline(always)]
    pub fn would_keep(&self, item: u32, distance: f64) -> bool {
        (distance, item) < self.worst_kept
    }

    #[inline(always)]
    pub fn offer(&mut self, item: u32, distance: f64) {
        if self.would_keep(item, distance) {
            self.kept.push((distance.to_bits(), item));
            if self.kept.len() > self.count {
                self.kept.pop();
            }
            if let Some(&(farthest, item)) = self.kept.peek().filter(|_| self.kept.len() == self.count) {
                self.worst_kept = (f64::from_bits(farthest), item);
            }
        }
    }

    /// In no order.
    pub fn items(&self) -> impl Iterator<Item = u32> {
        self.kept.iter().map(|&(_, item)| item)
    }

    pub fn into_sorted(self) -> Vec<SearchMatch> {
        let sorted = self.kept.into_sorted_vec().into_iter();
        sorted.map(|(bits, item)| SearchMatch { item, distance: f64::from_bits(bits) }).collect()
    }
}
