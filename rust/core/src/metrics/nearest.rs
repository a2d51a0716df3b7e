//! Keeps a query's nearest items. Of two at the same distance, the earlier in the collection is nearer.

use std::collections::BinaryHeap;

use super::Gauge;
use crate::Result;

#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// At most so many.
    pub count: usize,
    /// At most so far.
    pub within: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub item: u32,
    pub distance: f64,
}

pub struct Nearest {
    count: usize,
    /// Distances are not negative, so their bits sort as they do.
    kept: BinaryHeap<(u64, u32)>,
    /// What an item has to beat.
    bar: (f64, u32),
}

impl Nearest {
    pub fn new(wanted: Wanted) -> Self {
        Self { count: wanted.count, kept: BinaryHeap::new(), bar: (wanted.within, u32::MAX) }
    }

    /// No item farther than this can be kept.
    #[inline(always)]
    pub fn cutoff(&self) -> f64 {
        self.bar.0
    }

    #[inline(always)]
    pub fn would_keep(&self, item: u32, distance: f64) -> bool {
        (distance, item) < self.bar
    }

    #[inline(always)]
    pub fn offer(&mut self, item: u32, distance: f64) {
        if self.would_keep(item, distance) {
            self.kept.push((distance.to_bits(), item));
            if self.kept.len() > self.count {
                self.kept.pop();
            }
            if let Some(&(farthest, item)) = self.kept.peek().filter(|_| self.kept.len() == self.count) {
                self.bar = (f64::from_bits(farthest), item);
            }
        }
    }

    pub(super) fn offer_measured(
        &mut self,
        gauge: &mut (impl Gauge + ?Sized),
        query: usize,
        items: &[u32],
    ) -> Result<()> {
        let mut distances = vec![0.0; items.len()];
        gauge.measure(query, items, &mut distances)?;
        items.iter().zip(distances).for_each(|(&item, distance)| self.offer(item, distance));
        Ok(())
    }

    pub fn into_sorted(self) -> Vec<Neighbour> {
        let sorted = self.kept.into_sorted_vec().into_iter();
        sorted.map(|(bits, item)| Neighbour { item, distance: f64::from_bits(bits) }).collect()
    }
}
