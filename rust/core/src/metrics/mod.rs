//! Distances between strings of code points: whole matrices, and each query's nearest.
//!
//! ```
//! use rankseq_core::metrics::{Comparison, Metric};
//!
//! let strings = |words: &[&str]| words.iter().map(|word| word.chars().map(u32::from)).collect();
//! let comparison = Comparison::new(Metric::Levenshtein, &strings(&["kitten"]), &strings(&["sitting", "mitten"]));
//! assert_eq!(comparison.unwrap().matrix().unwrap(), [3.0, 1.0]);
//! ```

mod comparison;
mod gram_counts;
mod grams;
mod homology;
mod levenshtein;
mod linkage;
mod myers;
mod nearest;
mod positional;
mod profiles;
mod words;

pub use comparison::Comparison;
pub use grams::telling_length;
pub use homology::{Homologue, homologues};
pub use linkage::{Linkage, components};
pub use nearest::{Neighbour, Wanted};
pub use profiles::Profile;

use crate::Result;
use crate::seq::Ragged;
use nearest::Nearest;

pub type Strings = Ragged<u32>;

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
    Profile {
        profile: Profile,
        n: usize,
    },
}

/// A metric, made ready for some queries and a collection.
trait Prepared: Send + Sync {
    fn gauge(&self) -> Box<dyn Gauge + '_>;
}

/// One thread's means of measuring, with its scratch memory.
trait Gauge {
    /// Sets `distances` to those from a query to these items of the collection.
    fn measure(&mut self, query: usize, items: &[u32], distances: &mut [f64]) -> Result<()>;

    /// Offers at least those of `all` items that `nearest` would keep.
    fn search(&mut self, query: usize, all: &[u32], nearest: &mut Nearest) -> Result<()> {
        nearest.offer_measured(self, query, all)
    }
}
