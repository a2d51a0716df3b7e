//! Distances between strings of code points: whole matrices, and each query's nearest.
//!
//! ```
//! use rankseq_core::metrics::{Comparison, Metric, Strands};
//!
//! let strings = |words: &[&str]| words.iter().map(|word| word.chars().map(u32::from)).collect();
//! let (queries, collection) = (strings(&["kitten"]), strings(&["sitting", "mitten"]));
//! let comparison = Comparison::new(Metric::Levenshtein, Strands::Given, &queries, &collection);
//! assert_eq!(comparison.unwrap().matrix().unwrap(), [3.0, 1.0]);
//! ```

mod both_strands;
mod comparison;
mod gram_index;
mod grams;
mod homology;
mod levenshtein;
mod linkage;
mod measurer;
mod myers;
mod nearest;
mod positional;
mod qgram_filter;
mod strings;
mod words;

pub use comparison::{Comparison, Metric};
pub use gram_index::GramMetric;
pub use grams::rare_gram_length;
pub use homology::{Homologue, homologues};
pub use linkage::{Linkage, components};
pub use nearest::{SearchLimits, SearchMatch};
pub use strings::{Strands, Strings, are_nucleotides, distinct};
