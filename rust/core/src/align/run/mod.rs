//! Runs mappers on all threads, over a stream of reads or a batch in memory, and counts what they find.

mod batch;
mod coverage;
mod explain;
mod fragments;
mod parameters;
mod stream;
mod summary;

pub use batch::{align_batch, insert_sizes, normalise_read};
pub use coverage::{Bins, Coverage};
pub use explain::{trace_named, trace_reads};
pub use fragments::{Fragments, Layout};
pub use stream::{align_stream, spaced_for_sample};
pub use summary::Summary;
