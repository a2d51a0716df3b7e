//! What every metric provides.

use super::nearest::NearestItems;
use crate::Result;

/// A metric, made ready for some queries and a collection.
pub trait PreparedMetric: Send + Sync {
    fn measurer(&self) -> Box<dyn Measurer + '_>;
}

/// Computes distances on one thread, and holds that thread's scratch memory.
pub trait Measurer {
    /// Sets `distances` to those from a query to these items of the collection.
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()>;

    /// Measures these items, and offers each to `nearest`.
    fn offer(&mut self, query: usize, items: &[u32], nearest: &mut NearestItems) -> Result<()> {
        let mut distances = vec![0.0; items.len()];
        self.measure(query, items, &mut distances)?;
        items.iter().zip(distances).for_each(|(&item, distance)| nearest.offer(item, distance));
        Ok(())
    }

    /// Like `offer` for `all` items of the collection, but may skip those that `nearest` would not keep.
    fn search(&mut self, query: usize, all: &[u32], nearest: &mut NearestItems) -> Result<()> {
        self.offer(query, all, nearest)
    }
}
