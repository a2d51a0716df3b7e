//! Exact mode: `scan` finds the windows of least LRD in the whole reference, and `window` reports the best.

mod parameters;
mod scan;
mod window;

pub use scan::{Scanner, WindowFilter, chance_lrd};
pub use window::align_to_best_window;
