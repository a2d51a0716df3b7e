//! Any metric on both strands of DNA, by measuring each pair in each orientation.
//!
//! Turning both strings round changes no edit distance. It does change a metric that counts positions from the start,
//! which then lines the strings up at their other end, so those take four orientations.

use super::measurer::{Measurer, PreparedMetric};
use super::nearest::NearestItems;
use crate::Result;

pub struct BothStrands {
    /// Its queries are ours, and then their reverse complements.
    pub metric: Box<dyn PreparedMetric>,
    pub queries: usize,
    /// The size of the collection, if that too is followed by its reverse complements.
    pub items: Option<u32>,
}

struct BothStrandsMeasurer<'a> {
    measurer: Box<dyn Measurer + 'a>,
    queries: usize,
    items: Option<u32>,
    orientation_distances: Vec<f64>,
}

impl PreparedMetric for BothStrands {
    fn measurer(&self) -> Box<dyn Measurer + '_> {
        let measurer = self.metric.measurer();
        Box::new(BothStrandsMeasurer {
            measurer,
            queries: self.queries,
            items: self.items,
            orientation_distances: Vec::new(),
        })
    }
}

impl Measurer for BothStrandsMeasurer<'_> {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        let reverse_items = self.items.map(|size| items.iter().map(|item| size + item).collect::<Vec<_>>());
        self.orientation_distances.resize(items.len(), 0.0);
        distances.fill(f64::INFINITY);
        for items in std::iter::once(items).chain(reverse_items.as_deref()) {
            for query in [query, self.queries + query] {
                self.measurer.measure(query, items, &mut self.orientation_distances)?;
                distances.iter_mut().zip(&self.orientation_distances).for_each(|(least, &own)| *least = least.min(own));
            }
        }
        Ok(())
    }

    fn search(&mut self, query: usize, all: &[u32], nearest: &mut NearestItems) -> Result<()> {
        if self.items.is_some() {
            return self.offer(query, all, nearest);
        }
        let mut limits = nearest.limits();
        let mut found = Vec::new();
        for strand in [query, self.queries + query] {
            let mut on_strand = NearestItems::new(limits);
            self.measurer.search(strand, all, &mut on_strand)?;
            limits = on_strand.limits();
            found.extend(on_strand.into_sorted());
        }
        found.sort_by(|a, b| a.item.cmp(&b.item).then(a.distance.total_cmp(&b.distance)));
        found.dedup_by_key(|neighbour| neighbour.item);
        found.iter().for_each(|neighbour| nearest.offer(neighbour.item, neighbour.distance));
        Ok(())
    }
}
