//! Any metric on both strands of DNA, by measuring each query twice.

use super::measurer::{Measurer, PreparedMetric};
use super::nearest::NearestItems;
use crate::Result;

pub struct BothStrands {
    /// Its queries are ours, and then their reverse complements.
    pub metric: Box<dyn PreparedMetric>,
    pub queries: usize,
}

struct BothStrandsMeasurer<'a> {
    measurer: Box<dyn Measurer + 'a>,
    queries: usize,
    reverse_distances: Vec<f64>,
}

impl PreparedMetric for BothStrands {
    fn measurer(&self) -> Box<dyn Measurer + '_> {
        let measurer = self.metric.measurer();
        Box::new(BothStrandsMeasurer { measurer, queries: self.queries, reverse_distances: Vec::new() })
    }
}

impl Measurer for BothStrandsMeasurer<'_> {
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()> {
        self.reverse_distances.resize(items.len(), 0.0);
        self.measurer.measure(query, items, distances)?;
        self.measurer.measure(self.queries + query, items, &mut self.reverse_distances)?;
        distances.iter_mut().zip(&self.reverse_distances).for_each(|(given, &reverse)| *given = given.min(reverse));
        Ok(())
    }

    fn search(&mut self, query: usize, all: &[u32], nearest: &mut NearestItems) -> Result<()> {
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
