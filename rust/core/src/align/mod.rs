//! The read aligner.
//!
//! A short read passes through `seed`, `verify` (gapless comparison, then an LRD shortlist), `extend`
//! (banded alignment), `pair`, `quality` and `finish`. A long read goes through `chain` and `long` in
//! place of the first four, and exact mode through `exact` and `exact_window`.
//!
//! ```
//! use std::sync::Arc;
//! use rankseq_core::{align::{Aligner, Options}, index::{Index, Reference}, io::{Given, Reader}, seq::Alphabet};
//!
//! let genome = b"GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC";
//! let records = vec![Given { name: "MT".into(), letters: genome.to_vec() }];
//! let reference = Reference::from_records(&mut Reader::from_memory("example", records, Alphabet::Dna))?;
//! let aligner = Aligner::new(Arc::new(Index::build(reference)?), Options::default())?;
//! let mut found = Vec::new();
//! aligner.mapper()?.map(&genome[10..70], &mut found);
//! assert_eq!((found[0].start, found[0].end, found[0].edits), (10, 70, 0));
//! # Ok::<(), rankseq_core::Error>(())
//! ```

mod alignment;
mod banded;
mod batch;
mod bounds;
mod chain;
mod coverage;
pub(crate) mod exact;
mod exact_window;
pub(crate) mod extend;
pub(crate) mod finish;
mod fragments;
mod gapless;
mod insert;
mod long;
pub(crate) mod mapper;
mod options;
pub mod output;
mod packing;
mod pair;
pub(crate) mod quality;
mod query;
pub(crate) mod seed;
mod stream;
mod summary;
mod verify;

pub use alignment::{Alignment, Cigar, Op, Step};
pub use batch::{align_batch, insert_sizes, normalise_read};
pub use coverage::{Bins, Coverage};
pub use fragments::{Fragments, Layout, fragment_name};
pub use insert::InsertSizes;
pub use mapper::{Aligner, Mapper};
pub use options::{Circular, Mode, Options, Scoring};
pub use query::{LONGEST_READ, LONGEST_SHORT_READ, Query};
pub use stream::{align_stream, spaced_for_sample};
pub use summary::Summary;
